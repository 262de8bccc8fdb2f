/* The runs under way, and the orders that workers get about them. A run ends in one of three ways: its worker reports
 * the end, its worker joins again without it, or its worker is silent until the lease is surely over. Only then may
 * the job run again. */
#pragma once
#include "server/peer.h"
#include "server/queue.h"

typedef struct RunTable RunTable;

/* Where runs are: what they need to know of a machine. */
typedef struct {
    Peer *peer;       /* NULL while its worker is away */
    Ad *ad;           /* as of its last JOIN; NULL before the first */
    GPtrArray *slots; /* its runs, by slot number less one; NULL where a number is free */
    guint run_count;
} Host;

/* Read-only outside this file, but for `adrift` and `stranded`. */
typedef struct {
    int64_t id;
    RunTable *table;
    Job *job;
    Host *host;
    guint slot;
    int64_t lease;
    bool adrift;            /* its log says that its worker is away */
    double stranded;        /* if another worker has its machine's name: when its own was last heard; else 0 */
    struct event *deadline; /* NULL if its duration has never had a limit */
} Run;

/* Borrows its arguments. */
RunTable *run_table_new(struct event_base *loop, Journal *journal, Queue *queue);
void run_table_free(RunTable *table);
bool run_table_load(RunTable *table, Store *store, GError **error);

/* NULL if that id is stale. */
Run *run_find(const RunTable *table, int64_t id);

/* Starts a waiting job on a host that is connected, or holds it if it has missed its time or cannot start there. */
void run_start(RunTable *table, Job *job, Host *host, const Resources *grant);

/* Takes in the run of a job that an earlier server started. */
void run_restore(RunTable *table, Job *job, Host *host, guint slot);

/* Takes a worker's STARTED, USAGE, FREEZE or ENDED. The last frees the run. */
void run_report(Run *run, const Message *report);

/* Ends a run on which no report will come. */
void run_lose(Run *run, const char *cause);

/* Tells a worker that has joined again whatever the job's state asks of it, in case it has not heard. */
void run_remind(Run *run);

/* Carries out an order that the job allows, on its run too if it has one. */
void run_table_act(RunTable *table, Job *job, const Order *order);

/* The same for an edit. */
void run_table_edit(RunTable *table, Job *job, const Ad *edited);

/* The clock has stepped: moves the dates of every running job with it. */
void run_table_step_time(RunTable *table, double seconds);

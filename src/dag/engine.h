/* Every decision of a running DAG, as a state machine with no I/O and no clock. Its driver tells it what has happened,
 * then takes its orders until there are none. A listener hears of each change, in time to record it before the orders
 * that follow from it are carried out. */
#pragma once
#include "dag/node_run.h"

typedef struct DagEngine DagEngine;

/* A limit of 0 is none. */
typedef struct {
    int max_jobs, max_idle, max_scripts[DAG_SCRIPT_KINDS];
    int max_holds, submit_attempts, submit_delay;
    int tolerance; /* for the nodes that set none, as is the next */
    bool fails_fast;
    bool always_runs_post, depth_first, retries_first, all_noop;
} DagPolicy;

typedef enum {
    NEWS_RECORD,      /* run->now has changed in a way that a later process must know of */
    NEWS_ENDING,      /* so has the tally's status or exit code */
    NEWS_FIRST_START, /* the node's parents are done, and it is about to start */
    NEWS_JOB_EVENT,
    NEWS_JOBS_ENDED,
    NEWS_SCRIPT_STARTED,
    NEWS_SCRIPT_ENDED,
    NEWS_PRE_SKIP,
    NEWS_RETRY,
} DagNewsKind;

typedef struct {
    DagNewsKind kind;
    const NodeRun *run;     /* NULL for NEWS_ENDING */
    const NodeEvent *event; /* for NEWS_JOB_EVENT */
    DagScriptKind script;
    int result; /* of a script */
} DagNews;

/* It may look at the engine, but not change it. */
typedef void DagListener(const DagNews *news, void *data);

typedef enum {
    DAG_RUN_SCRIPT,   /* answer with engine_script_ended */
    DAG_SUBMIT,       /* answer with engine_may_submit */
    DAG_REMOVE,       /* remove the cluster's jobs */
    DAG_WIND_UP,      /* kill the scripts of the abandoned nodes, and report their ends as usual */
    DAG_RESCUE,       /* write a rescue file */
    DAG_RESCUE_AGAIN, /* bring that file up to date */
    DAG_EXIT,         /* with the tally's exit code; the last order */
} DagOrderKind;

typedef struct {
    DagOrderKind kind;
    NodeRun *run;
    DagScriptKind script;
    int cluster;
} DagOrder;

/* Borrows the DAG. */
DagEngine *engine_new(const Dag *dag, const DagPolicy *policy, DagListener *listener, void *data);
void engine_free(DagEngine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DagEngine, engine_free)

/* What an earlier process left: for each node the last record, or a zeroed one. None is at STAGE_SUBMITTING, since the
 * server has been asked by now. The events of the queued nodes' jobs are then to be told from the start. */
typedef struct {
    NodeRecord *records; /* by index; NULL if there are none */
    bool is_ending;
    DagStatus status;
    int exit_code;
} DagPast;

void engine_begin(DagEngine *engine, const DagPast *past);

const DagTally *engine_tally(const DagEngine *engine);
const NodeRun *engine_run(const DagEngine *engine, const DagNode *node);

/* The limits may be changed at any time. */
DagPolicy *engine_policy(DagEngine *engine);

/* False if there is nothing to do until something happens, or until engine_wake_time, which may be INFINITY. */
bool engine_next_order(DagEngine *engine, double now, DagOrder *order);
double engine_wake_time(const DagEngine *engine);

void engine_script_ended(DagEngine *engine, NodeRun *run, DagScriptKind kind, int result, double now);

/* A submission. The answer is no, and the node waits again, if those before it turned out to have too many jobs.
 * After a yes come engine_submitting, before the server can have the jobs, and engine_submitted; or engine_refused. */
bool engine_may_submit(DagEngine *engine, NodeRun *run);
void engine_submitting(DagEngine *engine, NodeRun *run, int cluster, int jobs);
void engine_submitted(DagEngine *engine, NodeRun *run);
void engine_refused(DagEngine *engine, NodeRun *run, bool may_pass, double now);

/* Ignores an event of a job that is not a queued node's, or that has ended. */
void engine_job_event(DagEngine *engine, const NodeEvent *event);

/* While it is halted no PRE script starts and no node is submitted, and once nothing runs it ends. */
void engine_halt(DagEngine *engine, bool halted);

/* The PROVISIONER node, if its job is queued and the other nodes wait for engine_provisioned; else NULL. */
const NodeRun *engine_awaited_provisioner(const DagEngine *engine);
void engine_provisioned(DagEngine *engine);

/* Ends the DAG now, but for its FINAL node if that has not begun. */
void engine_stop(DagEngine *engine, DagStatus status, int exit_code);

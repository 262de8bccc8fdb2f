/* A worker's runs, each from the server's order to start it until the server has stored its end. This is their state
 * machine alone: it acts on processes and on the server through its owner. */
#pragma once
#include "job/run.h"
#include "proc/spawn.h"
#include "wire/message.h"

typedef struct Runs Runs;

/* None of these may call back. */
typedef struct {
    void (*start)(void *owner, int64_t run, const Program *program, double lease);
    void (*stop)(void *owner, int64_t run, int signal_number, double grace);
    /* The message may be dropped if no server is there; runs_welcome has it sent again. */
    void (*tell)(void *owner, const Message *message);
} RunsDriver;

/* Borrows its arguments. */
Runs *runs_new(const Ad *machine, const char *scratch_root, const RunsDriver *driver, void *owner);
void runs_free(Runs *runs);

/* What the server says: MSG_START, MSG_STOP or MSG_STORED; and MSG_WELCOME. */
void runs_obey(Runs *runs, const Message *order);
void runs_welcome(Runs *runs, const Message *welcome);

/* What the keeper says. */
void runs_started(Runs *runs, int64_t id);
void runs_ended(Runs *runs, int64_t id, const RunEnd *end);

/* The processes of every run are gone, and no report on them will come. */
void runs_lost(Runs *runs, const char *cause);

/* Stops every run, giving it at most `grace` seconds, and evicts any that the server starts from now on. */
void runs_leave(Runs *runs, double grace);

/* Adds to a MSG_JOIN the runs whose end is not yet stored. */
void runs_list(const Runs *runs, Message *join);

bool runs_have_processes(const Runs *runs);
bool runs_are_empty(const Runs *runs);

/* The reports on the runs that have ended, and back. The caller frees the array; its messages are borrowed. */
GPtrArray *runs_export(const Runs *runs);
void runs_import(Runs *runs, const GPtrArray *reports);

/* Gives a worker's runs (runs.h) their processes and their files: it joins them to the keeper (proc/keeper.h) and the
 * couriers (couriers.h), and replaces a keeper that dies. It knows nothing of the connection to the server. */
#pragma once
#include "worker/pilot.h"
#include "worker/runs.h"

typedef struct Executor Executor;

typedef struct {
    /* For the server, if one is there. */
    void (*tell)(void *owner, const Message *message);
    /* A run may have lost its last process or transfer. */
    void (*progressed)(void *owner);
    /* There is no keeper any more, and the executor is good only for closing. The owner takes over the error. */
    void (*failed)(void *owner, GError *error);
} ExecutorHandlers;

/* What it borrows. The terms may be overwritten, if executor_follow_terms is then called. */
typedef struct {
    struct event_base *loop;
    const WorkerFolder *folder;
    const MachineSurvey *survey;
    const Terms *terms;
    const ExecutorHandlers *handlers;
    void *owner;
} ExecutorSetting;

/* No job of an earlier worker may be alive. Takes up the results that such a worker has left. NULL on error. */
Executor *executor_new(const ExecutorSetting *setting, GError **error);

/* Keeps the results that the server lacks for the next worker, and kills the jobs. */
void executor_close(Executor *executor);

/* After executor_close. It turns the loop while the scratch folders are deleted, and may still call `tell`. */
void executor_free(Executor *executor);

/* Both are borrowed. The second is NULL unless the worker is a glide-in. */
Runs *executor_runs(const Executor *executor);
Pilot *executor_pilot(const Executor *executor);

/* As keeper_renew and keeper_rouse. */
void executor_renew(Executor *executor, double beat);
void executor_rouse(Executor *executor);

void executor_follow_terms(Executor *executor);

/* Answers a MSG_TAIL, through `tell`. */
void executor_tail(Executor *executor, const Message *request);

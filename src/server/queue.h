/* The jobs in the queue. Every change to a job goes through here, and so reaches the store, the job's event log and
 * the scheduler together. A job that is over leaves by itself, once its last event is written. */
#pragma once
#include "job/state.h"
#include "sched/sched.h"
#include "server/outbox.h"

typedef struct Queue Queue;

/* Read-only outside the queue. A Job is valid until its run ends or an action is applied to it. */
typedef struct {
    JobId id;
    Ad *ad;
    SchedJob *scheduled; /* while it waits or has a run. The scheduler hands the Job back as the owner */
} Job;

/* Borrows all three. */
Queue *queue_new(Journal *journal, Outbox *outbox, Sched *sched);
void queue_free(Queue *queue);

/* Reads the submitters and the jobs back. The outbox must be loaded. */
bool queue_load(Queue *queue, Store *store, GError **error);

/* Notes the submitters' changed usage in the open batch. */
void queue_save_usage(Queue *queue);

/* The id for a new cluster; 0 if they are used up. */
int queue_reserve_cluster(Queue *queue);

/* Queues the jobs, whose ads have the cluster's as their parent and ProcIds from 0. */
void queue_add_cluster(Queue *queue, int id, const GPtrArray *jobs);

/* The first job with this id or a later one; NULL if there is none. */
Job *queue_first_from(const Queue *queue, JobId id);

/* The transitions of job/state.h. */
void queue_start(Queue *queue, Job *job, int64_t run, const char *slot, const Resources *grant);
void queue_execute(Queue *queue, Job *job, int64_t when);
void queue_end_run(Queue *queue, Job *job, const RunEnd *end);
void queue_act(Queue *queue, Job *job, JobAction action, const char *reason, int subcode);

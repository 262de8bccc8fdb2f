/* The jobs in the queue. Every change to a job goes through here, and so reaches the store, the job's event log and
 * the scheduler together. A job that is over leaves by itself, once its last event is written, so a Job that has no
 * run may be gone after any change to it. */
#pragma once
#include "job/state.h"
#include "server/herald.h"
#include "server/table.h"
#include "server/transfers.h"

typedef struct Queue Queue;

/* Borrows all three. */
Queue *queue_new(const Herald *herald, Sched *sched, Transfers *transfers);
void queue_free(Queue *queue);

/* Reads the jobs back. The outbox and the submitters must be loaded. */
bool queue_load(Queue *queue, Store *store, GError **error);

const JobTable *queue_table(const Queue *queue);

/* The local and scheduler jobs that wait, which the scheduler does not know: a tree of Job, by id. */
GTree *queue_local_jobs(const Queue *queue);

/* Hears of each job that enters, changes or leaves, and must not change the queue. `data` identifies it. */
typedef void JobObserver(const Job *job, bool has_left, void *data);
void queue_observe(Queue *queue, JobObserver *observer, void *data);
void queue_stop_observing(Queue *queue, void *data);

/* The id for a new cluster; 0 if they are used up. */
int queue_reserve_cluster(Queue *queue);

/* Queues the jobs, whose ads have the cluster's as their parent and ProcIds from 0. */
void queue_add_cluster(Queue *queue, int id, const GPtrArray *jobs);

/* Wakes the dormant jobs that max_materialize and max_idle now allow. Returns whether there were any. */
bool queue_materialize(Queue *queue);

typedef struct {
    int64_t run;
    const Ad *machine;
    guint slot;
    Resources grant;
} Placement;

/* Starts a waiting job, and adds to the order the two ads that its worker needs. On error the job has its run all the
 * same, and the caller ends it. */
bool queue_start(Queue *queue, Job *job, const Placement *placement, Message *order, GError **error);

/* The other transitions of job/state.h. A dormant job can only be removed, which leaves no trace. */
void queue_execute(Queue *queue, Job *job, int64_t when);
void queue_measure(Queue *queue, Job *job, const RunEnd *so_far);
void queue_freeze(Queue *queue, Job *job, bool frozen, int64_t processes);
void queue_end_run(Queue *queue, Job *job, const RunEnd *end);
void queue_act(Queue *queue, Job *job, const Order *order);

/* The ad of the next job with OtherJobRemoveRequirements that has been removed and has stopped, for the caller to
 * release; NULL if there is none. */
Ad *queue_take_removed(Queue *queue);

/* Logs an event that changes nothing. */
void queue_mention(Queue *queue, const Job *job, JobEvent event);

/* Gives the job the attributes of an edited copy of its ad. */
void queue_edit(Queue *queue, Job *job, const Ad *edited);

/* Lets a job that is over leave, if its leave_in_queue no longer holds. */
void queue_review(Queue *queue, Job *job);

/* The waiting jobs, filed so that no decision looks at more than a few of them:
 *
 *     a class   holds a line of queues;
 *     a queue   holds one submitter's jobs of that class, as a line of batches;
 *     a batch   holds jobs of one priority and one request, oldest first. Only its first can be next to start.
 *
 * Each ends with its last job. A queue that a cap, a rate or a limit blocks is parked: it steps out of its class's
 * line and into a list that its blocker holds. */
#pragma once
#include "sched/class.h"
#include "sched/limit.h"
#include "sched/submitter.h"
#include "sched/sweep.h"

typedef struct JobBatch JobBatch;

typedef struct {
    Place place; /* with an id of its own, and the least that its jobs need; the line sums up only the requests */
    JobClass *class;
    Submitter *submitter;
    Place *batches;
    JobBatch *latest; /* the one that was added to last, or NULL */
    int64_t latest_serial;
    int64_t first_priority;
    double cores; /* that its jobs request together */
    GList link;   /* in the submitter's queues */

    LimitSet *limits; /* NULL too if they vary */
    char *kind;       /* see job_kind */
    int64_t most_per_machine;

    Sweeps *sweeps;

    GQueue *parked_in; /* or NULL */
    GList parked_link;
} ClassQueue;

struct JobBatch {
    Place place; /* with its first job's id and serial; a request that varies counts as 1 */
    ClassQueue *queue;
    GQueue jobs;
};

typedef struct Claim Claim;
typedef struct Aside Aside;

typedef enum { SCHED_JOB_WAITS, SCHED_JOB_RUNS, SCHED_JOB_DEFERRED, SCHED_JOB_HELD } SchedJobState;

/* There may be millions of these. */
struct SchedJob {
    GList link; /* in its batch, or among its machine's jobs; the data is the job's owner */
    JobId id;
    Ad *ad;
    SchedJobState state;
    bool was_overtaken; /* see overtake.h */
    union {
        JobBatch *batch; /* while it waits */
        Claim *claim;    /* while it runs */
        Aside *aside;    /* while it is deferred or held */
    };
};

static inline SchedJob *job_of_link(GList *link)
{
    return (SchedJob *)link;
}

/* Of a job that waits. */
Need job_need(const SchedJob *job);

/* The seconds for which one run of a job may execute, or UNLIMITED_DURATION: its AllowedExecuteDuration, but since that
 * starts over at each checkpoint, the AllowedJobDuration of a job that checkpoints itself. */
int64_t job_execute_bound(const Ad *job);

/* The lesser of that and its AllowedJobDuration. */
int64_t job_run_bound(const Ad *job);

/* What max_per_machine counts together, as a new reference to an interned GRefString; NULL if the job does not set it.
 */
char *job_kind(const Ad *job, const Submitter *submitter);

typedef struct Backlog Backlog;

/* Borrows them all. */
Backlog *backlog_new(Classes *classes, Signer *signer, Ledger *ledger, Limits *limits, const World *world);

/* It must be empty. */
void backlog_free(Backlog *backlog);

/* The caller owns the job. */
void backlog_add(Backlog *backlog, SchedJob *job);
void backlog_remove(Backlog *backlog, SchedJob *job);

/* Removes every job, and returns their links. */
GQueue backlog_take_all(Backlog *backlog);

/* Not while its class's line is being walked. A queue parked with its submitter is also woken at `alarm`. */
void backlog_park(Backlog *backlog, ClassQueue *queue, GQueue *list, double alarm);
void backlog_unpark(Backlog *backlog, ClassQueue *queue);
void backlog_wake(Backlog *backlog, GQueue *list);

/* Wakes those whose alarm is at this time or before. */
void backlog_ring_alarms(Backlog *backlog, double time);
double backlog_next_alarm(const Backlog *backlog);

/* Tells the ledger that the submitter's ad has changed, and wakes the queues that wait for that. */
void backlog_note_change(Backlog *backlog, Submitter *submitter);

/* After every job if the submitter has none in the backlog. */
JobId backlog_oldest_job(Submitter *submitter);

/* The waiting jobs, filed so that no decision looks at more than a few of them:
 *
 *     a class   holds a line of queues;
 *     a queue   holds one submitter's jobs of that class, as a line of batches;
 *     a batch   holds jobs of one priority and one request, oldest first. Only its first can be next to start.
 *
 * Each is freed with its last job. */
#pragma once
#include "sched/class.h"
#include "sched/submitter.h"

typedef struct {
    Place place; /* with its oldest job's id, and the least that its jobs request */
    JobClass *class;
    Submitter *submitter;
    Place *batches;
    GList link; /* in the submitter's queues */
} Queue;

typedef struct {
    Place place; /* with its first job's id; a request that varies counts as 1 */
    Queue *queue;
    GQueue jobs;
} Batch;

typedef struct Claim Claim;

/* There may be millions of these. */
struct SchedJob {
    GList link; /* in its batch, or among its machine's jobs; the data is the job's owner */
    JobId id;
    Ad *ad;
    Batch *batch; /* while it waits */
    Claim *claim; /* while it runs */
};

static inline SchedJob *job_of_link(GList *link)
{
    return (SchedJob *)link;
}

typedef struct Backlog Backlog;

/* Borrows them all. */
Backlog *backlog_new(Classes *classes, Signer *signer, Ledger *ledger, const World *world);

/* It must be empty. */
void backlog_free(Backlog *backlog);

/* The caller owns the job. */
void backlog_add(Backlog *backlog, SchedJob *job);
void backlog_remove(Backlog *backlog, SchedJob *job);

/* Removes every job, and returns their links. */
GQueue backlog_take_all(Backlog *backlog);

/* The submitter must have a waiting job. */
JobId backlog_oldest_job(Submitter *submitter);

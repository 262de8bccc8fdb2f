/* The queue as the dashboard looks it up: by user, by batch and by DAG. It follows each change to a job, so that no
 * request has to pass over the queue. It holds no ad. */
#pragma once
#include "web/job_subset.h"

typedef struct QueueIndex QueueIndex;

/* What a batch's clusters have in common. */
typedef struct {
    const char *user;
    const char *name; /* NULL if it has none; then: */
    int32_t number;   /* its DAG's cluster, else its own */
} BatchKey;

/* The key borrows from its arguments. */
BatchKey batch_key(const char *user, const Ad *job);

/* Read-only outside this file. A cluster is all in one batch, which is its last job's. */
typedef struct {
    BatchKey key;
    int32_t id, last; /* its first and last clusters */
    int32_t dag;      /* 0 if it has none */
    int64_t submitted;
    JobSubset queued;
    int64_t left, left_failed; /* of its clusters' jobs */
} JobSet;

/* Whether a cluster with that key is part of the batch, which may be NULL. */
bool batch_covers(const JobSet *batch, int32_t cluster, const BatchKey *key);

typedef struct {
    const char *name;
    JobSubset queued;
    GTree *batches, *finished; /* as queue_index_batches gives them */
} UserJobs;

QueueIndex *queue_index_new(void);
void queue_index_free(QueueIndex *index);

/* A job is in the queue, new or changed. The user's name must outlive the index. Returns the job's state until now,
 * or SHOWN_COUNT if it is new. */
ShownState queue_index_put(QueueIndex *index, JobId id, int cluster_size, const char *user, const Ad *job);
void queue_index_remove(QueueIndex *index, JobId id);

/* Each of these gives NULL if it knows none. What they give is good until the next change. */
const JobSubset *queue_index_all(const QueueIndex *index);
const UserJobs *queue_index_user(const QueueIndex *index, const char *name);
const JobSubset *queue_index_dag(const QueueIndex *index, int32_t dag);

/* The batch of a cluster that is in the queue, or that is the first of one. With a key, also of any other cluster. */
const JobSet *queue_index_batch(const QueueIndex *index, int32_t cluster, const BatchKey *key);

/* A tree of JobSet by id, highest first: those in the queue, or the latest to have left it. */
GTree *queue_index_batches(const QueueIndex *index, bool finished);

/* Moves the id forward to the first job of one of the index's subsets that is in the state, or in any for
 * SHOWN_COUNT. False if there is none. */
bool queue_index_seek(const QueueIndex *index, const JobSubset *subset, ShownState state, JobId *id);

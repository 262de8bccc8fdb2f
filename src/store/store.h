/* The pool's durable state, in one SQLite file. Changes are gathered in a batch, and a batch is one transaction. */
#pragma once
#include "sched/sched.h"

#define STORE_FILE "store.db" /* in the pool's home */

typedef struct Store Store;
typedef struct Batch Batch;

/* Creates the file if need be, and migrates an older one. One that is damaged or newer is refused untouched. NULL on
 * error; `error` must not be NULL. */
Store *store_open(const char *path, GError **error);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Returns when all of the batch is on disk; on error none of it is. It reads no ad, so any one thread may call it. */
bool store_commit(Store *store, const Batch *batch, GError **error);

Batch *batch_new(void);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

bool batch_is_empty(const Batch *batch);

/* A user's event log: who writes it, and where. */
typedef struct {
    const char *owner;
    const char *path;
} LogName;

/* What is kept as an ad under a name. The numbers are stored. */
typedef enum {
    RECORD_SUBMITTER = 1,
    RECORD_MACHINE = 2, /* what an administrator has set for it */
    RECORD_TOKEN = 3,
    RECORD_GLIDEIN = 4,
    RECORD_ALLOCATION = 5, /* that a glide-in has asked of Slurm */
} RecordKind;

/* Each of these copies what it is given; of an ad, its own attributes. */
void batch_set_counter(Batch *batch, const char *name, int64_t value);
void batch_add_cluster(Batch *batch, int id, int size, const Ad *ad);
void batch_put_job(Batch *batch, JobId id, const Ad *ad);
void batch_drop_job(Batch *batch, JobId id);
void batch_retire_job(Batch *batch, JobId id, const Ad *ad); /* from the queue to the history, as it was last put */
void batch_add_submission(Batch *batch, const SchedSubmission *submission);
void batch_drop_submissions(Batch *batch, double until);
/* If the batch retires jobs, forgets the history's oldest beyond `kept` (0: none). A history that is far too long
 * shrinks a little with each batch, so that no commit is slow. */
void batch_trim_history(Batch *batch, int64_t kept);
void batch_put_record(Batch *batch, RecordKind kind, const char *name, const Ad *ad);
void batch_drop_record(Batch *batch, RecordKind kind, const char *name);
void batch_add_parcel(Batch *batch, int64_t id, LogName log, GBytes *records);
void batch_drop_parcel(Batch *batch, int64_t id);
void batch_set_mark(Batch *batch, LogName log, int64_t mark);
void batch_drop_mark(Batch *batch, LogName log);

/* Gets each event record into its log exactly once. A record is stored in the same commit as the change that it
 * tells of, written after that commit, and dropped from the store after the write. */
#pragma once
#include "job/event.h"
#include "server/journal.h"

typedef struct Outbox Outbox;

/* With `sync`, a record counts as written only when its log is on disk. */
Outbox *outbox_new(struct event_base *loop, Journal *journal, bool sync);
void outbox_free(Outbox *outbox);

/* Takes up the records that an earlier server left. */
bool outbox_load(Outbox *outbox, Store *store, GError **error);

/* Adds an event to the job's log, if it has one. */
void outbox_post(Outbox *outbox, JobEvent event, const Ad *job, int64_t when);

/* Runs the effect once all that has been posted to the job's log is written, which may be at once, or never. */
void outbox_after_job(Outbox *outbox, const Ad *job, Effect effect);

/* Runs the effect once the outbox has caught up with this moment, except for logs that are stuck or behind others.
 * It keeps a query from missing what its caller has just read in a log. */
void outbox_after_all(Outbox *outbox, Effect effect);

/* Puts what has been posted in the open batch. Must precede each commit. */
void outbox_seal(Outbox *outbox);

/* Whether nothing is being written but to logs that are stuck. */
bool outbox_is_quiet(const Outbox *outbox);

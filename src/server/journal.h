/* Group commit. The loop changes memory at once and notes each change in the open batch; one thread writes the
 * batch before it. Whatever tells the world of a change waits here until that change is on disk. */
#pragma once
#include "server/effect.h"
#include "store/store.h"

#include <event2/event.h>

typedef struct Journal Journal;

/* Borrows the store, which nothing else may use after the first journal_commit. */
Journal *journal_new(struct event_base *loop, Store *store);
void journal_free(Journal *journal);

Batch *journal_batch(Journal *journal);

/* Runs the effect once every change noted so far is on disk, which may be at once. Effects run in order. */
void journal_after(Journal *journal, Effect effect);

/* Runs the effect once the open batch is on disk, for a caller that is about to add to it. */
void journal_after_batch(Journal *journal, Effect effect);

/* Whether the writer is free to take the open batch. */
bool journal_is_ready(const Journal *journal);

/* Hands the open batch, if it holds anything, to the writer, which must be ready. If the commit fails the process
 * ends, because memory is then ahead of the disk for good. */
void journal_commit(Journal *journal);

/* How many have been handed over. */
int64_t journal_commit_count(const Journal *journal);

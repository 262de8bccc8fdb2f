/* Gets each event record into its log exactly once. A record is stored in the same commit as the change that it
 * tells of, written after that commit, and dropped from the store once the log is on disk. */
#pragma once
#include "server/journal.h"
#include "server/rulebook.h"

typedef struct Outbox Outbox;

/* Borrows its arguments. */
Outbox *outbox_new(struct event_base *loop, Journal *journal, const Rulebook *rulebook);
void outbox_free(Outbox *outbox);

/* Takes up the records that an earlier server left. */
bool outbox_load(Outbox *outbox, Store *store, GError **error);

/* The text to which the caller is to add one record for the log, at once. */
GString *outbox_post(Outbox *outbox, LogName name);

/* Runs the effect once all that has been posted to the log is written, which may be at once, or never.
 * In these four functions a log whose path is NULL is one with nothing to write. */
void outbox_after_written(Outbox *outbox, LogName name, Effect effect);

/* The same, but an attempt that fails counts too. */
void outbox_after_attempt(Outbox *outbox, LogName name, Effect effect);

/* Runs the effects that wait for the log now. Its records stay, to be written when they can. */
void outbox_give_up(Outbox *outbox, LogName name);

/* A sentence for the caller to free, if the last attempt to write the log failed; else NULL. */
char *outbox_complaint(const Outbox *outbox, LogName name);

/* Runs the effect once the outbox has caught up with this moment, except for logs that are stuck or behind others.
 * It keeps a query from missing what its caller has just read in a log. */
void outbox_after_all(Outbox *outbox, Effect effect);

/* Puts what has been posted in the open batch. Must precede each commit. */
void outbox_seal(Outbox *outbox);

/* Syncs what is written now, rather than within a second, so that a server that stops leaves an empty outbox. */
void outbox_flush(Outbox *outbox);

/* Whether nothing is being written but to logs that are stuck. */
bool outbox_is_quiet(const Outbox *outbox);

/* Reads the jobs that have left the queue, on a connection of its own, so that no commit waits for a reader.
 * `error` must not be NULL. */
#pragma once
#include "job/tag.h"

typedef struct History History;
typedef struct HistoryCursor HistoryCursor;

/* The store must be open. NULL on error. */
History *history_open(const char *path, GError **error);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

/* The jobs that `ids` selects (no two may overlap), or all if it is empty, from the last to leave or the first. It
 * may leave out those that the clues rule out. A cursor holds no transaction open, so it may be read as slowly as its
 * client likes. NULL on error. */
HistoryCursor *history_cursor_new(History *history, const GArray *ids, const Clues *clues, bool forwards,
                                  GError **error);
void history_cursor_free(HistoryCursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HistoryCursor, history_cursor_free)

/* The next job's ad, whose parent is its cluster's, for the caller to release. NULL at the end and on error. */
Ad *history_cursor_next(HistoryCursor *cursor, GError **error);

/* Where in the history that job is; above 0. */
int64_t history_cursor_place(const HistoryCursor *cursor);

/* Has a new cursor that reads from the last to leave begin after the job at that place. */
void history_cursor_rewind(HistoryCursor *cursor, int64_t place);

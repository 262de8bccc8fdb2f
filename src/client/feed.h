/* Follows jobs with one request, on a connection of its own: first their present state, then each change once it is
 * stored. Jobs that have already left are included, if ids name them or their cluster is still in the queue. If the
 * server goes away, the feed calls until it is back, and then reports what it has missed.
 *
 *     while (!feed_is_current(feed) || count_under_way(feed_roster(feed)->counts)) {
 *         poll(&(struct pollfd){.fd = feed_fd(feed), .events = POLLIN}, 1, feed_timeout(feed));
 *         if (!feed_read(feed, error)) ...
 *     }
 */
#pragma once
#include "client/client.h"
#include "client/roster.h"

typedef struct Feed Feed;

/* Copies the selection. Nothing more is heard of a job that ceases to satisfy the constraint, so that should be about
 * what lasts, such as the owner. The handler may be NULL. Fails if there is no server now. */
Feed *feed_open(const Selection *selection, PhaseHandler *handler, void *data, GError **error);
void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)

/* What to give poll, anew after each read. While the server is away the descriptor is -1, and otherwise the timeout
 * is. */
int feed_fd(const Feed *feed);
int feed_timeout(const Feed *feed);

/* Takes in what has arrived, without waiting for more. It may be called at any time. Fails if the server refuses. */
bool feed_read(Feed *feed, GError **error);

/* Whether the roster is whole: all that the server had to say has been read. An id that it does not know by then is of
 * no job. */
bool feed_is_current(const Feed *feed);
const Roster *feed_roster(const Feed *feed);

/* Why the last call to the server failed, borrowed; NULL if it did not. */
const char *feed_trouble(const Feed *feed);

/* A client that follows jobs. It is told of those in the queue, then of those that have left the same clusters, and
 * from the first moment of each one that changes. Every row gives a job's present state, so it does no harm to tell of
 * a job twice, and one that changes often is told of once. The next slice is made only when the last has been written.
 */
#pragma once
#include "server/parts.h"
#include "server/rights.h"

typedef struct Follower Follower;

/* Reads a FOLLOW. `wake` is run from the loop whenever a slice is due, but for the first. NULL on error. */
Follower *follower_new(Parts *parts, const Ad *request, Effect wake, GError **error);
void follower_free(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

/* The first must wait until all that preceded follower_new is committed. `error` must not be NULL. */
bool follower_send_slice(Follower *follower, Peer *peer, Rights rights, GError **error);
void follower_on_drained(Follower *follower);

/* Whether more jobs have changed than are kept for it. The client must then begin again. */
bool follower_is_overrun(const Follower *follower);

/* About what it holds in memory. */
size_t follower_weigh(const Follower *follower);

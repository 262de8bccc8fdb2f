/* The workers, and the runs that they hold. A run ends in one of three ways: its worker reports the end, its worker
 * joins again without it, or its worker is silent until the lease is surely over. Only then may the job run again. */
#pragma once
#include "server/peer.h"
#include "server/queue.h"

typedef struct Fleet Fleet;

/* Borrows its arguments. */
Fleet *fleet_new(struct event_base *loop, Journal *journal, Queue *queue, Sched *sched);
void fleet_free(Fleet *fleet);

/* Finds the runs in the loaded queue. Their leases count afresh from now. */
bool fleet_load(Fleet *fleet, Store *store, GError **error);

/* Takes over a peer that has sent JOIN. */
void fleet_join(Fleet *fleet, Peer *peer, const Message *join);

/* Starts every job that the scheduler will start now. */
void fleet_dispatch(Fleet *fleet);

/* Tells the worker to stop a run whose job has been held or removed. */
void fleet_stop_run(Fleet *fleet, int64_t run);

/* A new ad for each slot of the machines that take jobs, in order. The array owns them. */
GPtrArray *fleet_describe(const Fleet *fleet);

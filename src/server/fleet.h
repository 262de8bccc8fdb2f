/* The machines: their workers' connections, their leases, and whether they take jobs. The scheduler knows each
 * that does, with its Host as the owner. */
#pragma once
#include "server/runs.h"

typedef struct Fleet Fleet;

/* Borrows its arguments. */
Fleet *fleet_new(struct event_base *loop, Journal *journal, Queue *queue, RunTable *runs, Sched *sched);
void fleet_free(Fleet *fleet);

/* Finds the closed machines, and the runs in the loaded queue. Their leases count afresh from now. */
bool fleet_load(Fleet *fleet, Store *store, GError **error);

/* Takes over a peer that has sent JOIN. */
void fleet_join(Fleet *fleet, Peer *peer, const Message *join);

/* The worker for local jobs, if it takes jobs now; else NULL. Either way, sets the number of its runs. */
Host *fleet_local_host(const Fleet *fleet, guint *runs);

bool fleet_set_mode(Fleet *fleet, const char *name, MachineMode mode, bool resume, GError **error);

/* The ad of that worker, borrowed; NULL unless it is connected. */
const Ad *fleet_connected_ad(const Fleet *fleet, const char *name, bool *is_leaving);

/* For a machine that is known to be gone for good, with all its processes: its jobs need not wait for their leases. */
void fleet_write_off(Fleet *fleet, const char *name, const char *cause);

/* Sends a message to every worker. */
void fleet_broadcast(Fleet *fleet, const Message *message);

/* Passes a TAIL on to the run's worker, makes `reply` the answer to it, and then runs the effect. */
void fleet_tail(const Run *run, const Ad *request, Message *reply, Effect answered);

/* A new ad for each partitionable slot and, if asked, each dynamic one, in order. The array owns them. */
GPtrArray *fleet_describe(const Fleet *fleet, bool with_dynamic);

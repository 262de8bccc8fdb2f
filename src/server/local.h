/* The local and scheduler universes. Their jobs run beside the server and take nothing from the pool, on a worker of
 * the server's own. It is started when the first such job waits, and stops, giving its jobs back, with the server.
 * In a system pool the spawner starts it, as root, so that it runs each job as its submitter. */
#pragma once
#include "server/fleet.h"

typedef struct LocalUniverse LocalUniverse;

/* Borrows its arguments. */
LocalUniverse *local_universe_new(const Rulebook *rulebook, Queue *queue, RunTable *runs, Fleet *fleet);
void local_universe_free(LocalUniverse *local);

/* Starts the jobs that START_LOCAL_UNIVERSE, START_SCHEDULER_UNIVERSE and their own requirements allow, by id. */
void local_universe_dispatch(LocalUniverse *local);

/* Every PERIODIC_EXPR_INTERVAL seconds, puts each job in the queue to its periodic rules: a slice at a time, so that
 * a long queue does not hold up the loop. */
#pragma once
#include "server/runs.h"

typedef struct Sweep Sweep;

/* Borrows its arguments. */
Sweep *sweep_new(struct event_base *loop, const Rulebook *rulebook, Queue *queue, RunTable *runs);
void sweep_free(Sweep *sweep);

/* Starts over now, for rules that have changed. */
void sweep_restart(Sweep *sweep);

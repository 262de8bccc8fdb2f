/* Every PERIODIC_EXPR_INTERVAL seconds, puts each job in the queue to its periodic rules: a slice at a time, so that
 * a long queue does not hold up the loop. */
#pragma once
#include "server/runs.h"

typedef struct Periodic Periodic;

/* Borrows its arguments. */
Periodic *periodic_new(struct event_base *loop, const Rulebook *rulebook, Queue *queue, RunTable *runs);
void periodic_free(Periodic *periodic);

/* Starts over now, for rules that have changed. */
void periodic_restart(Periodic *periodic);

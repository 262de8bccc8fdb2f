/* When running jobs must have left their machines, by their duration limits. */
#pragma once
#include "sched/pool.h"

/* When the duration limits of the machine's jobs will have freed enough for a request; INFINITY if they do not say. */
double machine_free_time(SchedMachine *machine, const Resources *request);

/* As sched_step_time. */
void departures_step_time(Pool *pool, double seconds);

/* Which machine to reserve for a job. */
#pragma once
#include "sched/seat.h"

/* Of those that would take it and are not reserved: the one that is sure to have room soonest, else the one that has
 * the most of it now, else the first to have joined. NULL if there is none. */
SchedMachine *berth_choose(Board *board, const Contender *contender);

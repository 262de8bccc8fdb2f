/* Which machine to reserve for a job. For each of the latest few requests, the machines are kept ranked, so a choice
 * looks only at those that have changed since the last. */
#pragma once
#include "sched/seat.h"

typedef struct Berths Berths;

/* Borrows the board. */
Berths *berths_new(Board *board);
void berths_free(Berths *berths);

/* Of those that would take it and are not reserved: the one that is sure to have room soonest, else the one that has
 * the most of it now, else the first to have joined. NULL if there is none. */
SchedMachine *berths_choose(Berths *berths, const Contender *contender);

/* A rehearsal: the scheduler's own decisions, taken with machines that are not there, and then taken back. It costs
 * what those starts would, however many jobs wait. No event may be reported to the scheduler meanwhile. */
#pragma once
#include "sched/reserve.h"

typedef struct Rehearsal Rehearsal;

/* Borrows both. */
Rehearsal *rehearsal_begin(Board *board, const Reservations *reservations);

/* Puts everything back as it was. */
void rehearsal_end(Rehearsal *rehearsal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rehearsal, rehearsal_end)

/* Adds a machine and makes every start that is then possible. Returns whether the machine got any. */
bool rehearsal_try_machine(Rehearsal *rehearsal, const Ad *ad);

/* Which waiting jobs a start overtakes: those earlier in the order, for which the machine lacks only the room. */
#pragma once
#include "sched/turn.h"

/* Call it before a job with this turn takes its grant. Sets `was_overtaken` in the jobs that it overtakes, and returns
 * the ones in which that is new, or NULL. Of a queue's jobs that lack the room, it looks at the first `depth`. */
GPtrArray *overtake_mark(Board *board, const Turn *turn, const SchedMachine *machine, int64_t depth);

/* Clears `was_overtaken` in a job that goes on waiting. */
void overtake_unmark(SchedJob *job);

/* Whether one machine will take one job now, given that the job's gates are open. */
#pragma once
#include "sched/claim.h"
#include "sched/turn.h"

/* The refusals are in the order in which `why` reports them. */
typedef enum {
    SEAT_FREE,
    SEAT_TOO_HEAVY,  /* the job would weigh more there than its bid allows */
    SEAT_AWAITED,    /* the job borrows quota from a group that waits for this machine */
    SEAT_OVER_LIMIT, /* the limits that its expression gives there are used up */
    SEAT_MAX_PER_MACHINE,
    SEAT_RESERVED,
    SEAT_PROMISED, /* to a job for which others were evicted */
    SEAT_NO_MATCH, /* it lacks the room, or one of the two refuses the other */
} Seat;

/* Fills in the match. The machine may be a ghost. It does not ask whom else the machine is kept for. */
Seat seat_suits(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match);

/* The whole check. */
Seat seat_check(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match);

/* Every machine that would meet this need, or a greater one, is reserved for this turn or an earlier one. */
typedef struct {
    Need need;
    Turn last_holder;
} SeatBarrier;

/* What the looks so far have shown, within one decision and one class. Begin with `free` and the count at zero. */
typedef struct {
    SchedMachine *free; /* for some job */
    guint barrier_count;
    SeatBarrier barriers[16];
} SeatHints;

/* Whether the whole check passes on some machine, given that one matches and has room. */
bool seat_exists(Board *board, SeatHints *hints, const Bid *bid, const Need *need);

/* Whether the machine is reserved for a job that would start if it were empty. Fills in that job's turn. */
bool seat_holder_awaits(Board *board, SchedMachine *machine, Turn *turn);

/* Whether the machine is reserved for a job that is earlier in the order, and leaves no gap for this need. */
bool seat_is_reserved(Board *board, const Turn *turn, const Need *need, SchedMachine *machine);

#include "sched/seat.h"
#include "sched/departure.h"
#include "sched/gate.h"
#include "sched/lender.h"

/* Whether the weight or the limits depend on the machine. */
static bool needs_draft(const Bid *bid, bool weighs_cores)
{
    const Signature *job = &bid->queue->class->signature;

    return job->limits_vary || (isfinite(bid->most_weight) && (!weighs_cores || job->request_varies[RESOURCE_CPUS]));
}

Seat seat_suits(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match)
{
    const ClassQueue *queue = bid->queue;

    if (!resources_fit(&need->request, &machine->free))
        return SEAT_NO_MATCH;
    *match = matcher_match(board->matcher, &queue->class->verdicts, machine);
    if (match->changes_with_time || queue->class->signature.limits_read_clock)
        board_recheck_at(board, board_next_second(board));
    if (!match->accepted)
        return SEAT_NO_MATCH;
    if (needs_draft(bid, !board->pool->custom_weights)) {
        g_autoptr(Claim) draft = claim_draft(board, queue, need, match, machine);
        if (draft->weight > bid->most_weight)
            return SEAT_TOO_HEAVY;
        if (limit_set_shortage(draft->limits))
            return SEAT_OVER_LIMIT;
    }
    return queue_is_below_most(queue, machine) ? SEAT_FREE : SEAT_MAX_PER_MACHINE;
}

/* Whether the answer rests on nothing that changes within an era, but for the gates that gates_stay_absent asks about.
 */
static bool hold_lasts(const Board *board, const Bid *bid, const SchedMachine *machine, const Match *match)
{
    const ClassQueue *queue = bid->queue;

    return queue_has_plain_turns(board, queue) && !queue->kind && !queue->class->signature.limits_vary &&
           !match->changes_with_time && !machine->stock;
}

static bool ask_holder(Board *board, SchedMachine *machine, Turn *turn)
{
    const SchedJob *holder = machine->reserved_for;
    Match match;
    Bid bid;

    if (!bid_for_job(board, holder, &bid) ||
        seat_suits(board, &bid, &holder->batch->place.need, machine_when_empty(machine), &match) != SEAT_FREE)
        return false;
    *turn = bid.turn;
    if (hold_lasts(board, &bid, machine, &match))
        machine->hold = (Hold){board->era, turn->submitter, turn->priority, turn->id};
    return true;
}

/* Each decision asks this of up to all reserved machines, and fetching their jobs from memory is most of its cost. */
bool seat_holder_awaits(Board *board, SchedMachine *machine, Turn *turn)
{
    const Hold *hold = &machine->hold;

    if (!machine->reserved_for)
        return false;
    if (hold->era != board->era || !gates_stay_absent(board, hold->submitter))
        return ask_holder(board, machine, turn);
    *turn = turn_plain(hold->submitter, hold->priority, hold->id);
    return true;
}

/* Fills in the turn of the job that it is reserved for. */
static bool is_reserved(Board *board, const Turn *turn, const Need *need, SchedMachine *machine, Turn *holder)
{
    if (!seat_holder_awaits(board, machine, holder) || !turn_precedes(board, holder, turn))
        return false;
    if (need->duration == UNLIMITED_DURATION)
        return true;

    double end = machine_free_time(machine, &machine->reserved_for->batch->place.need.request);
    return !isfinite(end) || board->clock + (double)need->duration > end;
}

bool seat_is_reserved(Board *board, const Turn *turn, const Need *need, SchedMachine *machine)
{
    return is_reserved(board, turn, need, machine, &(Turn){0});
}

static bool is_promised(Board *board, const Bid *bid, const Need *need, const SchedMachine *machine)
{
    if (!machine->promised.head)
        return false;

    g_autoptr(Ghost) future = claims_foresee(machine);
    Match match;
    return seat_suits(board, bid, need, future, &match) != SEAT_FREE;
}

/* Fills in the holder's turn if the seat is reserved. */
static Seat check(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match, Turn *holder)
{
    Seat seat = seat_suits(board, bid, need, machine, match);

    if (seat != SEAT_FREE)
        return seat;
    if (bid->turn.stage == STAGE_BORROWING && lender_awaits(board, bid->queue->submitter->group, machine)) {
        board_recheck_at(board, board_next_second(board)); /* it rests on other jobs' gates, which drift */
        return SEAT_AWAITED;
    }
    if (!is_reserved(board, &bid->turn, need, machine, holder))
        return is_promised(board, bid, need, machine) ? SEAT_PROMISED : SEAT_FREE;
    turns_watch_order(board, holder, &bid->turn);
    return SEAT_RESERVED;
}

Seat seat_check(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match)
{
    Turn holder;

    return check(board, bid, need, machine, match, &holder);
}

/* Whether only a reservation can refuse the bid a machine that matches and has room. */
static bool is_plain_but_for_reservations(const Board *board, const Bid *bid)
{
    return board->promises == 0 && bid->turn.stage != STAGE_BORROWING && !bid->queue->kind &&
           !needs_draft(bid, !board->pool->custom_weights);
}

static bool is_within(const Need *need, const Need *other)
{
    return need->duration <= other->duration && resources_fit(&need->request, &other->request);
}

static bool is_barred(Board *board, const SeatHints *hints, const Bid *bid, const Need *need)
{
    for (guint i = 0; i < hints->barrier_count; i++) {
        const SeatBarrier *barrier = &hints->barriers[i];
        if (is_within(&barrier->need, need) && turn_precedes(board, &barrier->last_holder, &bid->turn)) {
            turns_watch_order(board, &barrier->last_holder, &bid->turn);
            return true;
        }
    }
    return false;
}

/* The barrier stands for all the holders only while they keep their order. */
static void include_holder(Board *board, SeatBarrier *barrier, const Turn *holder)
{
    Turn earlier = *holder;

    if (!barrier->last_holder.submitter || turn_precedes(board, &barrier->last_holder, holder)) {
        earlier = barrier->last_holder;
        barrier->last_holder = *holder;
    }
    if (earlier.submitter)
        turns_watch_order(board, &earlier, &barrier->last_holder);
}

/* By job count a submitter's own jobs and its rivals' may go round in a circle, so no holder is the last. */
static bool look_for_seat(Board *board, SeatHints *hints, const Bid *bid, const Need *need)
{
    bool may_bar = is_plain_but_for_reservations(board, bid) && !board->policy->shares_by_job_count;
    FitIter fits = pool_fits(board->pool, &need->request);
    SeatBarrier barrier = {.need = *need};
    Match match;
    Turn holder;

    if (may_bar && is_barred(board, hints, bid, need))
        return false;
    for (SchedMachine *machine; (machine = fit_iter_next(&fits));) {
        Seat seat = check(board, bid, need, machine, &match, &holder);
        if (seat == SEAT_FREE) {
            hints->free = machine;
            return true;
        }
        if (seat == SEAT_RESERVED && may_bar)
            include_holder(board, &barrier, &holder);
    }
    if (barrier.last_holder.submitter && hints->barrier_count < G_N_ELEMENTS(hints->barriers))
        hints->barriers[hints->barrier_count++] = barrier;
    return false;
}

bool seat_exists(Board *board, SeatHints *hints, const Bid *bid, const Need *need)
{
    Match match;

    if (board->reserved_machines == 0 && is_plain_but_for_reservations(board, bid))
        return true;
    return (hints->free && seat_check(board, bid, need, hints->free, &match) == SEAT_FREE) ||
           look_for_seat(board, hints, bid, need);
}

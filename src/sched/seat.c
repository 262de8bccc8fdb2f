#include "sched/seat.h"
#include "sched/gate.h"
#include "sched/quota.h"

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

typedef struct {
    double time;
    Resources amounts;
} Departure;

static int compare_departures(const void *a, const void *b)
{
    double time = ((const Departure *)a)->time, other = ((const Departure *)b)->time;

    return (time > other) - (time < other);
}

static GArray *list_departures(const SchedMachine *machine)
{
    GArray *departures = g_array_sized_new(FALSE, FALSE, sizeof(Departure), machine->jobs.length);

    for (GList *link = machine->jobs.head; link; link = link->next) {
        const Claim *claim = job_of_link(link)->claim;
        if (claim->end_time < INFINITY)
            g_array_append_vals(departures, &(Departure){claim->end_time, claim->grant.amounts}, 1);
    }
    g_array_sort(departures, compare_departures);
    return departures;
}

double seat_free_time(SchedMachine *machine, const Resources *request)
{
    Resources free = machine->free;

    if (!machine->departures)
        machine->departures = list_departures(machine);
    for (guint i = 0; i < machine->departures->len; i++) {
        const Departure *departure = &g_array_index(machine->departures, Departure, i);
        resources_add(&free, &departure->amounts);
        if (resources_fit(request, &free))
            return departure->time;
    }
    return INFINITY;
}

bool seat_holder_awaits(Board *board, SchedMachine *machine, Bid *bid)
{
    const SchedJob *holder = machine->reserved_for;
    Match match;

    return holder && bid_for_job(board, holder, bid) &&
           seat_suits(board, bid, &holder->batch->place.need, machine_when_empty(machine), &match) == SEAT_FREE;
}

/* Fills in the bid of the job that it is reserved for. */
static bool is_reserved(Board *board, const Turn *turn, const Need *need, SchedMachine *machine, Bid *holder)
{
    if (!seat_holder_awaits(board, machine, holder) || !turn_precedes(board, &holder->turn, turn))
        return false;
    if (need->duration == UNLIMITED_DURATION)
        return true;

    double end = seat_free_time(machine, &machine->reserved_for->batch->place.need.request);
    return !isfinite(end) || board->clock + (double)need->duration > end;
}

bool seat_is_reserved(Board *board, const Turn *turn, const Need *need, SchedMachine *machine)
{
    return is_reserved(board, turn, need, machine, &(Bid){0});
}

typedef struct {
    Board *board;
    Bid bid;
    Ghost *machine;
} Trial;

static bool would_start(const Need *need, void *data)
{
    Trial *trial = data;
    Match match;

    return bid_covers(trial->board, &trial->bid, need) &&
           seat_suits(trial->board, &trial->bid, need, trial->machine, &match) == SEAT_FREE;
}

static bool queue_would_start(Board *board, const ClassQueue *queue, Ghost *machine)
{
    const Need *least = &queue->place.need;
    Bid bids[MOST_BIDS];

    if (gate_check(board, queue, least, board_least_weight(board, &least->request)) != GATE_OPEN)
        return false;
    for (guint i = 0, count = bids_of_queue(board, queue, bids); i < count; i++) {
        Trial trial = {board, bids[i], machine};
        if (bids[i].turn.stage == STAGE_ALLOCATED && line_first(queue->batches, would_start, &trial))
            return true;
    }
    return false;
}

/* Whether a job of the group could start there within its allocation, were it not for the jobs of other groups. */
static bool group_awaits(Board *board, const Group *group, const SchedMachine *machine)
{
    g_autoptr(Ghost) ghost = ghost_new(machine);

    for (GList *link = machine->jobs.head; link; link = link->next) {
        const Claim *claim = job_of_link(link)->claim;
        if (claim->submitter->group != group)
            ghost_give_back(ghost, &claim->grant);
    }
    for (guint i = 0; i < group->submitters->len; i++) {
        const Submitter *submitter = group->submitters->pdata[i];
        for (const GList *link = submitter->queues.head; link; link = link->next) {
            if (queue_would_start(board, link->data, ghost))
                return true;
        }
    }
    return false;
}

static bool is_awaited(Board *board, const Group *borrower, const SchedMachine *machine)
{
    const GPtrArray *groups = board->ledger->groups;

    for (guint i = 1; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        if (group != borrower && group->in_use + WEIGHT_TOLERANCE < quota_allocated(board, group) &&
            group_awaits(board, group, machine))
            return true;
    }
    return false;
}

static bool is_promised(Board *board, const Bid *bid, const Need *need, const SchedMachine *machine)
{
    if (!machine->promised.head)
        return false;

    g_autoptr(Ghost) future = claims_foresee(machine);
    Match match;
    return seat_suits(board, bid, need, future, &match) != SEAT_FREE;
}

/* Fills in the holder's bid if the seat is reserved. */
static Seat check(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match, Bid *holder)
{
    Seat seat = seat_suits(board, bid, need, machine, match);

    if (seat != SEAT_FREE)
        return seat;
    if (bid->turn.stage == STAGE_BORROWING && is_awaited(board, bid->queue->submitter->group, machine)) {
        board_recheck_at(board, board_next_second(board)); /* it rests on other jobs' gates, which drift */
        return SEAT_AWAITED;
    }
    if (!is_reserved(board, &bid->turn, need, machine, holder))
        return is_promised(board, bid, need, machine) ? SEAT_PROMISED : SEAT_FREE;
    turns_watch_order(board, &holder->turn, &bid->turn);
    return SEAT_RESERVED;
}

Seat seat_check(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match)
{
    Bid holder;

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
    Bid holder;

    if (may_bar && is_barred(board, hints, bid, need))
        return false;
    for (SchedMachine *machine; (machine = fit_iter_next(&fits));) {
        Seat seat = check(board, bid, need, machine, &match, &holder);
        if (seat == SEAT_FREE) {
            hints->free = machine;
            return true;
        }
        if (seat == SEAT_RESERVED && may_bar)
            include_holder(board, &barrier, &holder.turn);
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

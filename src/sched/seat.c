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

double seat_free_time(const SchedMachine *machine, const Resources *request)
{
    g_autoptr(GArray) departures = g_array_new(FALSE, FALSE, sizeof(Departure));
    Resources free = machine->free;

    for (GList *link = machine->jobs.head; link; link = link->next) {
        const SchedJob *job = job_of_link(link);
        int64_t bound = job_run_bound(job->ad);
        Departure departure = {job->claim->start_time + (double)bound, job->claim->grant.amounts};
        if (bound != UNLIMITED_DURATION)
            g_array_append_val(departures, departure);
    }
    g_array_sort(departures, compare_departures);
    for (guint i = 0; i < departures->len; i++) {
        resources_add(&free, &g_array_index(departures, Departure, i).amounts);
        if (resources_fit(request, &free))
            return g_array_index(departures, Departure, i).time;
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

bool seat_is_reserved(Board *board, const Turn *turn, const Need *need, SchedMachine *machine)
{
    Bid bid;

    if (!seat_holder_awaits(board, machine, &bid) || !turn_precedes(board, &bid.turn, turn))
        return false;
    if (need->duration == UNLIMITED_DURATION)
        return true;

    double end = seat_free_time(machine, &machine->reserved_for->batch->place.need.request);
    return !isfinite(end) || board->clock + (double)need->duration > end;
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

Seat seat_check(Board *board, const Bid *bid, const Need *need, SchedMachine *machine, Match *match)
{
    Seat seat = seat_suits(board, bid, need, machine, match);

    if (seat != SEAT_FREE)
        return seat;
    if (bid->turn.stage == STAGE_BORROWING && is_awaited(board, bid->queue->submitter->group, machine))
        seat = SEAT_AWAITED;
    else if (seat_is_reserved(board, &bid->turn, need, machine))
        seat = SEAT_RESERVED;
    else
        return is_promised(board, bid, need, machine) ? SEAT_PROMISED : SEAT_FREE;
    /* Both rest on another job's turn and gates, which drift. */
    board_recheck_at(board, board_next_second(board));
    return seat;
}

bool seat_is_plain(const Board *board, const Bid *bid)
{
    return board->reserved_machines == 0 && board->promises == 0 && bid->turn.stage != STAGE_BORROWING &&
           !bid->queue->kind && !needs_draft(bid, !board->pool->custom_weights);
}

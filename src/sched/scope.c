#include "sched/scope.h"
#include "sched/prospect.h"
#include "sched/quota.h"

Scope scope_empty(void)
{
    return (Scope){g_ptr_array_new(), g_ptr_array_new(), INFINITY};
}

void scope_clear(Scope *scope)
{
    g_ptr_array_unref(scope->machines);
    g_ptr_array_unref(scope->prospects);
}

/* INFINITY if the two do not match. */
static double weight_on(Board *board, const SchedJob *job, SchedMachine *machine)
{
    const ClassQueue *queue = job->batch->queue;
    const Need *need = &job->batch->place.need;

    if (!resources_fit(&need->request, &machine->free))
        return INFINITY;

    Match match = matcher_match(board->matcher, &queue->class->verdicts, machine);
    if (!match.accepted)
        return INFINITY;
    if (machine->weighs_cores)
        return (double)MAX(need->request.amount[RESOURCE_CPUS], match.needs.amount[RESOURCE_CPUS]);
    g_autoptr(Claim) draft = claim_draft(board, queue, need, &match, machine);
    return draft->weight;
}

static void add_prospects(Scope *scope, Board *board, const SchedJob *job)
{
    g_ptr_array_set_size(scope->prospects, 0);
    for (const GList *link = board->prospects.head; link; link = link->next) {
        double weight = weight_on(board, job, ((SchedProspect *)link->data)->model);
        if (isfinite(weight))
            g_ptr_array_add(scope->prospects, link->data);
        scope->weight = fmin(scope->weight, weight);
    }
}

void scope_survey(Scope *scope, Board *board, const SchedJob *job)
{
    g_ptr_array_set_size(scope->machines, 0);
    scope->weight = INFINITY;
    add_prospects(scope, board, job);
    for (const GList *link = board->pool->machines.head; link; link = link->next) {
        double weight = fmin(weight_on(board, job, link->data), weight_on(board, job, machine_when_empty(link->data)));
        if (isfinite(weight))
            g_ptr_array_add(scope->machines, link->data);
        scope->weight = fmin(scope->weight, weight);
    }
    scope->weight = fmax(scope->weight, board_least_weight(board, &job->batch->place.need.request));
}

/* The kindest answer of the machine to any of the bids that cover the job. */
static Refusal ask_machine(Board *board, const SchedJob *job, const GArray *bids, SchedMachine *machine)
{
    Need need = job_need(job);
    Seat seat = SEAT_TOO_HEAVY;
    Match match;

    for (guint i = 0; i < bids->len && seat != SEAT_FREE; i++)
        seat = seat_check(board, &g_array_index(bids, Bid, i), &need, machine, &match);
    if (seat != SEAT_NO_MATCH)
        return (Refusal){seat, machine, true};

    const Bid *last = &g_array_index(bids, Bid, bids->len - 1);
    Ghost *empty = machine_when_empty(machine);
    seat = seat_suits(board, last, &need, empty, &match);
    if (seat != SEAT_FREE)
        return (Refusal){seat, empty, false};
    return (Refusal){seat_is_reserved(board, &last->turn, &need, machine) ? SEAT_RESERVED : SEAT_NO_MATCH, machine,
                     false};
}

/* The first refusal by a machine that has room; else the first, if every machine has one; else SEAT_NO_MATCH. */
static Refusal ask_machines(const Scope *scope, Board *board, const SchedJob *job, const GArray *bids)
{
    Refusal with_room = {.seat = SEAT_NO_MATCH}, without = {.seat = SEAT_NO_MATCH};
    bool all_refuse = true;

    for (guint i = 0; i < scope->machines->len; i++) {
        Refusal refusal = ask_machine(board, job, bids, scope->machines->pdata[i]);
        Refusal *first = refusal.has_room ? &with_room : &without;
        all_refuse &= refusal.seat != SEAT_NO_MATCH;
        if (refusal.seat < first->seat)
            *first = refusal;
    }
    return with_room.has_room || !all_refuse ? with_room : without;
}

static GArray *bids_covering(Board *board, const SchedJob *job)
{
    GArray *covering = g_array_new(FALSE, FALSE, sizeof(Bid));
    Need need = job_need(job);
    Bid bids[MOST_BIDS];

    for (guint i = 0, count = bids_of_queue(board, job->batch->queue, bids); i < count; i++) {
        turn_take_job(&bids[i].turn, job);
        if (bid_covers(board, &bids[i], &need))
            g_array_append_val(covering, bids[i]);
    }
    return covering;
}

Refusal scope_refusal(const Scope *scope, Board *board, const SchedJob *job, Bid *bid)
{
    g_autoptr(GArray) bids = bids_covering(board, job);

    g_assert(bids->len > 0);
    *bid = g_array_index(bids, Bid, 0);
    return ask_machines(scope, board, job, bids);
}

bool bid_yields_to_groups(Board *board, const Bid *bid)
{
    return bid->turn.stage == STAGE_BORROWING &&
           quota_allocated(board, bid->turn.submitter->group) + WEIGHT_TOLERANCE < prospects_full_weight(board);
}

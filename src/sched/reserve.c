#include "sched/reserve.h"
#include "sched/gate.h"

typedef struct {
    SchedJob *job;
    double since;
    SchedMachine *machine; /* NULL until one is reserved */
    GList link;            /* until then, among the unserved */
} Overtaken;

struct Reservations {
    Board *board;
    GHashTable *by_job;
    GQueue unserved; /* longest overtaken first */
    double next_review;
};

Reservations *reservations_new(Board *board)
{
    Reservations *reservations = g_new(Reservations, 1);

    *reservations = (Reservations){.board = board, .by_job = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return reservations;
}

void reservations_free(Reservations *reservations)
{
    g_hash_table_unref(reservations->by_job);
    g_free(reservations);
}

static int64_t most_reserved(const Board *board)
{
    int64_t set = board->policy->reserve_machines;

    return set >= 0 ? set : MAX(board->pool->machines.length / 50, 1);
}

/* A start, as seen by the jobs that it may overtake. */
typedef struct {
    Reservations *reservations;
    const Turn *turn;
    const SchedMachine *machine;
    Ghost *roomy; /* the machine with all its cores, memory and disk free; made on demand */
} Overtaking;

static bool may_hold_overtaken(const Overtaking *start, const Place *place)
{
    return place && !resources_fit(&place->most, &start->machine->free) &&
           resources_fit(&place->least.request, &start->machine->total);
}

static bool is_overtaken(Overtaking *start, const SchedJob *job)
{
    Board *board = start->reservations->board;
    Match match;
    Bid bid;

    if (!bid_for_job(board, job, &bid) || bid.turn.stage == STAGE_BORROWING ||
        !turn_precedes(board, &bid.turn, start->turn))
        return false;
    if (!start->roomy) {
        start->roomy = ghost_new(start->machine);
        start->roomy->free = start->machine->total;
    }
    return seat_suits(board, &bid, &job->batch->place.need, start->roomy, &match) == SEAT_FREE;
}

static void note_overtaken(Reservations *reservations, SchedJob *job)
{
    Overtaken *overtaken = g_new(Overtaken, 1);

    *overtaken = (Overtaken){.job = job, .since = reservations->board->ledger->now, .link.data = overtaken};
    g_hash_table_insert(reservations->by_job, job, overtaken);
    g_queue_push_tail_link(&reservations->unserved, &overtaken->link);
}

/* Looks at no more of a queue's jobs than could be given a machine: *left counts them down. */
static void visit_batches(Overtaking *start, const Place *batches, int64_t *left)
{
    for (; *left > 0 && may_hold_overtaken(start, batches); batches = batches->after) {
        const Resources *request = &batches->need.request;
        visit_batches(start, batches->before, left);
        if (resources_fit(request, &start->machine->free) || !resources_fit(request, &start->machine->total))
            continue;
        for (GList *link = ((const JobBatch *)batches)->jobs.head; link && *left > 0; link = link->next, --*left) {
            if (!g_hash_table_contains(start->reservations->by_job, link) && is_overtaken(start, job_of_link(link)))
                note_overtaken(start->reservations, job_of_link(link));
        }
    }
}

static void visit_queues(Overtaking *start, const Place *queues)
{
    Board *board = start->reservations->board;

    for (; may_hold_overtaken(start, queues); queues = queues->after) {
        const ClassQueue *queue = (const ClassQueue *)queues;
        Turn turn = turn_at_best(board, queue);
        int64_t left = most_reserved(board);
        visit_queues(start, queues->before);
        if (turn_precedes(board, &turn, start->turn))
            visit_batches(start, queue->batches, &left);
    }
}

void reservations_note_start(Reservations *reservations, const Turn *turn, const SchedMachine *machine)
{
    Overtaking start = {reservations, turn, machine, NULL};

    for (ClassState state = 0; state < CLASS_AWAITS_MACHINE; state++) {
        for (const GList *link = reservations->board->classes->in_state[state].head; link; link = link->next)
            visit_queues(&start, ((const JobClass *)link->data)->queues);
    }
    g_clear_pointer(&start.roomy, ghost_free);
}

/* How much of the request is free, by the scarcest part. */
static double readiness(const SchedMachine *machine, const Resources *request)
{
    double least = 1;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        least = fmin(least, (double)machine->free.amount[resource] / (double)request->amount[resource]);
    return least;
}

/* The one that is sure to have room soonest, else the one that has the most of it now. */
static SchedMachine *choose_machine(Board *board, const Contender *contender)
{
    const Need *need = &contender->job->batch->place.need;
    SchedMachine *best = NULL;
    double best_time = INFINITY;
    Match match;

    for (const GList *link = board->pool->machines.head; link; link = link->next) {
        SchedMachine *machine = link->data;
        if (machine->reserved_for ||
            seat_suits(board, &contender->bid, need, machine_when_empty(machine), &match) != SEAT_FREE)
            continue;
        double time = seat_free_time(machine, &need->request);
        if (!best || time < best_time ||
            (time == best_time && readiness(machine, &need->request) > readiness(best, &need->request))) {
            best = machine;
            best_time = time;
        }
    }
    return best;
}

static void reserve(Reservations *reservations, const SchedJob *job, SchedMachine *machine)
{
    Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, job);

    g_queue_unlink(&reservations->unserved, &overtaken->link);
    overtaken->machine = machine;
    machine->reserved_for = job;
    reservations->board->reserved_machines++;
    reservations->board->ledger->version++;
}

static bool awaits_its_rate(Board *board, const SchedJob *job)
{
    double ready = gate_submitter_ready_time(board, job->batch->queue->submitter);

    return isfinite(ready) && ready > board->clock;
}

/* A job that a cap now holds back is no longer waiting only for room, so its time starts afresh. A rate only puts
 * it off. */
static GArray *gather_due(Reservations *reservations)
{
    Board *board = reservations->board;
    GArray *due = g_array_new(FALSE, FALSE, sizeof(Contender));

    for (GList *link = reservations->unserved.head, *next; link; link = next) {
        const Overtaken *overtaken = link->data;
        Contender contender = {.job = overtaken->job};
        next = link->next;
        if (overtaken->since + board->policy->reserve_after > board->ledger->now)
            break;
        if (bid_for_job(board, contender.job, &contender.bid))
            g_array_append_val(due, contender);
        else if (!awaits_its_rate(board, contender.job))
            reservations_forget_job(reservations, contender.job);
    }
    contenders_sort(board, due);
    return due;
}

double reservations_due_time(const Reservations *reservations)
{
    const Board *board = reservations->board;
    const Overtaken *first = reservations->unserved.head ? reservations->unserved.head->data : NULL;

    if (!first || most_reserved(board) == 0)
        return INFINITY;
    return fmax(first->since + board->policy->reserve_after, reservations->next_review);
}

/* A new array of the machines that are reserved for jobs that could not start there now. */
static GPtrArray *list_kept_in_vain(Board *board)
{
    GPtrArray *machines = g_ptr_array_new();
    Bid bid;

    for (const GList *link = board->pool->machines.head; link; link = link->next) {
        SchedMachine *machine = link->data;
        if (machine->reserved_for && !seat_holder_awaits(board, machine, &bid))
            g_ptr_array_add(machines, machine);
    }
    return machines;
}

/* A holder that is blocked may be so only for a moment, so it loses its machine only when another job is due one. */
static void serve_due(Reservations *reservations)
{
    Board *board = reservations->board;
    g_autoptr(GPtrArray) in_vain = list_kept_in_vain(board);

    if (in_vain->len == 0 && board->reserved_machines >= most_reserved(board))
        return;

    g_autoptr(GArray) due = gather_due(reservations);
    for (guint i = 0; due->len > 0 && i < in_vain->len; i++)
        reservations_release(reservations, in_vain->pdata[i]);
    for (guint i = 0; i < due->len && board->reserved_machines < most_reserved(board); i++) {
        const Contender *contender = &g_array_index(due, Contender, i);
        SchedMachine *machine = choose_machine(board, contender);
        if (machine)
            reserve(reservations, contender->job, machine);
    }
}

void reservations_review(Reservations *reservations)
{
    double now = reservations->board->ledger->now;

    if (now < reservations_due_time(reservations))
        return;
    serve_due(reservations);
    if (now >= reservations_due_time(reservations))
        reservations->next_review = now + 1;
}

void reservations_release(Reservations *reservations, SchedMachine *machine)
{
    if (!machine->reserved_for)
        return;

    Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, g_steal_pointer(&machine->reserved_for));
    overtaken->machine = NULL;
    g_queue_push_head_link(&reservations->unserved, &overtaken->link);
    reservations->board->reserved_machines--;
    reservations->next_review = 0;
}

void reservations_forget_job(Reservations *reservations, const SchedJob *job)
{
    Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, job);

    if (!overtaken)
        return;
    if (overtaken->machine)
        reservations_release(reservations, overtaken->machine);
    g_queue_unlink(&reservations->unserved, &overtaken->link);
    g_hash_table_remove(reservations->by_job, job);
}

const SchedMachine *reservations_machine_of(const Reservations *reservations, const SchedJob *job)
{
    const Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, job);

    return overtaken ? overtaken->machine : NULL;
}

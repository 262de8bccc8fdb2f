#include "sched/overtake.h"
#include "sched/seat.h"

/* A start, as seen by the jobs that it may overtake. */
typedef struct {
    Board *board;
    const Turn *turn;
    const SchedMachine *machine;
    Room room;
    int64_t depth;
    Ghost *roomy; /* the machine with all its cores, memory and disk free; made on demand */
    GPtrArray *marked;

    /* Of the queue being looked at. */
    Sweep *sweep;
    int64_t left;    /* of the depth */
    bool all_marked; /* of the jobs so far */
    bool sweeps_on;  /* the sweep has kept up with the search */
} Start;

static inline bool may_hold_overtaken(const Start *start, const Place *place)
{
    return place && !resources_fit(&place->most, &start->room.free) &&
           resources_fit(&place->least.request, &start->room.total);
}

static bool is_overtaken(Start *start, const SchedJob *job)
{
    Board *board = start->board;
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

static void visit_job(Start *start, SchedJob *job)
{
    if (job->was_overtaken)
        return;
    if (!is_overtaken(start, job)) {
        start->all_marked = false;
        return;
    }
    job->was_overtaken = true;
    if (!start->marked)
        start->marked = g_ptr_array_new();
    g_ptr_array_add(start->marked, job);
}

/* A sweep that passed the latest batch would have to start over when the next job joins that. */
static void visit_batch(Start *start, const JobBatch *batch)
{
    GList *link = batch->jobs.head;

    for (; link && start->left > 0; link = link->next, start->left--)
        visit_job(start, job_of_link(link));
    start->sweeps_on = start->sweeps_on && start->all_marked && !link && batch != batch->queue->latest;
    if (start->sweeps_on)
        sweep_pass(start->sweep, &batch->place, batch->jobs.length);
}

static void visit_batches(Start *start, const Place *batches)
{
    for (; start->left > 0 && may_hold_overtaken(start, batches); batches = batches->after) {
        if (sweep_has_passed(start->sweep, batches))
            continue;
        visit_batches(start, batches->before);
        if (room_is_awaited(&start->room, &batches->need.request))
            visit_batch(start, (const JobBatch *)batches);
    }
}

static bool goes_earlier(const Start *start, const ClassQueue *queue)
{
    Turn turn = turn_at_best(start->board, queue);

    return turn_precedes(start->board, &turn, start->turn);
}

/* Rooms that differ only above the queue's largest request are the same to it. */
static void visit_queue(Start *start, ClassQueue *queue)
{
    Room room = start->room;

    resources_lower_to(&room.free, &queue->place.largest);
    resources_lower_to(&room.total, &queue->place.largest);
    start->sweep = sweeps_find(&queue->sweeps, &room);
    if (start->sweep->known_depth >= start->depth || !goes_earlier(start, queue))
        return;
    start->left = start->depth - start->sweep->passed;
    start->all_marked = start->sweeps_on = true;
    visit_batches(start, queue->batches);
    if (start->all_marked)
        start->sweep->known_depth = start->depth;
}

static void visit_queues(Start *start, Place *queues)
{
    for (; may_hold_overtaken(start, queues); queues = queues->after) {
        ClassQueue *queue = (ClassQueue *)queues;
        visit_queues(start, queues->before);
        if (queue->submitter->overtaken_jobs < queue->submitter->idle_jobs &&
            !queue_plainly_follows(start->board, queue, start->turn))
            visit_queue(start, queue);
    }
}

GPtrArray *overtake_mark(Board *board, const Turn *turn, const SchedMachine *machine, int64_t depth)
{
    Start start = {board, turn, machine, {machine->free, machine->total}, .depth = depth};

    for (ClassState state = 0; state < CLASS_AWAITS_MACHINE; state++) {
        for (const GList *link = board->classes->in_state[state].head; link; link = link->next)
            visit_queues(&start, ((const JobClass *)link->data)->queues);
    }
    g_clear_pointer(&start.roomy, ghost_free);
    return start.marked;
}

void overtake_unmark(SchedJob *job)
{
    job->was_overtaken = false;
    sweeps_note_newcomer(job->batch->queue->sweeps, &job->batch->place);
}

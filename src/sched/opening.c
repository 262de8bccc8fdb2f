#include "sched/opening.h"
#include "sched/claim.h"
#include "sched/gate.h"
#include "sched/quota.h"

/* A survey passes every running job while the server waits. With more of those than a small pool has, a submitter gets
 * only a few surveys a second, and a start or an end does not outdate one. */
enum { SMALL_POOL = 5000, MOST_SURVEYS = 5 };

/* A job that has outrun the mean by this much is of another kind, and the mean says nothing about it. */
static const double overdue_factor = 2, overdue_seconds = 5;

/* The end of a running job. In a list of places, it is there once for each place that it frees. */
typedef struct {
    double time; /* INFINITY if nothing tells */
    const Claim *claim;
} Ending;

double submitter_mean_run_time(const Submitter *submitter)
{
    return submitter->ended_jobs ? submitter->run_time / (double)submitter->ended_jobs : NAN;
}

bool queue_has_hope(const Board *board, const ClassQueue *queue)
{
    return resources_fit(&queue->place.need.request, &board->pool->largest) &&
           classes_may_match(board->classes, queue->class);
}

static bool waits_with_hope(const Board *board, const Submitter *submitter)
{
    for (const GList *link = submitter->queues.head; link; link = link->next) {
        if (queue_has_hope(board, link->data))
            return true;
    }
    return false;
}

double submitter_fraction(const Board *board, const Submitter *submitter, guint *rivals)
{
    const GPtrArray *members = submitter->group->submitters;
    double own = 1 / ledger_priority(board->ledger, submitter), all = own;

    *rivals = 0;
    for (guint i = 0; i < members->len; i++) {
        if (members->pdata[i] != submitter && waits_with_hope(board, members->pdata[i])) {
            all += 1 / ledger_priority(board->ledger, members->pdata[i]);
            ++*rivals;
        }
    }
    return own / all;
}

static void add_ending(GArray *endings, const Board *board, const Claim *claim)
{
    double mean = submitter_mean_run_time(claim->submitter);
    bool is_typical = board->clock - claim->start_time <= overdue_factor * mean + overdue_seconds;
    Ending ending = {fmin(is_typical ? claim->start_time + mean : INFINITY, claim->end_time), claim};

    g_array_append_val(endings, ending);
}

static int soonest_first(const void *a, const void *b)
{
    double time = ((const Ending *)a)->time, other = ((const Ending *)b)->time;

    return (time > other) - (time < other);
}

static bool seat_on_ghost(Board *board, const SchedJob *job, Ghost *ghost)
{
    ClassQueue *queue = job->batch->queue;
    const Need *need = &job->batch->place.need;

    if (!resources_fit(&need->request, &ghost->free))
        return false;

    Match match = matcher_match(board->matcher, &queue->class->verdicts, ghost);
    if (!match.accepted)
        return false;

    g_autoptr(Claim) draft = claim_draft(board, queue, need, &match, ghost);
    ghost_take(ghost, &draft->grant);
    return true;
}

static void add_places_on(Board *board, const SchedJob *job, const SchedMachine *machine, GArray *places)
{
    g_autoptr(GArray) endings = g_array_new(FALSE, FALSE, sizeof(Ending));
    g_autoptr(Ghost) ghost = ghost_new(machine);

    for (GList *link = machine->jobs.head; link; link = link->next)
        add_ending(endings, board, job_of_link(link)->claim);
    g_array_sort(endings, soonest_first);
    for (guint i = 0; i < endings->len; i++) {
        const Ending *ending = &g_array_index(endings, Ending, i);
        ghost_give_back(ghost, &ending->claim->grant);
        while (seat_on_ghost(board, job, ghost))
            g_array_append_vals(places, ending, 1);
    }
}

static void list_places_on_machines(Board *board, const SchedJob *job, WaitReason reason, GArray *places)
{
    for (const GList *link = board->pool->machines.head; link; link = link->next) {
        const SchedMachine *machine = link->data;
        if (!(reason == WAITS_RESERVED && machine->reserved_for) &&
            resources_fit(&job->batch->place.need.request, &machine->total) &&
            matcher_may_match(board->matcher, &job->batch->queue->class->verdicts, machine->class))
            add_places_on(board, job, machine, places);
    }
    g_array_sort(places, soonest_first);
}

/* A cap that keeps a job waiting, in the cap's own units: jobs, weight, or those of a concurrency limit. */
typedef struct {
    WaitReason reason;
    const ClassQueue *queue;
    const Limit *limit;
    bool is_of_weight;
    double room, needed;
} Cap;

static Cap find_cap(Board *board, const SchedJob *job, WaitReason reason)
{
    const ClassQueue *queue = job->batch->queue;
    const Group *group = queue->submitter->group;
    const LimitUse *use = limit_set_shortage(queue->limits);
    double weight = fmax(board_least_weight(board, &job->batch->place.need.request), 1);

    if (reason == WAITS_CONCURRENCY_LIMIT && use && use->limit)
        return (Cap){reason, queue, use->limit, false, use->limit->most - use->limit->in_use, use->units};
    if (reason == WAITS_GROUP_QUOTA)
        return (Cap){reason, queue, NULL, true, quota_allocated(board, group) - group->in_use, weight};
    if (reason == WAITS_SUBMITTER_LIMIT && gate_room(board, queue->submitter) < weight)
        return (Cap){reason, queue, NULL, true, gate_room(board, queue->submitter), weight};
    return (Cap){reason, queue, .needed = 1};
}

static double units_held(const Claim *claim, const Limit *limit)
{
    for (guint i = 0; claim->limits && i < claim->limits->count; i++) {
        if (claim->limits->uses[i].limit == limit)
            return claim->limits->uses[i].units;
    }
    return 0;
}

static double part_of_cap(const Cap *cap, const Claim *claim)
{
    double part = cap->is_of_weight ? claim->weight : 1;

    switch (cap->reason) {
    case WAITS_SUBMITTER_LIMIT:
        return claim->submitter == cap->queue->submitter ? part : 0;
    case WAITS_GROUP_QUOTA:
        return claim->submitter->group == cap->queue->submitter->group ? part : 0;
    case WAITS_MAX_PER_MACHINE:
        return claim->kind == cap->queue->kind ? part : 0;
    case WAITS_CONCURRENCY_LIMIT:
        return units_held(claim, cap->limit);
    default:
        return part;
    }
}

/* A job may ask for a millionth of a limit's unit, so there are no more places than the pool has cores. */
static void list_places_under(Board *board, Cap cap, GArray *places)
{
    g_autoptr(GPtrArray) running = claims_running_jobs(board);
    g_autoptr(GArray) endings = g_array_new(FALSE, FALSE, sizeof(Ending));

    for (guint i = 0; i < running->len; i++) {
        const Claim *claim = ((const SchedJob *)running->pdata[i])->claim;
        if (part_of_cap(&cap, claim) > 0)
            add_ending(endings, board, claim);
    }
    g_array_sort(endings, soonest_first);
    for (guint i = 0; i < endings->len; i++) {
        const Ending *ending = &g_array_index(endings, Ending, i);
        cap.room += part_of_cap(&cap, ending->claim);
        while (cap.room + WEIGHT_TOLERANCE >= cap.needed && places->len < board->pool->cores) {
            g_array_append_vals(places, ending, 1);
            cap.room -= cap.needed;
        }
    }
}

/* A submitter above their share loses the first places that their jobs free. One below gains the others' first. */
static void keep_share(GArray *times, const GArray *places, const Submitter *submitter, int64_t share)
{
    const Ending *all = (const Ending *)places->data;
    int64_t to_gain = share;

    for (guint i = 0; i < places->len; i++)
        to_gain -= all[i].claim->submitter == submitter;
    for (guint i = 0; i < places->len && isfinite(all[i].time); i++) {
        bool is_own = all[i].claim->submitter == submitter;
        if (is_own ? to_gain >= 0 : to_gain > 0)
            g_array_append_val(times, all[i].time);
        to_gain += is_own ? to_gain < 0 : -(to_gain > 0);
    }
}

static void survey_openings(Board *board, const SchedJob *job, WaitReason reason, Openings *openings)
{
    const Submitter *submitter = job->batch->queue->submitter;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Ending));
    double weight = board_least_weight(board, &job->batch->place.need.request);

    if (reason == WAITS_BUSY || reason == WAITS_RESERVED)
        list_places_on_machines(board, job, reason, places);
    else
        list_places_under(board, find_cap(board, job, reason), places);

    double share = places->len;
    openings->rivals = 0;
    if (board->ledger->groups->len > 1)
        share = fmin(share, quota_allocated(board, submitter->group) / weight);
    if (reason != WAITS_SUBMITTER_LIMIT && reason != WAITS_MAX_PER_MACHINE)
        share *= submitter_fraction(board, submitter, &openings->rivals);
    keep_share(g_array_set_size(openings->times, 0), places, submitter, MAX(llround(share), 1));
}

static OpeningsKey key_for(const Board *board, const SchedJob *job, WaitReason reason)
{
    OpeningsKey key = {board->world.now, .queue = job->batch->queue, reason, job->batch->place.need.request};

    if (board->running <= SMALL_POOL) {
        key.starts = board->ledger->starts;
        key.running = board->running;
        key.first = job->batch->queue->place.id;
    }
    return key;
}

const Openings *openings_for(Board *board, const SchedJob *job, WaitReason reason)
{
    Openings *openings = &job->batch->queue->submitter->openings;
    OpeningsKey key = key_for(board, job, reason);

    if (!openings->times)
        openings->times = g_array_new(FALSE, FALSE, sizeof(double));
    if (memcmp(&key, &openings->key, sizeof key) == 0)
        return openings;
    if (key.second != openings->key.second)
        openings->surveys = 0;
    if (board->running > SMALL_POOL && openings->surveys >= MOST_SURVEYS)
        return NULL;
    openings->surveys++;
    openings->key = key;
    survey_openings(board, job, reason, openings);
    return openings;
}

#include "sched/census.h"
#include "sched/gate.h"
#include "sched/inside.h"
#include "sched/jobcount.h"
#include "sched/mismatch.h"
#include "sched/obstacle.h"
#include "sched/scope.h"

/* The server does nothing else meanwhile. A look puts one job to one machine; a step passes a batch or a job. */
enum { MOST_LOOKS = 100000, LOOKS_FOR_A_JOB = 20, LOOKS_FOR_A_MISMATCH = 8, MOST_STEPS = 20000 };

typedef struct {
    Board *board;
    Scope scope;
    GString *words; /* which nobody reads */
    int64_t looks_left, steps_left;
    bool is_rough;
} Counter;

static int64_t count_machines(const Board *board)
{
    return (int64_t)board->pool->machines.length + board->prospects.length;
}

static WaitReason judge_seats(Counter *counter, const SchedJob *job)
{
    Board *board = counter->board;
    Bid bid;
    Refusal refusal = scope_refusal(&counter->scope, board, job, &bid);

    switch (refusal.seat) {
    case SEAT_FREE:
        return WAITS_BUSY;
    case SEAT_NO_MATCH:
        return bid_yields_to_groups(board, &bid) ? WAITS_GROUP_QUOTA : WAITS_BUSY;
    case SEAT_PROMISED:
        return WAITS_RESERVED;
    default:
        return obstacle_explain_seat(board, NULL, refusal.seat, job, refusal.machine, counter->words);
    }
}

/* What the job waits for if it is not the machines' own doing. */
static WaitReason judge_gates(Counter *counter, const SchedJob *job, double weight)
{
    Board *board = counter->board;
    Need need = job_need(job);
    Gate gate = gate_check(board, job->batch->queue, &need, weight);

    if (gate != GATE_OPEN)
        return obstacle_explain_gate(board, gate, job, weight, counter->words);
    return board->pool->machines.length == 0 ? WAITS_NO_MACHINES : WAITS_BUSY;
}

static WaitReason judge_closely(Counter *counter, const SchedJob *job)
{
    Board *board = counter->board;

    counter->looks_left -= count_machines(board) + LOOKS_FOR_A_JOB;
    scope_survey(&counter->scope, board, job);
    if (scope_is_empty(&counter->scope)) {
        counter->looks_left -= LOOKS_FOR_A_MISMATCH * count_machines(board);
        return mismatch_explain(board, job, counter->words);
    }

    WaitReason reason = judge_gates(counter, job, counter->scope.weight);
    return reason == WAITS_BUSY && counter->scope.machines->len > 0 ? judge_seats(counter, job) : reason;
}

static WaitReason judge_roughly(Counter *counter, const SchedJob *job)
{
    Board *board = counter->board;
    const Resources *request = &job->batch->place.need.request;

    counter->is_rough = true;
    if (board->prospects.length == 0 && !resources_fit(request, &board->pool->largest))
        return WAITS_TOO_LARGE;
    if (board->prospects.length == 0 && job->batch->queue->class->state == CLASS_AWAITS_MACHINE)
        return WAITS_REQUIREMENTS;
    return judge_gates(counter, job, board_least_weight(board, request));
}

static WaitReason judge(Counter *counter, GList *link)
{
    g_string_truncate(counter->words, 0);
    if (count_machines(counter->board) == 0)
        return WAITS_NO_MACHINES;
    return (counter->looks_left > 0 ? judge_closely : judge_roughly)(counter, job_of_link(link));
}

static int64_t count_unthrottled(Counter *counter, const JobBatch *batch)
{
    int64_t last = job_count_last_unthrottled(counter->board->ledger, batch->queue->submitter), count = 0;

    for (GList *link = batch->jobs.head; link && job_serial(job_of_link(link)->ad) <= last; link = link->next) {
        if (counter->steps_left-- <= 0) {
            counter->is_rough = true;
            return MIN(last - batch->place.need.serial + 1, (int64_t)batch->jobs.length);
        }
        count++;
    }
    return count;
}

/* Only the throttle and a reservation tell like jobs apart, and a machine is reserved for the first of them. */
static void count_batch(Counter *counter, const JobBatch *batch, WaitCounts *counts)
{
    const Board *board = counter->board;
    int64_t last_free = job_count_last_unthrottled(board->ledger, batch->queue->submitter);
    bool may_differ = board->reserved_machines > 0 || job_need(job_of_link(batch->jobs.tail)).serial > last_free;
    WaitReason first = judge(counter, batch->jobs.head);
    WaitReason last = may_differ && batch->jobs.length > 1 ? judge(counter, batch->jobs.tail) : first;
    int64_t leading = last != first && last == WAITS_THROTTLED ? count_unthrottled(counter, batch) : 1;

    counts->jobs[first] += leading;
    counts->jobs[last] += batch->jobs.length - leading;
}

/* False if it ran out of steps. */
static bool count_line(Counter *counter, const Place *place, WaitCounts *counts)
{
    for (; place; place = place->after) {
        if (!count_line(counter, place->before, counts) || counter->steps_left-- <= 0)
            return false;
        count_batch(counter, (const JobBatch *)place, counts);
    }
    return true;
}

static WaitCounts count_submitter(Counter *counter, const Submitter *submitter)
{
    WaitCounts counts = {.submitter = submitter->name};
    int64_t rest = submitter->idle_jobs;
    bool is_whole = true;

    for (const GList *link = submitter->queues.head; link && is_whole; link = link->next)
        is_whole = count_line(counter, ((const ClassQueue *)link->data)->batches, &counts);
    for (WaitReason reason = 0; reason < WAIT_REASON_COUNT; reason++)
        rest -= counts.jobs[reason];
    counts.jobs[is_whole ? WAITS_DEFERRED : WAITS_UNEXAMINED] = rest;
    counts.jobs[WAITS_HELD] = submitter->held_jobs;
    counter->is_rough |= !is_whole;
    return counts;
}

static GPtrArray *list_waiting(const Ledger *ledger)
{
    GPtrArray *waiting = g_ptr_array_new();

    for (guint i = 0; i < ledger->submitters->len; i++) {
        Submitter *submitter = ledger->submitters->pdata[i];
        if (submitter->idle_jobs + submitter->held_jobs > 0)
            g_ptr_array_add(waiting, submitter);
    }
    return waiting;
}

static int by_idle_jobs(const void *a, const void *b)
{
    const Submitter *one = *(Submitter *const *)a, *other = *(Submitter *const *)b;

    return (one->idle_jobs > other->idle_jobs) - (one->idle_jobs < other->idle_jobs);
}

/* The shortest queues go first, so that a flood of unlike jobs leaves only its own submitter's counts rough. */
WaitCensus sched_count_waiting(Sched *sched)
{
    g_autoptr(GString) words = g_string_new(NULL);
    Counter counter = {sched_board(sched), scope_empty(), words, MOST_LOOKS, MOST_STEPS, false};
    g_autoptr(GPtrArray) waiting = list_waiting(counter.board->ledger);
    WaitCensus census = {.submitters = g_array_sized_new(FALSE, FALSE, sizeof(WaitCounts), waiting->len)};

    g_ptr_array_sort(waiting, by_idle_jobs);
    for (guint i = 0; i < waiting->len; i++) {
        WaitCounts counts = count_submitter(&counter, waiting->pdata[i]);
        g_array_append_val(census.submitters, counts);
        for (WaitReason reason = 0; reason < WAIT_REASON_COUNT; reason++)
            census.pool.jobs[reason] += counts.jobs[reason];
    }
    census.is_rough = counter.is_rough;
    scope_clear(&counter.scope);
    return census;
}

void wait_census_clear(WaitCensus *census)
{
    g_clear_pointer(&census->submitters, g_array_unref);
}

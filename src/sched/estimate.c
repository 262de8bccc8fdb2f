#include "sched/estimate.h"
#include "base/duration.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "sched/aside.h"
#include "sched/gate.h"
#include "sched/inside.h"
#include "sched/jobcount.h"
#include "sched/opening.h"

enum { MOST_BATCHES_PASSED = 1000, FEWEST_STARTS_FOR_A_RATE = 5 };

/* A job, and how many of its submitter's start before it. */
typedef struct {
    Board *board;
    const SchedJob *job;
    Submitter *submitter;
    double ahead;
    int steps_left;
    int64_t longest; /* duration of the jobs that can be ahead */
    GString *basis;
} Guess;

static double none(GString *basis, const char *cause)
{
    g_string_append_printf(basis, "There is no estimate of its start: %s.", cause);
    return NAN;
}

/* A batch is in the order of submission, so serials tell a place in it without a walk. Gaps are taken to be even. */
static double count_before(const JobBatch *batch, const SchedJob *job)
{
    double first = (double)batch->place.need.serial, last = (double)job_need(job_of_link(batch->jobs.tail)).serial;
    double serial = (double)job_need(job).serial, jobs = batch->jobs.length;

    if (batch->place.priority > job->batch->place.priority || serial > last)
        return jobs;
    return serial > first ? round((serial - first) / (last - first) * (jobs - 1)) : 0;
}

static void count_ahead(Guess *guess, const Place *place)
{
    const SchedJob *job = guess->job;
    int64_t priority = job->batch->place.priority;

    for (; place && guess->steps_left-- > 0; place = place->after) {
        count_ahead(guess, place->before);
        if (place->priority < priority || (place->priority == priority && job_id_compare(place->id, job->id) >= 0))
            return;
        if (place->need.duration <= guess->longest && resources_fit(&place->need.request, &guess->board->pool->largest))
            guess->ahead += count_before((const JobBatch *)place, job);
    }
}

/* Jobs that wait for something else, or for ever, are in nobody's way. False if there are too many kinds to count. */
static bool count_in_queues(Guess *guess)
{
    for (const GList *link = guess->submitter->queues.head; link && guess->steps_left > 0; link = link->next) {
        const ClassQueue *queue = link->data;
        guess->steps_left--;
        if (queue == guess->job->batch->queue ||
            (queue_has_hope(guess->board, queue) &&
             (queue->limits == guess->job->batch->queue->limits || !limit_set_shortage(queue->limits))))
            count_ahead(guess, queue->batches);
    }
    return guess->steps_left > 0;
}

/* An express job passes the others, unless those in the lane before it use the lane up. */
static bool find_place(Guess *guess)
{
    Guess in_lane = *guess;

    in_lane.longest = guess->board->policy->express_duration;
    if (job_need(guess->job).duration > in_lane.longest || !count_in_queues(&in_lane) ||
        in_lane.ahead >= (double)gate_express_left(guess->board, guess->submitter))
        return count_in_queues(guess);
    guess->ahead = in_lane.ahead;
    return true;
}

static void append_place(const Guess *guess)
{
    if (guess->ahead == 0)
        g_string_append_printf(guess->basis, "It is the next job of %s. The estimate rests on ",
                               guess->submitter->name);
    else
        g_string_append_printf(guess->basis, "It is behind %.0f job%s of %s. The estimate rests on ", guess->ahead,
                               guess->ahead == 1 ? "" : "s", guess->submitter->name);
}

static double by_start_rates(const Guess *guess)
{
    Board *board = guess->board;
    const Policy *policy = board->policy;
    double rate = rules_apply(board->rules, guess->submitter, SUBMITTER_START_RATE)->value;
    double own = fmax(gate_submitter_ready_time(board, guess->submitter), board->clock) + guess->ahead / rate;
    double turns = guess->ahead / submitter_fraction(board, guess->submitter, &(guint){0});
    double pool = fmax(gate_pool_ready_time(board), board->clock) +
                  floor(turns / (double)MAX(policy->start_count, 1)) * policy->start_delay;

    if (!isfinite(own) || !isfinite(pool))
        return none(guess->basis, "the start rate allows none");
    append_place(guess);
    g_string_append_printf(guess->basis, "%s, if there is room by then.",
                           own >= pool ? "SUBMITTER_START_RATE" : "JOB_START_COUNT and JOB_START_DELAY");
    return fmax(own, pool);
}

/* The number of the first start after a time, among those of the last hour. */
static int64_t first_start_after(const Ledger *ledger, Submitter *submitter, double time)
{
    int64_t high = submitter->started.total, low = high - ledger_recent_starts(ledger, submitter);

    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (tally_time_of(&submitter->started, middle) > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Only the starts since the job was queued count: before, the submitter may have had nothing to start. Jobs start in
 * waves, so it takes a few of those to make a rate. NAN without one. */
static double by_recent_starts(const Guess *guess)
{
    Submitter *submitter = guess->submitter;
    const Ledger *ledger = guess->board->ledger;
    int64_t first = first_start_after(ledger, submitter, ad_get_real(guess->job->ad, ATTR(QDate), 0) + 1);
    int64_t starts = submitter->started.total - first;

    if (starts < MAX(FEWEST_STARTS_FOR_A_RATE, 3 * (int64_t)submitter->usage.jobs))
        return NAN;

    double seconds = fmax(ledger->now - tally_time_of(&submitter->started, first), 1);
    g_autofree char *span = duration_format_roughly(seconds);
    append_place(guess);
    g_string_append_printf(guess->basis, "their %" G_GINT64_FORMAT " starts in the last %s.", starts, span);
    return guess->board->clock + (guess->ahead + 1) * seconds / (double)starts;
}

static void append_run_times(const Guess *guess, const Openings *openings, double run_time, bool needs_run_time)
{
    g_autofree char *length = needs_run_time ? duration_format_roughly(run_time) : NULL;

    append_place(guess);
    g_string_append(guess->basis,
                    "when the running jobs should end, by their users' mean run times and their duration limits.");
    if (needs_run_time)
        g_string_append_printf(
            guess->basis, " Those ahead are taken to run %u at a time, for %s each (%s).", openings->times->len, length,
            run_time == submitter_mean_run_time(guess->submitter) ? "the user's mean" : "this job's duration limit");
    if (openings->rivals)
        g_string_append_printf(guess->basis, " It is sooner if %u other user%s out of jobs.", openings->rivals,
                               openings->rivals == 1 ? " runs" : "s run");
}

/* The jobs ahead take the openings in turn, round after round. NAN if their run times are unknown. */
static double by_run_times(const Guess *guess, const Openings *openings)
{
    int64_t limit = job_run_bound(guess->job->ad);
    double run_time =
        fmin(submitter_mean_run_time(guess->submitter), limit == UNLIMITED_DURATION ? NAN : (double)limit);
    guint places = openings->times->len;
    double rounds = places ? floor(guess->ahead / places) : 0;

    if (!places || (rounds > 0 && isnan(run_time)))
        return NAN;
    append_run_times(guess, openings, run_time, rounds > 0);
    return fmax(g_array_index(openings->times, double, (guint)fmod(guess->ahead, places)), guess->board->clock) +
           (rounds > 0 ? rounds * run_time : 0);
}

/* No end of a running job helps one that passes a cap all by itself. */
static bool exceeds_caps(const Guess *guess)
{
    Board *board = guess->board;
    const ClassQueue *queue = guess->job->batch->queue;
    double weight = board_least_weight(board, &guess->job->batch->place.need.request) - WEIGHT_TOLERANCE;
    const Group *cap = guess->submitter->group->policy->regroups ? NULL : group_tightest_cap(guess->submitter->group);
    const LimitUse *use = limit_set_shortage(queue->limits);

    return weight > gate_ceiling(board, guess->submitter) || board->policy->most_running < 1 ||
           rules_apply(board->rules, guess->submitter, SUBMITTER_MAX_RUNNING)->value < 1 ||
           (cap && weight > cap->subtree_quota) || limits_are_faulty(board->limits, queue->limits) ||
           (use && use->units > use->limit->most);
}

/* The next few starts follow from the jobs that run now; further out, a measured rate is the better guide. */
static double by_history(const Guess *guess, WaitReason reason)
{
    double time = guess->ahead >= guess->submitter->usage.jobs ? by_recent_starts(guess) : NAN;

    if (!isnan(time))
        return time;

    const Openings *openings = openings_for(guess->board, guess->job, reason);
    if (openings)
        time = by_run_times(guess, openings);
    if (isnan(time))
        time = by_recent_starts(guess);
    if (!isnan(time))
        return time;
    return none(guess->basis, openings ? "the jobs that have ended do not tell how long those in its way will run"
                                       : "too many unlike jobs were asked about at once; ask about this one alone");
}

static double by_throttle(const Guess *guess)
{
    double time = job_count_release_time(guess->board->ledger, guess->submitter, job_need(guess->job).serial);

    if (!isfinite(time))
        return none(guess->basis, "JOB_COUNT_THROTTLE lets no job pass");
    g_string_append(guess->basis, "That is when enough earlier jobs leave JOB_COUNT_WINDOW; it then waits its turn.");
    return time;
}

static double estimate_waiting(Guess *guess, WaitReason reason)
{
    if (reason == WAITS_THROTTLED)
        return by_throttle(guess);
    if (exceeds_caps(guess))
        return none(guess->basis, "it waits for a limit to be changed");
    if (guess->board->running == 0 && reason != WAITS_START_RATE)
        return none(guess->basis, "no running job stands in its way");
    if (!find_place(guess))
        return none(guess->basis, "too many unlike jobs are ahead of it");
    return reason == WAITS_START_RATE ? by_start_rates(guess) : by_history(guess, reason);
}

double sched_estimate_start(Sched *sched, const SchedJob *job, WaitReason reason, GString *basis)
{
    switch (reason) {
    case WAITS_HELD:
        return none(basis, "it waits to be released");
    case WAITS_DEFERRED:
        g_string_append(basis, "That is its deferral_time; it then waits its turn.");
        return job->aside->until;
    case WAITS_NO_MACHINES:
    case WAITS_TOO_LARGE:
    case WAITS_REQUIREMENTS:
    case WAITS_MACHINES_REFUSE:
        return none(basis, "no machine in the pool takes it");
    default:
        return estimate_waiting(&(Guess){sched_board(sched), job, job->batch->queue->submitter, 0, MOST_BATCHES_PASSED,
                                         UNLIMITED_DURATION, basis},
                                reason);
    }
}

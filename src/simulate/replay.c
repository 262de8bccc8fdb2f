#include "simulate/replay.h"
#include "job/attr.h"
#include "job/checkpoint.h"
#include "job/status.h"
#include "simulate/agenda.h"
#include "simulate/entry.h"

#include <math.h>

/* Instants between two reports of progress. */
enum { REPORT_INTERVAL = 1024 };

/* A job in the queue. */
typedef struct {
    GList link;
    JobId id; /* the scheduler's, which rises with each submission */
    Ad *ad;
    SchedJob *scheduled;
    Stint stint; /* the latest */
    unsigned evictions, late_evictions;
} Player;

typedef struct {
    const Workload *workload;
    Scenario *scenario;
    Schedule *schedule;
    Sched *sched;
    double now;      /* the scheduler's clock */
    guint submitted; /* jobs so far */
    GQueue waiting;
    Agenda *ends; /* of the jobs that run */
    uint64_t starts;
} Replay;

static void count_casualty(Replay *replay, guint job, const char *reason, const char *message)
{
    GArray *all = replay->schedule->casualties;

    for (guint i = 0; i < all->len; i++) {
        if (g_str_equal(g_array_index(all, Casualties, i).reason, reason)) {
            g_array_index(all, Casualties, i).count++;
            return;
        }
    }
    g_array_append_vals(all, &(Casualties){reason, 1, job, g_strdup(message)}, 1);
}

static void free_player(Player *player)
{
    ad_unref(player->ad);
    g_free(player);
}

/* Submissions */

static void enqueue(Replay *replay, Player *player)
{
    bool is_held = ad_get_int(player->ad, ATTR(JobStatus), 0) == JOB_HELD;

    player->scheduled = (is_held ? sched_add_held_job : sched_add_job)(replay->sched, player->id, player->ad, player);
    g_queue_push_tail_link(&replay->waiting, &player->link);
}

static void add_job(Replay *replay, JobId id, const Ad *ad)
{
    double cores = ad_get_real(ad, ATTR(RequestCpus), 0);

    if (cores > (double)replay->scenario->widest) {
        g_autofree char *message =
            g_strdup_printf("It requests %.15g cores, and the widest machine has %" G_GINT64_FORMAT ".", cores,
                            replay->scenario->widest);
        count_casualty(replay, replay->submitted, "too_wide", message);
        return;
    }

    Player *player = g_new(Player, 1);
    *player = (Player){.link.data = player, .id = id, .ad = ad_ref(ad), .stint.job = replay->submitted};
    enqueue(replay, player);
}

static void submit_next(Replay *replay)
{
    guint first = replay->submitted, size = entry_size(replay->workload, first);
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GPtrArray) ads = entry_submit(replay->scenario, replay->sched, replay->workload, first, &refusal);

    for (guint i = 0; i < size; i++, replay->submitted++) {
        if (ads)
            add_job(replay, (JobId){(int32_t)first + 1, (int32_t)i}, ads->pdata[i]);
        else
            count_casualty(replay, replay->submitted, "refused", refusal->message);
    }
}

static double next_submission(const Replay *replay)
{
    const Workload *workload = replay->workload;

    if (replay->submitted == workload->jobs->len)
        return INFINITY;
    return workload->epoch + workload_job(workload, replay->submitted)->submit_time;
}

/* Runs */

/* A trace does not tell of checkpoints, at each of which AllowedExecuteDuration starts over. */
static double allowed_duration(const Ad *job)
{
    bool checkpoints = job_checkpoints_itself(job);
    int64_t whole = ad_get_int(job, ATTR(AllowedJobDuration), -1);
    int64_t executing = checkpoints ? -1 : ad_get_int(job, ATTR(AllowedExecuteDuration), -1);

    return fmin(whole < 0 ? INFINITY : (double)whole, executing < 0 ? INFINITY : (double)executing);
}

static void start_run(Replay *replay, const SchedStart *start)
{
    Player *player = start->job;
    double wanted = workload_job(replay->workload, player->stint.job)->run_time;
    double allowed = allowed_duration(player->ad);

    player->stint = (Stint){
        .job = player->stint.job,
        .machine = GPOINTER_TO_UINT(start->machine),
        .start = replay->now - replay->workload->epoch,
        .cores = (int32_t)start->grant.amount[RESOURCE_CPUS],
        .group = (int32_t)sched_job_group(replay->sched, player->scheduled),
        .ending = wanted > allowed ? STINT_CUT_SHORT : STINT_COMPLETED,
    };
    replay->starts++;
    g_queue_unlink(&replay->waiting, &player->link);
    agenda_add(replay->ends, replay->now + fmin(wanted, allowed), player);
}

static void close_run(Replay *replay, Player *player)
{
    player->stint.end = replay->now - replay->workload->epoch;
    g_array_append_val(replay->schedule->stints, player->stint);
    if (player->stint.ending == STINT_COMPLETED)
        sched_end_job(replay->sched, player->scheduled, player->stint.end);
    else
        sched_remove_job(replay->sched, player->scheduled);
}

/* The job leaves at once, and will run from its beginning. */
static void evict(Replay *replay, Player *player)
{
    player->stint.ending = STINT_EVICTED;
    agenda_cancel(replay->ends, player);
    close_run(replay, player);
    player->late_evictions += isinf(next_submission(replay)) != 0;
    if (player->late_evictions >= REPLAY_MOST_EVICTIONS) {
        count_casualty(replay, player->stint.job, "evicted",
                       "It was evicted again and again after the last submission.");
        free_player(player);
        return;
    }
    ad_set_int(player->ad, ATTR(NumJobStarts), ++player->evictions);
    ad_set_int(player->ad, ATTR(NumVacates), player->evictions);
    enqueue(replay, player);
}

/* Instants */

/* A real victim leaves only after every eviction of that turn has been ordered. */
static bool take_evictions(Replay *replay)
{
    GQueue victims = G_QUEUE_INIT;

    for (SchedEviction eviction; sched_next_eviction(replay->sched, &eviction);)
        g_queue_push_tail(&victims, eviction.job);
    if (!victims.head)
        return false;
    while (victims.head)
        evict(replay, g_queue_pop_head(&victims));
    return true;
}

/* Returns whether anything happened. */
static bool play_instant(Replay *replay)
{
    uint64_t before = replay->starts + replay->submitted + replay->schedule->stints->len;

    sched_set_time(replay->sched, replay->now);
    while (agenda_next_time(replay->ends) <= replay->now) {
        Player *player = agenda_take(replay->ends);
        close_run(replay, player);
        free_player(player);
    }
    while (next_submission(replay) <= replay->now)
        submit_next(replay);
    do {
        for (SchedStart start; sched_next_start(replay->sched, &start);)
            start_run(replay, &start);
    } while (take_evictions(replay));
    for (char *warning; (warning = sched_next_warning(replay->sched));)
        scenario_warn(replay->scenario, warning);
    return replay->starts + replay->submitted + replay->schedule->stints->len != before;
}

static void report(const Replay *replay, const Progress *progress)
{
    guint begun = replay->submitted - replay->waiting.length;

    g_array_unref(sched_take_submissions(replay->sched)); /* a server would store them */
    if (progress->report)
        progress->report((double)begun / replay->workload->jobs->len, progress->data);
}

/* Even a wake-up that is due at once finds a real clock a little further on. */
static double next_wake_up(const Replay *replay, bool was_eventful, double step)
{
    double asked = sched_wake_time(replay->sched);

    if (was_eventful)
        return fmax(asked, replay->now);
    return fmax(asked > replay->now ? asked : replay->now + 0.001, replay->now + step);
}

static void play(Replay *replay, double step, const Progress *progress)
{
    double asked_in_vain = 0;

    for (uint64_t instant = 0; asked_in_vain < REPLAY_PATIENCE; instant++) {
        bool was_eventful = play_instant(replay);
        double event = fmin(next_submission(replay), agenda_next_time(replay->ends));
        double next = fmin(event, next_wake_up(replay, was_eventful, step));

        if (instant % REPORT_INTERVAL == 0)
            report(replay, progress);
        if (isinf(next) || (isinf(event) && !replay->waiting.head))
            return;
        asked_in_vain = was_eventful || isfinite(event) ? 0 : asked_in_vain + fmax(step, 1);
        replay->now = next;
    }
}

/* All are asked about before any leaves, since each counts in what the others are told. */
static void give_up(Replay *replay)
{
    for (const GList *link = replay->waiting.head; link; link = link->next) {
        const Player *player = link->data;
        SchedWhy why = sched_why(replay->sched, player->scheduled);
        count_casualty(replay, player->stint.job, wait_reason_word(why.reason), why.message);
    }
    for (GList *link; (link = g_queue_pop_tail_link(&replay->waiting));) {
        sched_remove_job(replay->sched, ((Player *)link->data)->scheduled);
        free_player(link->data);
    }
}

static void clear_casualties(void *casualties)
{
    g_free(((Casualties *)casualties)->message);
}

static Schedule *schedule_new(const Workload *workload, const Scenario *scenario, const Policy *policy)
{
    Schedule *schedule = g_new(Schedule, 1);

    *schedule = (Schedule){workload, scenario, g_array_sized_new(FALSE, FALSE, sizeof(Stint), workload->jobs->len),
                           g_array_new(FALSE, FALSE, sizeof(Casualties)), g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(schedule->casualties, clear_casualties);
    g_ptr_array_add(schedule->groups, g_strdup("<none>"));
    for (guint i = 0; i < policy->groups->len; i++)
        g_ptr_array_add(schedule->groups, g_strdup(g_array_index(policy->groups, GroupPolicy, i).name));
    return schedule;
}

void schedule_free(Schedule *schedule)
{
    g_array_unref(schedule->stints);
    g_array_unref(schedule->casualties);
    g_ptr_array_unref(schedule->groups);
    g_free(schedule);
}

Schedule *replay_workload(const Workload *workload, Scenario *scenario, double step, const Progress *progress)
{
    double start = workload_start(workload);
    Policy *policy = policy_new(scenario->server);
    Schedule *schedule = schedule_new(workload, scenario, policy);
    g_autoptr(Sched) sched = sched_new(policy, start);
    g_autoptr(Agenda) ends = agenda_new();
    Replay replay = {workload, scenario, schedule, sched, .now = start, .ends = ends};

    for (guint i = 0; i < scenario->machines->len; i++)
        sched_add_machine(sched, scenario->machines->pdata[i], GUINT_TO_POINTER(i));
    play(&replay, step, progress);
    give_up(&replay);
    return schedule;
}

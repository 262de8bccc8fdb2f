/* A job's life is told as a string of steps, and compared with the events that it makes. */
#include "classad/parse.h"
#include "job/attr.h"
#include "job/resources.h"
#include "job/state.h"

typedef struct {
    Transition transition;
    GString *events;
} Life;

static void life_clear(Life *life)
{
    ad_unref(life->transition.job);
    job_rules_free((JobRules *)life->transition.rules);
    g_string_free(life->events, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Life, life_clear)

static void record(JobEvent event, const Ad *job, int64_t when G_GNUC_UNUSED, void *data)
{
    static const char *const names[] = {
        [EVENT_EXECUTE] = "execute",   [EVENT_EVICTED] = "evict",      [EVENT_TERMINATED] = "terminate",
        [EVENT_ABORTED] = "abort",     [EVENT_HELD] = "hold",          [EVENT_RELEASED] = "release",
        [EVENT_SUSPENDED] = "suspend", [EVENT_REMOTE_ERROR] = "error", [EVENT_UNSUSPENDED] = "continue",
    };
    GString *events = data;

    g_assert_true(event != EVENT_HELD || ad_get_string(job, ATTR(HoldReason), NULL));
    g_string_append_printf(events, "%s%s", events->len ? " " : "", names[event]);
}

/* `attributes` are the cluster's. */
static Life life_new(const char *attributes)
{
    g_autoptr(Config) config = config_from_text(READER_SERVER, "", NULL);
    g_autoptr(Ad) cluster = ad_parse_long(attributes, "test", NULL);
    GString *events = g_string_new(NULL);

    g_assert_nonnull(cluster);
    return (Life){{ad_new(cluster), 1000, job_rules_new(config), record, events}, events};
}

static bool try_action(const Transition *transition, JobAction action)
{
    if (!job_allows(transition->job, action))
        return false;
    job_act(transition, &(Order){action, (char *)"asked", REASON_USER_REQUEST, 0});
    return true;
}

static bool try_end(const Transition *transition, RunOutcome outcome)
{
    if (!job_run(transition->job))
        return false;
    job_end_run(transition, &(RunEnd){.outcome = outcome,
                                      .code = 7,
                                      .reason = outcome == RUN_FAILED ? REASON_CANNOT_EXECUTE : 0,
                                      .time = (double)transition->now,
                                      .user_cpu = 1});
    return true;
}

/* The worker's steps are s: start, x: execute, z: freeze as told, e: exit, k: die of a signal, f: fail, v: be evicted.
 * The user's are R: remove, H: hold, L: release, F: force out, S: suspend, C: continue, V: vacate.
 * Each takes ten seconds. Returns false if the step is not possible now. */
static bool try_step(Life *life, char step)
{
    Transition *transition = &life->transition;

    transition->now += 10;
    switch (step) {
    case 's':
        if (!job_is_waiting(transition->job))
            return false;
        job_start(transition, transition->now, "slot1_1@node");
        resources_provision(&(Resources){{2, 128, 1024}}, transition->job);
        return true;
    case 'x':
        return job_run(transition->job) && job_execute(transition, transition->now);
    case 'z':
        return job_run(transition->job) && job_freeze(transition, job_status(transition->job) == JOB_SUSPENDED, 1);
    default:
        if (g_ascii_isupper(step))
            return try_action(transition, ACTION_REMOVE + (int)strcspn("RHLFSCV", (char[]){step, 0}));
        return try_end(transition, RUN_EXITED + (int)strcspn("ekfv", (char[]){step, 0}));
    }
}

static Life live(const char *attributes, const char *steps)
{
    Life life = life_new(attributes);

    for (; *steps; steps++)
        g_assert_true(try_step(&life, *steps));
    return life;
}

static void test_events_and_status(void)
{
    static const struct {
        const char *steps, *events;
        JobStatus status;
        const char *attributes;
    } cases[] = {
        {"sxe", "execute terminate", JOB_COMPLETED, ""},
        {"sf", "execute error evict hold", JOB_HELD, ""},
        {"sv", "", JOB_IDLE, ""},
        {"sxvsxk", "execute evict execute terminate", JOB_COMPLETED, ""},
        {"HLR", "hold release abort", JOB_REMOVED, ""},
        {"sxH", "execute", JOB_HELD, ""},
        {"sxHv", "execute evict hold", JOB_HELD, ""},
        {"sxHe", "execute evict hold", JOB_HELD, ""},
        {"sxHLv", "execute hold release evict", JOB_IDLE, ""},
        {"sxHRv", "execute hold evict abort", JOB_REMOVED, ""},
        {"sRxv", "execute evict abort", JOB_REMOVED, ""},
        {"sRf", "execute evict abort", JOB_REMOVED, ""},
        {"sxf", "execute error evict hold", JOB_HELD, ""},
        {"sxSzCze", "execute suspend continue terminate", JOB_COMPLETED, ""},
        {"sxSzVv", "execute suspend evict", JOB_IDLE, ""},
        {"sxVe", "execute terminate", JOB_COMPLETED, ""},
        {"sxeR", "execute terminate abort", JOB_REMOVED, ""},
        {"sxe", "execute hold", JOB_HELD, "OnExitHold = ExitCode == 7"},
        {"sxe", "execute abort", JOB_REMOVED, "PeriodicRemove = ExitCode == 7"},
        {"sxesxe", "execute evict execute terminate", JOB_COMPLETED, "OnExitRemove = NumJobCompletions > 1"},
        {"sxe", "execute terminate", JOB_COMPLETED, "OnExitRemove = Unknown\nOnExitHold = 1 / 0"},
        {"sxesxk", "execute evict execute terminate", JOB_COMPLETED, "OnExitRemove = ExitCode =!= 7"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Life) life = live(cases[i].attributes, cases[i].steps);
        g_assert_cmpstr(life.events->str, ==, cases[i].events);
        g_assert_cmpint(job_status(life.transition.job), ==, cases[i].status);
    }
}

static void test_usage_adds_up_over_runs(void)
{
    g_auto(Life) life = live("", "sxvsxe");
    const Ad *job = life.transition.job;

    g_assert_cmpint(ad_get_int(job, ATTR(NumJobStarts), 0), ==, 2);
    g_assert_cmpint(ad_get_int(job, ATTR(JobStartDate), 0), ==, 1010);
    g_assert_cmpint(ad_get_int(job, ATTR(CompletionDate), 0), ==, 1060);
    g_assert_cmpint(ad_get_int(job, ATTR(RemoteWallClockTime), 0), ==, 40);
    g_assert_cmpint(ad_get_int(job, ATTR(CommittedTime), 0), ==, 20);
    g_assert_cmpint(ad_get_int(job, ATTR(CumulativeSlotTime), 0), ==, 80);
    g_assert_cmpint(ad_get_int(job, ATTR(CumulativeRemoteUserCpu), 0), ==, 2);
    g_assert_cmpint(ad_get_int(job, ATTR(ExitCode), 0), ==, 7);
    g_assert_cmpstr(ad_get_string(job, ATTR(LastRemoteHost), NULL), ==, "slot1_1@node");
    g_assert_null(ad_lookup(job, ATTR(RemoteHost)));
}

static void test_a_late_report_keeps_its_time_within_the_run(void)
{
    static const int64_t reported_and_recorded[][2] = {{1500, 1500}, {1009, 1010}, {3, 2000}, {9999, 2000}};

    for (size_t i = 0; i < G_N_ELEMENTS(reported_and_recorded); i++) {
        g_auto(Life) life = live("", "s");
        life.transition.now = 2000;
        job_end_run(&life.transition, &(RunEnd){.outcome = RUN_EXITED, .time = (double)reported_and_recorded[i][0]});
        g_assert_cmpint(ad_get_int(life.transition.job, ATTR(CompletionDate), 0), ==, reported_and_recorded[i][1]);
    }
}

static void test_release_masks_the_clusters_hold(void)
{
    g_auto(Life) life = life_new("JobStatus = 5\nHoldReason = \"submitted on hold\"");

    g_assert_true(try_step(&life, 'L'));
    g_assert_true(job_is_waiting(life.transition.job));
    g_assert_null(ad_get_string(life.transition.job, ATTR(HoldReason), NULL));
    g_assert_cmpstr(ad_get_string(life.transition.job, ATTR(LastHoldReason), NULL), ==, "submitted on hold");
    g_assert_cmpint(job_status(ad_parent(life.transition.job)), ==, JOB_HELD);
}

static void test_suspended_time_is_counted(void)
{
    g_auto(Life) life = live("", "sxSzCzSze");

    g_assert_cmpint(ad_get_int(life.transition.job, ATTR(TotalSuspensions), 0), ==, 2);
    g_assert_cmpint(ad_get_int(life.transition.job, ATTR(CumulativeSuspensionTime), 0), ==, 30);
}

static void test_a_job_that_outgrows_its_slot_asks_for_more_until_it_may_not(void)
{
    static const char *const ways[] = {
        "RequestMemory = 100\nRetryRequestMemory = {300, 400}",
        "RequestMemory = 100\nNextRequestMemory = RequestMemory + 200\nMaxRequestMemory = 400",
    };
    static const int64_t requests[] = {300, 400, 400};

    for (size_t way = 0; way < G_N_ELEMENTS(ways); way++) {
        g_auto(Life) life = life_new(ways[way]);
        for (size_t run = 0; run < G_N_ELEMENTS(requests); run++) {
            g_assert_true(try_step(&life, 's'));
            job_end_run(&life.transition,
                        &(RunEnd){.outcome = RUN_FAILED, .reason = REASON_MACHINE_POLICY, .code = 102});
            g_assert_cmpint(ad_get_int(life.transition.job, ATTR(RequestMemory), 0), ==, requests[run]);
        }
        g_assert_cmpint(job_status(life.transition.job), ==, JOB_HELD);
    }
}

static void test_a_limit_on_duration_is_what_it_was_before_the_start(void)
{
    g_auto(Life) life = live("AllowedExecuteDuration = JobStatus =?= 2 ? 9999 : 4", "sx");

    g_assert_cmpint(job_deadline(life.transition.job), ==, 1024);
}

/* Whatever the order of steps: one last event, after which only a removal is possible, and holds and releases
 * alternate. */
static void test_any_life_is_well_formed(void)
{
    static const char steps[] = "sssxxxzekfvvvHHLLLSCVR";
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int round = 0; round < 2000; round++) {
        g_auto(Life) life = life_new("");
        while (!job_is_over(life.transition.job))
            try_step(&life, steps[g_rand_int_range(dice, 0, sizeof steps - 1)]);
        for (const char *step = steps; *step != 'R'; step++)
            g_assert_false(try_step(&life, *step));

        g_string_replace(life.events, "execute ", "", 0);
        g_string_replace(life.events, "error evict ", "", 0);
        g_string_replace(life.events, "evict ", "", 0);
        g_string_replace(life.events, "suspend ", "", 0);
        g_string_replace(life.events, "continue ", "", 0);
        g_string_replace(life.events, "hold release ", "", 0);
        g_assert_true(g_strv_contains((const char *[]){"terminate", "abort", "hold abort", NULL}, life.events->str));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/state/events-and-status", test_events_and_status);
    g_test_add_func("/state/usage-adds-up-over-runs", test_usage_adds_up_over_runs);
    g_test_add_func("/state/a-late-report-keeps-its-time", test_a_late_report_keeps_its_time_within_the_run);
    g_test_add_func("/state/release-masks-the-clusters-hold", test_release_masks_the_clusters_hold);
    g_test_add_func("/state/suspended-time-is-counted", test_suspended_time_is_counted);
    g_test_add_func("/state/larger-requests", test_a_job_that_outgrows_its_slot_asks_for_more_until_it_may_not);
    g_test_add_func("/state/a-fixed-duration", test_a_limit_on_duration_is_what_it_was_before_the_start);
    g_test_add_func("/state/any-life-is-well-formed", test_any_life_is_well_formed);
    return g_test_run();
}

/* The estimates of when jobs start, held against when they then do. */
#include "classad/eval.h"
#include "rig.h"
#include "sched/estimate.h"

#include <math.h>

/* In seconds from now. */
static double estimate(Rig *rig, const char *id, const char *basis_pattern)
{
    const SchedJob *job = rig_job(rig, id)->handle;
    g_autoptr(GString) basis = g_string_new(NULL);
    double time = sched_estimate_start(rig->sched, job, sched_why(rig->sched, job).reason, basis);

    assert_like(basis->str, basis_pattern);
    return time - rig->now;
}

/* A job runs for as many seconds as its attribute Takes says. */
static void run_for_a_second(Rig *rig)
{
    rig_pass(rig, 1);
    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        if (job->state == RUNNING && rig->now - job->start_time >= ad_get_real(job->ad, name_intern("Takes"), 100))
            rig_remove(rig, job);
    }
    rig_starts(rig);
}

static void run_for(Rig *rig, int seconds)
{
    rig_starts(rig);
    while (seconds-- > 0)
        run_for_a_second(rig);
}

static double real_wait(Rig *rig, const char *id)
{
    double from = rig->now;

    while (rig_job(rig, id)->state == WAITING && rig->now - from < 100000)
        run_for_a_second(rig);
    return rig->now - from;
}

static void test_comes_true(void)
{
    static const struct {
        const char *settings, *jobs, *id;
        double wait;
    } cases[] = {
        {"", "", "1.8", 70},
        {"", "", "1.21", 370},
        {"", "RequestCpus = 3", "1.4", 270},
        {"", "RequestMemory = 2048", "1.9", 270},
        {"", "RequestGPUs = 1; Requirements = TARGET.GPUs >= 1", "1.3", 170},
        {"", "MaxPerMachine = 2", "1.7", 170},
        {"SUBMITTER_CEILING = 3", "RequestCpus = 2", "1.3", 170},
        {"SUBMITTER_MAX_RUNNING = 3", "", "1.10", 170},
        {"MAX_JOBS_RUNNING = 2", "", "1.6", 170},
        {"DB_LIMIT = 5", "ConcurrencyLimits = \"db:2\"", "1.6", 170},
        {"GROUP_NAMES = g\nGROUP_QUOTA_g = 2", "AccountingGroup = \"g.ann\"", "1.6", 170},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].settings);
        g_test_message("case %zu", i);
        rig_add_machine(rig, "n", "Cpus = 4; Memory = 4096; MachineResources = \"Cpus Memory Disk GPUs\"; GPUs = 1");
        rig_submit(rig, "ann", 30, cases[i].jobs);
        run_for(rig, 130);
        g_assert_cmpfloat(estimate(rig, cases[i].id, "*when the running jobs should end*"), ==, cases[i].wait);
        g_assert_cmpfloat(real_wait(rig, cases[i].id), ==, cases[i].wait);
    }
}

static void test_wide_job_needs_one_machine(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "a", "Cpus = 2");
    rig_submit(rig, "ann", 2, "AllowedExecuteDuration = 50 + 250 * ProcId; Takes = AllowedExecuteDuration");
    rig_starts(rig);
    rig_add_machine(rig, "b", "Cpus = 2");
    rig_submit(rig, "ann", 1, "AllowedExecuteDuration = 200; Takes = 200");
    rig_starts(rig);
    rig_submit(rig, "bob", 1, "RequestCpus = 2");
    rig_starts(rig);
    g_assert_cmpfloat(estimate(rig, "3.0", "It is the next job of bob@*"), ==, 200);
    g_assert_cmpfloat(real_wait(rig, "3.0"), ==, 200);
}

static void test_rivals_take_their_share(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 50, "");
    rig_submit(rig, "bob", 50, "");
    rig_submit(rig, "cy", 50, "RequestCpus = 9");
    run_for(rig, 130);
    g_assert_cmpfloat(estimate(rig, "2.10", "It is behind 6 jobs*2 at a time, for 1m40s each*1 other user runs*"), ==,
                      370);
    g_assert_cmpfloat(real_wait(rig, "2.10"), ==, 370);
}

static void test_far_jobs_go_by_recent_starts(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 500, "Takes = 5 + ProcId * 7 % 11");
    run_for(rig, 200);

    double wait = estimate(rig, "1.499", "*rests on their * starts in the last 3m*");
    g_assert_cmpfloat_with_epsilon(real_wait(rig, "1.499"), wait, wait / 20);
}

static void test_settings_tell(void)
{
    static const struct {
        const char *settings, *jobs, *basis;
        double wait;
    } cases[] = {
        {"", "DeferralTime = 1000000500", "*deferral_time*", 500},
        {"SUBMITTER_START_RATE = 0.125", "", "*SUBMITTER_START_RATE*", 24},
        {"JOB_START_DELAY = 7", "", "*JOB_START_DELAY*", 21},
        {"JOB_COUNT_STEP = 1\nJOB_COUNT_THROTTLE = 9999\nJOB_COUNT_WINDOW = 600", "", "*JOB_COUNT_WINDOW*", 600},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].settings);
        rig_add_machine(rig, "n", "Cpus = 4");
        rig_submit(rig, "ann", 4, cases[i].jobs);
        rig_starts(rig);
        g_assert_cmpfloat(estimate(rig, "1.3", cases[i].basis), ==, cases[i].wait);
        g_assert_cmpfloat(real_wait(rig, "1.3"), ==, cases[i].wait);
    }
}

static void test_express_jobs_pass_while_the_lane_lasts(void)
{
    static const struct {
        const char *id, *basis;
        double wait;
    } cases[] = {{"2.0", "It is the next job*", 8}, {"2.1", "*behind 1 job *", 16}, {"2.2", "*behind 11 jobs*", 96}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new("SUBMITTER_START_RATE = 0.125\nEXPRESS_MAX_DURATION = 600\nEXPRESS_JOBS = 2");
        rig_add_machine(rig, "n", "Cpus = 20");
        rig_submit(rig, "ann", 10, "");
        rig_starts(rig);
        rig_submit(rig, "ann", 3, "AllowedExecuteDuration = 300");
        g_assert_cmpfloat(estimate(rig, cases[i].id, cases[i].basis), ==, cases[i].wait);
        g_assert_cmpfloat(real_wait(rig, cases[i].id), ==, cases[i].wait);
    }
}

static void test_says_why_there_is_none(void)
{
    static const char *const cases[][3] = {
        {"", "", "*do not tell how long*"},
        {"", "RequestCpus = 9", "*no machine in the pool takes it."},
        {"SUBMITTER_CEILING = 1", "RequestCpus = 2", "*a limit to be changed."},
        {"DB_LIMIT = 1", "ConcurrencyLimits = \"db:2\"", "*a limit to be changed."},
        {"", "ConcurrencyLimits = 7", "*a limit to be changed."},
        {"SUBMITTER_START_RATE = 0", "", "*the start rate allows none."},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i][0]);
        rig_add_machine(rig, "n", "Cpus = 2");
        rig_submit(rig, "ann", 4, cases[i][1]);
        rig_starts(rig);
        g_assert_true(isnan(estimate(rig, "1.3", cases[i][2])));
    }
}

static void test_overdue_jobs_tell_nothing(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "");
    rig_submit(rig, "ann", 3, "Takes = ProcId == 0 ? 10 : 1000");
    run_for(rig, 15);
    g_assert_cmpfloat(estimate(rig, "1.2", "*"), ==, 5);
    run_for(rig, 100);
    g_assert_true(isnan(estimate(rig, "1.2", "There is no estimate*")));
}

static void test_a_large_pool_is_seldom_surveyed(void)
{
    g_autoptr(Rig) rig = rig_new("");

    for (int i = 0; i < 60; i++) {
        g_autofree char *name = g_strdup_printf("n%d", i);
        rig_add_machine(rig, name, "Cpus = 100");
    }
    rig_submit(rig, "ann", 6020, "AllowedJobDuration = 100");
    rig_submit(rig, "ann", 5, "AllowedJobDuration = 100; RequestMemory = 2 + ProcId");
    rig_starts(rig);
    for (int i = 0; i < 10; i++) {
        g_assert_false(isnan(estimate(rig, "1.6019", "*when the running jobs should end*")));
        rig_requeue(rig, rig->jobs->pdata[i]);
        g_assert_nonnull(rig_start(rig));
    }
    for (const char *const *id = (const char *const[]){"2.0", "2.1", "2.2", "2.3", NULL}; *id; id++)
        g_assert_false(isnan(estimate(rig, *id, "*when the running jobs should end*")));
    g_assert_true(isnan(estimate(rig, "2.4", "*ask about this one alone.")));
    rig_pass(rig, 1);
    g_assert_false(isnan(estimate(rig, "2.4", "*when the running jobs should end*")));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/estimate/comes-true", test_comes_true);
    g_test_add_func("/estimate/wide-job-needs-one-machine", test_wide_job_needs_one_machine);
    g_test_add_func("/estimate/rivals-take-their-share", test_rivals_take_their_share);
    g_test_add_func("/estimate/far-jobs-go-by-recent-starts", test_far_jobs_go_by_recent_starts);
    g_test_add_func("/estimate/settings-tell", test_settings_tell);
    g_test_add_func("/estimate/express-jobs-pass-while-the-lane-lasts", test_express_jobs_pass_while_the_lane_lasts);
    g_test_add_func("/estimate/says-why-there-is-none", test_says_why_there_is_none);
    g_test_add_func("/estimate/overdue-jobs-tell-nothing", test_overdue_jobs_tell_nothing);
    g_test_add_func("/estimate/a-large-pool-is-seldom-surveyed", test_a_large_pool_is_seldom_surveyed);
    return g_test_run();
}

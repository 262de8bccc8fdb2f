/* Caps on what runs, rates of starts, floods of jobs, deferral, and the refusals at submission. */
#include "rig.h"

#include <math.h>

static void test_ceiling_counts_weight(void)
{
    g_autoptr(Rig) rig = rig_new("SUBMITTER_CEILING = UserName == \"ann\" ? 5 : undefined");

    rig_add_machine(rig, "n", "Cpus = 20");
    rig_submit(rig, "ann", 3, "RequestCpus = 2");
    rig_submit(rig, "ann", 2, "");
    rig_submit(rig, "bob", 6, "");
    assert_shares(rig, "ann:3 bob:6");
    assert_why(rig, "1.2", "submitter_limit: ann@lab uses a weight of 5, this job needs 2, *SUBMITTER_CEILING is 5.*");
    g_assert_cmpstr(rig_show(rig, "ann", "Ceiling"), ==, "5");

    rig_change(rig, "ann", CHANGE_CEILING, 7);
    assert_starts(rig, "1.2@n");
    rig_restart(rig, 1);
    assert_why(rig, "2.1", "submitter_limit: *userprio -setceiling` is 7.*");
    rig_change(rig, "ann", CHANGE_CEILING, -1);
    rig_end(rig, "1.0");
    assert_starts(rig, "");
    rig_end(rig, "1.1");
    assert_starts(rig, "2.1@n");
}

static void test_ceiling_follows_slot_weight(void)
{
    g_autoptr(Rig) rig = rig_new("SUBMITTER_CEILING = 5\nSLOT_WEIGHT = Memory / 1024.0");

    rig_add_machine(rig, "n", "Cpus = 20");
    rig_submit(rig, "ann", 3, "RequestMemory = 2048");
    rig_submit(rig, "ann", 3, "RequestMemory = 512; RequestCpus = 6");
    assert_starts(rig, "1.0@n 1.1@n 2.0@n 2.1@n");
    assert_why(rig, "1.2", "submitter_limit: *this job needs 2,*");
}

static void test_rules_read_the_submitter(void)
{
    g_autoptr(Rig) rig = rig_new("SUBMITTER_MAX_RUNNING = MeanRunTime < 10 ? 1 : 3 - HeldJobs");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 12, "");
    assert_shares(rig, "ann:4");
    rig_pass(rig, 4);
    rig_end(rig, "1");
    assert_starts(rig, "1.4@n");
    rig_pass(rig, 44);
    rig_hold(rig, rig_job(rig, "1.11"));
    rig_end(rig, "1");
    rig_restart(rig, 0);
    g_assert_cmpfloat(rig_number(rig, "ann", "MeanRunTime"), ==, 12);
    g_assert_cmpfloat(rig_number(rig, "ann", "RecentStarts"), ==, 5);
    assert_starts(rig, "1.5@n 1.6@n");
    rig_pass(rig, 3600);
    g_assert_cmpfloat(rig_number(rig, "ann", "RecentStarts"), ==, 0);
}

static void test_rule_that_reads_the_clock_wakes(void)
{
    g_autoptr(Rig) rig = rig_new("SUBMITTER_MAX_RUNNING = time() - LastStartTime >= 2 ? undefined : 0");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 3, "");
    assert_starts(rig, "1.0@n");
    g_assert_cmpfloat(rig_sleep_time(rig), ==, 1);
    rig_pass(rig, 2);
    assert_starts(rig, "1.1@n");
}

static void test_faulty_rule_blocks_nobody_else(void)
{
    g_autoptr(Rig) rig = rig_new("SUBMITTER_MAX_RUNNING = UserName == \"bob\" ? 2 : UserName + 1");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 1, "");
    rig_submit(rig, "bob", 3, "");
    assert_shares(rig, "bob:2");
    assert_why(rig, "1.0", "submitter_limit: SUBMITTER_MAX_RUNNING evaluates to an error for ann@lab*");
    assert_like(rig_warnings(rig),
                "SUBMITTER_MAX_RUNNING evaluates to an error for ann@lab, so that submitter's jobs wait");
    rig_submit(rig, "ann", 1, "");
    assert_starts(rig, "");
    g_assert_cmpstr(rig_warnings(rig), ==, "");
    rig_reconfigure(rig, "");
    assert_shares(rig, "ann:2 bob:2");
}

static void test_faulty_sort_key_goes_last(void)
{
    g_autoptr(Rig) rig = rig_new("SUBMITTER_SORT_EXPR = UserName == \"ann\" ? error : -IdleJobs");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 2, "");
    rig_submit(rig, "bob", 1, "");
    rig_submit(rig, "cy", 2, "");
    assert_turns(rig, "cy bob cy ann");
    assert_why(rig, "1.1", "busy: *SUBMITTER_SORT_EXPR evaluates to an error*");
}

static void test_pool_throttles(void)
{
    g_autoptr(Rig) rig = rig_new("JOB_START_COUNT = 2\nJOB_START_DELAY = 5\nMAX_JOBS_RUNNING = 3");

    rig_add_machine(rig, "n", "Cpus = 8");
    rig_submit(rig, "ann", 8, "");
    assert_starts(rig, "1.0@n 1.1@n");
    assert_why(rig, "1.2", "start_rate: *2 (JOB_START_COUNT) in 5 s (JOB_START_DELAY)*in 5.0 s.*");
    g_assert_cmpfloat(rig_sleep_time(rig), ==, 5);
    rig_pass(rig, 5);
    assert_starts(rig, "1.2@n");
    assert_why(rig, "1.3", "pool_limit: MAX_JOBS_RUNNING is 3*");
    rig_end(rig, "1");
    assert_starts(rig, "1.3@n");
    rig_pass(rig, -1000);
    assert_starts(rig, "1.4@n 1.5@n");
}

static void test_token_bucket(void)
{
    g_autoptr(Rig) rig =
        rig_new("SUBMITTER_START_RATE = UserName == \"ann\" ? 2 : undefined\nSUBMITTER_START_BURST = 3");

    rig_add_machine(rig, "n", "Cpus = 40");
    rig_submit(rig, "ann", 20, "");
    rig_submit(rig, "bob", 9, "");
    assert_shares(rig, "ann:3 bob:9");
    assert_why(rig, "1.3", "start_rate: SUBMITTER_START_RATE gives ann@lab 2 starts a second*in 0.5 s.");
    g_assert_cmpfloat(rig_sleep_time(rig), ==, 0.5);
    rig_restart(rig, 0.5);
    assert_starts(rig, "1.3@n");
    rig_pass(rig, 100);
    assert_turns(rig, "ann ann ann");
    rig_pass(rig, -1000);
    assert_turns(rig, "");
    rig_pass(rig, 1);
    assert_turns(rig, "ann ann");
}

static int64_t count_priority(Rig *rig, const char *id)
{
    return sched_job_count_priority(rig->sched, rig_job(rig, id)->ad);
}

static void test_job_count_priority(void)
{
    g_autoptr(Rig) rig = rig_new("JOB_COUNT_WINDOW = 100");
    const char *const own[] = {"", "AccountingGroup = \"bob\"", "KunturSerialBase = -50", NULL};

    rig_submit(rig, "ann", 15, "");
    rig_pass(rig, 60);
    rig_submit_each(rig, "ann", "KunturSerialBase = -50", own);
    g_assert_cmpint(count_priority(rig, "1.0"), ==, 10000);
    g_assert_cmpint(count_priority(rig, "1.1"), ==, 9999);
    g_assert_cmpint(count_priority(rig, "2.0"), ==, 9997);
    g_assert_cmpint(count_priority(rig, "2.1"), ==, 10000);
    g_assert_cmpint(count_priority(rig, "2.2"), ==, 9996);
    g_assert_cmpuint(ad_size(rig_job(rig, "1.9")->ad), ==, 1);

    rig_restart(rig, 39);
    g_assert_cmpfloat(rig_number(rig, "ann", "RecentJobs"), ==, 17);
    rig_pass(rig, 1);
    g_assert_cmpint(count_priority(rig, "1.9"), ==, 10000);
    g_assert_cmpint(count_priority(rig, "2.2"), ==, 9999);

    rig_pass(rig, 100);
    rig_restart(rig, 0);
    g_assert_cmpuint(rig->submissions->len, ==, 0);
    rig_submit(rig, "ann", 7, "");
    g_assert_cmpint(count_priority(rig, "3.6"), ==, 9998);
    g_assert_cmpint(count_priority(rig, "2.2"), ==, 10000);
}

static void test_share_by_job_count(void)
{
    g_autoptr(Rig) rig = rig_new("SHARE_POLICY = job_count\nJOB_COUNT_STEP = 10");

    rig_submit(rig, "ann", 3, "");
    rig_submit(rig, "ann", 1, "JobPrio = 1");
    rig_submit(rig, "bob", 5, "");
    rig_add_machine(rig, "n", "Cpus = 9");
    assert_turns(rig, "bob bob bob ann ann ann ann bob bob");
}

static void test_throttle_and_express_lane(void)
{
    g_autoptr(Rig) rig = rig_new("JOB_COUNT_STEP = 1000\nJOB_COUNT_THROTTLE = 9000\nJOB_COUNT_WINDOW = 50\n"
                                 "EXPRESS_MAX_DURATION = 60\nEXPRESS_JOBS = 1\nEXPRESS_WINDOW = 20");

    rig_add_machine(rig, "n", "Cpus = 9");
    rig_submit(rig, "ann", 3, "");
    rig_submit(rig, "ann", 1, "AllowedExecuteDuration = 61");
    rig_submit(rig, "ann", 2, "AllowedExecuteDuration = 60");
    assert_starts(rig, "3.0@n 1.0@n 1.1@n");
    assert_why(rig, "1.2",
               "throttled: The job's JobCountPriority is 8000, below the JOB_COUNT_THROTTLE of 9000*in 50.0 s.");
    rig_restart(rig, 0);
    assert_starts(rig, "");
    g_assert_cmpfloat(rig_sleep_time(rig), ==, 20);
    rig_pass(rig, 20);
    assert_starts(rig, "3.1@n");
    rig_pass(rig, 30);
    assert_starts(rig, "1.2@n 2.0@n");
}

static void test_express_goes_before_the_floor_but_not_past_a_cap(void)
{
    g_autoptr(Rig) rig = rig_new("EXPRESS_MAX_DURATION = 60\nSUBMITTER_MAX_RUNNING = 2");

    rig_change(rig, "ann", CHANGE_FLOOR, 1);
    rig_submit(rig, "cy", 1, "");
    rig_submit(rig, "ann", 1, "");
    rig_submit(rig, "bob", 3, "AllowedExecuteDuration = 5");
    rig_add_machine(rig, "n", "Cpus = 9");
    assert_turns(rig, "bob bob ann cy");
}

static void test_start_charge(void)
{
    g_autoptr(Rig) rig = rig_new("JOB_START_CHARGE = 50\nPRIORITY_HALFLIFE = 100");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 4, "");
    rig_starts(rig);
    g_assert_cmpfloat_with_epsilon(rig_number(rig, "ann", "RealPriority"), 0.5 + 2 * log(2), 1e-9);
    g_assert_cmpfloat(rig_number(rig, "ann", "WeightedAccumulatedUsage"), ==, 200);
}

static void test_deferral(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 3, "DeferralTime = " G_STRINGIFY(EPOCH) " + 20 - 10 * ProcId");
    assert_starts(rig, "1.2@n");
    assert_why(rig, "1.0", "deferred: *in 20 s.");
    g_assert_cmpfloat(rig_number(rig, "ann", "IdleJobs"), ==, 2);
    g_assert_cmpfloat(rig_sleep_time(rig), ==, 10);
    rig_pass(rig, 10);
    assert_starts(rig, "1.1@n");
    rig_remove(rig, rig_job(rig, "1.0"));
    g_assert_cmpfloat(rig_sleep_time(rig), ==, INFINITY);
}

static void assert_refused(Rig *rig, const char *owner, int count, const char *attributes, const char *pattern)
{
    g_assert_null(rig_submit(rig, owner, count, attributes));
    assert_like(rig->trace->str, pattern);
}

static void test_refusals(void)
{
    g_autoptr(Rig) rig = rig_new("MAX_JOBS_PER_SUBMISSION = 4\nMAX_JOBS_PER_OWNER = 5\nMAX_JOBS_SUBMITTED = 7\n"
                                 "SUBMITTER_MAX_JOBS = UserName == \"cy\" ? 1 : undefined");

    rig_add_machine(rig, "n", "");
    assert_refused(rig, "ann", 5, "", "MAX_JOBS_PER_SUBMISSION is 4*");
    rig_hold(rig, rig_submit(rig, "ann", 4, ""));
    assert_starts(rig, "2.1@n");
    assert_refused(rig, "ann", 2, "AccountingGroup = \"di\"", "MAX_JOBS_PER_OWNER is 5, and ann has 4 in the queue*");
    assert_refused(rig, "bob", 4, "", "MAX_JOBS_SUBMITTED is 7, and the pool has 4*");
    assert_refused(rig, "bob", 3, "AccountingGroup = ProcId ? \"cy\" : \"ann\"",
                   "SUBMITTER_MAX_JOBS is 1, and cy@lab has 0*");
    g_assert_cmpfloat(rig_number(rig, "ann", "RecentJobs"), ==, 4);

    ad_set_int(rig_job(rig, "2.1")->ad, name_intern("JobStatus"), 3); /* removed, and not yet gone */
    g_assert_nonnull(rig_submit(rig, "ann", 2, ""));
}

static guint count_listed(Rig *rig)
{
    g_autoptr(GPtrArray) ads = sched_describe_submitters(rig->sched);

    return ads->len;
}

static void test_changes_by_an_administrator(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "");
    rig_submit(rig, "ann", 1, "");
    rig_starts(rig);
    rig_pass(rig, 10);
    rig_change(rig, "ann", CHANGE_PRIORITY, 8);
    rig_change(rig, "ann@lab", CHANGE_FACTOR, 2);
    rig_change(rig, NULL, CHANGE_RESET_ALL, 0);
    g_assert_cmpfloat(rig_number(rig, "ann", "Priority"), ==, 16);
    g_assert_cmpfloat(rig_number(rig, "ann", "AccumulatedUsage"), ==, 0);
    g_assert_false(sched_change_submitter(rig->sched, "ann", CHANGE_FACTOR, 0, NULL));
    g_assert_false(sched_change_submitter(rig->sched, "ann", CHANGE_CEILING, NAN, NULL));
    g_assert_false(sched_change_submitter(rig->sched, "", CHANGE_DELETE, 0, NULL));

    rig_end(rig, "1");
    rig_change(rig, "ann", CHANGE_DELETE, 0);
    rig_change(rig, "nobody", CHANGE_RESET_USAGE, 0);
    rig_restart(rig, 1);
    g_assert_cmpuint(count_listed(rig), ==, 0);
    rig_submit(rig, "ann", 1, "");
    g_assert_cmpfloat(rig_number(rig, "ann", "Priority"), ==, 500);
}

static void test_local_jobs_count_toward_refusals(void)
{
    static const char *const settings[] = {"MAX_JOBS_PER_OWNER = 2", "MAX_JOBS_SUBMITTED = 2",
                                           "SUBMITTER_MAX_JOBS = 2"};
    g_autoptr(Ad) local = ad_from_text("Owner = \"ann\"");

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(Rig) rig = rig_new(settings[i]);
        sched_count_local_job(rig->sched, local, local, true);
        sched_count_local_job(rig->sched, local, local, true);
        g_assert_nonnull(rig_submit(rig, "ann", 1, ""));
        g_assert_null(rig_submit(rig, "ann", 1, ""));
        g_assert_cmpfloat(rig_number(rig, "ann", "HeldJobs"), ==, 0);
        g_assert_cmpfloat(rig_number(rig, "ann", "ResourcesInUse"), ==, 0);
        sched_count_local_job(rig->sched, local, local, false);
        sched_count_local_job(rig->sched, local, local, false);
        g_assert_nonnull(rig_submit(rig, "ann", 1, ""));
        g_assert_null(rig_submit(rig, "ann", 1, ""));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/caps/ceiling-counts-weight", test_ceiling_counts_weight);
    g_test_add_func("/caps/ceiling-follows-slot-weight", test_ceiling_follows_slot_weight);
    g_test_add_func("/caps/rules-read-the-submitter", test_rules_read_the_submitter);
    g_test_add_func("/caps/rule-that-reads-the-clock-wakes", test_rule_that_reads_the_clock_wakes);
    g_test_add_func("/caps/faulty-rule-blocks-nobody-else", test_faulty_rule_blocks_nobody_else);
    g_test_add_func("/caps/faulty-sort-key-goes-last", test_faulty_sort_key_goes_last);
    g_test_add_func("/caps/pool-throttles", test_pool_throttles);
    g_test_add_func("/caps/token-bucket", test_token_bucket);
    g_test_add_func("/caps/job-count-priority", test_job_count_priority);
    g_test_add_func("/caps/share-by-job-count", test_share_by_job_count);
    g_test_add_func("/caps/throttle-and-express-lane", test_throttle_and_express_lane);
    g_test_add_func("/caps/express-goes-before-the-floor-but-not-past-a-cap",
                    test_express_goes_before_the_floor_but_not_past_a_cap);
    g_test_add_func("/caps/start-charge", test_start_charge);
    g_test_add_func("/caps/deferral", test_deferral);
    g_test_add_func("/caps/refusals", test_refusals);
    g_test_add_func("/caps/changes-by-an-administrator", test_changes_by_an_administrator);
    g_test_add_func("/caps/local-jobs-count-toward-refusals", test_local_jobs_count_toward_refusals);
    return g_test_run();
}

/* The counts of waiting jobs by reason. */
#include "rig.h"
#include "sched/census.h"

static char *format_counts(const WaitCounts *counts)
{
    GString *text = g_string_new(NULL);

    for (WaitReason reason = 0; reason < WAIT_REASON_COUNT; reason++) {
        if (counts->jobs[reason])
            g_string_append_printf(text, " %s:%" G_GINT64_FORMAT, wait_reason_word(reason), counts->jobs[reason]);
    }
    return g_strchug(g_string_free(text, FALSE));
}

static void assert_counts(const WaitCounts *counts, const char *wanted)
{
    g_autofree char *found = format_counts(counts);

    g_assert_cmpstr(found, ==, wanted);
}

/* Also checks it against what `why` says of every single job. */
static void assert_census(Rig *rig, const char *wanted)
{
    g_auto(WaitCensus) census = sched_count_waiting(rig->sched);
    WaitCounts asked = {0};

    for (guint i = 0; i < rig->jobs->len; i++) {
        const Job *job = rig->jobs->pdata[i];
        if (job->state == WAITING || job->state == HELD)
            asked.jobs[sched_why(rig->sched, job->handle).reason]++;
    }
    assert_counts(&census.pool, wanted);
    assert_counts(&asked, wanted);
    g_assert_false(census.is_rough);
}

static void test_reasons(void)
{
    static const char *const cases[][3] = {
        {"", "", "busy:6"},
        {"", "DeferralTime = 2000000000", "deferred:10"},
        {"", "RequestCpus = 5", "too_large:10"},
        {"", "Requirements = HasFoo", "requirements:10"},
        {"", "Size = 9", "machines_refuse:10"},
        {"SUBMITTER_CEILING = 3", "", "submitter_limit:7"},
        {"MAX_JOBS_RUNNING = 2", "", "pool_limit:8"},
        {"SUBMITTER_START_RATE = 1", "", "start_rate:9"},
        {"JOB_COUNT_STEP = 1\nJOB_COUNT_THROTTLE = 9994", "", "throttled:3 busy:3"},
        {"GROUP_NAMES = g\nGROUP_QUOTA_g = 1", "AccountingGroup = \"g.ann\"", "group_quota:9"},
        {"DB_LIMIT = 2", "ConcurrencyLimits = \"db\"", "concurrency_limit:8"},
        {"", "MaxPerMachine = 3", "max_per_machine:7"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i][0]);
        rig_add_machine(rig, "n", "Cpus = 4; Start = Size =!= 9");
        rig_submit(rig, "ann", 10, cases[i][1]);
        rig_starts(rig);
        assert_census(rig, cases[i][2]);
    }
}

static void test_each_submitter(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_hold(rig, rig_submit(rig, "ann", 5, ""));
    rig_submit(rig, "bob", 2, "RequestCpus = 2");
    assert_census(rig, "held:1 no_machines:6");
    rig_add_machine(rig, "n", "");
    rig_starts(rig);

    g_auto(WaitCensus) census = sched_count_waiting(rig->sched);
    g_assert_cmpuint(census.submitters->len, ==, 2);
    assert_like(g_array_index(census.submitters, WaitCounts, 0).submitter, "bob@*");
    assert_counts(&g_array_index(census.submitters, WaitCounts, 0), "too_large:2");
    assert_counts(&g_array_index(census.submitters, WaitCounts, 1), "held:1 busy:3");
}

static void test_unlike_jobs_are_bounded(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "");
    rig_submit(rig, "ann", 30001, "JobPrio = ProcId");
    rig_submit(rig, "bob", 3, "RequestCpus = 2");
    rig_starts(rig);

    g_auto(WaitCensus) census = sched_count_waiting(rig->sched);
    g_assert_true(census.is_rough);
    assert_counts(&census.pool, "too_large:3 busy:19999 unexamined:10001");
}

static void test_phrases(void)
{
    g_assert_cmpstr(wait_reason_phrase("group_quota"), ==, "at the group's quota");
    g_assert_cmpstr(wait_reason_phrase("running"), ==, "running");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/census/reasons", test_reasons);
    g_test_add_func("/census/each-submitter", test_each_submitter);
    g_test_add_func("/census/unlike-jobs-are-bounded", test_unlike_jobs_are_bounded);
    g_test_add_func("/census/phrases", test_phrases);
    return g_test_run();
}

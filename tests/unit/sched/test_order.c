/* Who goes next. */
#include "rig.h"

static void test_equal_users_take_turns(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_submit(rig, "flood", 500, "");
    rig_submit(rig, "ann", 1, "");
    rig_submit(rig, "bob", 5, "");
    assert_turns(rig, "");
    rig_add_machine(rig, "node", "Cpus = 7");
    assert_turns(rig, "flood ann bob flood bob flood bob");
}

static void test_newcomer_gets_what_frees_up(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "node", "Cpus = 4");
    rig_submit(rig, "flood", 100, "");
    assert_turns(rig, "flood flood flood flood");
    rig_submit(rig, "ann", 100, "");
    assert_turns(rig, "");
    rig_remove(rig, rig_job(rig, "1.0"));
    rig_remove(rig, rig_job(rig, "1.1"));
    rig_remove(rig, rig_job(rig, "1.2"));
    assert_turns(rig, "ann flood ann");
}

static void test_shares_are_inverse_to_factors(void)
{
    g_autoptr(Rig) rig = rig_new("DEFAULT_PRIO_FACTOR = 10");

    rig_change(rig, "bob", CHANGE_FACTOR, 40);
    rig_submit(rig, "bob", 10, "");
    rig_submit(rig, "ann", 10, "");
    rig_add_machine(rig, "node", "Cpus = 10");
    assert_turns(rig, "ann ann bob ann ann ann ann bob ann ann");
}

static void test_shares_count_weight(void)
{
    g_autoptr(Rig) rig = rig_new("SLOT_WEIGHT = Memory / 1024");

    rig_submit(rig, "big", 10, "RequestMemory = 3072");
    rig_submit(rig, "small", 10, "RequestMemory = 1024");
    rig_add_machine(rig, "node", "Cpus = 8");
    assert_turns(rig, "big small small small big small small small");
}

static void test_past_usage_counts(void)
{
    g_autoptr(Rig) rig = rig_new("PRIORITY_HALFLIFE = 100");

    rig_add_machine(rig, "node", "Cpus = 4");
    rig_submit(rig, "ann", 1, "RequestCpus = 4");
    assert_turns(rig, "ann");
    rig_pass(rig, 100);
    rig_remove(rig, rig_job(rig, "1.0"));
    rig_submit(rig, "ann", 4, "");
    rig_submit(rig, "bob", 4, "");
    assert_turns(rig, "bob bob ann bob"); /* her priority is 4.5 times his */
}

static void test_floor_comes_first(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_change(rig, "bob@lab", CHANGE_FACTOR, 1e9);
    rig_change(rig, "bob", CHANGE_FLOOR, 2);
    rig_submit(rig, "ann", 5, "");
    rig_submit(rig, "bob", 5, "");
    rig_add_machine(rig, "node", "Cpus = 5");
    assert_turns(rig, "bob bob ann ann ann");
}

static void test_nice_jobs_take_what_is_left(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_submit(rig, "ann", 3, "AccountingGroup = \"nice-user.ann\"; AcctGroupUser = \"ann\"");
    rig_submit(rig, "ann", 3, "");
    rig_add_machine(rig, "node", "Cpus = 4");
    assert_turns(rig, "ann ann ann nice-user.ann");
}

static void test_equal_keys_rotate(void)
{
    g_autoptr(Rig) rig = rig_new("");
    g_autoptr(GString) order = g_string_new(NULL);

    rig_add_machine(rig, "node", "");
    rig_submit(rig, "ann", 2, "");
    rig_submit(rig, "bob", 2, "");
    rig_submit(rig, "cy", 2, "");
    for (Job *job; (job = rig_start(rig)); rig_remove(rig, job))
        g_string_append_printf(order, "%d", job->id.cluster);
    g_assert_cmpstr(order->str, ==, "123123");
}

static void test_oldest_waiting_job_breaks_the_last_tie(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_submit(rig, "ann", 1, "");
    rig_submit(rig, "bob", 1, "Requirements = false");
    rig_submit(rig, "cy", 1, "");
    rig_submit(rig, "bob", 1, "");
    rig_submit(rig, "ann", 1, "");
    rig_remove(rig, rig_job(rig, "1.0"));
    rig_add_machine(rig, "node", "Cpus = 3");
    assert_turns(rig, "bob cy ann");
}

static void test_priority_then_age(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_submit(rig, "ann", 2, "");
    rig_submit_each(rig, "ann", "Requirements = Cpus > 0", (const char *[]){"JobPrio = -1", "JobPrio = 5", "", NULL});
    rig_submit(rig, "ann", 1, "JobPrio = 2 + 3; RequestMemory = 500");
    rig_add_machine(rig, "n", "Cpus = 6");
    assert_starts(rig, "2.1@n 3.0@n 1.0@n 1.1@n 2.2@n 2.0@n");
}

static void test_requeued_job_keeps_its_age(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_submit(rig, "ann", 5, "");
    rig_requeue(rig, rig_job(rig, "1.2"));
    rig_requeue(rig, rig_job(rig, "1.0"));
    rig_remove(rig, rig_job(rig, "1.3"));
    rig_add_machine(rig, "n", "Cpus = 6");
    assert_starts(rig, "1.0@n 1.1@n 1.2@n 1.4@n");
}

static void test_blocked_job_blocks_no_other(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 1, "RequestCpus = 5; JobPrio = 9");
    rig_submit(rig, "ann", 1, "Requirements = HasUnicorn; JobPrio = 9");
    rig_submit(rig, "ann", 2, "RequestCpus = 3");
    rig_submit(rig, "ann", 2, "");
    assert_starts(rig, "3.0@n 4.0@n");
    rig_remove(rig, rig_job(rig, "3.0"));
    assert_starts(rig, "3.1@n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/order/equal-users-take-turns", test_equal_users_take_turns);
    g_test_add_func("/order/newcomer-gets-what-frees-up", test_newcomer_gets_what_frees_up);
    g_test_add_func("/order/shares-are-inverse-to-factors", test_shares_are_inverse_to_factors);
    g_test_add_func("/order/shares-count-weight", test_shares_count_weight);
    g_test_add_func("/order/past-usage-counts", test_past_usage_counts);
    g_test_add_func("/order/floor-comes-first", test_floor_comes_first);
    g_test_add_func("/order/nice-jobs-take-what-is-left", test_nice_jobs_take_what_is_left);
    g_test_add_func("/order/equal-keys-rotate", test_equal_keys_rotate);
    g_test_add_func("/order/oldest-waiting-job-breaks-the-last-tie", test_oldest_waiting_job_breaks_the_last_tie);
    g_test_add_func("/order/priority-then-age", test_priority_then_age);
    g_test_add_func("/order/requeued-job-keeps-its-age", test_requeued_job_keeps_its_age);
    g_test_add_func("/order/blocked-job-blocks-no-other", test_blocked_job_blocks_no_other);
    return g_test_run();
}

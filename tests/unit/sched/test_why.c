/* What `why` says of a job and the machines. The tests of each policy check what it says of that. */
#include "rig.h"

static void test_mismatches(void)
{
    static const char *const cases[][2] = {
        {"RequestMemory = 90000",
         "too_large: The job's RequestMemory is 90000 MiB, and the most Memory that any machine has is 64000 MiB.*"},
        {"RequestMemory = 9000; RequestCpus = 8", "too_large: No one machine * RequestCpus of 8 fits on 1 of 2. Its "
                                                  "RequestMemory of 9000 MiB fits on 1 of 2. Lower*"},
        {"RequestDisk = \"much\"", "too_large: The job's RequestDisk is no number*"},
        {"RequestGPUs = 1; Requirements = TARGET.GPUs >= RequestGPUs",
         "too_large: The job's RequestGPUs is 1, and the most GPUs * is 0.*"},
        {"Requirements = Speed > 0 && HasFoo && Machine + 1",
         "requirements: No machine meets this part of the job's requirements: `HasFoo` (not true on 2 of 2), `Machine "
         "+ 1` (an error on 2 of 2). *"},
        {"Requirements = Speed == 1 && TotalCpus == 2",
         "requirements: * at once: `TotalCpus == 2` (not true on 1 of 2), `Speed == 1` (not true on 1 of 2). *"},
        {"RequestCpus = 8; Requirements = Speed == 2",
         "requirements: * large enough *`Speed == 2` (not true on 1 of 1). *"},
        {"Owner = \"eve\"; Requirements = Speed == 1",
         "machines_refuse: * START: `Owner != \"eve\"` (not true on 1 of 1). *"},
        {"Size = \"big\"; Requirements = Speed == 2", "machines_refuse: *`Size < 5` (an error on 1 of 1). *"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new("MAX_JOBS_RUNNING = 0");
        rig_submit(rig, "ann", 1, cases[i][0]);
        assert_why(rig, "1.0", "no_machines: *");
        rig_add_machine(rig, "wide", "Cpus = 8; Memory = 1000; Speed = 1; Start = Speed > 0 && Owner != \"eve\"");
        rig_add_machine(rig, "deep", "Cpus = 2; Speed = 2; Start = Size < 5");
        assert_why(rig, "1.0", cases[i][1]);
    }
}

static void test_faulty_start_is_logged_once(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Start = Size < 5");
    rig_submit(rig, "ann", 1, "Size = \"big\"");
    rig_submit(rig, "ann", 1, "Size = \"huge\"");
    rig_submit(rig, "bob", 1, "Size = 1");
    assert_turns(rig, "bob");
    assert_like(rig_warnings(rig), "START evaluates to an error for a job, so the machine does not take it");
}

static void test_busy_gives_the_place_in_line(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Cpus = 4; Memory = 1024");
    rig_submit(rig, "ann", 2, "RequestMemory = 768");
    rig_starts(rig);
    rig_submit(rig, "bob", 1, "RequestCpus = 4");
    rig_submit(rig, "bob", 1, "Requirements = TARGET.Cpus == 4");
    assert_starts(rig, "");
    assert_why(rig, "1.1",
               "busy: The job's RequestMemory is 768 MiB, * is 256 MiB. * ann@lab is number 2 in line of 2 *");
    assert_why(rig, "2.0", "busy: The job's RequestCpus is 4, * is 3. * bob@lab is number 1 in line of 2 *");
    assert_why(rig, "3.0", "busy: * in use: `TARGET.Cpus == 4`*");
    rig_end(rig, "1.0");
    assert_why(rig, "3.0", "busy: The job can start now*");
}

static void test_held(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_hold(rig, rig_submit(rig, "ann", 1, "HoldReason = \"the disk is full\""));
    assert_why(rig, "1.0", "held: The job is held: the disk is full. `kuntur release 1.0` lets it run.");
    g_assert_cmpfloat(rig_number(rig, "ann", "HeldJobs"), ==, 1);
    g_assert_cmpfloat(rig_number(rig, "ann", "IdleJobs"), ==, 0);
}

static void test_line_has_only_those_who_could_start(void)
{
    g_autoptr(Rig) rig = rig_new("LICENSE_LIMIT = 0\nSUBMITTER_MAX_RUNNING = UserName == \"capped\" ? 0 : 9");

    rig_add_machine(rig, "n", "");
    rig_submit(rig, "running", 1, "");
    rig_starts(rig);
    rig_submit(rig, "picky", 1, "Requirements = false");
    rig_submit(rig, "huge", 1, "RequestCpus = 2");
    rig_submit(rig, "limited", 1, "ConcurrencyLimits = \"license\"");
    rig_submit(rig, "capped", 1, "");
    rig_submit(rig, "ann", 1, "");
    assert_why(rig, "6.0", "busy: * ann@lab is number 1 in line of 1 *");
    rig_submit(rig, "picky", 1, "");
    assert_why(rig, "6.0", "busy: * ann@lab is number 2 in line of 2 *");
}

static void test_caps_of_zero_and_scaled_quotas(void)
{
    static const char *const cases[][2] = {
        {"SUBMITTER_MAX_RUNNING = 0", "submitter_limit: * No job can start until the setting is raised."},
        {"MAX_JOBS_RUNNING = 0", "pool_limit: * No job can start until the setting is raised.*"},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 4\nNEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false",
         "group_quota: * quota of 2 * scaled down from the 4 that is set, because the quotas in the pool *"},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_DYNAMIC_a = 0.8\nGROUP_QUOTA_DYNAMIC_b = 0.8",
         "group_quota: * quota of 2 * scaled down from the 0.8 that is set*"},
    };
    g_autoptr(Rig) closed = rig_new("MAX_JOBS_PER_OWNER = 0");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i][0]);
        rig_add_machine(rig, "n", "Cpus = 4");
        rig_submit(rig, "ann", 3, "AccountingGroup = \"a.ann\"");
        rig_starts(rig);
        assert_why(rig, "1.2", cases[i][1]);
    }
    g_assert_null(rig_submit(closed, "ann", 1, ""));
    assert_like(closed->trace->str, "MAX_JOBS_PER_OWNER is 0, so ann can have no jobs in the queue;*");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/why/mismatches", test_mismatches);
    g_test_add_func("/why/faulty-start-is-logged-once", test_faulty_start_is_logged_once);
    g_test_add_func("/why/busy-gives-the-place-in-line", test_busy_gives_the_place_in_line);
    g_test_add_func("/why/held", test_held);
    g_test_add_func("/why/line-has-only-those-who-could-start", test_line_has_only_those_who_could_start);
    g_test_add_func("/why/caps-of-zero-and-scaled-quotas", test_caps_of_zero_and_scaled_quotas);
    return g_test_run();
}

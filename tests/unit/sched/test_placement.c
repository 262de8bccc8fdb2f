/* Which machine a job gets, and how much of it. */
#include "rig.h"

#include <math.h>

static void test_tightest_fit(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "wide", "Cpus = 8; Memory = 1024");
    rig_add_machine(rig, "roomy", "Cpus = 2; Memory = 8192");
    rig_add_machine(rig, "snug", "Cpus = 2; Memory = 1024");
    rig_add_machine(rig, "twin", "Cpus = 2; Memory = 1024");
    rig_submit(rig, "ann", 3, "");
    assert_starts(rig, "1.0@snug 1.1@snug 1.2@twin");
    rig_submit(rig, "ann", 1, "RequestMemory = 1024");
    assert_starts(rig, "2.0@roomy");
}

static void test_ranks_in_order(void)
{
    static const struct {
        const char *settings, *job, *wanted;
    } cases[] = {
        {"", "", "1.0@small"},
        {"", "Rank = Speed", "1.0@fast"},
        {"", "Rank = Speed; Project = \"x\"", "1.0@owned"},
        {"", "Rank = Memory", "1.0@owned"},
        {"", "Rank = \"high\"", "1.0@small"},
        {"NEGOTIATOR_PRE_JOB_RANK = 0", "Rank = Speed; Project = \"x\"", "1.0@fast"},
        {"NEGOTIATOR_PRE_JOB_RANK = -Speed * TARGET.Thrift", "Rank = Speed; Thrift = 1", "1.0@owned"},
        {"NEGOTIATOR_POST_JOB_RANK = Cpus", "", "1.0@fast"},
        {"NEGOTIATOR_POST_JOB_RANK = Cpus", "Rank = Speed < 5", "1.0@owned"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].settings);
        rig_add_machine(rig, "fast", "Cpus = 8; Speed = 9");
        rig_add_machine(rig, "owned", "Cpus = 4; Speed = 1; Memory = 99000; Rank = Project == \"x\"");
        rig_add_machine(rig, "small", "Cpus = 2; Speed = 2");
        rig_submit(rig, "ann", 1, cases[i].job);
        assert_starts(rig, cases[i].wanted);
    }
}

static void test_rank_sees_what_is_free(void)
{
    g_autoptr(Rig) rig = rig_new("NEGOTIATOR_POST_JOB_RANK = Cpus");

    rig_add_machine(rig, "a", "Cpus = 2");
    rig_add_machine(rig, "b", "Cpus = 3");
    rig_submit(rig, "ann", 5, "");
    assert_starts(rig, "1.0@b 1.1@b 1.2@a 1.3@b 1.4@a");
}

static void test_grants(void)
{
    static const struct {
        const char *job;
        Resources wanted; /* zeros: it never starts */
    } cases[] = {
        {"RequestMemory = 129; RequestDisk = 1025", {{1, 256, 2048}}},
        {"RequestCpus = 0; RequestMemory = -5; RequestDisk = 0", {{1, 128, 1024}}},
        {"RequestCpus = 1.5; RequestMemory = 128.5", {{2, 256, 1024}}},
        {"RequestMemory = 1000; RequestDisk = 4999", {{1, 1000, 5000}}},
        {"RequestMemory = Base * RequestCpus; Base = 256; RequestCpus = 2", {{2, 512, 1024}}},
        {"RequestMemory = ifThenElse(MemoryUsage =!= undefined, MemoryUsage, 300)", {{1, 384, 1024}}},
        {"RequestMemory = TARGET.TotalMemory / 2", {{1, 512, 1024}}},
        {"RequestCpus = TARGET.Cpus", {{4, 128, 1024}}},
        {"RequestMemory = 1001; Requirements = true", {{0}}},
        {"RequestCpus = TARGET.Cpus + 1", {{0}}},
        {"RequestCpus = TARGET.Nothing", {{0}}},
        {"RequestCpus = undefined", {{0}}},
        {"RequestMemory = error", {{0}}},
        {"RequestMemory = RequestMemory", {{0}}},
        {"RequestDisk = \"1024\"", {{0}}},
        {"RequestDisk = 1e300", {{0}}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new("");
        rig_add_machine(rig, "n", "Cpus = 4; Memory = 1000; Disk = 5000");
        const Job *job = rig_submit(rig, "ann", 1, cases[i].job);
        rig_submit(rig, "ann", 1, "");
        g_test_message("%s", cases[i].job);
        g_assert_nonnull(rig_start(rig));
        g_assert_cmpmem(&job->grant, sizeof(Resources), &cases[i].wanted, sizeof(Resources));
    }
}

static void test_clauses_see_what_is_free(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Cpus = 4; Spare = Cpus - 2; Start = Owner == \"boss\" || Spare > 0");
    rig_submit(rig, "ann", 4, "");
    assert_starts(rig, "1.0@n 1.1@n");
    rig_submit(rig, "boss", 1, "Requirements = TARGET.Cpus == 1");
    assert_starts(rig, "");
    rig_submit(rig, "boss", 1, "");
    assert_starts(rig, "3.0@n 2.0@n");
    g_assert_true(isinf(sched_wake_time(rig->sched)));
}

static void test_new_machine_splits_the_backlog(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "closed", "Start = false");
    rig_submit(rig, "ann", 4, "Colour = ProcId % 2 == 1 ? \"red\" : \"blue\"");
    assert_starts(rig, "");
    rig_add_machine(rig, "red", "Cpus = 4; Start = Welcome; Welcome = TARGET.Colour == \"red\"");
    assert_starts(rig, "1.1@red 1.3@red");
}

static void test_new_job_splits_the_pool(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "a", "Cpus = 4; Suits = TARGET.Size <= Limit; Limit = 1");
    rig_add_machine(rig, "b", "Cpus = 5; Suits = TARGET.Size <= Limit; Limit = 2");
    rig_submit(rig, "ann", 1, "");
    assert_starts(rig, "1.0@a");
    rig_submit_each(rig, "ann", "Requirements = Suits", (const char *[]){"Size = 3", "Size = 2", "Size = 1", NULL});
    assert_starts(rig, "2.1@b 2.2@a");
}

static void test_attributes_named_by_evaluation(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_submit_each(rig, "ann", "", (const char *[]){"Key = 1", "Key = 2", NULL});
    rig_add_machine(rig, "a", "Cpus = 2; Start = eval(strcat(\"TARGET.K\", \"ey\")) == 2");
    assert_starts(rig, "1.1@a");
    rig_remove(rig, rig_job(rig, "1.0"));
    rig_add_machine(rig, "b", "Lock = 1");
    rig_add_machine(rig, "c", "Lock = 2");
    rig_submit(rig, "ann", 1, "Requirements = eval(strcat(\"TARGET.L\", \"ock\")) == 2");
    assert_starts(rig, "2.0@c");
}

static void test_clock_wakes_its_readers(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "Opens = 1000000002; Start = time() >= Opens");
    g_assert_true(isinf(sched_wake_time(rig->sched)));
    rig_submit(rig, "ann", 2, "");
    rig_pass(rig, 0.5);
    assert_starts(rig, "");
    g_assert_cmpfloat(sched_wake_time(rig->sched), ==, EPOCH + 1);
    rig_pass(rig, 0.5);
    assert_starts(rig, "");
    rig_pass(rig, 1);
    assert_starts(rig, "1.0@n");
    g_assert_true(isinf(sched_wake_time(rig->sched))); /* the other job lacks room, not time */
}

static char *run_gamblers(void)
{
    g_autoptr(Rig) rig = rig_new("");
    GString *trace = g_string_new(NULL);

    rig_add_machine(rig, "a", "Cpus = 20");
    rig_add_machine(rig, "b", "Cpus = 20");
    rig_submit(rig, "ann", 20, "Requirements = random(4) == 0; Rank = random(1000)");
    do {
        g_string_append_printf(trace, "%s;", rig_starts(rig));
        rig_pass(rig, 1);
    } while (rig_number(rig, "ann", "IdleJobs") > 0 && rig->now < EPOCH + 1000);
    g_assert_cmpfloat(rig_number(rig, "ann", "RunningJobs"), ==, 20);
    return g_string_free(trace, FALSE);
}

static void test_dice_are_rolled_again_and_repeatably(void)
{
    g_autofree char *first = run_gamblers();
    g_autofree char *second = run_gamblers();

    g_assert_nonnull(strstr(first, "@a"));
    g_assert_nonnull(strstr(first, "@b"));
    g_assert_nonnull(strstr(first, ";;"));
    g_assert_cmpstr(first, ==, second);
}

static void test_machines_come_and_go(void)
{
    g_autoptr(Rig) rig = rig_new("");
    Machine *first = rig_add_machine(rig, "first", "Cpus = 2");
    Job *job = rig_submit(rig, "ann", 1, "RequestCpus = 2");

    assert_starts(rig, "1.0@first");
    rig_remove_machine(rig, first);
    g_assert_cmpfloat(rig_number(rig, "ann", "ResourcesInUse"), ==, 2);

    const Machine *smaller = rig_add_machine(rig, "smaller", "");
    sched_place_job(rig->sched, job->handle, smaller->handle);
    g_assert_cmpint(rig_free_on(smaller).amount[RESOURCE_CPUS], ==, 0);
    rig_submit(rig, "bob", 2, "");
    assert_starts(rig, "");
    rig_remove(rig, job);
    assert_starts(rig, "2.0@smaller");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/placement/tightest-fit", test_tightest_fit);
    g_test_add_func("/placement/ranks-in-order", test_ranks_in_order);
    g_test_add_func("/placement/rank-sees-what-is-free", test_rank_sees_what_is_free);
    g_test_add_func("/placement/grants", test_grants);
    g_test_add_func("/placement/clauses-see-what-is-free", test_clauses_see_what_is_free);
    g_test_add_func("/placement/new-machine-splits-the-backlog", test_new_machine_splits_the_backlog);
    g_test_add_func("/placement/new-job-splits-the-pool", test_new_job_splits_the_pool);
    g_test_add_func("/placement/attributes-named-by-evaluation", test_attributes_named_by_evaluation);
    g_test_add_func("/placement/clock-wakes-its-readers", test_clock_wakes_its_readers);
    g_test_add_func("/placement/dice-are-rolled-again-and-repeatably", test_dice_are_rolled_again_and_repeatably);
    g_test_add_func("/placement/machines-come-and-go", test_machines_come_and_go);
    return g_test_run();
}

/* Concurrency limits, max_per_machine and custom resources. */
#include "classad/print.h"
#include "rig.h"

#define LICENSE "ConcurrencyLimits = \"license\";"
#define BOARDS                                                                                                 \
    "Cpus = 8; MachineResources = \"Cpus Memory Disk Swap Boards Tapes\"; Boards = 3; AssignedBoards = \"b0, " \
    "b1,b2\"; Tapes = 2"

static void test_sizes(void)
{
    static const struct {
        const char *limits, *wanted, *why;
    } cases[] = {
        {"License:2", "ann:2", "*needs 2 of the concurrency limit license. LICENSE_LIMIT is 5, and 4 are in use*"},
        {"license, license:1.5", "ann:2", "*needs 2.5 of*"},
        {"license:nonsense", "ann:5", "*needs 1 of*"},
        {"license db.read", "ann:3", "*CONCURRENCY_LIMIT_DEFAULT_DB is 3*"},
        {"db.write:0.1", "ann:10", "*DB.WRITE_LIMIT is 1,*"},
        {"other", "ann:4", "*CONCURRENCY_LIMIT_DEFAULT is 4*"},
        {"license:6", "", "*only if the limit is raised."},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new("LICENSE_LIMIT = 5\nCONCURRENCY_LIMIT_DEFAULT = 4\n"
                                     "CONCURRENCY_LIMIT_DEFAULT_DB = 3\nDB.WRITE_LIMIT = 1");
        g_autofree char *attributes = g_strdup_printf("ConcurrencyLimits = \"%s\"", cases[i].limits);
        rig_add_machine(rig, "n", "Cpus = 20");
        rig_submit(rig, "ann", 12, attributes);
        assert_shares(rig, cases[i].wanted);
        assert_why(rig, "1.11", cases[i].why);
    }
}

static void test_shared_on_its_own_account(void)
{
    g_autoptr(Rig) rig = rig_new("LICENSE_LIMIT = 6\nPRIORITY_HALFLIFE = 1");

    rig_add_machine(rig, "n", "Cpus = 30");
    rig_submit(rig, "ann", 10, "");
    rig_starts(rig);
    rig_pass(rig, 10);
    rig_change(rig, "bob", CHANGE_FACTOR, 2000);
    rig_submit(rig, "ann", 9, LICENSE);
    rig_submit(rig, "bob", 9, LICENSE);
    assert_turns(rig, "ann bob ann ann bob ann");

    rig_restart(rig, 1);
    assert_starts(rig, "");
    rig_reconfigure(rig, "LICENSE_LIMIT = 8\nSUBMITTER_SORT_EXPR = RunningJobs");
    assert_turns(rig, "bob bob");
}

static void test_largest_key_competes(void)
{
    g_autoptr(Rig) rig = rig_new("LICENSE_LIMIT = 3");

    rig_add_machine(rig, "n", "Cpus = 30");
    rig_submit(rig, "ann", 1, "ConcurrencyLimits = \"db:2\"");
    rig_submit(rig, "bob", 5, "");
    rig_starts(rig);
    rig_submit(rig, "ann", 9, "ConcurrencyLimits = \"db,license\"");
    rig_submit(rig, "bob", 9, LICENSE);
    assert_turns(rig, "bob bob ann");
}

static void test_expression_reads_the_machine(void)
{
    g_autoptr(Rig) rig = rig_new("EAST_LIMIT = 1\nWEST_LIMIT = 2");

    rig_add_machine(rig, "e", "Cpus = 4; Site = \"east\"");
    rig_add_machine(rig, "w", "Cpus = 8; Site = \"west\"");
    rig_submit(rig, "ann", 5, "ConcurrencyLimits = TARGET.Site");
    assert_starts(rig, "1.0@e 1.1@w 1.2@w");
    rig_restart(rig, 1);
    assert_starts(rig, "");
    assert_why(rig, "1.3", "concurrency_limit: *EAST_LIMIT is 1*");
    rig_end(rig, "1.1");
    assert_starts(rig, "1.3@w");
}

static void test_max_per_machine(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "m", "Cpus = 8");
    rig_add_machine(rig, "n", "Cpus = 9");
    rig_submit(rig, "ann", 1, "");
    rig_submit(rig, "ann", 1, "MaxPerMachine = 1");
    rig_submit(rig, "ann", 2, "MaxPerMachine = 1");
    rig_submit(rig, "ann", 1, "MaxPerMachine = 1; MaxPerMachineKey = \"io\"");
    rig_submit(rig, "ann", 1, "MaxPerMachine = 2");
    assert_starts(rig, "1.0@m 2.0@m 3.0@n 4.0@m 5.0@m");
    rig_submit(rig, "bob", 1, "MaxPerMachine = 1");
    rig_restart(rig, 1);
    assert_starts(rig, "6.0@m");
    assert_why(rig, "3.1", "max_per_machine: The job sets max_per_machine = 1,*");
    rig_end(rig, "3.0");
    assert_starts(rig, "3.1@n");
}

static void assert_attributes(const Ad *ad, const char *names, const char *wanted)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    g_autoptr(GString) text = g_string_new(NULL);

    for (char **name = list; *name; name++) {
        g_auto(Value) value = ad_eval(ad, name_intern(*name));
        value_print(g_string_append(text, text->len ? " " : ""), &value, SYNTAX_OLD);
    }
    g_assert_cmpstr(text->str, ==, wanted);
}

static void test_named_units(void)
{
    g_autoptr(Rig) rig = rig_new("");
    const Machine *machine = rig_add_machine(rig, "n", BOARDS);
    g_autoptr(Ad) whole = ad_new(machine->ad);
    g_autoptr(Ad) slot = ad_new(machine->ad);

    rig_submit(rig, "ann", 2, "RequestBoards = 1");
    rig_submit(rig, "ann", 1, "RequestBoards = 2; RequestTapes = 0.5");
    assert_starts(rig, "1.0@n 1.1@n");
    assert_why(rig, "2.0", "busy: The job's RequestBoards is 2, and the most Boards free * is 1.*");
    rig_end(rig, "1.0");
    rig_restart(rig, 1);
    assert_starts(rig, "2.0@n");

    assert_attributes(rig_job(rig, "2.0")->ad, "BoardsProvisioned AssignedBoards TapesProvisioned AssignedTapes",
                      "2 \"b0,b2\" 1 undefined");
    sched_describe_grant(rig_job(rig, "1.1")->handle, slot);
    assert_attributes(slot, "Cpus Boards TotalSlotBoards AssignedBoards Tapes", "1 1 1 \"b1\" 0");
    sched_describe_machine(machine->handle, whole);
    assert_attributes(whole, "Cpus Boards AssignedBoards Tapes", "6 0 \"\" 1");
}

static void test_new_run_forgets_the_old_units(void)
{
    g_autoptr(Rig) rig = rig_new("");
    Machine *first = rig_add_machine(rig, "m", BOARDS);
    Job *job = rig_submit(rig, "ann", 1, "RequestBoards = 1");

    rig_starts(rig);
    rig_remove_machine(rig, first);
    rig_requeue(rig, job);
    rig_add_machine(rig, "n", "");
    assert_starts(rig, "1.0@n");
    assert_attributes(job->ad, "BoardsProvisioned AssignedBoards", "undefined undefined");
}

static void test_unit_that_the_machine_has_lost_is_not_given_again(void)
{
    g_autoptr(Rig) rig = rig_new("");
    Machine *before = rig_add_machine(rig, "n", BOARDS);
    Job *job = rig_submit(rig, "ann", 1, "RequestBoards = 1");

    rig_starts(rig);
    rig_remove_machine(rig, before);

    const Machine *after = rig_add_machine(rig, "n", BOARDS "; Boards = 1; AssignedBoards = \"b2\"");
    g_autoptr(Ad) slot = ad_new(after->ad);
    sched_place_job(rig->sched, job->handle, after->handle);
    rig_remove(rig, job);
    sched_describe_machine(after->handle, slot);
    assert_attributes(slot, "Boards AssignedBoards", "1 \"b2\"");
}

static void test_expressions_read_what_is_free(void)
{
    g_autoptr(Rig) rig = rig_new("SLOT_WEIGHT = Cpus + 10 * Tapes");

    rig_add_machine(rig, "n", BOARDS);
    rig_submit(rig, "ann", 3, "RequestTapes = 1; Requirements = TARGET.Tapes >= RequestTapes");
    rig_submit(rig, "ann", 1, "Requirements = Tapes == 1");
    assert_starts(rig, "1.0@n 1.1@n");
    g_assert_cmpfloat(rig_number(rig, "ann", "ResourcesInUse"), ==, 22);
    rig_remove(rig, rig_job(rig, "1.2"));
    rig_end(rig, "1.0");
    assert_starts(rig, "2.0@n");
}

static void test_faulty_expression_holds_the_job_back(void)
{
    static const char *const cases[][2] = {
        {"ConcurrencyLimits = 1 / \"x\"", "2.0@n"},
        {"ConcurrencyLimits = TARGET.Site / 2", "2.0@n"},
        {"ConcurrencyLimits = 3", "2.0@n"},
        {"ConcurrencyLimits = TARGET.Nothing", "1.0@n 2.0@n"},
        {"ConcurrencyLimits = undefined", "1.0@n 2.0@n"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new("");
        rig_add_machine(rig, "n", "Cpus = 4; Site = \"east\"");
        const Job *job = rig_submit(rig, "ann", 1, cases[i][0]);
        rig_submit(rig, "ann", 1, "");
        assert_starts(rig, cases[i][1]);
        rig_reconfigure(rig, "CONCURRENCY_LIMIT_DEFAULT = 9");
        assert_starts(rig, "");
        if (job->state == WAITING)
            assert_why(rig, "1.0", "concurrency_limit: *concurrency_limits_expr) evaluates to an error*");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/limits/sizes", test_sizes);
    g_test_add_func("/limits/shared-on-its-own-account", test_shared_on_its_own_account);
    g_test_add_func("/limits/largest-key-competes", test_largest_key_competes);
    g_test_add_func("/limits/expression-reads-the-machine", test_expression_reads_the_machine);
    g_test_add_func("/limits/max-per-machine", test_max_per_machine);
    g_test_add_func("/limits/named-units", test_named_units);
    g_test_add_func("/limits/new-run-forgets-the-old-units", test_new_run_forgets_the_old_units);
    g_test_add_func("/limits/lost-unit-is-not-given-again", test_unit_that_the_machine_has_lost_is_not_given_again);
    g_test_add_func("/limits/expressions-read-what-is-free", test_expressions_read_what_is_free);
    g_test_add_func("/limits/faulty-expression-holds-the-job-back", test_faulty_expression_holds_the_job_back);
    return g_test_run();
}

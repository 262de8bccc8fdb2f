/* Making room: reservations and preemption. */
#include "rig.h"

#define BY_PRIORITY "PREEMPTION_REQUIREMENTS = true\n"
#define CHECKPOINTS "SuccessCheckpointExitCode = 85;"

/* Four of ann's narrow jobs run, and her fifth has just overtaken bob's wide one, 2.0. */
static Rig *overtake(const char *settings, const char *narrow)
{
    Rig *rig = rig_new(settings);

    rig_add_machine(rig, "n", "Cpus = 4");
    rig_submit(rig, "ann", 20, narrow);
    rig_starts(rig);
    rig_submit(rig, "bob", 1, "RequestCpus = 4");
    rig_end(rig, "1.0");
    assert_starts(rig, "1.4@n");
    return rig;
}

static void test_wide_job_gets_a_machine(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 10", "");

    g_assert_cmpfloat(rig_sleep_time(rig), ==, 10);
    rig_pass(rig, 9);
    rig_end(rig, "1.1");
    assert_starts(rig, "1.5@n");
    rig_pass(rig, 1);
    rig_end(rig, "1.2 1.3");
    assert_starts(rig, "");
    assert_why(rig, "1.6", "reserved: n is reserved for job 2.0 of bob@lab*");
    assert_why(rig, "2.0", "busy: The job's RequestCpus is 4, and the most Cpus free * is 2. n is reserved for it*");
    rig_reconfigure(rig, "RESERVE_AFTER = 5");
    assert_starts(rig, "");
    rig_end(rig, "1");
    assert_starts(rig, "2.0@n");
}

static void test_reservation_lets_earlier_jobs_pass(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");

    rig_end(rig, "1.1 1.2");
    rig_change(rig, "cy", CHANGE_FACTOR, 1);
    rig_submit(rig, "cy", 1, "");
    assert_starts(rig, "3.0@n");
    rig_remove(rig, rig_job(rig, "2.0"));
    assert_starts(rig, "1.5@n");
}

static void test_reservation_ends_with_a_start_elsewhere(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");

    rig_end(rig, "1.1");
    assert_starts(rig, "");
    rig_add_machine(rig, "other", "Cpus = 4");
    assert_starts(rig, "2.0@other 1.5@n");
}

static void test_reservation_needs_no_polling(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");

    rig_submit(rig, "bob", 1, "RequestCpus = 4");
    rig_end(rig, "1.1");
    assert_starts(rig, "");
    rig_pass(rig, 1);
    assert_starts(rig, "");
    g_assert_cmpfloat(rig_sleep_time(rig), >, 3600);
}

static void test_reconfig_can_put_off_a_reservation(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");

    rig_end(rig, "1.1");
    assert_starts(rig, "");
    rig_reconfigure(rig, "RESERVE_AFTER = 50");
    assert_starts(rig, "1.5@n");
    g_assert_cmpfloat(rig_sleep_time(rig), ==, 50);
}

static void test_no_reservation(void)
{
    static const char *const settings[] = {
        "RESERVE_AFTER = 0\nRESERVE_MACHINES = 0",
        "RESERVE_AFTER = 0\nSUBMITTER_CEILING = UserName == \"bob\" ? 3 : undefined",
        "RESERVE_AFTER = 0\nSUBMITTER_SORT_EXPR = UserName == \"bob\"",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_autoptr(Rig) rig = overtake(settings[i], "");
        rig_end(rig, "1.1");
        assert_starts(rig, "1.5@n");
    }
}

static void test_a_ceiling_set_later_lifts_the_reservation(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");

    rig_end(rig, "1.1");
    assert_starts(rig, "");
    rig_change(rig, "bob", CHANGE_CEILING, 1);
    assert_starts(rig, "1.5@n");
    rig_change(rig, "bob", CHANGE_CEILING, -1);
    rig_end(rig, "1.2");
    assert_starts(rig, "");
}

static void test_backfill(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 10", "AllowedExecuteDuration = 100");

    rig_pass(rig, 10);
    rig_end(rig, "1.1 1.2");
    rig_submit(rig, "ann", 1, "");
    rig_submit(rig, "ann", 1, "AllowedExecuteDuration = 91");
    rig_submit(rig, "ann", 1, "AllowedExecuteDuration = 89");
    assert_starts(rig, "5.0@n");
}

static void test_backfill_after_the_clock_has_stepped(void)
{
    for (int step = -1000; step <= 1000; step += 2000) {
        g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 10", "AllowedExecuteDuration = 100");
        rig_pass(rig, 10);
        rig_end(rig, "1.1 1.2");
        assert_starts(rig, "");
        rig->now += step;
        sched_step_time(rig->sched, step);
        rig_submit(rig, "ann", 1, "AllowedExecuteDuration = 91");
        rig_submit(rig, "ann", 1, "AllowedExecuteDuration = 89");
        assert_starts(rig, "4.0@n");
    }
}

static void test_no_backfill_without_an_end_time(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");

    rig_end(rig, "1.1");
    rig_submit(rig, "ann", 1, "AllowedExecuteDuration = 1");
    assert_starts(rig, "");
}

static void test_only_so_many_machines_are_reserved(void)
{
    g_autoptr(Rig) rig = rig_new("RESERVE_AFTER = 0\nRESERVE_MACHINES = 2");

    rig_add_machine(rig, "k", "Cpus = 2");
    rig_add_machine(rig, "m", "Cpus = 2");
    rig_add_machine(rig, "n", "Cpus = 2");
    rig_submit(rig, "ann", 20, "");
    rig_starts(rig);
    rig_submit(rig, "bob", 3, "RequestCpus = 2");
    rig_end(rig, "1.0");
    assert_starts(rig, "1.6@k");
    rig_end(rig, "1.1 1.2 1.4");
    assert_starts(rig, "1.7@n");
    rig_remove_machine(rig, rig->machines->pdata[0]);
    rig_end(rig, "1.5");
    assert_starts(rig, "");
}

/* Ann, who has a poor priority, fills a machine of four cores. */
static Rig *fill(const char *settings, const char *machine, const char *jobs)
{
    Rig *rig = rig_new(settings);
    g_autofree char *attributes = g_strconcat("Cpus = 4;", machine, NULL);

    rig_add_machine(rig, "n", attributes);
    rig_change(rig, "ann", CHANGE_FACTOR, 1e6);
    rig_submit(rig, "ann", 4, jobs);
    rig_starts(rig);
    return rig;
}

static void test_who_is_evicted(void)
{
    static const struct {
        const char *settings, *machine, *running, *newcomer, *wanted;
    } cases[] = {
        {"", "", "", "", ""},
        {BY_PRIORITY, "", "", "", "1.0"},
        {BY_PRIORITY "NEGOTIATOR_CONSIDER_PREEMPTION = false", "Rank = Owner == \"bob\"", "", "", ""},
        {"", "Rank = Owner == \"bob\"", "", "", "1.0"},
        {BY_PRIORITY, "Rank = Owner == \"ann\"", "", "", ""},
        {BY_PRIORITY, "Start = Owner == \"ann\"", "", "", ""},
        {BY_PRIORITY, "", "", "RequestCpus = 3", "1.0 1.1 1.2"},
        {BY_PRIORITY "PREEMPTION_RANK = Memory", "", "RequestMemory = 128 * (ProcId + 1)", "", "1.3"},
        {BY_PRIORITY, "", "RequestCpus = ProcId == 2 ? 2 : 1", "RequestCpus = 2", "1.2"},
        {BY_PRIORITY, "Memory = 1024", "RequestMemory = ProcId == 1 ? 640 : 128", "RequestMemory = 512", "1.1"},
        {BY_PRIORITY, "MachineResources = \"Tapes\"; Tapes = 1", "RequestTapes = ProcId == 2", "RequestTapes = 1",
         "1.2"},
        {BY_PRIORITY, "", "", "RequestCpus = 5", ""},
        {BY_PRIORITY "SUBMITTER_MAX_RUNNING = UserName == \"bob\" ? 0 : 4", "", "", "", ""},
        {"PREEMPTION_REQUIREMENTS = RemoteUserPrio > 2000 * SubmitterUserPrio", "", "", "", ""},
        {"PREEMPTION_REQUIREMENTS = RemoteUserPrio > 500 * TARGET.SubmitterUserPrio && RemoteGroup == \"<none>\" && "
         "RemoteUserResourcesInUse == 4",
         "", "", "", "1.0"},
        {BY_PRIORITY, "MaxJobRetirementTime = 60", "", "", ""},
        {BY_PRIORITY, "MaxJobRetirementTime = 60", "MaxJobRetirementTime = ProcId == 3 ? 0 : 900", "", "1.3"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = fill(cases[i].settings, cases[i].machine, cases[i].running);
        g_test_message("case %zu", i);
        rig_submit(rig, "bob", 1, cases[i].newcomer);
        assert_starts(rig, "");
        assert_evictions(rig, cases[i].wanted);
        rig_vacate(rig);
        assert_like(rig_starts(rig), *cases[i].wanted ? "2.0@n*" : "");
    }
}

static void test_room_is_kept_for_the_newcomer(void)
{
    g_autoptr(Rig) rig = fill(BY_PRIORITY, "", "");

    rig_submit(rig, "bob", 1, "RequestCpus = 2");
    assert_evictions(rig, "1.0 1.1");
    rig_requeue(rig, rig_job(rig, "1.0"));
    rig_change(rig, "cy", CHANGE_FLOOR, 1);
    rig_submit(rig, "cy", 1, "");
    assert_starts(rig, "");
    assert_why(rig, "2.0", "busy: *Jobs are leaving n to make room for it.*");
    assert_why(rig, "3.0", "reserved: n is reserved for job 2.0 of bob@lab, for which other jobs are making room.*");
    rig_reconfigure(rig, "");
    rig_vacate(rig);
    assert_starts(rig, "2.0@n");
}

static void test_equal_users_settle_at_equal_shares(void)
{
    g_autoptr(Rig) rig = fill(BY_PRIORITY, "", "");

    rig_change(rig, "ann", CHANGE_FACTOR, 1000);
    rig_submit(rig, "bob", 1, "RequestCpus = 3");
    assert_evictions(rig, "");
    rig_submit(rig, "bob", 4, "");
    rig_pass(rig, rig_sleep_time(rig));
    assert_evictions(rig, "1.0 1.1");
    rig_vacate(rig);
    assert_shares(rig, "ann:2 bob:2");
    rig_pass(rig, 5);
    assert_evictions(rig, "");
}

static void test_evictions_keep_within_the_newcomers_limit(void)
{
    g_autoptr(Rig) rig = fill(BY_PRIORITY "LICENSE_LIMIT = 2", "", "");

    rig_submit(rig, "bob", 4, "ConcurrencyLimits = \"license\"");
    assert_evictions(rig, "1.0 1.1");
    rig_pass(rig, 5);
    assert_evictions(rig, "");
}

static void test_faulty_requirements_evict_nobody(void)
{
    g_autoptr(Rig) rig = fill("PREEMPTION_REQUIREMENTS = RemoteUser > 1", "", "");

    rig_submit(rig, "bob", 1, "");
    assert_evictions(rig, "");
    assert_why(rig, "2.0", "busy: *PREEMPTION_REQUIREMENTS evaluates to an error*");
    assert_like(rig_warnings(rig), "PREEMPTION_REQUIREMENTS evaluates to an error for bob@lab, so * that job");
}

static void test_fault_for_one_victim_shows_in_why(void)
{
    g_autoptr(Rig) rig =
        fill("PREEMPTION_REQUIREMENTS = Memory == 128 && RemoteUser > 1", "", "RequestMemory = 128 * (ProcId + 1)");

    rig_submit(rig, "bob", 1, "");
    assert_why(rig, "2.0", "busy: *PREEMPTION_REQUIREMENTS evaluates to an error*");
    assert_evictions(rig, "");
    assert_why(rig, "2.0", "busy: *PREEMPTION_REQUIREMENTS evaluates to an error*");
}

static void test_retirement(void)
{
    g_autoptr(Rig) rig = fill(BY_PRIORITY, "MaxJobRetirementTime = 60", "");

    rig_submit(rig, "bob", 1, "");
    assert_why(rig, "2.0", "busy: * It may preempt on n within 60 s, * MaxJobRetirementTime.*");
    rig_restart(rig, 59);
    assert_evictions(rig, "");
    g_assert_cmpfloat(rig_sleep_time(rig), ==, 1);
    rig_pass(rig, 1);
    assert_evictions(rig, "1.0");
}

static void test_job_that_is_leaving_spares_a_victim(void)
{
    g_autoptr(Rig) rig = fill(BY_PRIORITY, "", "");

    ad_set_int(rig_job(rig, "1.2")->ad, name_intern("JobStatus"), 3);
    rig_submit(rig, "bob", 1, "");
    assert_evictions(rig, "");
    rig_end(rig, "1.2");
    assert_starts(rig, "2.0@n");
}

static void test_machine_that_needs_the_fewest_victims(void)
{
    g_autoptr(Rig) rig = fill(BY_PRIORITY, "", "");

    rig_add_machine(rig, "other", "Cpus = 2");
    rig_submit(rig, "ann", 1, "RequestCpus = 2");
    rig_starts(rig);
    rig_submit(rig, "bob", 1, "RequestCpus = 2");
    assert_evictions(rig, "2.0");
    rig_remove_machine(rig, rig->machines->pdata[1]);
    rig_pass(rig, 1);
    assert_evictions(rig, "1.0 1.1");
}

static void test_job_held_by_its_rate_keeps_no_machine(void)
{
    static const struct {
        const char *rate, *wanted;
    } cases[] = {{"0.01", "1.5@n"}, {"0", "1.5@n"}, {"\"slow\" / 2", "1.5@n"}, {"2", ""}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");
        g_autofree char *settings = g_strdup_printf("RESERVE_AFTER = 0\nSUBMITTER_START_BURST = 1\n"
                                                    "SUBMITTER_START_RATE = UserName == \"bob\" ? %s : undefined",
                                                    cases[i].rate);
        rig_reconfigure(rig, settings);
        rig_add_machine(rig, "own", "Start = Owner == \"bob\"");
        rig_submit(rig, "bob", 1, "");
        rig_starts(rig);
        rig_end(rig, "1.1");
        assert_starts(rig, cases[i].wanted);
    }
}

static void test_blocked_holder_gives_up_its_machine(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "");

    rig_change(rig, "bob", CHANGE_CEILING, 1);
    rig_submit(rig, "cy", 1, "RequestCpus = 4");
    rig_end(rig, "1.1");
    assert_starts(rig, "1.5@n");
    rig_pass(rig, 1);
    rig_end(rig, "1.2");
    assert_starts(rig, "");
    assert_why(rig, "1.6", "reserved: n is reserved for job 3.0 of cy@lab*");
}

static void test_evictions_keep_within_the_newcomers_rate(void)
{
    g_autoptr(Rig) rig = fill(BY_PRIORITY "SUBMITTER_START_RATE = UserName == \"bob\" ? 0.01 : undefined", "", "");

    rig_submit(rig, "bob", 4, "");
    assert_evictions(rig, "1.0");
    rig_vacate(rig);
    assert_starts(rig, "2.0@n");
    rig_pass(rig, 99);
    assert_evictions(rig, "");
    rig_pass(rig, 1);
    assert_evictions(rig, "1.1");
}

static void test_checkpoints_lift_the_execute_duration(void)
{
    g_autoptr(Rig) rig = overtake("RESERVE_AFTER = 0", "AllowedExecuteDuration = 100");
    g_autoptr(Rig) endless = overtake("RESERVE_AFTER = 0", "AllowedExecuteDuration = 100; " CHECKPOINTS);

    rig_end(rig, "1.1 1.2");
    rig_pass(rig, 1);
    rig_submit(rig, "ann", 1, CHECKPOINTS "AllowedExecuteDuration = 9");
    rig_submit(rig, "ann", 1, CHECKPOINTS "AllowedExecuteDuration = 9; AllowedJobDuration = 50");
    assert_starts(rig, "4.0@n");

    rig_end(endless, "1.1");
    rig_submit(endless, "ann", 1, "AllowedExecuteDuration = 1");
    assert_starts(endless, "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/room/reservation-needs-no-polling", test_reservation_needs_no_polling);
    g_test_add_func("/room/reconfig-can-put-off-a-reservation", test_reconfig_can_put_off_a_reservation);
    g_test_add_func("/room/wide-job-gets-a-machine", test_wide_job_gets_a_machine);
    g_test_add_func("/room/reservation-lets-earlier-jobs-pass", test_reservation_lets_earlier_jobs_pass);
    g_test_add_func("/room/reservation-ends-with-a-start-elsewhere", test_reservation_ends_with_a_start_elsewhere);
    g_test_add_func("/room/no-reservation", test_no_reservation);
    g_test_add_func("/room/a-ceiling-set-later-lifts-the-reservation", test_a_ceiling_set_later_lifts_the_reservation);
    g_test_add_func("/room/backfill", test_backfill);
    g_test_add_func("/room/backfill-after-the-clock-has-stepped", test_backfill_after_the_clock_has_stepped);
    g_test_add_func("/room/no-backfill-without-an-end-time", test_no_backfill_without_an_end_time);
    g_test_add_func("/room/only-so-many-machines-are-reserved", test_only_so_many_machines_are_reserved);
    g_test_add_func("/room/who-is-evicted", test_who_is_evicted);
    g_test_add_func("/room/room-is-kept-for-the-newcomer", test_room_is_kept_for_the_newcomer);
    g_test_add_func("/room/equal-users-settle-at-equal-shares", test_equal_users_settle_at_equal_shares);
    g_test_add_func("/room/evictions-keep-within-the-newcomers-limit", test_evictions_keep_within_the_newcomers_limit);
    g_test_add_func("/room/faulty-requirements-evict-nobody", test_faulty_requirements_evict_nobody);
    g_test_add_func("/room/fault-for-one-victim-shows-in-why", test_fault_for_one_victim_shows_in_why);
    g_test_add_func("/room/retirement", test_retirement);
    g_test_add_func("/room/job-that-is-leaving-spares-a-victim", test_job_that_is_leaving_spares_a_victim);
    g_test_add_func("/room/machine-that-needs-the-fewest-victims", test_machine_that_needs_the_fewest_victims);
    g_test_add_func("/room/job-held-by-its-rate-keeps-no-machine", test_job_held_by_its_rate_keeps_no_machine);
    g_test_add_func("/room/blocked-holder-gives-up-its-machine", test_blocked_holder_gives_up_its_machine);
    g_test_add_func("/room/evictions-keep-within-the-newcomers-rate", test_evictions_keep_within_the_newcomers_rate);
    g_test_add_func("/room/checkpoints-lift-the-execute-duration", test_checkpoints_lift_the_execute_duration);
    return g_test_run();
}

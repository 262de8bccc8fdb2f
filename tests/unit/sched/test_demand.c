/* Prospects: how many machines the waiting jobs would fill, and what quotas and `why` make of those that are not up. */
#include "rig.h"

#include "classad/print.h"

#define FOUR_CORES "GlideinName = \"four\"; Cpus = 4"

static SchedProspect *add_prospect(Rig *rig, const char *attributes, unsigned most)
{
    g_autoptr(Ad) ad = ad_from_text("Machine = \"model\"; Memory = 8000; Disk = 1000000; Start = true; Rank = 0.0");
    g_autoptr(Ad) own = ad_from_text(attributes);

    ad_update(ad, own);
    return sched_add_prospect(rig->sched, ad, most);
}

static unsigned wanted(Rig *rig, SchedProspect *prospect)
{
    SchedDemand demand = {prospect, .more = 1000};

    sched_forecast(rig->sched, &demand, 1);
    return demand.wanted;
}

static void test_follows_the_jobs_and_the_policy(void)
{
    static const struct {
        const char *settings, *attributes;
        int jobs;
        unsigned wanted;
    } cases[] = {
        {"", "", 1, 1},
        {"", "", 9, 3},
        {"", "", 500, 10},
        {"", "RequestCpus = 3", 5, 5},
        {"", "RequestMemory = 3900", 5, 3},
        {"", "RequestCpus = 5", 5, 0},
        {"", "Requirements = TARGET.HasLaser", 5, 0},
        {"", "Rank = TARGET.Cpus", 8, 2},
        {"", "MaxPerMachine = 1", 5, 5},
        {"", "DeferralTime = 2000000000", 5, 0},
        {"SUBMITTER_MAX_RUNNING = 5", "", 99, 2},
        {"SUBMITTER_CEILING = 9", "RequestCpus = 2", 99, 2},
        {"MAX_JOBS_RUNNING = 4", "", 99, 1},
        {"DB_LIMIT = 10", "ConcurrencyLimits = \"db:2\"", 99, 2},
        {"SUBMITTER_START_RATE = 0.1", "", 99, 2},
        {"JOB_START_COUNT = 3\nJOB_START_DELAY = 30", "", 99, 2},
        {"JOB_COUNT_STEP = 1\nJOB_COUNT_THROTTLE = 9997", "", 99, 1},
        {"GROUP_NAMES = lab\nGROUP_QUOTA_DYNAMIC_lab = 0.3", "", 99, 3},
        {"GROUP_NAMES = lab\nGROUP_QUOTA_DYNAMIC_lab = 0.01", "", 99, 0},
        {"GROUP_NAMES = lab\nGROUP_QUOTA_DYNAMIC_lab = 0.01\nGROUP_ACCEPT_SURPLUS = true", "", 99, 10},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].settings);
        SchedProspect *prospect = add_prospect(rig, FOUR_CORES, 10);
        g_test_message("%s | %s", cases[i].settings, cases[i].attributes);
        g_assert_cmpuint(wanted(rig, prospect), ==, 0);
        rig_submit(rig, "lab.ann", cases[i].jobs, cases[i].attributes);
        g_assert_cmpuint(wanted(rig, prospect), ==, cases[i].wanted);
        g_assert_cmpuint(wanted(rig, prospect), ==, cases[i].wanted);
    }
}

static void test_counts_the_room_that_is_there(void)
{
    g_autoptr(Rig) rig = rig_new("");
    SchedProspect *prospect = add_prospect(rig, FOUR_CORES, 3);

    rig_add_machine(rig, "desk", "Cpus = 2");
    rig_add_machine(rig, "up", FOUR_CORES);
    rig_submit(rig, "ann", 6, "");
    g_assert_cmpuint(wanted(rig, prospect), ==, 0);
    rig_submit(rig, "ann", 1, "");
    g_assert_cmpuint(wanted(rig, prospect), ==, 1);
    rig_submit(rig, "ann", 99, "");
    g_assert_cmpuint(wanted(rig, prospect), ==, 2);
}

static void test_chooses_among_kinds(void)
{
    g_autoptr(Rig) rig = rig_new("");
    SchedDemand demands[] = {
        {add_prospect(rig, "GlideinName = \"gpu\"; Cpus = 2; MachineResources = \"GPUs\"; GPUs = 1", 5), .more = 5},
        {add_prospect(rig, "GlideinName = \"wide\"; Cpus = 32", 5), .more = 5},
        {add_prospect(rig, FOUR_CORES, 5), .more = 5},
    };

    rig_submit(rig, "ann", 5, "");
    sched_forecast(rig->sched, demands, 3);
    g_assert_cmpuint(demands[0].wanted * 100 + demands[1].wanted * 10 + demands[2].wanted, ==, 2);
    rig_submit(rig, "bob", 1, "RequestCpus = 16");
    sched_forecast(rig->sched, demands, 3);
    g_assert_cmpuint(demands[0].wanted * 100 + demands[1].wanted * 10 + demands[2].wanted, ==, 10);
    rig_submit(rig, "cy", 2, "RequestGPUs = 1; Requirements = TARGET.GPUs >= RequestGPUs");
    sched_forecast(rig->sched, demands, 3);
    g_assert_cmpuint(demands[0].wanted * 100 + demands[1].wanted * 10 + demands[2].wanted, ==, 210);
}

static void test_one_on_its_way_serves_first(void)
{
    g_autoptr(Rig) rig = rig_new("");
    SchedDemand demands[] = {
        {add_prospect(rig, FOUR_CORES, 5), .more = 5},
        {add_prospect(rig, "GlideinName = \"wide\"; Cpus = 32", 5), .coming = 2, .more = 3},
    };

    rig_submit(rig, "ann", 5, "");
    sched_forecast(rig->sched, demands, 2);
    g_assert_cmpuint(demands[0].wanted, ==, 0);
    g_assert_cmpuint(demands[1].wanted, ==, 1);
}

static void test_quotas_are_of_the_full_pool(void)
{
    g_autoptr(Rig) rig = rig_new("GROUP_NAMES = lab\nGROUP_QUOTA_DYNAMIC_lab = 0.1");
    SchedProspect *prospect = add_prospect(rig, FOUR_CORES, 10);

    rig_submit(rig, "lab.ann", 9, "");
    rig_add_machine(rig, "one", FOUR_CORES);
    assert_shares(rig, "lab.ann:4");
    rig_add_machine(rig, "two", FOUR_CORES);
    assert_starts(rig, "");
    sched_remove_prospect(rig->sched, prospect);
    assert_why(rig, "1.8", "group_quota: Group lab uses 4 of its quota of 0.8 *");
}

static void test_why_reckons_with_prospects(void)
{
    g_autoptr(Rig) rig = rig_new("GROUP_NAMES = lab\nGROUP_QUOTA_DYNAMIC_lab = 0.1");
    SchedProspect *prospect = add_prospect(rig, FOUR_CORES, 5);

    sched_set_prospect_news(rig->sched, prospect, "It is late.");
    rig_submit(rig, "lab.ann", 1, "RequestCpus = 2");
    rig_submit(rig, "lab.ann", 1, "RequestCpus = 3");
    rig_submit(rig, "lab.ann", 1, "RequestCpus = 5");
    rig_submit(rig, "lab.ann", 1, "Requirements = TARGET.HasLaser");
    assert_why(rig, "1.0", "no_machines: No worker that suits the job is connected. It is late.");
    assert_why(rig, "2.0", "group_quota: Group lab uses 0 of its quota of 2 *");
    assert_why(rig, "3.0", "too_large: *the most Cpus that any machine has is 4.*");
    assert_why(rig, "4.0", "requirements: *HasLaser*");
    rig_add_machine(rig, "desk", "Cpus = 1");
    sched_set_prospect_news(rig->sched, prospect, "It has failed.");
    assert_why(rig, "1.0", "busy: * It has failed.");
}

static const char *const POLICIES[] = {
    "RESERVE_AFTER = 1",
    "RESERVE_AFTER = 1\nSUBMITTER_MAX_RUNNING = 7\nDB_LIMIT = 3\nJOB_START_CHARGE = 100",
    "GROUP_NAMES = a, b\nGROUP_QUOTA_DYNAMIC_a = 0.3\nGROUP_QUOTA_DYNAMIC_b = 0.4\nGROUP_ACCEPT_SURPLUS_b = true",
    "SHARE_POLICY = job_count\nSUBMITTER_CEILING = 12\nSLOT_WEIGHT = Cpus * 2",
    "SUBMITTER_START_RATE = 0.5\nEXPRESS_MAX_DURATION = 60\nJOB_START_COUNT = 4\nJOB_START_DELAY = 5",
    "RESERVE_AFTER = 1\nPREEMPTION_REQUIREMENTS = true",
};

static void submit_by_chance(Rig *rig, GRand *dice)
{
    static const char *const users[] = {"a.ann", "a.al", "b.bob", "cy"};
    static const char *const jobs[] = {"",
                                       "RequestCpus = 3",
                                       "RequestMemory = 3000",
                                       "ConcurrencyLimits = \"db\"",
                                       "MaxPerMachine = 2",
                                       "AllowedExecuteDuration = 30",
                                       "RequestCpus = 2; JobPrio = 1"};
    const char *user = users[g_rand_int_range(dice, 0, G_N_ELEMENTS(users))];
    const char *job = jobs[g_rand_int_range(dice, 0, G_N_ELEMENTS(jobs))];

    rig_submit(rig, user, g_rand_int_range(dice, 1, 6), job);
}

static void append_records(GString *story, Rig *rig)
{
    g_autoptr(GPtrArray) records = sched_take_changed_submitters(rig->sched);

    for (guint i = 0; i < records->len; i++)
        ad_print_long(story, records->pdata[i]);
}

/* All that the scheduler decides and stores in a run of chance events. */
static char *tell_story(guint32 seed, bool forecasts)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(Rig) rig = rig_new(POLICIES[seed % G_N_ELEMENTS(POLICIES)]);
    SchedProspect *prospect = add_prospect(rig, FOUR_CORES, 6);
    GString *story = g_string_new(NULL);

    rig_add_machine(rig, "one", FOUR_CORES);
    rig_add_machine(rig, "desk", "Cpus = 3");
    for (int step = 0; step < 30; step++) {
        submit_by_chance(rig, dice);
        rig_pass(rig, 1);
        for (guint i = 0; i < rig->jobs->len; i++) {
            Job *job = rig->jobs->pdata[i];
            if (job->state == RUNNING && g_rand_int_range(dice, 0, 3) == 0)
                rig_remove(rig, job);
        }
        if (forecasts)
            wanted(rig, prospect);
        g_string_append_printf(story, "%s\n", rig_starts(rig));
        g_string_append_printf(story, "%s\n", rig_evictions(rig));
        append_records(story, rig);
    }
    return g_string_free(story, FALSE);
}

static void test_forecasts_change_nothing(void)
{
    for (guint32 seed = 0; seed < (g_test_thorough() ? 3000 : 60); seed++) {
        g_autofree char *plain = tell_story(seed, false), *forecast = tell_story(seed, true);
        g_test_message("seed %u", seed);
        g_assert_cmpstr(plain, ==, forecast);
    }
}

static void test_the_wanted_machines_and_no_more_get_jobs(void)
{
    for (guint32 seed = 0; seed < (g_test_thorough() ? 3000 : 200); seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new(POLICIES[seed % 4]); /* those without rates */
        SchedProspect *prospect = add_prospect(rig, FOUR_CORES, 10);
        for (int left = g_rand_int_range(dice, 1, 8); left > 0; left--)
            submit_by_chance(rig, dice);
        for (unsigned left = wanted(rig, prospect); left > 0; left--) {
            rig_add_machine(rig, "up", FOUR_CORES "; Memory = 8000");
            g_assert_cmpstr(rig_starts(rig), !=, "");
        }
        g_assert_cmpuint(wanted(rig, prospect), ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/demand/follows-the-jobs-and-the-policy", test_follows_the_jobs_and_the_policy);
    g_test_add_func("/demand/counts-the-room-that-is-there", test_counts_the_room_that_is_there);
    g_test_add_func("/demand/chooses-among-kinds", test_chooses_among_kinds);
    g_test_add_func("/demand/one-on-its-way-serves-first", test_one_on_its_way_serves_first);
    g_test_add_func("/demand/quotas-are-of-the-full-pool", test_quotas_are_of_the_full_pool);
    g_test_add_func("/demand/why-reckons-with-prospects", test_why_reckons_with_prospects);
    g_test_add_func("/demand/forecasts-change-nothing", test_forecasts_change_nothing);
    g_test_add_func("/demand/the-wanted-machines-and-no-more-get-jobs", test_the_wanted_machines_and_no_more_get_jobs);
    return g_test_run();
}

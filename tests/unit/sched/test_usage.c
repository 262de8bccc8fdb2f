/* Submitters: their names, their usage, and what is stored of them. */
#include "job/attr.h"
#include "rig.h"

#define assert_near(rig, user, attribute, wanted) \
    g_assert_cmpfloat_with_epsilon(rig_number(rig, user, attribute), wanted, 1e-9)

static void test_names(void)
{
    static const struct {
        const char *job, *submitter, *user_name;
    } cases[] = {
        {"", "unix", "unix"},
        {"AccountingGroup = \"\"", "unix", "unix"},
        {"AccountingGroup = \"Ann\"; AcctGroupUser = \"Ann\"", "Ann", "Ann"},
        {"AccountingGroup = \"bio.ann.lee\"; AcctGroupUser = \"ann.lee\"", "bio.ann.lee", "ann.lee"},
        {"AccountingGroup = \"bio.joann\"; AcctGroupUser = \"ann\"", "bio.joann", "bio.joann"},
        {"AccountingGroup = strcat(Owner, \"2\")", "unix2", "unix2"},
        {"AccountingGroup = \"ann@example.org\"", "ann@example.org", "ann@example.org"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new("");
        g_autofree char *name = g_strconcat(cases[i].submitter, "@lab", NULL);
        g_assert_cmpstr(sched_job_submitter(rig_submit(rig, "unix", 1, cases[i].job)->handle), ==, name);
        g_assert_cmpstr(rig_show(rig, cases[i].submitter, "UserName"), ==, cases[i].user_name);
    }
}

static void test_priority_follows_the_weight(void)
{
    g_autoptr(Rig) rig = rig_new("PRIORITY_HALFLIFE = 60");
    Job *job = rig_submit(rig, "ann", 1, "RequestCpus = 8");

    rig_add_machine(rig, "n", "Cpus = 8");
    assert_turns(rig, "ann");
    assert_near(rig, "ann", "Priority", 500);
    rig_pass(rig, 60);
    assert_near(rig, "ann", "RealPriority", 4.25);
    rig_pass(rig, 60);
    assert_near(rig, "ann", "Priority", 6125);
    rig_remove(rig, job);
    rig_pass(rig, 120);
    assert_near(rig, "ann", "RealPriority", 6.125 / 4);
    rig_pass(rig, 120);
    assert_near(rig, "ann", "RealPriority", 0.5);
}

static void test_description(void)
{
    static const char *const wanted[][2] = {
        {"MyType", "Accounting"},
        {"IsAccountingGroup", "false"},
        {"PriorityFactor", "1000.0"},
        {"Floor", "3"},
        {"ResourcesUsed", "2"},
        {"WeightedResourcesUsed", "6.0"},
        {"RunningJobs", "2"},
        {"ResourcesInUse", "6.0"},
        {"IdleJobs", "3"},
        {"LastStartTime", "1000000005"},
        {"AccumulatedUsage", "20.0"},
        {"WeightedAccumulatedUsage", "60.0"},
        {"BeginUsageTime", "1000000005"},
        {"LastUsageTime", "1000000015"},
        {"LastUpdate", "1000000015"},
    };
    g_autoptr(Rig) rig = rig_new("");

    rig_submit(rig, "ann", 5, "RequestCpus = 3");
    g_assert_cmpstr(rig_show(rig, "ann", "Floor"), ==, "undefined");
    rig_change(rig, "ann", CHANGE_FLOOR, 3);
    rig_pass(rig, 5);
    rig_add_machine(rig, "n", "Cpus = 6");
    assert_turns(rig, "ann ann");
    rig_pass(rig, 10);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        g_assert_cmpstr(rig_show(rig, "ann", wanted[i][0]), ==, wanted[i][1]);
}

static void test_best_priority_is_described_first(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_change(rig, "cy", CHANGE_FACTOR, 7);
    rig_change(rig, "bob", CHANGE_FACTOR, 7);
    rig_change(rig, "di@elsewhere", CHANGE_FACTOR, 2);

    g_autoptr(GPtrArray) ads = sched_describe_submitters(rig->sched);
    g_assert_cmpuint(ads->len, ==, 3);
    g_assert_cmpstr(ad_get_string(ads->pdata[0], ATTR(Name), NULL), ==, "di@elsewhere");
    g_assert_cmpstr(ad_get_string(ads->pdata[1], ATTR(Name), NULL), ==, "bob@lab");
}

static void test_weights(void)
{
    static const struct {
        const char *settings, *machine;
        double wanted;
    } cases[] = {
        {"", "", 2},
        {"SLOT_WEIGHT = Memory / 64", "", 4},
        {"SLOT_WEIGHT = Memory / 64", "SlotWeight = Cpus * Speed; Speed = 2.5", 5},
        {"SLOT_WEIGHT = Memory / 64", "SlotWeight = Nothing", 4},
        {"SLOT_WEIGHT = Nothing", "SlotWeight = -1", 2},
        {"", "SlotWeight = 0", 0},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].settings);
        g_autofree char *machine = g_strconcat("Cpus = 16; ", cases[i].machine, NULL);
        rig_add_machine(rig, "n", machine);
        rig_submit(rig, "ann", 1, "RequestCpus = 2; RequestMemory = 200");
        assert_turns(rig, "ann");
        assert_near(rig, "ann", "ResourcesInUse", cases[i].wanted);
        rig_restart(rig, 0);
        assert_near(rig, "ann", "ResourcesInUse", cases[i].wanted);
    }
}

static void test_clock_steps_back(void)
{
    g_autoptr(Rig) rig = rig_new("");

    rig_add_machine(rig, "n", "");
    rig_submit(rig, "ann", 1, "");
    assert_turns(rig, "ann");
    rig_pass(rig, 100);
    rig_pass(rig, -60);
    rig_pass(rig, 50);
    assert_near(rig, "ann", "AccumulatedUsage", 100);
    rig_pass(rig, 30);
    assert_near(rig, "ann", "AccumulatedUsage", 120);
}

static void test_only_changes_are_stored(void)
{
    g_autoptr(Rig) rig = rig_new("");
    Job *job = rig_submit(rig, "ann", 2, "");

    g_assert_cmpuint(rig_save(rig), ==, 1);
    rig_add_machine(rig, "n", "Cpus = 2");
    assert_turns(rig, "ann ann");
    rig_change(rig, "bob", CHANGE_FLOOR, 1);
    g_assert_cmpuint(rig_save(rig), ==, 2);
    rig_pass(rig, 1000);
    assert_turns(rig, "");
    g_assert_cmpuint(rig_save(rig), ==, 0);
    rig_remove(rig, job);
    g_assert_cmpuint(rig_save(rig), ==, 1);
}

static Rig *new_busy_rig(void)
{
    Rig *rig = rig_new("PRIORITY_HALFLIFE = 60");

    rig_change(rig, "bob", CHANGE_FACTOR, 3000);
    rig_change(rig, "bob", CHANGE_FLOOR, 1.5);
    rig_add_machine(rig, "n", "Cpus = 8; SlotWeight = Cpus * 1.5");
    rig_submit(rig, "unix", 9, "AccountingGroup = \"bio.ann\"; AcctGroupUser = \"ann\"");
    rig_submit(rig, "bob", 1, "RequestCpus = 4");
    assert_turns(rig, "bob bio.ann bio.ann bio.ann bio.ann");
    rig_pass(rig, 100.25);
    rig_remove(rig, rig_job(rig, "2.0"));
    rig_pass(rig, 7);
    return rig;
}

static void assert_same_number_or_text(const Attribute *attribute, const Ad *other)
{
    g_auto(Value) value = expr_eval(attribute->expr, NULL, NULL, NULL);

    if (value.type == VALUE_REAL)
        g_assert_cmpfloat_with_epsilon(ad_get_real(other, attribute->name, -1), value.real, 1e-9);
    else
        g_assert_true(expr_equal(attribute->expr, ad_lookup(other, attribute->name)));
}

static void test_restart_changes_nothing(void)
{
    g_autoptr(Rig) steady = new_busy_rig();
    g_autoptr(Rig) restarted = new_busy_rig();

    rig_pass(steady, 50);
    rig_restart(restarted, 30);
    rig_restart(restarted, 15);
    rig_pass(restarted, 5);

    g_autoptr(GPtrArray) wanted = sched_describe_submitters(steady->sched);
    g_autoptr(GPtrArray) got = sched_describe_submitters(restarted->sched);
    g_assert_cmpuint(got->len, ==, 2);
    for (guint i = 0; i < got->len; i++) {
        for (size_t j = 0; j < ad_size(wanted->pdata[i]); j++)
            assert_same_number_or_text(ad_attribute(wanted->pdata[i], j), got->pdata[i]);
    }
}

static void test_default_factor_is_not_stored(void)
{
    g_autoptr(Rig) rig = new_busy_rig();

    config_free(rig->config);
    rig->config = config_from_text(READER_SERVER, "UID_DOMAIN = lab\nDEFAULT_PRIO_FACTOR = 5", NULL);
    rig_restart(rig, 0);
    assert_near(rig, "bio.ann", "PriorityFactor", 5);
    assert_near(rig, "bob", "PriorityFactor", 3000);
}

/* This is what the first release stored. It must stay readable. */
static void test_first_record_format(void)
{
    g_autoptr(Rig) rig = rig_new("PRIORITY_HALFLIFE = 60");
    g_autoptr(Ad) record = ad_from_text("Name = \"bio.ann@lab\"; UserName = \"ann\"; LastUpdate = 999999940.0;"
                                        "RealPriority = 2.0; ResourcesUsed = 1; WeightedResourcesUsed = 4.0;"
                                        "AccumulatedUsage = 10.0; WeightedAccumulatedUsage = 40.0; Floor = 2.0;"
                                        "BeginUsageTime = 999990000; LastUsageTime = 999999940; PriorityFactor = 10.0;"
                                        "LastStartTime = 999999930; LastStartSerial = 17");

    sched_restore_submitter(rig->sched, record);
    g_assert_cmpstr(rig_show(rig, "bio.ann", "UserName"), ==, "ann");
    assert_near(rig, "bio.ann", "Priority", 30);
    assert_near(rig, "bio.ann", "ResourcesInUse", 0);
    assert_near(rig, "bio.ann", "AccumulatedUsage", 70);
    assert_near(rig, "bio.ann", "WeightedAccumulatedUsage", 280);
    assert_near(rig, "bio.ann", "Floor", 2);
    assert_near(rig, "bio.ann", "BeginUsageTime", 999990000);
    assert_near(rig, "bio.ann", "LastStartTime", 999999930);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/usage/names", test_names);
    g_test_add_func("/usage/priority-follows-the-weight", test_priority_follows_the_weight);
    g_test_add_func("/usage/description", test_description);
    g_test_add_func("/usage/best-priority-is-described-first", test_best_priority_is_described_first);
    g_test_add_func("/usage/weights", test_weights);
    g_test_add_func("/usage/clock-steps-back", test_clock_steps_back);
    g_test_add_func("/usage/only-changes-are-stored", test_only_changes_are_stored);
    g_test_add_func("/usage/restart-changes-nothing", test_restart_changes_nothing);
    g_test_add_func("/usage/default-factor-is-not-stored", test_default_factor_is_not_stored);
    g_test_add_func("/usage/first-record-format", test_first_record_format);
    return g_test_run();
}

/* The numbers of `userprio --explain`, against the policy's formulas worked out by hand. */
#include "classad/eval.h"
#include "rig.h"
#include "sched/standing.h"

static void assert_standing(Rig *rig, const char *user, const char *expression, double wanted)
{
    g_autoptr(GPtrArray) ads = sched_describe_standings(rig->sched);
    g_autoptr(Expr) expr = expr_parse(expression, SYNTAX_NEW, NULL);
    g_auto(Value) value = expr_eval(expr, description_of(ads, user), NULL, NULL);
    double found;

    g_test_message("%s", expression);
    g_assert_true(value_to_real(&value, &found));
    g_assert_cmpfloat_with_epsilon(found, wanted, 0.01);
}

/* Eight cores for one half-life take the real priority from 0.5 halfway to 8. */
static Rig *after_a_half_life(void)
{
    Rig *rig = rig_new("PRIORITY_HALFLIFE = 1000");

    rig_add_machine(rig, "n", "Cpus = 8");
    rig_submit(rig, "ann", 20, "");
    rig_starts(rig);
    rig_pass(rig, 1000);
    return rig;
}

static void test_origin_and_outlook(void)
{
    g_autoptr(Rig) rig = after_a_half_life();

    assert_standing(rig, "ann", "RealPriority", 4.25);
    assert_standing(rig, "ann", "Priority", 4250);
    assert_standing(rig, "ann", "WeightedAccumulatedUsage", 8000);
    assert_standing(rig, "ann", "Outlook[2].After", 2000);
    assert_standing(rig, "ann", "Outlook[2].IfStopped", 4250.0 / 4);
    assert_standing(rig, "ann", "Outlook[2].IfSteady", 8000 - 3750.0 / 4);
    assert_standing(rig, "ann", "Outlook[3].IfStopped", 500);
    assert_standing(rig, "ann", "RecoveryTime", 3087.46); /* 1000 log2(8.5) */
}

static void test_outlook_comes_true(void)
{
    g_autoptr(Rig) rig = after_a_half_life();

    rig_end(rig, "1");
    rig_pass(rig, 3087);
    g_assert_cmpfloat(rig_number(rig, "ann", "Priority"), >, 500);
    rig_pass(rig, 1);
    g_assert_cmpfloat(rig_number(rig, "ann", "Priority"), ==, 500);
    assert_standing(rig, "ann", "RecoveryTime", 0);
}

static void test_shares_are_inverse_to_priority(void)
{
    g_autoptr(Rig) rig = after_a_half_life();

    rig_submit(rig, "bob", 20, "");
    assert_standing(rig, "ann", "FairShare", 8 * 500.0 / 4750);
    assert_standing(rig, "bob", "FairShare", 8 * 4250.0 / 4750);
    rig_change(rig, "bob", CHANGE_CEILING, 3);
    assert_standing(rig, "ann", "FairShare", 5);
    assert_standing(rig, "bob", "CeilingSource == \"userprio -setceiling\" ? Ceiling : 0", 3);
}

static void test_factors_and_start_charge(void)
{
    g_autoptr(Rig) rig =
        rig_new("GROUP_NAMES = g\nGROUP_QUOTA_g = 3\nGROUP_PRIO_FACTOR_g = 10\nJOB_START_CHARGE = 86400");

    rig_add_machine(rig, "n", "Cpus = 8");
    rig_submit(rig, "ann", 2, "AccountingGroup = \"g.ann\"");
    rig_starts(rig);
    assert_standing(rig, "g.ann", "FactorSource == \"GROUP_PRIO_FACTOR_g\" ? Priority : 0", 10 * (0.5 + 2 * 0.6931));
    assert_standing(rig, "g.ann", "PriorityPerStart", 0.6931);
    assert_standing(rig, "g.ann", "GroupQuota - GroupResourcesInUse", 1);
    rig_change(rig, "g.ann", CHANGE_FACTOR, 7);
    assert_standing(rig, "g.ann", "FactorSource == \"userprio -setfactor\" ? BestPriority : 0", 3.5);
}

static void test_job_count(void)
{
    g_autoptr(Rig) rig = rig_new("JOB_COUNT_WINDOW = 5000\nJOB_COUNT_THROTTLE = 9990");

    rig_submit(rig, "ann", 103, "");
    rig_pass(rig, 1000);
    assert_standing(rig, "ann", "JobCountPriority", 9979); /* 10000 - 20.6, rounded down */
    assert_standing(rig, "ann", "ThrottledFor", 4000);
    rig_pass(rig, 4001);
    assert_standing(rig, "ann", "ThrottledFor ?: JobCountPriority", 10000);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/standing/origin-and-outlook", test_origin_and_outlook);
    g_test_add_func("/standing/outlook-comes-true", test_outlook_comes_true);
    g_test_add_func("/standing/shares-are-inverse-to-priority", test_shares_are_inverse_to_priority);
    g_test_add_func("/standing/factors-and-start-charge", test_factors_and_start_charge);
    g_test_add_func("/standing/job-count", test_job_count);
    return g_test_run();
}

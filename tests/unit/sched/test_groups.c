/* Groups, quotas and surplus. In the rig a submitter's name is its Owner, so "lab.ann" is ann of the group lab. */
#include "rig.h"

#define TWO_GROUPS "GROUP_NAMES = a, b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 4\n"

static void test_membership(void)
{
    g_autoptr(Rig) rig = rig_new("GROUP_NAMES = Lab.x, Lab\nGROUP_PRIO_FACTOR_lab = 7");
    static const char *const cases[][4] = {
        {"lab.x.ann", "", "Lab.x", "ann"},
        {"LAB.ann.lee", "", "Lab", "ann.lee"},
        {"lab.x", "", "Lab", "x"},
        {"lab.y.bob", "AcctGroupUser = \"bob\"", "Lab", "bob"},
        {"labs.cy", "", "<none>", "labs.cy"},
        {"lab", "", "<none>", "lab"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *attributes = g_strdup_printf("AccountingGroup = \"%s\"; %s", cases[i][0], cases[i][1]);
        rig_submit(rig, "engine", 1, attributes);
        g_assert_cmpstr(rig_show(rig, cases[i][0], "GroupName"), ==, cases[i][2]);
        g_assert_cmpstr(rig_show(rig, cases[i][0], "UserName"), ==, cases[i][3]);
    }
    g_assert_cmpfloat(rig_number(rig, "lab.x", "PriorityFactor"), ==, 7);
    rig_reconfigure(rig, "");
    g_assert_cmpstr(rig_show(rig, "lab.x", "GroupName"), ==, "<none>");
    g_assert_cmpfloat(rig_number(rig, "lab.x", "PriorityFactor"), ==, 1000);
}

static void test_emptiest_group_first_and_no_group_last(void)
{
    g_autoptr(Rig) rig = rig_new("GROUP_NAMES = a, b\nGROUP_QUOTA_a = 4\nGROUP_QUOTA_b = 2");

    rig_submit(rig, "cy", 9, "");
    rig_submit(rig, "a.ann", 9, "");
    rig_submit(rig, "b.bob", 9, "");
    rig_add_machine(rig, "n", "Cpus = 8");
    assert_turns(rig, "a.ann b.bob a.ann b.bob a.ann a.ann cy cy");
    assert_why(rig, "2.4", "group_quota: Group a uses 4 of its quota of 4 (GROUP_QUOTA_a), and this job needs 1.*");
}

/* Each of ann, bob and cy, in the groups named, has more jobs than the 12 cores unless the case says otherwise. */
static void test_shares(void)
{
    static const struct {
        const char *settings, *submitters[3];
        int first_jobs;
        const char *wanted;
    } cases[] = {
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_DYNAMIC_b = 0.5",
         {"a.ann", "b.bob"},
         20,
         "a.ann:2 b.bob:5"},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_DYNAMIC_a = 1\nGROUP_QUOTA_DYNAMIC_b = 0.5",
         {"a.ann", "b.bob"},
         1,
         "a.ann:1 b.bob:4"},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_a = 12\nGROUP_QUOTA_b = 24", {"a.ann"}, 20, "a.ann:12"},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_a = 12\nGROUP_QUOTA_b = 24\nNEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false",
         {"a.ann"},
         20,
         "a.ann:4"},
        {TWO_GROUPS, {"a.ann", "cy"}, 1, "a.ann:1 cy:11"},
        {TWO_GROUPS "GROUP_ACCEPT_SURPLUS_b = true", {"a.ann", "b.bob"}, 1, "a.ann:1 b.bob:11"},
        {TWO_GROUPS "GROUP_ACCEPT_SURPLUS = true", {"a.ann", "b.bob", "cy"}, 1, "a.ann:1 b.bob:7 cy:4"},
        {TWO_GROUPS "GROUP_ACCEPT_SURPLUS = true\nGROUP_SORT_EXPR = AccountingGroup == \"a\"",
         {"a.ann", "b.bob"},
         20,
         "a.ann:6 b.bob:6"},
        {TWO_GROUPS "GROUP_AUTOREGROUP_a = true", {"a.ann", "b.bob"}, 20, "a.ann:8 b.bob:4"},
        {TWO_GROUPS "GROUP_AUTOREGROUP_a = true", {"a.ann", "cy"}, 20, "a.ann:6 cy:6"},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_a = 4\nGROUP_ACCEPT_SURPLUS = true",
         {"a.ann", "b.bob"},
         7,
         "a.ann:7 b.bob:5"},
        {"GROUP_NAMES = p, p.a\nGROUP_QUOTA_p = 6\nGROUP_QUOTA_p.a = 4", {"p.a.ann", "p.bob"}, 1, "p.a.ann:1 p.bob:5"},
        {"GROUP_NAMES = p, p.a, p.b\nGROUP_QUOTA_p = 5\nGROUP_QUOTA_p.a = 4\nGROUP_QUOTA_p.b = 4",
         {"p.a.ann", "p.b.bob"},
         20,
         "p.a.ann:3 p.b.bob:2"},
        {"GROUP_NAMES = p, p.a, p.b, q\nGROUP_QUOTA_p = 6\nGROUP_QUOTA_p.a = 5\nGROUP_QUOTA_p.b = 1\nGROUP_QUOTA_q = "
         "6\n"
         "GROUP_ACCEPT_SURPLUS = true",
         {"p.a.ann", "p.b.bob", "q.cy"},
         1,
         "p.a.ann:1 p.b.bob:5 q.cy:6"},
        {"GROUP_NAMES = p, p.a, p.b, q\nGROUP_QUOTA_p = 6\nGROUP_QUOTA_p.a = 5\nGROUP_QUOTA_p.b = 1\nGROUP_QUOTA_q = "
         "6\n"
         "GROUP_ACCEPT_SURPLUS_q = true",
         {"p.a.ann", "p.b.bob", "q.cy"},
         1,
         "p.a.ann:1 p.b.bob:1 q.cy:10"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Rig) rig = rig_new(cases[i].settings);
        g_test_message("case %zu", i);
        for (int j = 0; j < 3 && cases[i].submitters[j]; j++)
            rig_submit(rig, cases[i].submitters[j], j == 0 ? cases[i].first_jobs : 20, "");
        rig_add_machine(rig, "n", "Cpus = 12");
        assert_shares(rig, cases[i].wanted);
    }
}

static void test_dynamic_quota_follows_the_pool(void)
{
    g_autoptr(Rig) rig = rig_new("GROUP_NAMES = a\nGROUP_QUOTA_DYNAMIC_a = 0.1");

    rig_submit(rig, "a.ann", 9, "");
    rig_add_machine(rig, "m", "Cpus = 19");
    assert_shares(rig, "a.ann:1");
    rig_add_machine(rig, "n", "Cpus = 11");
    assert_shares(rig, "a.ann:3");
}

static void test_quota_that_cannot_be_used_is_lent(void)
{
    static const char *const hindrances[] = {
        "Requirements = false",
        "RequestCpus = 9",
        "ConcurrencyLimits = \"none_left\"",
        "RequestCpus = 5",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(hindrances); i++) {
        g_autoptr(Rig) rig = rig_new(TWO_GROUPS "GROUP_ACCEPT_SURPLUS_a = true\nNONE_LEFT_LIMIT = 0");
        rig_submit(rig, "a.ann", 20, "");
        rig_submit(rig, "b.bob", 20, hindrances[i]);
        rig_add_machine(rig, "n", "Cpus = 8");
        assert_shares(rig, "a.ann:8");
    }
}

static void test_lent_quota_comes_back(void)
{
    g_autoptr(Rig) rig = rig_new(TWO_GROUPS "GROUP_ACCEPT_SURPLUS = true");

    rig_add_machine(rig, "n", "Cpus = 8");
    rig_submit(rig, "a.ann", 20, "");
    assert_shares(rig, "a.ann:8");
    assert_why(rig, "1.8", "busy: *");
    rig_submit(rig, "b.bob", 1, "RequestCpus = 3");
    rig_end(rig, "1.0 1.1");
    assert_starts(rig, "");
    assert_why(rig, "1.8", "group_quota: Group a uses 6; its quota of 4 * come to 5.*");
    rig_end(rig, "1.2 1.3");
    assert_starts(rig, "2.0@n 1.8@n");
}

static void test_sort_expression(void)
{
    g_autoptr(Rig) rig = rig_new(TWO_GROUPS "GROUP_SORT_EXPR = GroupResourcesAllocated");

    rig_submit(rig, "a.ann", 3, "");
    rig_submit(rig, "b.bob", 2, "");
    rig_add_machine(rig, "m", "Cpus = 4");
    assert_turns(rig, "b.bob b.bob a.ann a.ann");

    rig_reconfigure(rig, TWO_GROUPS "GROUP_SORT_EXPR = AccountingGroup == \"a\" ? error : 1");
    rig_submit(rig, "b.bob", 1, "");
    rig_add_machine(rig, "n", "");
    assert_turns(rig, "b.bob");
    assert_why(rig, "1.2", "busy: *GROUP_SORT_EXPR evaluates to an error for their group*");
    assert_like(rig_warnings(rig), "GROUP_SORT_EXPR evaluates to an error for a, so that group goes last");
}

static void test_description_restart_and_reconfig(void)
{
    g_autoptr(Rig) rig = rig_new("GROUP_NAMES = p, p.a\nGROUP_QUOTA_DYNAMIC_p = 0.5\nGROUP_QUOTA_p.a = 4");

    rig_add_machine(rig, "n", "Cpus = 12");
    rig_submit(rig, "p.a.ann", 9, "");
    rig_starts(rig);
    rig_restart(rig, 10);
    assert_starts(rig, "");
    g_assert_cmpstr(rig_show(rig, "p", "IsAccountingGroup"), ==, "true");
    g_assert_cmpstr(rig_show(rig, "p", "SurplusPolicy"), ==, "no");
    g_assert_cmpfloat(rig_number(rig, "p", "ConfigQuota"), ==, 0.5);
    g_assert_cmpfloat(rig_number(rig, "p", "SubtreeQuota"), ==, 6);
    g_assert_cmpfloat(rig_number(rig, "p", "EffectiveQuota"), ==, 2);
    g_assert_cmpfloat(rig_number(rig, "p.a", "Requested"), ==, 9);
    g_assert_cmpfloat(rig_number(rig, "p.a", "GroupSortKey"), ==, 1);
    g_assert_cmpfloat(rig_number(rig, "p.a", "WeightedAccumulatedUsage"), ==, 40);

    rig_reconfigure(rig, "GROUP_NAMES = p\nGROUP_QUOTA_p = 5");
    assert_shares(rig, "p.a.ann:5");
}

static void test_ad_names_the_enclosing_group(void)
{
    g_autoptr(Rig) rig = rig_new("GROUP_NAMES = a, a.x");

    rig_submit(rig, "ann", 1, "AccountingGroup = \"a.x.ann\"");
    g_assert_cmpstr(rig_show(rig, "a.x.ann", "AccountingGroup"), ==, "a.x");
    g_assert_cmpstr(rig_show(rig, "a.x", "AccountingGroup"), ==, "a");
    g_assert_cmpstr(rig_show(rig, "a", "AccountingGroup"), ==, "<none>");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/groups/membership", test_membership);
    g_test_add_func("/groups/emptiest-group-first-and-no-group-last", test_emptiest_group_first_and_no_group_last);
    g_test_add_func("/groups/shares", test_shares);
    g_test_add_func("/groups/dynamic-quota-follows-the-pool", test_dynamic_quota_follows_the_pool);
    g_test_add_func("/groups/quota-that-cannot-be-used-is-lent", test_quota_that_cannot_be_used_is_lent);
    g_test_add_func("/groups/lent-quota-comes-back", test_lent_quota_comes_back);
    g_test_add_func("/groups/sort-expression", test_sort_expression);
    g_test_add_func("/groups/description-restart-and-reconfig", test_description_restart_and_reconfig);
    g_test_add_func("/groups/ad-names-the-enclosing-group", test_ad_names_the_enclosing_group);
    return g_test_run();
}

/* The contradictions that `kuntur check` finds in a policy. The rig puts one line before each text. */
#include "rig.h"

static void test_findings(void)
{
    static const struct {
        const char *settings;
        double pool;
        const char *wanted;
    } cases[] = {
        {"", 8, ""},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_a = 6\nGROUP_QUOTA_B = 6", 0, ""},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_a = 6\nGROUP_QUOTA_b = 6", 8,
         "warning *:4: with GROUP_QUOTA_b the quotas in the pool add up to 12, but it has 8; lower them, or * = false "
         "*"},
        {"GROUP_NAMES = a\nGROUP_QUOTA_a = 9\nNEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false", 8,
         "warning *:3: * but it has 8; they are scaled down *"},
        {"GROUP_NAMES = a\nGROUP_QUOTA_a = 9\nNEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = true", 8, ""},
        {"GROUP_NAMES = a, a.x\nGROUP_QUOTA_a = 2\nGROUP_QUOTA_a.x = 3", 0,
         "error *:4: * in a add up to 3, but it has 2;*"},
        {"GROUP_NAMES = a, b\nGROUP_QUOTA_DYNAMIC_a = 0.7\nGROUP_QUOTA_DYNAMIC_b = 0.4", 0,
         "error *:4: * add up to 1.1;*"},
        {"GROUP_NAMES = a.x\nGROUP_QUOTA_a.x = 1", 0, "error *:2: GROUP_NAMES has a.x but not its parent; add a"},
        {"GROUP_NAMES = a", 0, "warning *:2: group a has no quota*"},
        {"GROUP_NAMES = a\nGROUP_QUOTA_a = 1\nGROUP_QUOTA_DYNAMIC_a = 1", 0,
         "warning *:4: GROUP_QUOTA_DYNAMIC_a has no effect*"},
        {"JOB_COUNT_THROTTLE = 10001", 0, "error *:2: JOB_COUNT_THROTTLE is 10001*"},
        {"SUBMITTER_START_RATE = 0", 0, "warning *:2: SUBMITTER_START_RATE is 0*"},
        {"SUBMITTER_CEILING = \"ten\"", 0, "error *:2: SUBMITTER_CEILING is an error for every submitter*"},
        {"SUBMITTER_CEILING = Owner == \"ann\" ? 1 : RunningJobs", 0, "warning *:2: SUBMITTER_CEILING reads Owner,*"},
        {"JOB_START_COUNT = 5", 0, "warning *:2: JOB_START_COUNT has no effect without JOB_START_DELAY"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Config) config = config_of(cases[i].settings);
        g_autoptr(GArray) findings = policy_check(config, cases[i].pool);
        g_assert_cmpuint(findings->len, ==, *cases[i].wanted != '\0');
        for (guint j = 0; j < findings->len; j++) {
            const PolicyFinding *finding = &g_array_index(findings, PolicyFinding, j);
            g_autofree char *text = g_strconcat(finding->is_error ? "error " : "warning ", finding->message, NULL);
            assert_like(text, cases[i].wanted);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/check/findings", test_findings);
    return g_test_run();
}

#include "classad/parse.h"
#include "job/rules.h"

enum { NOW = 1000 };

#define RUNNING "JobStatus = 2\nKunturRunId = 1\nJobCurrentStartDate = 900\nJobCurrentStartExecutingDate = 950\n"

typedef struct {
    const char *config, *job;
    const char *order; /* "action code subcode reason", as a pattern; "" for none */
} Case;

typedef bool Test(const JobRules *rules, const Ad *job, Order *order);

static void check(Test *test, const Case *cases, size_t count)
{
    static const char *const actions[] = {
        [ACTION_REMOVE] = "remove", [ACTION_HOLD] = "hold", [ACTION_RELEASE] = "release", [ACTION_VACATE] = "vacate"};

    for (const Case *one = cases; one < cases + count; one++) {
        g_autoptr(Config) config = config_from_text(READER_SERVER, one->config, NULL);
        g_autoptr(JobRules) rules = job_rules_new(config);
        g_autoptr(Ad) job = ad_parse_long(one->job, "test", NULL);
        g_auto(Order) order = {0};
        g_autofree char *got = test(rules, job, &order) ? g_strdup_printf("%s %d %d %s", actions[order.action],
                                                                          order.code, order.subcode, order.reason)
                                                        : g_strdup("");
        if (!g_pattern_match_simple(one->order, got))
            g_assert_cmpstr(got, ==, one->order);
    }
}

static bool periodic(const JobRules *rules, const Ad *job, Order *order)
{
    return job_rules_periodic(rules, job, NOW, order);
}

static void test_periodic(void)
{
    static const Case cases[] = {
        {"", "PeriodicHold = 2 > 1", "hold 3 0 The job attribute PeriodicHold expression '2 > 1' evaluated to TRUE"},
        {"", "PeriodicHold = 1\nPeriodicHoldReason = strcat(\"n\", 4)\nPeriodicHoldSubCode = 6 * 7", "hold 3 42 n4"},
        {"", "PeriodicHold = Unknown\nPeriodicRemove = 1 / 0\nPeriodicRelease = true\nPeriodicVacate = true", ""},
        {"", "PeriodicHold = true\nPeriodicRemove = true", "hold *"},
        {"", "JobStatus = 5\nHoldReasonCode = 3\nPeriodicHold = true\nPeriodicRelease = true", "release *"},
        {"", "JobStatus = 5\nHoldReasonCode = 1\nPeriodicRelease = true", ""},
        {"", "JobStatus = 5\nHoldReasonCode = 1\nPeriodicRemove = true", "remove *"},
        {"", "JobStatus = 3\nPeriodicHold = true\nPeriodicRemove = true", ""},
        {"", "TimerRemove = 999", "remove *"},
        {"", "TimerRemove = 1000", ""},
        {"", RUNNING "PeriodicVacate = true", "vacate 1000 *"},
        {"", RUNNING "RemoteWallClockTime = 5\nPeriodicRemove = RemoteWallClockTime == 105", "remove *"},
        {"", RUNNING "LastSuspensionTime = 990\nPeriodicRemove = CumulativeSuspensionTime == 10", "remove *"},
        {"SYSTEM_PERIODIC_HOLD = Big", "Big = true",
         "hold 26 0 The system macro SYSTEM_PERIODIC_HOLD expression 'Big'*"},
        {"SYSTEM_PERIODIC_HOLD = Big", "Big = true\nPeriodicHold = true", "hold 3 *"},
        {"SYSTEM_PERIODIC_HOLD_NAMES = a, b\nSYSTEM_PERIODIC_HOLD_a = false\nSYSTEM_PERIODIC_HOLD_B = true\n"
         "SYSTEM_PERIODIC_HOLD_b_REASON = \"second\"\nSYSTEM_PERIODIC_HOLD_b_SUBCODE = 2\nSYSTEM_PERIODIC_HOLD = true",
         "", "hold 26 2 second"},
    };

    check(periodic, cases, G_N_ELEMENTS(cases));
}

static void test_on_exit(void)
{
    static const Case cases[] = {
        {"", "OnExitRemove = true\nOnExitHold = false", ""},
        {"", "OnExitRemove = false", "vacate 0 0 The job attribute OnExitRemove expression 'false' evaluated to FALSE"},
        {"", "OnExitRemove = false\nOnExitHold = true", "hold 3 *"},
        {"SYSTEM_ON_EXIT_HOLD = ExitCode == 9", "ExitCode = 9", "hold 26 *"},
        {"SYSTEM_ON_EXIT_REMOVE = ExitCode != 9", "ExitCode = 9\nOnExitRemove = true", "vacate *"},
    };

    check(job_rules_on_exit, cases, G_N_ELEMENTS(cases));
}

static bool late(const JobRules *rules G_GNUC_UNUSED, const Ad *job, Order *order)
{
    return job_is_overdue(job, NOW, order) || job_missed_deferral(job, NOW, order);
}

static void test_limits_of_time(void)
{
    static const Case cases[] = {
        {"", RUNNING "AllowedExecuteDuration = 50\nAllowedJobDuration = 100", ""},
        {"", RUNNING "AllowedExecuteDuration = 49", "hold 47 0 *execute duration of 00:49"},
        {"", RUNNING "AllowedJobDuration = 99", "hold 46 0 *job duration of 01:39"},
        {"", RUNNING "AllowedJobDuration = 9223372036854775807", ""},
        {"", RUNNING "AllowedExecuteDuration = 10\nJobLastCheckpointTime = 990", ""},
        {"", RUNNING "AllowedExecuteDuration = 60\nJobLastCheckpointTime = 800", ""},
        {"", "DeferralTime = 999", ""},
        {"", "DeferralTime = 900\nDeferralWindow = 100", ""},
        {"", "DeferralTime = 900\nDeferralWindow = 99", "hold 20 0 *by 100 seconds*"},
        {"", RUNNING "DeferralTime = 900", ""},
    };

    check(late, cases, G_N_ELEMENTS(cases));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rules/periodic", test_periodic);
    g_test_add_func("/rules/on-exit", test_on_exit);
    g_test_add_func("/rules/limits-of-time", test_limits_of_time);
    return g_test_run();
}

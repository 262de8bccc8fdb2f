#include "ads.h"
#include "worker/ruling.h"

static const Conduct BUSY = {
    .use = {.user_cpu = 150, .system_cpu = 50, .peak_memory = 1025, .disk = 9}, .started = 7, .run_time = 100};

static char *review(Ruling *ruling, const char *config, const char *job_lines, Conduct conduct)
{
    g_autoptr(Terms) terms = terms_of_text(config, NULL);
    g_autoptr(Ad) job = ad_of_lines(job_lines);

    ruling_review(ruling, terms, job, terms->machine, &conduct);
    g_autofree char *message = g_steal_pointer(&ruling->message);
    if (ruling->outcome == RUN_FAILED)
        return g_strdup_printf("held %d: %s", ruling->subcode, message);
    return g_strdup(ruling->outcome == RUN_EVICTED ? "evicted" : "runs");
}

static void test_rulings(void)
{
    static const char *const cases[][3] = {
        {"", "", "runs"},
        {"PREEMPT = Missing", "", "runs"},
        {"PREEMPT = MY.MemoryUsage == 2 && ResidentSetSize == 1025 && DiskUsage == 9 && CpusUsage == 2", "", "evicted"},
        {"PREEMPT = TARGET.MemoryUsage == 2 && JobStart == 7 && TotalJobRunTime == 100", "MemoryUsage = 0", "evicted"},
        {"PREEMPT = true", "JobUniverse = 7", "runs"},
        {"WANT_HOLD = true", "JobUniverse = 12", "runs"},
        {"PREEMPT = true\nMAXJOBRETIREMENTTIME = 101", "", "runs"},
        {"PREEMPT = true\nMAXJOBRETIREMENTTIME = 101", "MaxJobRetirementTime = 0", "evicted"},
        {"PREEMPT = true\nMAXJOBRETIREMENTTIME = 100", "MaxJobRetirementTime = 500", "evicted"},
        {"PREEMPT = true\nMAXJOBRETIREMENTTIME = ifThenElse(MemoryUsage > 1, -1, 500)", "", "evicted"},
        {"PREEMPT = false\nWANT_HOLD = true", "", "runs"},
        {"PREEMPT = true\nWANT_HOLD = false", "", "evicted"},
        {"WANT_HOLD = false", "", "runs"},
        {"WANT_HOLD = true", "", "held 0: The machine's WANT_HOLD expression became true"},
        {"PREEMPT = true\nWANT_HOLD = true\nWANT_HOLD_SUBCODE = 100 + MemoryUsage\nWANT_HOLD_REASON = TARGET.Why",
         "Why = \"too big\"", "held 102: too big"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *result = review(&(Ruling){0}, cases[i][0], cases[i][1], BUSY);
        g_test_message("%s", cases[i][0]);
        g_assert_cmpstr(result, ==, cases[i][2]);
    }
}

static void test_retirement_is_not_taken_back(void)
{
    static const char config[] = "PREEMPT = TotalJobRunTime < 10\nMAXJOBRETIREMENTTIME = 50";
    Ruling ruling = {0};
    g_autofree char *early = review(&ruling, config, "", (Conduct){.run_time = 5});
    g_autofree char *late = review(&ruling, config, "", (Conduct){.run_time = 55});

    g_assert_cmpstr(early, ==, "runs");
    g_assert_cmpstr(late, ==, "evicted");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ruling/rulings", test_rulings);
    g_test_add_func("/ruling/retirement-is-not-taken-back", test_retirement_is_not_taken_back);
    return g_test_run();
}

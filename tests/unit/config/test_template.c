#include "classad/eval.h"
#include "classad/print.h"
#include "config/config.h"
#include "support.h"

/* What the worker's policy says of a slot with one core, 100 MiB and 1000 KiB, whose job has used this much. */
static char *verdict(const char *text, const char *attribute, int used)
{
    static const char *const names[] = {"PREEMPT", "MAXJOBRETIREMENTTIME", "WANT_HOLD", "WANT_HOLD_SUBCODE",
                                        "WANT_HOLD_REASON"};
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_from_text(READER_WORKER, text, &error);
    g_autoptr(Ad) slot = ad_new(NULL);
    GString *out = g_string_new(NULL);

    g_assert_no_error(error);
    ad_set_int(slot, name_intern("Cpus"), 1);
    ad_set_int(slot, name_intern("Memory"), 100);
    ad_set_int(slot, name_intern("Disk"), 1000);
    ad_set_int(slot, name_intern(attribute), used);
    for (size_t index = 0; index < G_N_ELEMENTS(names) && config_expr(config, names[index]); index++) {
        g_auto(Value) value = expr_eval(config_expr(config, names[index]), slot, NULL, NULL);
        value_print_bare(g_string_append(out, index ? " " : ""), &value);
    }
    return g_string_free(out, FALSE);
}

static void test_policies(void)
{
    static const char several[] = "MAXJOBRETIREMENTTIME = 50\nPREEMPT = Heat =?= 1\nHOLD_SUBCODE_DISK_EXCEEDED = 7\n"
                                  "use POLICY : Hold_If_Memory_Exceeded, Hold_If_Disk_Exceeded Hold_If_Cpus_Exceeded";
    static const struct {
        const char *text, *attribute;
        int used;
        const char *verdict;
    } cases[] = {
        {several, "MemoryUsage", 100, "false 50 false undefined undefined"},
        {several, "MemoryUsage", 101, "true 0 true 102 memory usage exceeded request_memory"},
        {several, "DiskUsage", 1001, "true 0 true 7 disk usage exceeded allocated disk"},
        {several, "CpusUsage", 2, "true 0 true 101 CPU usage exceeded request_cpus"},
        {several, "Heat", 1, "true 50 false undefined undefined"},
        {"use POLICY : Hold_If_Runtime_Exceeds( 60 )", "TotalJobRunTime", 61,
         "true 0 true 103 runtime exceeded maximum (60 seconds)"},
        {"use POLICY : Preempt_If_Runtime_Exceeds", "TotalJobRunTime", 86400, "false 0"},
        {"use POLICY : Preempt_If_Runtime_Exceeds()", "TotalJobRunTime", 86401, "true 0"},
        {"use POLICY : Preempt_If_Memory_Exceeded", "MemoryUsage", 101, "true 0"},
        {"use POLICY : Limit_Job_Runtimes(2 * $(HOUR))", "TotalJobRunTime", 7201, "true 7320"},
        {"use POLICY : Want_Hold_If(Hot, 9, too hot, by far)\nHot = Heat > 1", "Heat", 2,
         "true 0 true 9 too hot, by far"},
        {"PREEMPT = true\nuse POLICY : Always_Run_Jobs", "Heat", 2, "false 2147483647"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autofree char *actual = verdict(cases[index].text, cases[index].attribute, cases[index].used);
        g_assert_cmpstr(actual, ==, cases[index].verdict);
    }
}

static void test_mistakes(void)
{
    static const char *const cases[][2] = {
        {"use POLICY : Preempt_If", "config:1: Preempt_If needs a macro's name as argument 1*"},
        {"\nuse POLICY : Want_Hold_If(Hot, 9)", "config:2: Want_Hold_If needs a reason as argument 3*"},
        {"use POLICY : Limit_Job_Runtimes(60", "config:1: *must end in a parenthesis"},
        {"use POLICY : Preempt_If(Unset)", "config:1: PREEMPT is *"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(config_from_text(READER_WORKER, cases[index][0], &error));
        assert_message(error, cases[index][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/template/policies", test_policies);
    g_test_add_func("/template/mistakes", test_mistakes);
    return g_test_run();
}

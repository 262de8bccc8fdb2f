/* The sums of `usage`. */
#include "classad/eval.h"
#include "classad/print.h"
#include "cli/consumption.h"
#include "cli/spread.h"
#include "support.h"

#include <math.h>

static void add(Consumption *consumption, const char *attributes)
{
    g_autoptr(Ad) usual = make_ad(NULL, "Owner=\"ann\";QDate=1000;JobStartDate=1000;JobCurrentStartDate=JobStartDate;"
                                        "LastRemoteWallClockTime=3600;RemoteWallClockTime=LastRemoteWallClockTime;"
                                        "CpusProvisioned=1;CumulativeSlotTime=CpusProvisioned*RemoteWallClockTime");
    g_autoptr(Ad) job = make_ad(usual, attributes);

    consumption_add_job(job, consumption);
}

static void assert_rows(const Consumption *consumption, const char *attributes, const char *wanted)
{
    g_autoptr(GPtrArray) rows = consumption_rows(consumption);
    g_auto(GStrv) names = g_strsplit(attributes, " ", -1);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < rows->len; i++) {
        for (char **name = names; *name; name++) {
            g_auto(Value) value = ad_eval(rows->pdata[i], name_intern(*name));
            value_print_bare(g_string_append(text, text->len ? " " : ""), &value);
        }
    }
    g_assert_cmpstr(text->str, ==, wanted);
}

static void test_sums(void)
{
    g_autoptr(Consumption) consumption = consumption_new(false, 0, 10000);

    add(consumption, "CpusProvisioned=2;CumulativeRemoteUserCpu=1800;RequestMemory=4000;ResidentSetSize=1024000");
    add(consumption, "JobStartDate=1060;CumulativeRemoteSysCpu=1800;RequestMemory=4000;ResidentSetSize=2048000");
    add(consumption, "JobStartDate=1600;RequestMemory=2*ResidentSetSize;MemoryProvisioned=2000;ResidentSetSize=1024");
    add(consumption, "Owner=\"bob\";KunturRunId=7;JobStartDate=8200;CumulativeSlotTime=0;ResidentSetSize=9");
    add(consumption, "Owner=\"cy\";JobStartDate=undefined");
    assert_rows(consumption, "Name Jobs CoreHours CpuPercent", "ann 3 4.0 25 bob 1 0.5 undefined");
    assert_rows(consumption, "WaitMedian Wait95", "60 600 7200 7200");
    assert_rows(consumption, "MemoryAskedMedian MemoryUsedMedian MemoryUsedMax MemoryPercent",
                "4000 1000 2000 30 undefined undefined undefined undefined");

    g_autoptr(Ad) total = consumption_total(consumption);
    g_assert_cmpfloat(ad_get_real(total, name_intern("CoreHours"), 0), ==, 4.5);
}

static void test_only_the_period_counts(void)
{
    g_autoptr(Consumption) consumption = consumption_new(false, 2800, 10000);

    add(consumption, "CpusProvisioned=4");
    add(consumption, "Owner=\"bob\";LastRemoteWallClockTime=1000");
    add(consumption, "Owner=\"cy\";KunturRunId=7;CumulativeSlotTime=0;CpusProvisioned=2");
    assert_rows(consumption, "Name CoreHours", "cy 4.0 ann 2.0");
}

static void test_names_are_the_servers(void)
{
    for (int by_group = 0; by_group < 2; by_group++) {
        g_autoptr(Consumption) consumption = consumption_new(by_group, 0, 10000);
        g_autoptr(Ad) submitter = make_ad(NULL, "Name=\"g.a.b@lab\";UserName=\"a.b\";GroupName=\"g\"");
        consumption_add_submitter(submitter, consumption);
        add(consumption, "AccountingGroup=\"g.a.b\"");
        add(consumption, "AccountingGroup=\"h.cy\";AcctGroup=\"h\";AcctGroupUser=\"cy\"");
        add(consumption, "ProcId=0");
        assert_rows(consumption, "Name", by_group ? "<none> g h" : "a.b ann cy");
    }
}

static void test_percentiles_take_little_memory(void)
{
    g_auto(Spread) spread = {0};

    g_assert_true(isnan(spread_percentile(&spread, 50)));
    for (int amount = 1000000; amount > 0; amount--)
        spread_add(&spread, amount);
    for (int percent = 1; percent <= 100; percent++) {
        g_assert_cmpfloat(spread_percentile(&spread, percent), >=, percent * 10000);
        g_assert_cmpfloat(spread_percentile(&spread, percent), <=, MIN(percent * 10100, 1000000));
    }
    g_assert_cmpint(g_tree_nnodes(spread.bins), <, 1400);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/consumption/sums", test_sums);
    g_test_add_func("/consumption/only-the-period-counts", test_only_the_period_counts);
    g_test_add_func("/consumption/names-are-the-servers", test_names_are_the_servers);
    g_test_add_func("/consumption/percentiles-take-little-memory", test_percentiles_take_little_memory);
    return g_test_run();
}

#include "cli/batches.h"
#include "cli/grid.h"
#include "cli/priorities.h"
#include "support.h"

#include <stdio.h>

static const Column columns[] = {{.heading = "NAME", .width = -1}, {.heading = "N", .width = 3}, {0}};

static void print_grid(int line_width)
{
    g_autoptr(Grid) grid = grid_new(columns, " ", line_width);

    grid_add_headings(grid);
    grid_add_rule(grid);
    grid_add(grid, (const char *[]){"ñandú\x1b[0m\n", "12345"});
    grid_add_blank(grid);
    grid_add(grid, (const char *[]){"x", NULL});
}

static void test_grid(void)
{
    capture_output();
    print_grid(0);
    assert_printed("NAME           N\n---------- -----\nñandú [0m  12345\n\nx\n");
    capture_output();
    print_grid(5);
    assert_printed("NAME\n-----\nñandú\n\nx\n");
}

static void test_grid_streams(void)
{
    const long rows = 5000;

    capture_output();
    Grid *grid = grid_new(columns, " ", 0);
    for (long row = 0; row < rows; row++)
        grid_add(grid, (const char *[]){"x", "1"});
    long printed = ftell(stdout);
    grid_free(grid);
    g_free(captured_output());
    g_assert_cmpint(printed, ==, rows * strlen("x   1\n"));
}

static void print_batches(const char *const *jobs, bool whole_clusters, int line_width)
{
    g_autoptr(Ad) common = make_ad(NULL, "Owner=\"ann\";QDate=90061;TotalSubmitProcs=4;JobStatus=1;ProcId=0");
    g_autoptr(Batches) batches = batches_new();

    for (; *jobs; jobs++) {
        g_autoptr(Ad) job = make_ad(common, *jobs);
        batches_add(job, batches);
    }
    capture_output();
    batches_print(batches, whole_clusters, line_width);
}

static void test_batches(void)
{
    static const char *const jobs[] = {
        "ClusterId=1;ProcId=1;JobBatchName=\"herd\";JobStatus=2",
        "ClusterId=2;ProcId=1;JobStatus=5",
        "ClusterId=2;ProcId=3",
        "ClusterId=3;JobBatchName=\"herd\"",
        "ClusterId=4;JobBatchName=\"herd\";Owner=\"roberto\"",
        "ClusterId=5;JobBatchName=\"ID: 2\"",
        NULL,
    };

    print_batches(jobs, true, 0);
    assert_printed("OWNER   BATCH_NAME    SUBMITTED   DONE   RUN    IDLE   HOLD  TOTAL JOB_IDS\n"
                   "ann     herd         1/2  01:01      6      1      1      _      8 1.1 ... 3.0\n"
                   "ann     ID: 2        1/2  01:01      2      _      1      1      4 2.1-3\n"
                   "roberto herd         1/2  01:01      3      _      1      _      4 4.0\n"
                   "ann     ID: 2        1/2  01:01      3      _      1      _      4 5.0\n");
}

static void test_part_of_a_batch_on_a_narrow_terminal(void)
{
    print_batches((const char *[]){"ClusterId=1;JobBatchName=\"a name that goes on and on\"", NULL}, false, 80);
    assert_printed("OWNER BATCH_NAME      SUBMITTED   DONE   RUN    IDLE  TOTAL JOB_IDS\n"
                   "ann   a name that    1/2  01:01      _      _      1      4 1.0\n");
}

/* The rows between the two rules and the last one, with single blanks between cells. */
static void assert_priorities(PrioritiesLayout layout, const char *expected)
{
    static const char *const records[] = {
        "Name=\"lab\";IsAccountingGroup=true;ConfigQuota=4;EffectiveQuota=3;SurplusPolicy=\"byquota\";Requested=7",
        "Name=\"lab.wet\";IsAccountingGroup=true;ConfigQuota=0.5;SurplusPolicy=\"no\"",
        "Name=\"<none>\";IsAccountingGroup=true",
        "Name=\"cy@x\";GroupName=\"<none>\";WeightedResourcesUsed=1;Ceiling=-1;Floor=0",
        "Name=\"lab.wet.bob@x\";GroupName=\"lab.wet\";WeightedResourcesUsed=2;Ceiling=5",
        "Name=\"lab.ann@x\";GroupName=\"lab\";WeightedResourcesUsed=4;WeightedAccumulatedUsage=7200",
    };
    g_autoptr(GPtrArray) ads = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    g_autoptr(GRegex) noise = g_regex_new("\\A(.*\\n){4}|^-.*\\n|(?<=\\S ) +", G_REGEX_MULTILINE, 0, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        g_ptr_array_add(ads, make_ad(NULL, records[i]));
    capture_output();
    priorities_print(ads, &layout);
    g_autofree char *printed = captured_output();
    g_autofree char *rows = g_regex_replace_literal(noise, printed, -1, 0, "", 0, NULL);
    g_assert_cmpstr(rows, ==, expected);
}

static void test_priorities(void)
{
    assert_priorities((PrioritiesLayout){.views = PRIORITIES_MOST},
                      "lab 4.00 ByQuota 4 2.00 7\n  ann@x 4 2.00\nlab.wet 0.50 no 2 0.00\n  bob@x 2 5.00\n"
                      "<none> 1 0.00\n  cy@x 1\nNumber of users: 3 7 2.00\n");
}

static void test_priorities_arranged(void)
{
    assert_priorities(
        (PrioritiesLayout){.views = PRIORITIES_USAGE, .arrangement = ARRANGE_GROUPS_FIRST, .rolls_up = true},
        "lab 6 2.00\nlab.wet 2 0.00\n<none> 7 2.00\ncy@x 1\nlab.wet.bob@x 2\nlab.ann@x 4 2.00\n"
        "Number of users: 3 7 2.00\n");
    assert_priorities((PrioritiesLayout){.views = PRIORITIES_SURPLUS, .arrangement = ARRANGE_FLAT},
                      "<none>\ncy@x\nlab.wet no\nlab.wet.bob@x\nlab ByQuota\nlab.ann@x\nNumber of users: 3\n");
    assert_priorities((PrioritiesLayout){.views = PRIORITIES_QUOTAS},
                      "lab 3.00 4.00 ByQuota 7\nlab.wet 0.50 no\n<none>\nNumber of users: 3\n");
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tables/grid", test_grid);
    g_test_add_func("/tables/grid-streams", test_grid_streams);
    g_test_add_func("/tables/batches", test_batches);
    g_test_add_func("/tables/part-of-a-batch-on-a-narrow-terminal", test_part_of_a_batch_on_a_narrow_terminal);
    g_test_add_func("/tables/priorities", test_priorities);
    g_test_add_func("/tables/priorities-arranged", test_priorities_arranged);
    return g_test_run();
}

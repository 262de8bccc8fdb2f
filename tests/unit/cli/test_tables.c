#include "cli/batches.h"
#include "cli/grid.h"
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

int main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tables/grid", test_grid);
    g_test_add_func("/tables/grid-streams", test_grid_streams);
    g_test_add_func("/tables/batches", test_batches);
    g_test_add_func("/tables/part-of-a-batch-on-a-narrow-terminal", test_part_of_a_batch_on_a_narrow_terminal);
    return g_test_run();
}

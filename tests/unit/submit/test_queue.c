/* The forms of the queue statement, and how jobs are laid out in a cluster. */
#include "job/attr.h"
#include "outcome.h"
#include "submit/patterns.h"

#include <unistd.h>

#define ITEMS(statement, values) GIVES("+I = $(Item)\nqueue " statement, "I", values)
#define NAMES(statement, values) GIVES("+I = \"$(Item)\"\nqueue " statement, "I", values)

static void test_counts(void)
{
    outcome_check((const Case[]){
        GIVES("queue", "ClusterId ProcId", "7 0"),
        GIVES("n = 4\nQUEUE $(n) - 1", "ProcId", "0 | 1 | 2"),
        GIVES("queue 0", "ProcId", ""),
        GIVES("", "ProcId", "0"),
        GIVES("arguments = $(JobId)/$(Row)/$(Step)\nqueue 2 in [1:] x y\nqueue", "Args",
              "\"7.0/1/0\" | \"7.1/1/1\" | \"7.2/0/0\""),
        GIVES("step = 10\narguments = $(step) [$(LOG)]\nqueue", "Args", "\"10 []\""),
        {0},
    });
}

static void test_lists_and_slices(void)
{
    outcome_check((const Case[]){
        ITEMS("in(1,,2 3)", "1 | 2 | 3"),
        ITEMS("in (1\n# 2\n\n3, 4\n)", "1 | 3 | 4"),
        ITEMS("in [1:-1:2] 0 1 2 3 4 5", "1 | 3"),
        ITEMS("in [-9:9] (0 1)", "0 | 1"),
        ITEMS("in [2:1] (0 1 2)", ""),
        ITEMS("in [1] (0 1 2)", "1 | 2"),
        ITEMS("in [::9223372036854775807] (0 1 2)", "0"),
        GIVES("x = 0\n+X = $(x)\nqueue x in (1)\nqueue", "X", "1 | 0"),
        GIVES("queue MY.Seed, request_tapes from (5 6)", "Seed Requesttapes", "5 6"),
        {0},
    });
}

static void test_rows(void)
{
    outcome_write("rows", "\xef\xbb\xbf"
                          "1, 2 \r\n\r\n,\r\n  3\t4 + \\\r\n 5\r\n6");
    outcome_write("units", "a, b\x1f c\n");
    outcome_check((const Case[]){
        GIVES("+A = $(a)\n+B = $(b)\nqueue a b from rows", "A B", "1 2 | 3 4 + 5 | 6 undefined"),
        GIVES("+A = \"$(a)/$(b)\"\nqueue a, b from units", "A", "\"a, b/c\""),
        ITEMS("from seq 8 9 |", "8 | 9"),
        {0},
    });
}

static void test_patterns(void)
{
    outcome_write("d/b.wav", "");
    outcome_write("d/a b.wav", "");
    outcome_write("d/c.wav/inner", "");
    outcome_write("1x", "");
    outcome_check((const Case[]){
        NAMES("matching d/*", "\"d/a b.wav\" | \"d/b.wav\" | \"d/c.wav/\""),
        NAMES("matching files d/b* d/*", "\"d/b.wav\" | \"d/a b.wav\""),
        NAMES("matching dirs d/*", "\"d/c.wav/\""),
        NAMES("matching [1:] files d/*", "\"d/b.wav\""),
        NAMES("matching [0-9]x absent", "\"1x\""),
        NAMES("matching [12]x", "\"1x\""),
        NAMES("matching files [1]*", "\"1x\""),
        NAMES("matching [:1](d/*)", "\"d/a b.wav\""),
        {0},
    });
}

/* The number of paths, or -1 if the walk is refused. */
static int count_matches(const char *pattern, Walk limit)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;

    g_ptr_array_add(patterns, (char *)pattern);
    if (patterns_match(patterns, PATHS_ANY, limit, paths, &error))
        return (int)paths->len;
    g_assert_nonnull(strstr(error->message, "passes the limit"));
    return -1;
}

static void test_a_walk_is_bounded(void)
{
    static const char endless[] = "loop/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/*/x";

    g_assert_no_errno(g_mkdir_with_parents("loop", 0755));
    g_assert_no_errno(symlink(".", "loop/a"));
    g_assert_no_errno(symlink(".", "loop/b"));
    g_assert_cmpint(count_matches("loop/*/*", (Walk){.folders = 3, .names = 12}), ==, 4);
    g_assert_cmpint(count_matches("loop/*/*", (Walk){.folders = 2, .names = 12}), ==, -1);
    g_assert_cmpint(count_matches("loop/*/*", (Walk){.folders = 3, .names = 5}), ==, -1);
    g_assert_cmpint(count_matches(endless, (Walk){.folders = 1000, .names = INT_MAX}), ==, -1);
}

static void test_mistakes(void)
{
    outcome_check((const Case[]){
        REFUSED("\nqueue many", "job.sub:2: \"many\" is not a number of jobs"),
        REFUSED("queue -1", "job.sub:1: \"-1\" is not a number of jobs"),
        REFUSED("queue x in", "job.sub:1: the items are missing"),
        REFUSED("queue in (\n1\n", "job.sub:1: this list of items is never closed"),
        REFUSED("queue in [::-1] (1)", "job.sub:1: the step of a slice"),
        REFUSED("queue from nowhere", "job.sub:1: "),
        REFUSED("queue from false |", "job.sub:1: "),
        REFUSED("queue\nqueu 2", "job.sub:2: \"queu 2\" is neither"),
        REFUSED("queue priority in (1 high)", "job.sub:1: priority = high: write a whole number"),
        {"queue 2\nqueue 2 in (a b)", NULL, "job.sub:2: this makes 6 jobs, and MAX_JOBS_PER_SUBMISSION is 5",
         "MAX_JOBS_PER_SUBMISSION = 5"},
        {"queue\nqueue", NULL, "job.sub:2: SUBMIT_PREVENT_MULTI_QUEUE", "SUBMIT_PREVENT_MULTI_QUEUE = true"},
        {0},
    });
}

static void test_a_mistake_in_the_first_job_begins_nothing(void)
{
    static const char *const descriptions[] = {"rank = 1 +\nqueue", "executable = absent\nqueue", "queue 2000000000",
                                               "queue in ()"};

    for (size_t i = 0; i < G_N_ELEMENTS(descriptions); i++) {
        g_autoptr(Outcome) outcome = outcome_new(descriptions[i], NULL);
        g_assert_false(outcome->begun);
    }
}

static void test_a_job_holds_only_what_differs(void)
{
    g_autoptr(Outcome) outcome = outcome_new("output = o$(Process)\nlog = $(Cluster).log\n+Tag = 1\n"
                                             "request_memory = $(m)\nqueue m in (1 1 2)\noutput = o0\nqueue m in (1)",
                                             NULL);
    static const size_t sizes[] = {1, 2, 3, 1};

    g_assert_cmpuint(outcome->jobs->len, ==, G_N_ELEMENTS(sizes));
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_assert_cmpuint(ad_size(outcome->jobs->pdata[i]), ==, sizes[i]);
        g_assert_true(ad_parent(outcome->jobs->pdata[i]) == ad_parent(outcome->jobs->pdata[0]));
    }
    g_assert_null(ad_lookup(ad_parent(outcome->jobs->pdata[0]), ATTR(ProcId)));
    g_assert_true(g_file_test("7.log", G_FILE_TEST_EXISTS));
    g_assert_false(g_file_test("0.log", G_FILE_TEST_EXISTS));
}

/* Skipping the setters that do not vary must never show: one statement for all rows, or one for each, is the same. */
static void test_rows_and_statements_agree(void)
{
    static const char *const choices[][4] = {
        {"hold", "", "true", "false"},      {"arguments", "", "a", "\"b\""},
        {"request_gpus", "", "0", "2"},     {"request_tapes", "", "1", "\"x\""},
        {"priority", "", "1", "2"},         {"MY.RequestCpus", "1", "4", "8"},
        {"initialdir", "", ".", "/tmp"},    {"max_retries", "", "1", "2"},
        {"output", "", "o", "/dev/null"},   {"requirements", "", "Arch>1", "Cpus>1"},
        {"nice_user", "", "true", "false"}, {"MY.Requirements", "", "true", "false"},
    };
    static const char common[] =
        "+JobPrio = 9\nx509userproxy = p\nmax_job_retirement_time = 5\ngpus_minimum_memory = 1G\n";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 150; round++) {
        const char *const *choice = choices[round % G_N_ELEMENTS(choices)];
        g_autoptr(GString) rows = g_string_new(common);
        g_autoptr(GString) statements = g_string_new(common);
        g_string_append_printf(rows, "%s = $(value)\nqueue key, value from (\n", choice[0]);
        for (int row = 0; row < 3; row++) {
            const char *value = choice[g_rand_int_range(random, 1, 4)];
            g_string_append_printf(rows, "k %s\n", value);
            g_string_append_printf(statements, "%s = %s\nqueue\n", choice[0], value);
        }
        outcome_check_same(g_string_append_c(rows, ')')->str, statements->str);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/queue/counts", test_counts);
    g_test_add_func("/queue/lists-and-slices", test_lists_and_slices);
    g_test_add_func("/queue/rows", test_rows);
    g_test_add_func("/queue/patterns", test_patterns);
    g_test_add_func("/queue/a-walk-is-bounded", test_a_walk_is_bounded);
    g_test_add_func("/queue/mistakes", test_mistakes);
    g_test_add_func("/queue/a-mistake-in-the-first-job-begins-nothing", test_a_mistake_in_the_first_job_begins_nothing);
    g_test_add_func("/queue/a-job-holds-only-what-differs", test_a_job_holds_only_what_differs);
    g_test_add_func("/queue/rows-and-statements-agree", test_rows_and_statements_agree);
    return outcome_run_tests();
}

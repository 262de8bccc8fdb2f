/* A kind's definition, the commands that follow from it, what they print, and how they are run. */
#include "classad/parse.h"
#include "glidein/posting.h"
#include "glidein/slurm.h"
#include "glidein/subprocess.h"
#include "job/attr.h"

static GlideinKind *kind_with(const char *lines, GError **error)
{
    g_autofree char *text =
        g_strconcat("Name = \"cpu\"\nCpus = 4\nMemory = 2048\nTimeLimit = 90\nMax = 3\nIdleTime = 5\n", lines, NULL);
    g_autoptr(Ad) ad = ad_parse_long(text, "test", NULL);

    return glidein_kind_read(ad, error);
}

static GlideinKind *kind_with_arguments(const char *arguments)
{
    g_autofree char *line = g_strdup_printf("Arguments = \"%s\"", arguments);

    return kind_with(line, NULL);
}

static void test_bad_definitions(void)
{
    static const char *const cases[][2] = {
        {"Name = \"a b\"", "name"}, {"Name = \"../a\"", "name"},        {"Name = \"\"", "name"},
        {"Cpus = 0", "--cpus"},     {"Memory = \"2G\"", "--memory"},    {"TimeLimit = 9", "--time"},
        {"Max = 10001", "--max"},   {"IdleTime = undefined", "--idle"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(kind_with(cases[i][0], &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void test_submit_command(void)
{
    g_autoptr(GlideinKind) kind = kind_with_arguments("-p 'a b'");
    g_auto(GStrv) command = slurm_submit_command(kind, "n", "/h");
    g_autofree char *joined = g_strjoinv("|", command);

    g_assert_cmpstr(
        joined, ==,
        "sbatch|--job-name=n|--chdir=/h|--output=/dev/null|-p|a b|--nodes=1|--ntasks=1|--no-requeue|--parsable|"
        "--job-name=n|--cpus-per-task=4|--mem=2048M|--time=2");
}

static void test_arguments(void)
{
    static const struct {
        const char *arguments;
        bool passes;
        unsigned warnings;
        int64_t gpus;
    } cases[] = {
        {"--time-min=5 --mem-bind=local --wait-all-nodes=1", true, 0, 0},
        {"-t5 --mem 3G --job-name=x", true, 3, 0},
        {"--array=1-4", false, 0, 0},
        {"--wrap true", false, 0, 0},
        {"--arr=1-4", false, 0, 0},
        {"--job x --mem-bind local", true, 1, 0},
        {"--mem-per-cpu=1G", false, 0, 0},
        {"script.sh", false, 0, 0},
        {"-p short script.sh", false, 0, 0},
        {"--partition=short script.sh", false, 0, 0},
        {"--exclusive : -p other", false, 0, 0},
        {"-- -p short", false, 0, 0},
        {"--gres=bandwidth:9,gpu:a100:2", true, 0, 2},
        {"--gres=gpu:2,gpumem:20g,gpu_mps:50", true, 0, 2},
        {"--gres gpu", true, 0, 1},
        {"-G 3", true, 0, 3},
        {"--gpus-per-node=v100:2,k80:1", true, 0, 3},
        {"--gpus", true, 0, 0},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GlideinKind) kind = kind_with_arguments(cases[i].arguments);
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        g_assert_cmpint(slurm_check_arguments(kind, builder, NULL), ==, cases[i].passes);
        g_auto(GStrv) warnings = g_strv_builder_end(builder);
        g_assert_cmpuint(g_strv_length(warnings), ==, cases[i].warnings);
        g_assert_cmpint(slurm_gpus_asked(kind), ==, cases[i].gpus);
    }
}

static void test_output(void)
{
    g_autoptr(GArray) none = slurm_read_jobs("\n");
    g_autoptr(GArray) jobs = slurm_read_jobs("7|PENDING|a|Priority\r\n8_[1-3]|PENDING|b|None\n9|NOVEL|c|None");

    g_assert_cmpint(slurm_read_id("a filter's note\n42;north\n"), ==, 42);
    g_assert_cmpint(slurm_read_id("Submitted\n"), ==, 0);
    g_assert_null(slurm_read_jobs("the controller is down\n"));
    g_assert_cmpuint(none->len, ==, 0);
    g_assert_cmpuint(jobs->len, ==, 2);
    g_assert_cmpstr(g_array_index(jobs, SlurmJob, 0).reason, ==, "Priority");
    g_assert_cmpint(g_array_index(jobs, SlurmJob, 1).phase, ==, SLURM_RUNNING);
}

static void test_start_refuses_what_would_outlast(void)
{
    static const struct {
        const char *job;
        bool starts;
    } cases[] = {
        {"", true},
        {"Small = false", false},
        {"AllowedExecuteDuration = 100", true},
        {"AllowedExecuteDuration = 101", false},
        {"AllowedJobDuration = 101", false},
        {"AllowedExecuteDuration = 500\nAllowedJobDuration = 100", true},
    };
    g_autoptr(Ad) machine = ad_parse_long("Start = TARGET.Small ?: true", "test", NULL);

    posting_stamp(machine, "cpu", expr_new_int(1100));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) job = ad_parse_long(cases[i].job, "test", NULL);
        g_assert_cmpint(expr_holds(ad_lookup(machine, ATTR(Start)), machine, job, &(World){.now = 1000}), ==,
                        cases[i].starts);
    }
}

static void keep_result(void *text, const SubprocessResult *result)
{
    g_string_assign(text, result->failure ? result->failure : result->output);
}

static void test_subprocess(void)
{
    static const struct {
        const char *command[4];
        double seconds;
        const char *outcome;
    } cases[] = {
        {{"cat"}, 60, "in"},
        {{"sh", "-c", "printf 'no\\nway\\n' >&2; exit 3"}, 60, "sh failed with status 3: no way"},
        {{"sleep", "600"}, 0.01, "sleep did not end in time, and was killed"},
        {{"/nonexistent/sbatch"}, 60, "*sbatch is not on *"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct event_base *loop = event_base_new();
        g_autoptr(GString) text = g_string_new(NULL);
        subprocess_start(loop, &(SubprocessOrder){(char **)cases[i].command, NULL, "in", cases[i].seconds}, keep_result,
                         text);
        event_base_dispatch(loop);
        event_base_free(loop);
        g_test_message("%s", text->str);
        g_assert_true(g_pattern_match_simple(cases[i].outcome, text->str));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/slurm/bad-definitions", test_bad_definitions);
    g_test_add_func("/slurm/submit-command", test_submit_command);
    g_test_add_func("/slurm/arguments", test_arguments);
    g_test_add_func("/slurm/output", test_output);
    g_test_add_func("/slurm/start-refuses-what-would-outlast", test_start_refuses_what_would_outlast);
    g_test_add_func("/slurm/running-a-command", test_subprocess);
    return g_test_run();
}

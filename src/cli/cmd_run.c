/* kuntur run: one command in the pool, or one for each line of a list, with no submit file. */
#include "cli/arg_units.h"
#include "cli/forewarning.h"
#include "cli/interrupt.h"
#include "cli/run_loop.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FLAG_CPUS = 1, FLAG_MEMORY, FLAG_GPUS, FLAG_TIME, FLAG_EACH, FLAG_DETACH, FLAG_ANYWHERE, FLAG_APPEND };

static const Flag flags[] = {
    {FLAG_CPUS, "c|pus", "N", "the cores that a job needs"},
    {FLAG_MEMORY, "m|emory", "SIZE", "the memory that it needs, such as 500M or 4G; a bare number is in MiB"},
    {FLAG_GPUS, "g|pus", "N", "the GPUs that it needs"},
    {FLAG_TIME, "t|ime", "DURATION", "stop it after it has run this long, such as 90s or 1h30m"},
    {FLAG_EACH, "e|ach", "FILE", "one job for each line of FILE (- for standard input), which replaces {}"},
    {FLAG_DETACH, "d|etach", NULL, "print the id and return; the output goes to kuntur-ID.out and .err"},
    {FLAG_ANYWHERE, "an|ywhere", NULL, "also use machines that lack this folder; there the job starts in an empty one"},
    {FLAG_APPEND, "a|ppend", "LINE", "any other submit command, such as 'priority = 5'; may be repeated"},
    {0},
};

typedef struct {
    RunOrder order;
    const char *list;
    bool detaches;
} Run;

static void run_clear(Run *run)
{
    run_order_clear(&run->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static bool add_command(Run *run, const char *command, int64_t value)
{
    g_ptr_array_add(run->order.commands, g_strdup_printf("%s = %" PRId64, command, value));
    return true;
}

static bool read_time(const Arg *arg, int64_t *seconds, GError **error)
{
    return arg_seconds(arg, seconds, error) &&
           (*seconds > 0 || fail(error, "%s needs at least 1s; leave it out for no limit", arg->text));
}

static bool read_argument(Run *run, const Arg *arg, GError **error)
{
    int64_t value;

    switch (arg->id) {
    case FLAG_CPUS:
        return arg_int(arg, 0, 1, &value, error) && add_command(run, "request_cpus", value);
    case FLAG_MEMORY:
        return arg_mebibytes(arg, &value, error) && add_command(run, "request_memory", value);
    case FLAG_GPUS:
        return arg_int(arg, 0, 0, &value, error) && add_command(run, "request_gpus", value);
    case FLAG_TIME:
        return read_time(arg, &value, error) && add_command(run, "allowed_execute_duration", value);
    case FLAG_EACH:
        if (run->list)
            return fail(error, "%s takes one list; join %s and %s", arg->text, run->list, arg->values[0]);
        run->list = arg->values[0];
        return true;
    case FLAG_DETACH:
        run->detaches = true;
        return true;
    case FLAG_ANYWHERE:
        run->order.anywhere = true;
        return true;
    case FLAG_APPEND:
        if (g_regex_match_simple("^\\s*queue(\\s|$)", arg->values[0], G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return fail(error, "%s takes no queue statement; --each makes many jobs", arg->text);
        g_ptr_array_add(run->order.commands, g_strdup(arg->values[0]));
        return true;
    default:
        g_ptr_array_add(run->order.words, (char *)arg->text);
        return true;
    }
}

static bool read_arguments(Run *run, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!read_argument(run, &arg, error))
            return false;
    }
    if (!run->order.words->len)
        return fail(error, "name a command, as in `kuntur run -- hostname`");
    return !run->list || run_order_read_items(&run->order, run->list, error);
}

/* Else a socket would get the number of a closed stream, and the job's output with it. */
static void fill_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
    }
}

/* A file that has been partly read is that of a shell's loop around the command. */
static bool has_input_for_job(void)
{
    int bytes;

    return !isatty(STDIN_FILENO) && lseek(STDIN_FILENO, 0, SEEK_CUR) <= 0 &&
           ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

static bool submit(RunOrder *order, const Config *config, const RunOutput *output, bool *is_forewarned, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Client) client = client_connect(error);

    if (!client || !run_order_submit(order, client, config, output, warnings, error))
        return false;
    if (isatty(STDERR_FILENO) && has_input_for_job())
        g_ptr_array_add(warnings,
                        g_strdup("the job does not get this standard input; --append 'input = FILE' gives it a file"));
    *is_forewarned = forewarning_add(warnings, client, order->cluster, run_order_size(order));
    for (guint i = 0; i < warnings->len; i++)
        fprintf(stderr, "kuntur run: warning: %s\n", (char *)warnings->pdata[i]);
    if (*is_forewarned && !order->anywhere && strstr(warnings->pdata[warnings->len - 1], "FileSystemDomain"))
        fputs("kuntur run: --anywhere allows machines that do not share this folder\n", stderr);
    return true;
}

static int detach(RunOrder *order, const Config *config, GError **error)
{
    if (!submit(order, config, NULL, &(bool){false}, error))
        return order->refusal;
    printf(order->items ? "%d\n" : "%d.0\n", order->cluster);
    return EXIT_SUCCESS;
}

static int attend(RunOrder *order, const Config *config, GError **error)
{
    const char *parent = config_string(config, "RUN_OUTPUT_DIR");
    g_autoptr(RunOutput) output = run_output_new(parent && *parent ? parent : NULL, order->items, error);
    bool is_forewarned;

    if (!output || !submit(order, config, output, &is_forewarned, error))
        return order->refusal;
    return run_loop_attend(order, output, is_forewarned, error);
}

static int run(Args *args, GError **error)
{
    g_auto(Run) run = {.order = run_order_new()};
    g_autoptr(Config) config = NULL;

    fill_closed_streams();
    if (!read_arguments(&run, args, error) || !(config = config_load(READER_SUBMIT, error)))
        return EXIT_FAILURE;
    if (!run_order_size(&run.order)) {
        fputs("kuntur run: warning: the list is empty, so there is nothing to run\n", stderr);
        return EXIT_SUCCESS;
    }
    if (run.detaches)
        return detach(&run.order, config, error);

    interrupt_catch();
    int status = attend(&run.order, config, error);
    if (*error && interrupt_count())
        fprintf(stderr, "kuntur run: %s\n", (*error)->message);
    interrupt_obey();
    return status;
}

const Command cmd_run = {
    .name = "run",
    .usage = "[FLAGS] [--] COMMAND [ARGUMENT...]",
    .summary = "Run a command in the pool, in this folder and environment, and show its output",
    .examples = "kuntur run -- hostname\n"
                "kuntur run --cpus 8 --memory 16G --time 2h -- python3 fit.py\n"
                "kuntur run --each files.txt -- gzip {}  # one job for each line\n"
                "kuntur run --detach --gpus 1 -- ./train  # prints the id",
    .details = "The exit status is the job's, and Ctrl-C removes the job. No shell reads the arguments; for a pipe or\n"
               "a variable, write sh -c 'LINE'.\n"
               "\n"
               "A job that a signal kills gives 128 plus its number, one that runs out of time 124, one that is held\n"
               "or removed 125, one that cannot be executed 126, and a command that is not found 127. With --each the\n"
               "status is 1 if any job failed, and the failures are listed at the end.",
    .flags = {flags},
    .usual_flags = "cpus memory gpus time each detach",
    .flags_come_first = true,
    .has_two_dashes = true,
    .run = run,
};

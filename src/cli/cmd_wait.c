/* kuntur wait: waits for jobs by their ids or, as condor_wait does, by their event log. */
#include "cli/arg_units.h"
#include "cli/log_wait.h"
#include "cli/progress_loop.h"
#include "eventlog/reader.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { FLAG_TIMEOUT = 1, FLAG_WAIT, FLAG_STOP_IF_HELD, FLAG_QUIET, FLAG_JSON, FLAG_NUMBER, FLAG_STATUS, FLAG_ECHO };
enum { EXIT_HELD = 2 };

static const Flag flags[] = {
    {FLAG_TIMEOUT, "t|imeout", "DURATION", "give up after this long, such as 90s or 2h"},
    {FLAG_WAIT, "w|ait", "SECONDS", "the same in seconds"},
    {FLAG_STOP_IF_HELD, "stop|-if-held", NULL, "with ids: give up as soon as a job is held"},
    {FLAG_QUIET, "q|uiet", NULL, "with ids: print no progress"},
    {FLAG_JSON, "j|son", NULL, "with ids: print the progress as lines of JSON, as `kuntur watch` does"},
    {FLAG_NUMBER, "n|um", "COUNT", "with a log: wait for this many jobs, not for all"},
    {FLAG_STATUS, "s|tatus", NULL, "with a log: print a line as each job is submitted, starts and ends"},
    {FLAG_ECHO, "e|cho", NULL, "with a log: print the jobs' records"},
    {0},
};

typedef struct {
    GArray *words; /* of Arg */
    LogWait log;   /* its seconds serve both kinds of wait */
    ViewForm form;
    bool stops_if_held;
    const char *flag_for_ids, *flag_for_log; /* one that was given and serves only that kind */
} Options;

static bool take_timeout(Options *options, const Arg *arg, GError **error)
{
    int64_t seconds;

    if (!arg_seconds(arg, &seconds, error))
        return false;
    options->log.seconds = (double)seconds;
    return true;
}

static bool take(Options *options, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case ARG_WORD:
        g_array_append_vals(options->words, arg, 1);
        return true;
    case FLAG_TIMEOUT:
        return take_timeout(options, arg, error);
    case FLAG_WAIT:
        return arg_real(arg, 0, 0, &options->log.seconds, error);
    case FLAG_STOP_IF_HELD:
        options->flag_for_ids = arg->text;
        options->stops_if_held = true;
        return true;
    case FLAG_QUIET:
    case FLAG_JSON:
        options->flag_for_ids = arg->text;
        options->form = arg->id == FLAG_JSON ? VIEW_JSON : VIEW_NOTHING;
        return true;
    default:
        options->flag_for_log = arg->text;
        options->log.prints_status |= arg->id == FLAG_STATUS;
        options->log.echoes |= arg->id == FLAG_ECHO;
        return arg->id != FLAG_NUMBER || arg_int(arg, 0, 1, &options->log.wanted, error);
    }
}

static const Arg *word_at(const Options *options, guint index)
{
    return &g_array_index(options->words, Arg, index);
}

/* A log may be called 12, and so may a job's output. */
static bool names_job(const char *word)
{
    if (!job_id_parse(word, &(JobId){0}))
        return false;

    g_autoptr(EventlogReader) reader =
        g_file_test(word, G_FILE_TEST_IS_REGULAR) ? eventlog_reader_open(word, NULL) : NULL;
    return !reader || !eventlog_reader_next(reader, &(EventlogRecord){0}, NULL);
}

static bool wait_for_log(Options *options, GError **error)
{
    if (options->flag_for_ids)
        return fail(error, "%s does not go with a log; give the jobs' ids to `kuntur wait`", options->flag_for_ids);
    if (options->words->len > 2)
        return arg_refuse(word_at(options, 2), error);
    options->log.path = word_at(options, 0)->text;
    options->log.job = options->words->len > 1 ? word_at(options, 1)->text : NULL;
    return log_wait(&options->log, error);
}

static bool read_ids(const Options *options, GArray *ids, GError **error)
{
    if (options->flag_for_log)
        return fail(error, "%s goes with an event log, not with ids", options->flag_for_log);
    g_array_set_size(ids, options->words->len);
    for (guint i = 0; i < ids->len; i++) {
        if (!job_id_parse(word_at(options, i)->text, &g_array_index(ids, JobId, i)))
            return fail(error, "\"%s\" is not a job; write CLUSTER or CLUSTER.PROC", word_at(options, i)->text);
    }
    return true;
}

static int judge(Board *board, void *options)
{
    const int64_t *counts = feed_roster(board_feed(board))->counts;

    if (!count_under_way(counts))
        return counts[PHASE_SUCCEEDED] == count_all(counts) ? EXIT_SUCCESS : EXIT_FAILURE;
    return ((const Options *)options)->stops_if_held && board_count_held(board) ? EXIT_HELD : PROGRESS_GOES_ON;
}

static int wait_for_ids(Options *options, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    const ProgressLoop loop = {.selection.ids = ids,
                               .form = options->form,
                               .timeout = options->log.seconds,
                               .judge = judge,
                               .data = options,
                               .tells_trouble = true};

    return read_ids(options, ids, error) ? progress_loop_run(&loop, error) : EXIT_FAILURE;
}

static int run(Args *args, GError **error)
{
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(Arg));
    Options options = {words, .log.seconds = INFINITY, .form = VIEW_BARS};

    for (Arg arg; args_next(args, &arg);) {
        if (!take(&options, &arg, error))
            return EXIT_FAILURE;
    }
    if (!words->len) {
        fail(error, "%sname the event log to follow: the `log` of the submit file",
             args_as_htcondor(args) ? "" : "give the ids of jobs, or ");
        return EXIT_FAILURE;
    }

    const char *first = word_at(&options, 0)->text;
    if (!args_as_htcondor(args) && names_job(first))
        return wait_for_ids(&options, error);
    if (!args_as_htcondor(args) && access(first, F_OK) != 0) {
        fail(error, "cannot open the log %s: %s; to wait for jobs, give their ids", first, g_strerror(errno));
        return EXIT_FAILURE;
    }
    return wait_for_log(&options, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_wait = {
    .name = "wait",
    .usage = "[FLAGS] JOB... | LOG [JOB]",
    .summary = "Wait until jobs have ended, and tell whether they succeeded",
    .examples = "kuntur wait 12 && ./analyse  # a cluster or a DAG\n"
                "kuntur wait -stop-if-held -timeout 2h 12.0 15\n"
                "kuntur wait jobs.log  # as condor_wait does",
    .details = "With ids it shows the progress. It exits with 0 if every job succeeded, 1 if one failed or was\n"
               "removed, 2 if it stopped for a held job, and 124 if the time ran out. The jobs may have ended.\n\n"
               "With an event log, which is all that condor_wait takes, it needs no server. It exits with 0 once\n"
               "the jobs have completed or been removed, whatever their own exit codes, and 1 if the time runs out.",
    .flags = {flags},
    .usual_flags = "timeout stop-if-held quiet",
    .run = run,
};

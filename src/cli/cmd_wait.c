/* kuntur wait: follows an event log until its jobs have ended. It needs no server. */
#include "base/clock.h"
#include "cli/args.h"
#include "eventlog/reader.h"
#include "job/event.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { FLAG_WAIT = 1, FLAG_NUMBER, FLAG_STATUS, FLAG_ECHO };

static const Flag flags[] = {
    {FLAG_WAIT, "w|ait", "SECONDS", "give up after this long"},
    {FLAG_NUMBER, "n|um", "COUNT", "wait for this many jobs, not for all"},
    {FLAG_STATUS, "s|tatus", NULL, "print a line as each job is submitted, starts and ends"},
    {FLAG_ECHO, "e|cho", NULL, "print the jobs' records"},
    {0},
};

typedef struct {
    const char *path;
    bool has_selector;
    JobId selector;
    int subproc; /* -1 for any */
    double seconds;
    int64_t wanted; /* 0 for all */
    bool prints_status;
    bool echoes;
    GHashTable *unfinished; /* a set of "cluster.proc.subproc" */
    bool saw_job;
    int64_t ended;
} Watch;

/* A log's ids have a third part, which only the parallel universe uses. */
static bool take_selector(Watch *watch, const char *word, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, ".", 3);
    bool has_subproc = g_strv_length(parts) == 3;
    g_autofree char *id = has_subproc ? g_strjoin(".", parts[0], parts[1], NULL) : g_strdup(word);
    gint64 subproc = -1;

    if (!job_id_parse(id, &watch->selector) ||
        (has_subproc && !g_ascii_string_to_signed(parts[2], 10, 0, INT_MAX, &subproc, NULL)))
        return fail(error, "\"%s\" is not a job; write CLUSTER or CLUSTER.PROC", word);
    watch->subproc = (int)subproc;
    watch->has_selector = true;
    return true;
}

static bool take(Watch *watch, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case FLAG_WAIT:
        return arg_real(arg, 0, 0, &watch->seconds, error);
    case FLAG_NUMBER:
        return arg_int(arg, 0, 1, &watch->wanted, error);
    case FLAG_STATUS:
        watch->prints_status = true;
        return true;
    case FLAG_ECHO:
        watch->echoes = true;
        return true;
    default:
        if (watch->path)
            return watch->has_selector ? arg_refuse(arg, error) : take_selector(watch, arg->text, error);
        watch->path = arg->text;
        return true;
    }
}

static bool is_watched(const Watch *watch, const EventlogRecord *record)
{
    return !watch->has_selector ||
           (job_id_selects(watch->selector, record->id) && (watch->subproc < 0 || watch->subproc == record->subproc));
}

static void print_status(const char *job, const EventlogRecord *record)
{
    if (record->event == EVENT_EXECUTE) {
        g_autofree char *host = eventlog_record_host(record);
        printf("%s executing on host %s\n", job, host);
    } else if (record->event == EVENT_SUBMIT) {
        printf("%s submitted\n", job);
    } else if (record->event == EVENT_TERMINATED || record->event == EVENT_ABORTED) {
        printf("%s %s\n", job, record->event == EVENT_TERMINATED ? "completed" : "aborted");
    }
}

static void note_record(Watch *watch, const EventlogRecord *record)
{
    g_autofree char *job = g_strdup_printf("%d.%d.%d", record->id.cluster, record->id.proc, record->subproc);
    bool has_ended = record->event == EVENT_TERMINATED || record->event == EVENT_ABORTED;

    watch->saw_job = true;
    watch->ended += has_ended;
    if (watch->echoes)
        fputs(record->text, stdout);
    if (watch->prints_status)
        print_status(job, record);
    if (has_ended || record->event == EVENT_CLUSTER_REMOVE)
        g_hash_table_remove(watch->unfinished, job);
    else if (record->event == EVENT_SUBMIT || record->event == EVENT_CLUSTER_SUBMIT)
        g_hash_table_add(watch->unfinished, g_steal_pointer(&job));
}

static bool has_enough(const Watch *watch)
{
    return watch->wanted && watch->ended >= watch->wanted;
}

static bool catch_up(Watch *watch, EventlogReader *reader, GError **error)
{
    GError *failure = NULL;

    for (EventlogRecord record; !has_enough(watch) && eventlog_reader_next(reader, &record, &failure);) {
        if (is_watched(watch, &record))
            note_record(watch, &record);
    }
    if (!failure)
        return true;
    g_propagate_error(error, failure);
    return false;
}

static bool follow(Watch *watch, EventlogReader *reader, GError **error)
{
    double deadline = clock_boot() + watch->seconds;

    while (catch_up(watch, reader, error)) {
        if (has_enough(watch)) {
            /* Scripts match HTCondor's spelling. */
            printf("Specifed number of jobs (%" PRId64 ") done.\n", watch->wanted);
            return true;
        }
        if (!watch->wanted && !g_hash_table_size(watch->unfinished)) {
            puts("All jobs done.");
            return true;
        }
        if (watch->has_selector && !watch->saw_job)
            return fail(error, "%s does not mention that job", watch->path);
        if (clock_boot() >= deadline) {
            puts("Time expired.");
            return false;
        }
        fflush(stdout);
        eventlog_reader_wait(reader, deadline - clock_boot());
    }
    return false;
}

static int run(Args *args, GError **error)
{
    g_autoptr(GHashTable) unfinished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Watch watch = {.seconds = INFINITY, .unfinished = unfinished};

    for (Arg arg; args_next(args, &arg);) {
        if (!take(&watch, &arg, error))
            return EXIT_FAILURE;
    }
    if (!watch.path) {
        fail(error, "name the event log to follow: the `log` of the submit file");
        return EXIT_FAILURE;
    }
    g_autoptr(EventlogReader) reader = eventlog_reader_open(watch.path, error);
    return reader && follow(&watch, reader, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_wait = {
    .name = "wait",
    .usage = "[FLAGS] LOG [CLUSTER[.PROC]]",
    .summary = "Wait until the jobs of an event log have ended",
    .examples = "kuntur wait jobs.log\n"
                "kuntur wait -wait 60 jobs.log 12.0",
    .details =
        "The exit status is 0 once they have completed or been removed, whatever their own exit codes, and 1 if the\n"
        "time runs out. A job on hold has not ended.",
    .flags = {flags},
    .run = run,
};

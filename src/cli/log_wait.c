#include "cli/log_wait.h"
#include "base/clock.h"
#include "eventlog/reader.h"
#include "job/event.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    const LogWait *wish;
    bool has_selector;
    JobId selector;
    int subproc;            /* -1 for any */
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
    if (watch->wish->echoes)
        fputs(record->text, stdout);
    if (watch->wish->prints_status)
        print_status(job, record);
    if (has_ended || record->event == EVENT_CLUSTER_REMOVE)
        g_hash_table_remove(watch->unfinished, job);
    else if (record->event == EVENT_SUBMIT || record->event == EVENT_CLUSTER_SUBMIT)
        g_hash_table_add(watch->unfinished, g_steal_pointer(&job));
}

static bool has_enough(const Watch *watch)
{
    return watch->wish->wanted && watch->ended >= watch->wish->wanted;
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
    double deadline = clock_boot() + watch->wish->seconds;

    while (catch_up(watch, reader, error)) {
        if (has_enough(watch)) {
            /* Scripts match HTCondor's spelling. */
            printf("Specifed number of jobs (%" PRId64 ") done.\n", watch->wish->wanted);
            return true;
        }
        if (!watch->wish->wanted && !g_hash_table_size(watch->unfinished)) {
            puts("All jobs done.");
            return true;
        }
        if (watch->has_selector && !watch->saw_job)
            return fail(error, "%s does not mention that job", watch->wish->path);
        if (clock_boot() >= deadline) {
            puts("Time expired.");
            return false;
        }
        fflush(stdout);
        eventlog_reader_wait(reader, deadline - clock_boot());
    }
    return false;
}

bool log_wait(const LogWait *wish, GError **error)
{
    g_autoptr(GHashTable) unfinished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Watch watch = {wish, .unfinished = unfinished};

    if (wish->job && !take_selector(&watch, wish->job, error))
        return false;

    g_autoptr(EventlogReader) reader = eventlog_reader_open(wish->path, error);
    return reader && follow(&watch, reader, error);
}

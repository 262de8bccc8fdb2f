#include "dag/logbook.h"
#include "base/fd.h"
#include "base/lock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* The first line; the job follows. A file that starts otherwise, as HTCondor's does, holds no past. */
static const char HEADING[] = "kuntur-dag-1 ";

struct Logbook {
    char *path;
    Fd file;
    GString *batch;
    int64_t events_seen, events_written;
    bool has_synced_name;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Logbook, logbook_free)

void logbook_free(Logbook *logbook)
{
    fd_close(&logbook->file);
    g_string_free(logbook->batch, TRUE);
    g_free(logbook->path);
    g_free(logbook);
}

void logbook_delete(Logbook *logbook)
{
    unlink(logbook->path);
}

/* Writing */

void logbook_note_node(Logbook *logbook, const NodeRun *run)
{
    const NodeRecord *now = &run->now;

    g_string_append_printf(logbook->batch, "node %d %d %d %d %d %d %d %s\n", (int)now->stage, now->retry, now->cluster,
                           now->jobs, now->pre_result, now->job_result, now->result, run->node->name);
}

void logbook_note_ending(Logbook *logbook, const DagTally *tally)
{
    g_string_append_printf(logbook->batch, "ending %d %d\n", (int)tally->status, tally->exit_code);
}

void logbook_note_events(Logbook *logbook, int64_t seen)
{
    logbook->events_seen = MAX(logbook->events_seen, seen);
}

bool logbook_write(Logbook *logbook, bool sync, GError **error)
{
    if (logbook->batch->len || logbook->events_seen != logbook->events_written)
        g_string_append_printf(logbook->batch, "seen %" PRId64 "\n", logbook->events_seen);
    if (!fd_write_all(logbook->file, logbook->batch->str, logbook->batch->len) ||
        (sync && fdatasync(logbook->file) < 0))
        return fail_errno(error, "cannot write %s", logbook->path);
    if (sync && !logbook->has_synced_name) {
        sync_folder_of(logbook->path);
        logbook->has_synced_name = true;
    }
    g_string_truncate(logbook->batch, 0);
    logbook->events_written = logbook->events_seen;
    return true;
}

/* Reading */

/* Reads the word and `count` numbers, and returns what follows them and one blank. NULL if the line is another. */
static const char *read_numbers(const char *line, const char *word, int64_t *numbers, int count)
{
    if (strncmp(line, word, strlen(word)) != 0)
        return NULL;
    line += strlen(word);
    for (char *rest; count--; line = rest) {
        *numbers++ = g_ascii_strtoll(line, &rest, 10);
        if (rest == line)
            return NULL;
    }
    return line + (*line == ' ');
}

static bool read_line(const char *line, const Dag *dag, LogbookPast *past)
{
    int64_t value[7];
    const char *name = read_numbers(line, "node", value, G_N_ELEMENTS(value));

    if (read_numbers(line, "ending", value, 2)) {
        past->dag = (DagPast){past->dag.records, true, (DagStatus)value[0], (int)value[1]};
        return true;
    }
    if (!name)
        return read_numbers(line, "seen", &past->events_seen, 1) != NULL;

    NodeRecord record = {(NodeStage)value[0], (int)value[1], (int)value[2], (int)value[3],
                         (int)value[4],       (int)value[5], (int)value[6]};
    const DagNode *node = dag_find(dag, name);
    if (value[0] <= STAGE_UNREADY || value[0] > STAGE_FAILED || (stage_has_jobs(record.stage) && record.jobs <= 0))
        return false;
    if (node)
        past->dag.records[node->index] = record;
    return true;
}

/* The length of the heading and the whole batches. */
static size_t whole_length(const char *text, size_t length)
{
    for (const char *end; (end = memrchr(text, '\n', length)); length = end - text) {
        const char *before = memrchr(text, '\n', end - text);
        if (!before || strncmp(before, "\nseen ", strlen("\nseen ")) == 0)
            return end + 1 - text;
    }
    return 0;
}

static bool read_batches(const Logbook *logbook, GString *text, const Dag *dag, LogbookPast *past, GError **error)
{
    Origin origin = {logbook->path, 1};

    past->exists = true;
    past->dag.records = g_new0(NodeRecord, dag->nodes->len + 1); /* not NULL even for an empty DAG */
    for (char *line = strchr(text->str, '\n') + 1, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        origin.line++;
        if (!read_line(line, dag, past) && !g_str_has_prefix(line, HEADING))
            return fail_at(error, &origin, "this line is damaged; delete the file to start from the last rescue file");
    }
    return true;
}

/* Closing any other descriptor of the file would drop the lock. */
static GString *read_whole(const Logbook *logbook, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[BUFSIZ];
    ssize_t count;

    while ((count = TEMP_FAILURE_RETRY(read(logbook->file, chunk, sizeof chunk))) > 0)
        g_string_append_len(text, chunk, count);
    if (count < 0) {
        fail_errno(error, "cannot read %s", logbook->path);
        return NULL;
    }
    g_string_truncate(text, g_str_has_prefix(text->str, HEADING) ? whole_length(text->str, text->len) : 0);
    return g_steal_pointer(&text);
}

static bool take_lock(Logbook *logbook, GError **error)
{
    pid_t holder;

    logbook->file = lock_take(logbook->path, &holder, error);
    if (holder) {
        g_clear_error(error);
        fail(error, "another condor_dagman (process %d) runs this DAG and holds %s; wait for it, or remove its job",
             holder, logbook->path);
    }
    return logbook->file >= 0;
}

Logbook *logbook_open(const char *path, const Dag *dag, const char *job, bool starts_over, LogbookPast *past,
                      GError **error)
{
    g_autoptr(Logbook) logbook =
        g_memdup2(&(Logbook){g_strdup(path), -1, .batch = g_string_new(NULL)}, sizeof(Logbook));
    g_autofree char *heading = g_strconcat(HEADING, job, "\n", NULL);
    g_autoptr(GString) text = take_lock(logbook, error) ? read_whole(logbook, error) : NULL;

    if (!text)
        return NULL;

    /* A job that takes a past over adds a heading of its own. */
    bool is_own = strstr(text->str, heading);
    if (text->len && (is_own || !starts_over) && !read_batches(logbook, text, dag, past, error))
        return NULL;
    if (!is_own && past->dag.is_ending) {
        g_free(past->dag.records);
        *past = (LogbookPast){0};
    }

    off_t kept = past->exists ? (off_t)text->len : 0;
    if (ftruncate(logbook->file, kept) < 0 || lseek(logbook->file, kept, SEEK_SET) < 0) {
        fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    logbook->events_seen = logbook->events_written = past->events_seen;
    g_string_append(logbook->batch, is_own ? "" : heading);
    return g_steal_pointer(&logbook);
}

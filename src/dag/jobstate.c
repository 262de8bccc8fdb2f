#include "dag/jobstate.h"
#include "dag/debug_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

struct JobstateLog {
    FILE *file;              /* NULL if there is no log */
    unsigned first_sequence; /* the highest that earlier processes have used */
    bool is_replaying;       /* an earlier process has written what the last event leads to */
};

/* The number ends each of a node's lines. */
static unsigned last_sequence(FILE *file)
{
    g_autofree char *line = NULL;
    size_t size = 0;
    guint64 last = 0;

    while (getline(&line, &size, file) > 0) {
        const char *word = strrchr(line, ' ');
        last = MAX(last, word ? g_ascii_strtoull(word, NULL, 10) : 0);
    }
    return (unsigned)last;
}

JobstateLog *jobstate_open(const char *path, GError **error)
{
    FILE *file = path ? fopen(path, "a+e") : NULL;

    if (path && !file) {
        fail_errno(error, "cannot write the JOBSTATE_LOG %s", path);
        return NULL;
    }
    return g_memdup2(&(JobstateLog){file, .first_sequence = file ? last_sequence(file) : 0}, sizeof(JobstateLog));
}

void jobstate_free(JobstateLog *log)
{
    g_clear_pointer(&log->file, fclose);
    g_free(log);
}

void jobstate_flush(JobstateLog *log)
{
    if (log->file)
        fflush(log->file);
}

void jobstate_note(JobstateLog *log, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (log->file)
        fprintf(log->file, "%" PRId64 " INTERNAL *** %s ***\n", (int64_t)time(NULL), note);
}

static void write_line(const JobstateLog *log, const NodeRun *run, int64_t when, const char *step, const char *detail)
{
    fprintf(log->file, "%" PRId64 " %s %s %s - - %u\n", when ? when : (int64_t)time(NULL), run->node->name, step,
            detail, log->first_sequence + run->sequence);
}

static void write_job_line(const JobstateLog *log, const NodeRun *run, int64_t when, const char *step, JobId id)
{
    g_autofree char *detail = id.cluster < 0 ? g_strdup("-") : g_strdup_printf("%d.%d", id.cluster, id.proc);

    write_line(log, run, when, step, detail);
}

static void write_script_line(const JobstateLog *log, const DagNews *news, const char *step)
{
    g_autofree char *name = g_strconcat(dag_script_name(news->script), "_SCRIPT_", step, NULL);
    int cluster = news->script == DAG_SCRIPT_PRE ? -1 : node_job_id(news->run).cluster;

    write_job_line(log, news->run, 0, name, (JobId){cluster, 0});
}

void jobstate_news(JobstateLog *log, const DagNews *news)
{
    const NodeRun *run = news->run;

    if (!log->file)
        return;
    if (news->kind == NEWS_JOB_EVENT) {
        log->is_replaying = news->event->is_replayed;
        if (!log->is_replaying)
            write_job_line(log, run, news->event->time, node_event_name(news->event->event), news->event->id);
    } else if (news->kind == NEWS_JOBS_ENDED && !log->is_replaying) {
        g_autofree char *result = g_strdup_printf("%d", run->now.job_result);
        write_line(log, run, 0, run->now.job_result ? "JOB_FAILURE" : "JOB_SUCCESS", result);
    } else if (news->kind == NEWS_SCRIPT_STARTED) {
        write_script_line(log, news, "STARTED");
    } else if (news->kind == NEWS_SCRIPT_ENDED) {
        if (news->script == DAG_SCRIPT_POST)
            write_script_line(log, news, "TERMINATED");
        write_script_line(log, news, news->result ? "FAILURE" : "SUCCESS");
    } else if (news->kind == NEWS_PRE_SKIP) {
        write_job_line(log, run, 0, "PRESKIP", node_job_id(run));
    }
}

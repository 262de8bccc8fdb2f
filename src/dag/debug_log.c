#include "dag/debug_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static FILE *file;
static int chosen_level = DEBUG_NODES;

bool debug_log_open(const char *path, GError **error)
{
    file = fopen(path, "ae");
    return file || fail_errno(error, "cannot write %s", path);
}

void debug_log_close(void)
{
    g_clear_pointer(&file, fclose);
}

void debug_log_set_level(int level)
{
    chosen_level = level;
}

void debug_log_flush(void)
{
    fflush(file);
}

typedef struct {
    char text[32];
} LineStamp;

static LineStamp stamp_of(time_t when)
{
    LineStamp stamp;
    struct tm parts;

    localtime_r(&when, &parts);
    g_snprintf(stamp.text, sizeof stamp.text, "%02d/%02d/%02d %02d:%02d:%02d", parts.tm_mon + 1, parts.tm_mday,
               parts.tm_year % 100, parts.tm_hour, parts.tm_min, parts.tm_sec);
    return stamp;
}

void debug_log(DebugLevel level, const char *format, ...)
{
    va_list arguments;

    if ((int)level > chosen_level)
        return;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(file ? file : stderr, "%s %s\n", stamp_of(time(NULL)).text, g_strdelimit(line, "\r\n", ' '));
}

void debug_log_warning(GError **error)
{
    if (*error)
        debug_log(DEBUG_ALWAYS, "Warning: %s", (*error)->message);
    g_clear_error(error);
}

const char *node_event_name(JobEvent event)
{
    static const char *const names[] = {
        [EVENT_SUBMIT] = "SUBMIT",
        [EVENT_EXECUTE] = "EXECUTE",
        [EVENT_EVICTED] = "JOB_EVICTED",
        [EVENT_TERMINATED] = "JOB_TERMINATED",
        [EVENT_ABORTED] = "JOB_ABORTED",
        [EVENT_SUSPENDED] = "JOB_SUSPENDED",
        [EVENT_UNSUSPENDED] = "JOB_UNSUSPENDED",
        [EVENT_HELD] = "JOB_HELD",
        [EVENT_RELEASED] = "JOB_RELEASED",
        [EVENT_RECONNECT_FAILED] = "JOB_RECONNECT_FAILED",
    };

    return (size_t)event < G_N_ELEMENTS(names) && names[event] ? names[event] : "GENERIC";
}

/* Failures */

static char *describe(int result)
{
    if (result > 0)
        return g_strdup_printf("failed with status %d", result);
    return g_strdup_printf("died on signal %d", -result);
}

static char *jobs_failure(const NodeRun *run)
{
    JobId id = node_job_id(run);
    int result = run->now.job_result;

    if (result == RESULT_NOT_SUBMITTED)
        return g_strdup("Job submit failed");
    if (result == RESULT_REMOVED)
        return g_strdup_printf("HTCondor reported ULOG_JOB_ABORTED event for job proc (%d.%d.0)", id.cluster, id.proc);
    return g_strdup_printf("Job proc (%d.%d.0) failed with %s %d", id.cluster, id.proc,
                           result > 0 ? "status" : "signal", abs(result));
}

char *node_failure(const NodeRun *run)
{
    const NodeRecord *now = &run->now;
    bool is_pre = now->job_result == RESULT_PRE_FAILED && now->result == now->pre_result;
    g_autofree char *how = describe(now->result);
    g_autofree char *cause = is_pre                                ? g_strconcat("PRE Script ", how, NULL)
                             : run->node->scripts[DAG_SCRIPT_POST] ? g_strconcat("POST Script ", how, NULL)
                                                                   : jobs_failure(run);

    return now->retry ? g_strdup_printf("%s (after %d node retries)", cause, now->retry) : g_steal_pointer(&cause);
}

void debug_log_failures(const Dag *dag, const DagEngine *engine)
{
    if (!engine_tally(engine)->nodes[STAGE_FAILED])
        return;
    debug_log(DEBUG_ALWAYS, "ERROR: the following job(s) failed:");
    for (guint i = 0; i < dag->nodes->len; i++) {
        const NodeRun *run = engine_run(engine, dag_node(dag, i));
        if (run->now.stage != STAGE_FAILED)
            continue;
        g_autofree char *failure = node_failure(run);
        debug_log(DEBUG_ALWAYS, "---------------------- Node ----------------------");
        debug_log(DEBUG_ALWAYS, "      Node Name: %s", run->node->name);
        debug_log(DEBUG_ALWAYS, "Node return val: %d", run->now.result);
        debug_log(DEBUG_ALWAYS, "          Error: %s", failure);
    }
    debug_log(DEBUG_ALWAYS, "---------------------------------------\t<END>");
}

/* Progress */

void debug_log_tally(const DagTally *tally)
{
    static const char *const names[] = {
        [DAG_OK] = "OK",         [DAG_ERROR] = "ERROR", [DAG_NODE_FAILED] = "NODE_FAILED",
        [DAG_ABORTED] = "ABORT", [DAG_REMOVED] = "RM",  [DAG_HALTED] = "HALTED"};
    const unsigned *nodes = tally->nodes;
    const char *name = (size_t)tally->status < G_N_ELEMENTS(names) ? names[tally->status] : NULL;

    debug_log(DEBUG_ALWAYS, "DAG status: %d (DAG_STATUS_%s)", (int)tally->status, name ? name : "ERROR");
    debug_log(DEBUG_ALWAYS, "Of %u nodes total:", tally->total);
    debug_log(DEBUG_ALWAYS, " Done     Pre   Queued    Post   Ready   Un-Ready   Failed   Futile");
    debug_log(DEBUG_ALWAYS, "  ===     ===      ===     ===     ===        ===      ===      ===");
    debug_log(DEBUG_ALWAYS, "%5u   %5u    %5u   %5u   %5u      %5u    %5u    %5u", nodes[STAGE_DONE], nodes[STAGE_PRE],
              nodes[STAGE_SUBMITTING] + nodes[STAGE_QUEUED], nodes[STAGE_POST], nodes[STAGE_READY],
              nodes[STAGE_UNREADY], nodes[STAGE_FAILED], nodes[STAGE_FUTILE]);
    debug_log(DEBUG_ALWAYS, "%" PRId64 " job proc(s) currently held", tally->jobs[PROC_HELD]);
}

static void log_event(const char *event, const NodeRun *run, JobId id, int64_t when)
{
    debug_log(DEBUG_NODES, "Event: ULOG_%s for HTCondor Node %s (%d.%d.0) {%s}", event, run->node->name, id.cluster,
              id.proc, stamp_of(when ? when : time(NULL)).text);
}

static void log_job_event(const NodeRun *run, const NodeEvent *event)
{
    const char *name = run->node->name;
    JobId id = event->id;

    log_event(node_event_name(event->event), run, id, event->time);
    if (event->event == EVENT_HELD)
        debug_log(DEBUG_NODES, "  Hold reason: %s", event->detail);
    else if (event->event == EVENT_TERMINATED && !event->result)
        debug_log(DEBUG_NODES, "Node %s job proc (%d.%d.0) completed successfully.", name, id.cluster, id.proc);
    else if (event->event == EVENT_TERMINATED)
        debug_log(DEBUG_NODES, "Node %s job proc (%d.%d.0) failed with %s %d.", name, id.cluster, id.proc,
                  event->result > 0 ? "status" : "signal", abs(event->result));
}

static void log_script_end(const NodeRun *run, DagScriptKind kind, int result)
{
    g_autofree char *how = result ? describe(result) : g_strdup("completed successfully.");

    if (kind == DAG_SCRIPT_POST)
        log_event("POST_SCRIPT_TERMINATED", run, (JobId){node_job_id(run).cluster, 0}, 0);
    debug_log(DEBUG_NODES, "%s Script of %s %s %s", dag_script_name(kind),
              kind == DAG_SCRIPT_PRE && result > 0 ? "Node" : "node", run->node->name, how);
}

void debug_log_news(const DagNews *news)
{
    const NodeRun *run = news->run;

    switch (news->kind) {
    case NEWS_FIRST_START:
        if (run->node->kind == DAG_NODE_FINAL)
            debug_log(DEBUG_ALWAYS, "Starting final node...");
        break;
    case NEWS_JOB_EVENT:
        if (!news->event->is_replayed)
            log_job_event(run, news->event);
        break;
    case NEWS_JOBS_ENDED:
        debug_log(DEBUG_NODES, "Node %s job(s) have exited the queue", run->node->name);
        break;
    case NEWS_SCRIPT_STARTED:
        debug_log(DEBUG_NODES, "Running %s script of Node %s...", dag_script_name(news->script), run->node->name);
        break;
    case NEWS_SCRIPT_ENDED:
        log_script_end(run, news->script, news->result);
        break;
    case NEWS_PRE_SKIP:
        debug_log(DEBUG_NODES, "PRE_SKIP return value %d indicates we are done (successfully) with node %s",
                  run->node->pre_skip, run->node->name);
        log_event("PRESKIP", run, node_job_id(run), 0);
        break;
    case NEWS_RETRY:
        debug_log(DEBUG_NODES, "Retrying node %s (retry #%d of %d)...", run->node->name, run->now.retry + 1,
                  run->node->retries);
        break;
    case NEWS_RECORD:
    case NEWS_ENDING:
        break;
    }
}

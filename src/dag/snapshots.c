#include "dag/snapshots.h"
#include "base/clock.h"
#include "base/version.h"
#include "classad/print.h"
#include "dag/debug_log.h"

#include <inttypes.h>
#include <jansson.h>

static DagMark mark_of(const DagNode *node, void *engine)
{
    const NodeRecord *now = &engine_run(engine, node)->now;
    DagMark mark = {DAG_MARK_ACTIVE, now->retry};

    if (now->stage == STAGE_DONE || now->stage == STAGE_FAILED)
        mark.state = now->stage == STAGE_DONE ? DAG_MARK_DONE : DAG_MARK_FAILED;
    else if (now->stage == STAGE_UNREADY || now->stage == STAGE_READY || now->stage == STAGE_FUTILE)
        mark.state = DAG_MARK_WAITING;
    return mark;
}

DagProgress snapshot_progress(const DagEngine *engine)
{
    return (DagProgress){mark_of, (void *)engine};
}

static bool replace_file(const char *path, const char *text, GError **error)
{
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

/* The node status file */

/* HTCondor's numbers. */
static const struct {
    int number;
    const char *name;
} statuses[] = {
    [STAGE_UNREADY] = {0, "NOT_READY"}, [STAGE_READY] = {1, "READY"},
    [STAGE_PRE] = {2, "PRERUN"},        [STAGE_SUBMITTING] = {3, "SUBMITTED"},
    [STAGE_QUEUED] = {3, "SUBMITTED"},  [STAGE_POST] = {4, "POSTRUN"},
    [STAGE_DONE] = {5, "DONE"},         [STAGE_FAILED] = {6, "ERROR"},
    [STAGE_FUTILE] = {7, "FUTILE"},
};

static void append_string(GString *out, const char *before, const char *text, const char *after)
{
    g_autoptr(Expr) literal = expr_new_string(text);

    expr_print(g_string_append(out, before), literal, SYNTAX_NEW);
    g_string_append(out, after);
}

static void append_count(GString *out, const char *name, int64_t count)
{
    g_string_append_printf(out, "  %s = %" PRId64 ";\n", name, count);
}

static void append_time(GString *out, const char *name, int64_t when)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(when);
    g_autofree char *text = when ? g_date_time_format(date, "%a %b %_d %H:%M:%S %Y") : g_strdup("none");

    g_string_append_printf(out, "  %s = %" PRId64 "; /* \"%s\" */\n", name, when, text);
}

static void append_dag(GString *out, const DagOptions *options, const DagTally *tally, int64_t now, bool is_last)
{
    NodeStage stage = !is_last ? STAGE_QUEUED : tally->exit_code ? STAGE_FAILED : STAGE_DONE;
    const char *note = stage == STAGE_QUEUED          ? ""
                       : stage == STAGE_DONE          ? "success"
                       : tally->status == DAG_REMOVED ? "removed"
                       : tally->status == DAG_ABORTED ? "aborted"
                                                      : "failed";

    g_string_append(out, "[\n  Type = \"DagStatus\";\n  DagFiles = {\n");
    for (guint i = 0; i < options->dag_files->len; i++)
        append_string(out, "    ", options->dag_files->pdata[i], i + 1 < options->dag_files->len ? ",\n" : "\n  };\n");
    append_time(out, "Timestamp", now);
    g_string_append_printf(out, "  DagStatus = %d; /* \"STATUS_%s (%s)\" */\n", statuses[stage].number,
                           statuses[stage].name, note);
    append_count(out, "NodesTotal", tally->total);
    append_count(out, "NodesDone", tally->nodes[STAGE_DONE]);
    append_count(out, "NodesPre", tally->nodes[STAGE_PRE]);
    append_count(out, "NodesQueued", tally->nodes[STAGE_SUBMITTING] + tally->nodes[STAGE_QUEUED]);
    append_count(out, "NodesPost", tally->nodes[STAGE_POST]);
    append_count(out, "NodesReady", tally->nodes[STAGE_READY]);
    append_count(out, "NodesUnready", tally->nodes[STAGE_UNREADY]);
    append_count(out, "NodesFutile", tally->nodes[STAGE_FUTILE]);
    append_count(out, "NodesFailed", tally->nodes[STAGE_FAILED]);
    append_count(out, "JobProcsHeld", tally->jobs[PROC_HELD]);
    g_string_append_printf(out, "  JobProcsIdle = %" PRId64 "; /* includes held */\n]\n",
                           tally->jobs[PROC_IDLE] + tally->jobs[PROC_HELD]);
}

static void append_node(GString *out, const NodeRun *run)
{
    NodeStage stage = run->now.stage;
    g_autofree char *failure = stage == STAGE_FAILED ? node_failure(run) : NULL;
    int jobs[PROC_STATES] = {0};

    for (int proc = 0; stage_has_jobs(stage) && !run->abandoned && proc < run->now.jobs; proc++)
        jobs[run->procs[proc].state]++;

    const char *details = failure                             ? failure
                          : stage == STAGE_FUTILE             ? "Had an ancestor node fail"
                          : jobs[PROC_RUNNING]                ? "not_idle"
                          : jobs[PROC_IDLE] + jobs[PROC_HELD] ? "idle"
                                                              : "";
    append_string(out, "[\n  Type = \"NodeStatus\";\n  Node = ", run->node->name, ";\n");
    g_string_append_printf(out, "  NodeStatus = %d; /* \"STATUS_%s\" */\n", statuses[stage].number,
                           statuses[stage].name);
    append_string(out, "  StatusDetails = ", details, ";\n");
    append_count(out, "RetryCount", run->now.retry);
    append_count(out, "JobProcsQueued", jobs[PROC_IDLE] + jobs[PROC_RUNNING] + jobs[PROC_HELD]);
    append_count(out, "JobProcsHeld", jobs[PROC_HELD]);
    g_string_append(out, "]\n");
}

bool snapshot_status(const Dag *dag, const DagOptions *options, const DagEngine *engine, bool is_last, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    int64_t now = (int64_t)clock_wall();

    append_dag(out, options, engine_tally(engine), now, is_last);
    for (guint i = 0; i < dag->nodes->len; i++) {
        if (dag_node(dag, i)->kind != DAG_NODE_SERVICE)
            append_node(out, engine_run(engine, dag_node(dag, i)));
    }
    g_string_append(out, "[\n  Type = \"StatusEnd\";\n");
    append_time(out, "EndTime", now);
    append_time(out, "NextUpdate", is_last ? 0 : now + dag->status.seconds);
    return replace_file(dag->status.file, g_string_append(out, "]\n")->str, error);
}

/* Metrics */

typedef struct {
    int all, failed, succeeded;
} Outcomes;

static void put_int(json_t *object, const char *name, int64_t value)
{
    json_object_set_new(object, name, json_integer(value));
}

static void put_outcomes(json_t *object, const char *name, Outcomes outcomes)
{
    g_autofree char *failed = g_strconcat(name, "_failed", NULL);
    g_autofree char *succeeded = g_strconcat(name, "_succeeded", NULL);

    put_int(object, name, outcomes.all);
    put_int(object, failed, outcomes.failed);
    put_int(object, succeeded, outcomes.succeeded);
}

static void put_nodes(json_t *object, const Dag *dag, const DagEngine *engine)
{
    Outcomes plain = {0}, subdags = {0}, services = {0};
    int run = 0;

    for (guint i = 0; i < dag->nodes->len; i++) {
        const DagNode *node = dag_node(dag, i);
        NodeStage stage = engine_run(engine, node)->now.stage;
        Outcomes *kind = node->kind == DAG_NODE_SUBDAG ? &subdags : node->kind == DAG_NODE_SERVICE ? &services : &plain;
        kind->all++;
        kind->failed += stage == STAGE_FAILED;
        kind->succeeded += stage == STAGE_DONE && !node->done;
        run += stage == STAGE_FAILED || (stage == STAGE_DONE && !node->done);
    }
    json_object_set_new(object, "has_final_node", json_boolean(dag->final));
    put_outcomes(object, "nodes", plain);
    put_outcomes(object, "dag_nodes", subdags);
    put_int(object, "provisioner_nodes", dag->provisioner != NULL);
    put_outcomes(object, "service_nodes", services);
    put_int(object, "total_nodes", dag->nodes->len);
    put_int(object, "total_nodes_run", run);
}

static json_t *id_text(int cluster)
{
    return cluster ? json_sprintf("%d", cluster) : json_string("");
}

bool snapshot_metrics(const Dag *dag, const DagOptions *options, const DagEngine *engine, const DagMetrics *metrics,
                      GError **error)
{
    const DagTally *tally = engine_tally(engine);
    double now = clock_wall();
    json_auto_t *object = json_pack(
        "{s:s, s:s, s:s, s:i, s:f, s:f, s:f, s:i, s:o, s:o, s:i}", "client", "condor_dagman", "version",
        CONDOR_VERSION_NUMBER, "type", "metrics", "metrics_version", 2, "start_time", metrics->start_time, "end_time",
        now, "duration", now - metrics->start_time, "exitcode", tally->exit_code, "dagman_id", id_text(metrics->id),
        "parent_dagman_id", id_text(metrics->parent_id), "rescue_dag_number", metrics->rescue_number);

    put_nodes(object, dag, engine);
    put_int(object, "jobs_submitted", tally->jobs_submitted);
    put_int(object, "jobs_succeeded", tally->jobs[PROC_ENDED] - tally->jobs_failed);
    put_int(object, "jobs_failed", tally->jobs_failed);
    put_int(object, "DagStatus", tally->status);

    g_autofree char *path = dag_file_name(options, ".metrics");
    g_autofree char *json = json_dumps(object, JSON_INDENT(4) | JSON_REAL_PRECISION(13));
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    return replace_file(path, text, error);
}

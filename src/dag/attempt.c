/* A node's way through its stages, and what its end means for its children. */
#include "dag/engine_private.h"

#include <math.h>

/* A later process can work out for itself that a node is ready to begin, and from the log that its jobs have ended. */
static bool is_worth_recording(const NodeRun *run)
{
    const NodeRecord *now = &run->now;

    if (now->stage == STAGE_PRE || now->stage == STAGE_READY)
        return now->retry || now->pre_result != RESULT_NO_PRE;
    return now->stage != STAGE_FUTILE && !(now->stage == STAGE_POST && now->cluster);
}

static void count_node(DagEngine *engine, const NodeRun *run, int change)
{
    if (run->node->kind == DAG_NODE_SERVICE)
        return;
    engine->tally.total += change;
    engine->tally.nodes[run->now.stage] += change;
    if (run->now.stage == STAGE_FAILED && engine->tally.status == DAG_OK)
        engine->tally.status = DAG_NODE_FAILED;
}

void attempt_set_stage(DagEngine *engine, NodeRun *run, NodeStage stage)
{
    count_node(engine, run, -1);
    run->now.stage = stage;
    count_node(engine, run, 1);
    if (is_worth_recording(run))
        engine_tell(engine, (DagNews){NEWS_RECORD, .run = run});
}

/* Beginning */

static int submit_task(const NodeRun *run)
{
    return is_in_graph(run) ? TASK_SUBMIT : TASK_SUBMIT_AT_ONCE;
}

static void enter(DagEngine *engine, NodeRun *run, NodeStage stage, bool at_front)
{
    attempt_set_stage(engine, run, stage);
    engine_line_up(engine, run,
                   stage == STAGE_PRE    ? DAG_SCRIPT_PRE
                   : stage == STAGE_POST ? DAG_SCRIPT_POST
                                         : submit_task(run),
                   at_front);
}

static void begin_attempt(DagEngine *engine, NodeRun *run, int retry, bool at_front)
{
    run->now = (NodeRecord){run->now.stage, retry, .pre_result = RESULT_NO_PRE};
    run->refusals = 0;
    run->sequence = ++engine->attempts;
    enter(engine, run, run->node->scripts[DAG_SCRIPT_PRE] ? STAGE_PRE : STAGE_READY, at_front);
}

void attempt_start(DagEngine *engine, NodeRun *run)
{
    if (run->now.stage != STAGE_UNREADY || run->unmet || run->abandoned)
        return;
    engine_tell(engine, (DagNews){NEWS_FIRST_START, .run = run});
    begin_attempt(engine, run, 0, engine->policy.depth_first);
}

/* Children */

static void satisfy(DagEngine *engine, const DagLink *link)
{
    if (--engine->links[link->index].unmet)
        return;
    for (unsigned i = 0; i < link->child_count; i++) {
        NodeRun *child = run_of(engine, link->children[i]);
        child->unmet--;
        if (engine->phase == PHASE_NODES)
            attempt_start(engine, child);
    }
}

/* A chain can be far longer than the stack is deep. */
static void doom(DagEngine *engine, const DagLink *first)
{
    g_autoptr(GPtrArray) links = g_ptr_array_new();

    for (g_ptr_array_add(links, (void *)first); links->len;) {
        const DagLink *link = g_ptr_array_steal_index_fast(links, links->len - 1);
        if (engine->links[link->index].is_doomed)
            continue;
        engine->links[link->index].is_doomed = true;
        for (unsigned i = 0; i < link->child_count; i++) {
            NodeRun *child = run_of(engine, link->children[i]);
            if (child->now.stage != STAGE_UNREADY)
                continue;
            attempt_set_stage(engine, child, STAGE_FUTILE);
            for (unsigned j = 0; j < child->node->releases_count; j++)
                g_ptr_array_add(links, child->node->releases[j]);
        }
    }
}

static void tell_children(DagEngine *engine, const NodeRun *run)
{
    for (unsigned i = 0; i < run->node->releases_count; i++) {
        const DagLink *link = run->node->releases[i];
        (run->now.stage == STAGE_DONE || link->weak ? satisfy : doom)(engine, link);
    }
}

/* Ending */

static bool aborts(const NodeRun *run, int result)
{
    return run->node->has_abort_on && result == run->node->abort_on;
}

static bool may_retry(const NodeRun *run)
{
    const DagNode *node = run->node;

    return run->now.retry < node->retries && run->now.job_result != RESULT_NOT_SUBMITTED &&
           !(node->has_unless_exit && run->now.result == node->unless_exit);
}

static void abort_dag(DagEngine *engine, const DagNode *node)
{
    if (!engine->tally.is_ending)
        engine_stop(engine, DAG_ABORTED, (node->has_abort_return ? node->abort_return : node->abort_on) & 0xFF);
}

static void end_attempt(DagEngine *engine, NodeRun *run, int result)
{
    g_clear_pointer(&run->procs, g_free);
    run->now.result = result;
    if (result && !aborts(run, result) && may_retry(run)) {
        engine_tell(engine, (DagNews){NEWS_RETRY, .run = run});
        begin_attempt(engine, run, run->now.retry + 1, engine->policy.retries_first);
        return;
    }
    attempt_set_stage(engine, run, result ? STAGE_FAILED : STAGE_DONE);
    if (aborts(run, result))
        abort_dag(engine, run->node);
    tell_children(engine, run);
}

void attempt_after_jobs(DagEngine *engine, NodeRun *run, int result)
{
    run->now.job_result = result;
    if (run->node->scripts[DAG_SCRIPT_POST])
        enter(engine, run, STAGE_POST, false);
    else
        end_attempt(engine, run, result);
}

static void after_pre(DagEngine *engine, NodeRun *run, int result)
{
    const DagNode *node = run->node;

    run->now.pre_result = result;
    if (result && node->has_pre_skip && result == node->pre_skip && !aborts(run, result)) {
        engine_tell(engine, (DagNews){NEWS_PRE_SKIP, .run = run});
        attempt_set_stage(engine, run, STAGE_DONE);
        tell_children(engine, run);
    } else if (!result && aborts(run, result)) {
        abort_dag(engine, node);
    } else if (!result) {
        enter(engine, run, STAGE_READY, engine->policy.depth_first || (run->now.retry && engine->policy.retries_first));
    } else if (engine->policy.always_runs_post && node->scripts[DAG_SCRIPT_POST] && !aborts(run, result)) {
        attempt_after_jobs(engine, run, RESULT_PRE_FAILED);
    } else {
        run->now.job_result = RESULT_PRE_FAILED;
        end_attempt(engine, run, result);
    }
}

void engine_script_ended(DagEngine *engine, NodeRun *run, DagScriptKind kind, int result, double now)
{
    const DagScript *script = run->node->scripts[kind];

    engine->tally.scripts[kind]--;
    if (run->abandoned)
        return;
    if (script->defers && result == script->defer_status) {
        engine_defer(engine, run, (int)kind, now + script->defer_seconds);
        return;
    }
    engine_tell(engine, (DagNews){NEWS_SCRIPT_ENDED, run, .script = kind, .result = result});
    if (kind == DAG_SCRIPT_PRE)
        after_pre(engine, run, result);
    else if (kind == DAG_SCRIPT_POST)
        end_attempt(engine, run, result);
}

/* Submission */

void engine_submitting(DagEngine *engine, NodeRun *run, int cluster, int jobs)
{
    run->now.cluster = cluster;
    run->now.jobs = jobs;
    procs_follow(engine, run);
    attempt_set_stage(engine, run, STAGE_SUBMITTING);
}

void engine_submitted(DagEngine *engine, NodeRun *run)
{
    engine->tally.jobs_submitted += run->now.jobs;
    if (!run->abandoned)
        attempt_set_stage(engine, run, STAGE_QUEUED);
}

void engine_refused(DagEngine *engine, NodeRun *run, bool may_pass, double now)
{
    if (run->abandoned)
        return;
    if (run->now.stage == STAGE_SUBMITTING)
        procs_forget(engine, run);
    g_clear_pointer(&run->procs, g_free);
    run->now.cluster = run->now.jobs = 0;
    engine_count_submitted(engine, run, -1);
    if (!may_pass || ++run->refusals >= engine->policy.submit_attempts) {
        attempt_after_jobs(engine, run, RESULT_NOT_SUBMITTED);
        return;
    }
    attempt_set_stage(engine, run, STAGE_READY);
    engine_defer(engine, run, submit_task(run), now + exp2(run->refusals - 1));
}

/* After a restart. The DAG's files may have been edited meanwhile, and have lost a script. */

static void resume(DagEngine *engine, NodeRun *run)
{
    NodeStage stage = run->now.stage;

    if (stage == STAGE_DONE || stage == STAGE_FAILED) {
        tell_children(engine, run);
    } else if (stage == STAGE_QUEUED) {
        run->sequence = ++engine->attempts;
        engine_count_submitted(engine, run, 1);
        engine->tally.jobs_submitted += run->now.jobs;
        procs_follow(engine, run);
        engine_tell(engine, (DagNews){NEWS_RECORD, .run = run});
    } else if (stage != STAGE_UNREADY && stage != STAGE_FUTILE) {
        DagScriptKind kind = stage == STAGE_PRE ? DAG_SCRIPT_PRE : DAG_SCRIPT_POST;
        run->sequence = ++engine->attempts;
        if (stage != STAGE_READY && run->node->scripts[kind])
            enter(engine, run, stage, false);
        else
            enter(engine, run, STAGE_READY, false);
    }
}

void attempts_restore(DagEngine *engine, const NodeRecord *records)
{
    const Dag *dag = engine->dag;

    for (guint i = 0; i < dag->links->len; i++)
        engine->links[i].unmet = ((const DagLink *)dag->links->pdata[i])->parent_count;
    for (guint i = 0; i < dag->nodes->len; i++) {
        const DagNode *node = dag_node(dag, i);
        NodeRun *run = &engine->runs[i];
        *run = (NodeRun){node, .unmet = node->waits_for_count};
        if (records && records[i].stage != STAGE_UNREADY)
            run->now = records[i];
        else if (node->done && is_in_graph(run))
            run->now.stage = STAGE_DONE;
        count_node(engine, run, 1);
    }
    for (guint i = 0; i < dag->nodes->len; i++)
        resume(engine, &engine->runs[i]);
}

/* The jobs of a node's cluster, and when their failures fail the node. */
#include "dag/engine_private.h"

void procs_follow(DagEngine *engine, NodeRun *run)
{
    run->procs = g_new(NodeProc, run->now.jobs);
    run->ended = run->failures = run->holds = 0;
    for (int proc = 0; proc < run->now.jobs; proc++)
        run->procs[proc] = (NodeProc){.state = PROC_IDLE};
    engine->tally.jobs[PROC_IDLE] += run->now.jobs;
    g_hash_table_insert(engine->by_cluster, GINT_TO_POINTER(run->now.cluster), run);
}

void procs_forget(DagEngine *engine, NodeRun *run)
{
    for (int proc = 0; proc < run->now.jobs; proc++)
        engine->tally.jobs[run->procs[proc].state] -= run->procs[proc].state != PROC_ENDED;
    g_hash_table_remove(engine->by_cluster, GINT_TO_POINTER(run->now.cluster));
}

static void end_jobs(DagEngine *engine, NodeRun *run)
{
    engine_count_submitted(engine, run, -1);
    engine_tell(engine, (DagNews){NEWS_JOBS_ENDED, .run = run});
    attempt_after_jobs(engine, run, run->now.job_result);
}

void procs_pretend(DagEngine *engine, NodeRun *run)
{
    JobId id = node_job_id(run);

    engine_tell(engine, (DagNews){NEWS_JOB_EVENT, run, .event = &(NodeEvent){EVENT_SUBMIT, .id = id}});
    engine_tell(engine, (DagNews){NEWS_JOB_EVENT, run, .event = &(NodeEvent){EVENT_TERMINATED, .id = id}});
    end_jobs(engine, run);
}

static void set_state(DagEngine *engine, NodeProc *proc, ProcState state)
{
    engine->tally.jobs[proc->state]--;
    engine->tally.jobs[state]++;
    proc->state = state;
}

static void remove_jobs(DagEngine *engine, NodeRun *run)
{
    if (run->ended < run->now.jobs)
        engine_order(engine, (DagOrder){DAG_REMOVE, run, .cluster = run->now.cluster});
}

static void count_failure(DagEngine *engine, NodeRun *run, int result)
{
    DagTolerance usual = {.jobs = engine->policy.tolerance};
    const DagTolerance *tolerance = run->node->tolerance ? run->node->tolerance : &usual;
    int64_t most = tolerance->is_percentage ? (int64_t)tolerance->jobs * run->now.jobs / 100 : tolerance->jobs;

    engine->tally.jobs_failed++;
    if (run->failures++ != most)
        return;
    run->now.job_result = result;
    if (tolerance->mode == DAG_TOLERANCE_DEFAULT ? engine->policy.fails_fast
                                                 : tolerance->mode == DAG_TOLERANCE_FAIL_FAST)
        remove_jobs(engine, run);
}

static void end_proc(DagEngine *engine, NodeRun *run, NodeProc *proc, int result)
{
    set_state(engine, proc, PROC_ENDED);
    proc->result = result;
    run->ended++;
    if (result)
        count_failure(engine, run, result);
}

static void hold_proc(DagEngine *engine, NodeRun *run, NodeProc *proc, bool is_news)
{
    set_state(engine, proc, PROC_HELD);
    if (is_news && run->node->scripts[DAG_SCRIPT_HOLD])
        engine_line_up(engine, run, DAG_SCRIPT_HOLD, false);
    if (++run->holds == engine->policy.max_holds)
        remove_jobs(engine, run);
}

static void follow_proc(DagEngine *engine, NodeRun *run, NodeProc *proc, const NodeEvent *event)
{
    switch (event->event) {
    case EVENT_EXECUTE:
        set_state(engine, proc, PROC_RUNNING);
        break;
    case EVENT_HELD:
        hold_proc(engine, run, proc, !event->is_replayed);
        break;
    case EVENT_EVICTED:
    case EVENT_RECONNECT_FAILED:
        set_state(engine, proc, proc->state == PROC_HELD ? PROC_HELD : PROC_IDLE);
        break;
    case EVENT_SUBMIT:
    case EVENT_RELEASED:
        set_state(engine, proc, PROC_IDLE);
        break;
    case EVENT_TERMINATED:
    case EVENT_ABORTED:
        end_proc(engine, run, proc, event->event == EVENT_ABORTED ? RESULT_REMOVED : event->result);
        break;
    default:
        break;
    }
}

/* A job that max_materialize keeps back is not idle, and if it is removed only its cluster's last event says so. */
static void follow_cluster(DagEngine *engine, NodeRun *run, JobEvent event)
{
    for (NodeProc *proc = run->procs; proc < run->procs + run->now.jobs; proc++) {
        if (proc->state != PROC_ENDED && event == EVENT_CLUSTER_SUBMIT)
            set_state(engine, proc, PROC_DORMANT);
        else if (proc->state != PROC_ENDED)
            end_proc(engine, run, proc, RESULT_REMOVED);
    }
}

void engine_job_event(DagEngine *engine, const NodeEvent *event)
{
    NodeRun *run = g_hash_table_lookup(engine->by_cluster, GINT_TO_POINTER(event->id.cluster));
    int proc = event->id.proc;

    if (!run)
        return;
    if (event->event == EVENT_CLUSTER_SUBMIT || event->event == EVENT_CLUSTER_REMOVE) {
        follow_cluster(engine, run, event->event);
    } else if (proc >= 0 && proc < run->now.jobs && run->procs[proc].state != PROC_ENDED) {
        engine_tell(engine, (DagNews){NEWS_JOB_EVENT, run, .event = event});
        follow_proc(engine, run, &run->procs[proc], event);
    }
    if (run->ended < run->now.jobs)
        return;
    procs_forget(engine, run);
    end_jobs(engine, run);
}

#include "dag/engine_private.h"

#include <math.h>

DagEngine *engine_new(const Dag *dag, const DagPolicy *policy, DagListener *listener, void *data)
{
    DagEngine *engine = g_new(DagEngine, 1);

    *engine = (DagEngine){
        .dag = dag,
        .policy = *policy,
        .listener = listener,
        .data = data,
        .runs = g_new0(NodeRun, dag->nodes->len),
        .links = g_new0(LinkRun, dag->links->len),
        .categories = g_new0(CategoryRun, dag->categories->len),
        .by_cluster = g_hash_table_new(NULL, NULL),
        .deferred = lineup_new(),
    };
    for (int task = 0; task < TASKS; task++)
        engine->lines[task] = lineup_new();
    for (guint i = 0; i < dag->categories->len; i++)
        engine->categories[i].parked = lineup_new();
    return engine;
}

void engine_free(DagEngine *engine)
{
    for (guint i = 0; i < engine->dag->nodes->len; i++)
        g_free(engine->runs[i].procs);
    for (guint i = 0; i < engine->dag->categories->len; i++)
        lineup_free(engine->categories[i].parked);
    for (int task = 0; task < TASKS; task++)
        lineup_free(engine->lines[task]);
    lineup_free(engine->deferred);
    g_queue_clear_full(&engine->orders, g_free);
    g_hash_table_unref(engine->by_cluster);
    g_free(engine->categories);
    g_free(engine->links);
    g_free(engine->runs);
    g_free(engine);
}

const DagTally *engine_tally(const DagEngine *engine)
{
    return &engine->tally;
}

const NodeRun *engine_run(const DagEngine *engine, const DagNode *node)
{
    return run_of(engine, node);
}

DagPolicy *engine_policy(DagEngine *engine)
{
    return &engine->policy;
}

void engine_halt(DagEngine *engine, bool halted)
{
    engine->is_halted = halted;
}

/* Waiting in line */

void engine_order(DagEngine *engine, DagOrder order)
{
    g_queue_push_tail(&engine->orders, g_memdup2(&order, sizeof order));
}

void engine_line_up(DagEngine *engine, NodeRun *run, int task, bool at_front)
{
    int64_t ticket = ++engine->tickets;

    lineup_add(engine->lines[task],
               (LineupEntry){run, task, -(double)run->node->priority, at_front ? -ticket : ticket});
}

void engine_defer(DagEngine *engine, NodeRun *run, int task, double until)
{
    lineup_add(engine->deferred, (LineupEntry){run, task, until, ++engine->tickets});
}

/* The first in line that still counts. */
static const LineupEntry *first_in(Lineup *line)
{
    const LineupEntry *first;

    while ((first = lineup_first(line)) && first->run->abandoned)
        lineup_take(line, &(LineupEntry){0});
    return first;
}

static void recall_deferred(DagEngine *engine, double now)
{
    LineupEntry due;

    while (first_in(engine->deferred) && lineup_first(engine->deferred)->rank <= now) {
        lineup_take(engine->deferred, &due);
        engine_line_up(engine, due.run, due.task, true);
    }
}

double engine_wake_time(const DagEngine *engine)
{
    const LineupEntry *deferred = lineup_first(engine->deferred);

    return fmin(deferred ? deferred->rank : INFINITY, engine->next_submission ? engine->next_submission : INFINITY);
}

/* Limits */

static bool is_below(int64_t count, int limit)
{
    return limit <= 0 || count < limit;
}

static bool holds_back(const DagEngine *engine)
{
    return engine->is_halted && engine->phase == PHASE_NODES;
}

void engine_count_submitted(DagEngine *engine, const NodeRun *run, int change)
{
    LineupEntry parked;

    if (!is_in_graph(run))
        return;
    engine->submitted += change;
    if (!run->node->category)
        return;

    CategoryRun *category = &engine->categories[run->node->category->index];
    category->submitted += change;
    if (change < 0 && lineup_take(category->parked, &parked))
        lineup_add(engine->lines[TASK_SUBMIT], parked);
}

static int64_t idle_jobs(const DagEngine *engine)
{
    return engine->tally.jobs[PROC_IDLE] + engine->tally.jobs[PROC_HELD];
}

/* An idle SERVICE job must not keep the whole graph from starting. */
static bool has_room(const DagEngine *engine)
{
    return !holds_back(engine) && !engine->next_submission && is_below(engine->submitted, engine->policy.max_jobs) &&
           (!engine->submitted || is_below(idle_jobs(engine) + engine->unanswered, engine->policy.max_idle));
}

static NodeRun *next_ready(DagEngine *engine)
{
    LineupEntry entry;

    if (first_in(engine->lines[TASK_SUBMIT_AT_ONCE]) && lineup_take(engine->lines[TASK_SUBMIT_AT_ONCE], &entry))
        return entry.run;
    while (has_room(engine) && first_in(engine->lines[TASK_SUBMIT])) {
        lineup_take(engine->lines[TASK_SUBMIT], &entry);
        const DagCategory *category = entry.run->node->category;
        if (!category || category->max_jobs < 0 || engine->categories[category->index].submitted < category->max_jobs)
            return entry.run;
        lineup_add(engine->categories[category->index].parked, entry);
    }
    return NULL;
}

/* Each of these returns whether it has done anything. */

static bool start_submission(DagEngine *engine, double now)
{
    NodeRun *run = next_ready(engine);

    if (!run)
        return false;
    engine_count_submitted(engine, run, 1);
    if (run->node->noop || engine->policy.all_noop) {
        procs_pretend(engine, run);
        return true;
    }
    if (engine->policy.submit_delay)
        engine->next_submission = now + engine->policy.submit_delay;
    engine->unanswered++;
    engine_order(engine, (DagOrder){DAG_SUBMIT, .run = run});
    return true;
}

static bool start_script(DagEngine *engine, DagScriptKind kind)
{
    LineupEntry entry;

    if ((kind == DAG_SCRIPT_PRE && holds_back(engine)) || !first_in(engine->lines[kind]) ||
        !is_below(engine->tally.scripts[kind], engine->policy.max_scripts[kind]))
        return false;
    lineup_take(engine->lines[kind], &entry);
    engine->tally.scripts[kind]++;
    engine_tell(engine, (DagNews){NEWS_SCRIPT_STARTED, entry.run, .script = kind});
    engine_order(engine, (DagOrder){DAG_RUN_SCRIPT, entry.run, .script = kind});
    return true;
}

bool engine_may_submit(DagEngine *engine, NodeRun *run)
{
    bool is_alone = engine->submitted == engine->unanswered--;

    if (run->abandoned)
        return false;
    if (!is_in_graph(run) || is_alone || is_below(idle_jobs(engine), engine->policy.max_idle))
        return true;
    engine_count_submitted(engine, run, -1);
    lineup_add(engine->lines[TASK_SUBMIT],
               (LineupEntry){run, TASK_SUBMIT, -(double)run->node->priority, INT64_MIN + ++engine->tickets});
    return false;
}

/* The beginning */

static void start_nodes(DagEngine *engine)
{
    engine->phase = PHASE_NODES;
    for (guint i = 0; i < engine->dag->nodes->len; i++) {
        if (engine->runs[i].node->kind != DAG_NODE_FINAL)
            attempt_start(engine, &engine->runs[i]);
    }
}

static bool has_begun_graph(const DagEngine *engine, const NodeRecord *records)
{
    for (guint i = 0; records && i < engine->dag->nodes->len; i++) {
        if (records[i].stage != STAGE_UNREADY && is_in_graph(&engine->runs[i]))
            return true;
    }
    return false;
}

void engine_begin(DagEngine *engine, const DagPast *past)
{
    attempts_restore(engine, past->records);
    if (past->is_ending)
        engine_stop(engine, past->status, past->exit_code);
    else if (engine->dag->provisioner && !has_begun_graph(engine, past->records))
        attempt_start(engine, run_of(engine, engine->dag->provisioner));
    else
        start_nodes(engine);
}

const NodeRun *engine_awaited_provisioner(const DagEngine *engine)
{
    const NodeRun *run = engine->phase == PHASE_PROVISIONING ? run_of(engine, engine->dag->provisioner) : NULL;

    return run && run->now.stage == STAGE_QUEUED ? run : NULL;
}

void engine_provisioned(DagEngine *engine)
{
    if (engine->phase == PHASE_PROVISIONING)
        start_nodes(engine);
}

/* The end */

static bool is_under_way(const DagEngine *engine, const DagNode *node)
{
    const NodeRun *run = node ? run_of(engine, node) : NULL;

    return run && !run->abandoned && run->now.stage > STAGE_UNREADY && run->now.stage < STAGE_DONE;
}

static void abandon(DagEngine *engine, NodeRun *run)
{
    if (run->abandoned)
        return;
    run->abandoned = true;
    if (!stage_has_jobs(run->now.stage))
        return;
    engine_order(engine, (DagOrder){DAG_REMOVE, run, .cluster = run->now.cluster});
    procs_forget(engine, run);
}

/* The file is written before the FINAL node starts, since that may be killed, and again if that fails too. */
static void rescue(DagEngine *engine)
{
    if (engine->tally.exit_code == DAG_EXIT_OK)
        return;
    engine_order(engine, (DagOrder){.kind = engine->has_rescued ? DAG_RESCUE_AGAIN : DAG_RESCUE});
    engine->has_rescued = true;
}

static bool has_scripts(const DagEngine *engine)
{
    const int *running = engine->tally.scripts;

    return running[DAG_SCRIPT_PRE] || running[DAG_SCRIPT_POST] || running[DAG_SCRIPT_HOLD];
}

/* The SERVICE and PROVISIONER nodes last as long as a FINAL node may need them. */
static void wind_up(DagEngine *engine)
{
    for (guint i = 0; i < engine->dag->nodes->len; i++) {
        if (is_in_graph(&engine->runs[i]))
            abandon(engine, &engine->runs[i]);
    }
    engine->submitted = 0;
    engine_order(engine, (DagOrder){.kind = DAG_WIND_UP});
}

void engine_stop(DagEngine *engine, DagStatus status, int exit_code)
{
    NodeRun *final = engine->dag->final ? run_of(engine, engine->dag->final) : NULL;
    bool was_ending = engine->tally.is_ending;

    if (engine->phase == PHASE_OVER)
        return;
    engine->tally.is_ending = true;
    engine->tally.status = status;
    engine->tally.exit_code = exit_code;
    engine_tell(engine, (DagNews){.kind = NEWS_ENDING});
    wind_up(engine);
    engine->phase = final && !was_ending ? PHASE_FINAL : PHASE_CLOSING;
    if (engine->phase == PHASE_FINAL && final->now.stage != STAGE_UNREADY)
        engine->has_rescued = exit_code != DAG_EXIT_OK; /* by an earlier process */
    else
        rescue(engine);
    if (engine->phase == PHASE_FINAL)
        attempt_start(engine, final);
}

static bool end_provisioning(DagEngine *engine)
{
    if (is_under_way(engine, engine->dag->provisioner))
        return false;
    if (run_of(engine, engine->dag->provisioner)->now.stage == STAGE_DONE)
        start_nodes(engine);
    else
        engine_stop(engine, DAG_NODE_FAILED, DAG_EXIT_FAILED);
    return true;
}

/* Ready nodes that are left now are halted, or in a category that admits none. */
static bool end_nodes(DagEngine *engine)
{
    const DagTally *tally = &engine->tally;
    bool is_delayed = engine->next_submission && !engine->is_halted && first_in(engine->lines[TASK_SUBMIT]);
    unsigned outside = (engine->dag->final != NULL) + is_under_way(engine, engine->dag->provisioner);

    if (engine->submitted || engine->unanswered || has_scripts(engine) || first_in(engine->deferred) || is_delayed)
        return false;
    if (tally->nodes[STAGE_DONE] + outside >= tally->total)
        engine_stop(engine, DAG_OK, DAG_EXIT_OK);
    else
        engine_stop(engine, engine->is_halted ? DAG_HALTED : MAX(tally->status, DAG_ERROR), DAG_EXIT_FAILED);
    return true;
}

static bool end_final(DagEngine *engine)
{
    if (is_under_way(engine, engine->dag->final))
        return false;
    engine->tally.exit_code =
        run_of(engine, engine->dag->final)->now.stage == STAGE_DONE ? DAG_EXIT_OK : DAG_EXIT_FAILED;
    engine->phase = PHASE_CLOSING;
    rescue(engine);
    return true;
}

/* A provisioner is given the time to put away what it has set up. */
static bool close_down(DagEngine *engine)
{
    if (engine->unanswered || (engine->tally.status == DAG_OK && engine->tally.exit_code == DAG_EXIT_OK &&
                               is_under_way(engine, engine->dag->provisioner)))
        return false;
    for (guint i = 0; i < engine->dag->nodes->len; i++)
        abandon(engine, &engine->runs[i]);
    engine->phase = PHASE_OVER;
    engine_order(engine, (DagOrder){.kind = DAG_EXIT});
    return true;
}

static bool end_phase(DagEngine *engine)
{
    static bool (*const end[])(DagEngine *) = {
        [PHASE_PROVISIONING] = end_provisioning,
        [PHASE_NODES] = end_nodes,
        [PHASE_FINAL] = end_final,
        [PHASE_CLOSING] = close_down,
    };

    return engine->phase != PHASE_OVER && end[engine->phase](engine);
}

bool engine_next_order(DagEngine *engine, double now, DagOrder *order)
{
    if (engine->next_submission <= now)
        engine->next_submission = 0;
    recall_deferred(engine, now);
    while (!engine->orders.length) {
        if (!start_script(engine, DAG_SCRIPT_POST) && !start_script(engine, DAG_SCRIPT_HOLD) &&
            !start_script(engine, DAG_SCRIPT_PRE) && !start_submission(engine, now) && !end_phase(engine))
            return false;
    }

    g_autofree DagOrder *first = g_queue_pop_head(&engine->orders);
    *order = *first;
    return true;
}

/* Random DAGs run against a model of the server, with the real logbook, while the process dies at random moments and
 * in mid-write. Each attempt must be submitted once, within the limits, and the outcome must be that of a calm run. */
#include "dag/logbook.h"
#include "sample.h"

#include <sys/stat.h>
#include <unistd.h>

enum { SEEDS = 300, MOST_NODES = 14, ATTEMPTS = 3, JOB = DAG_SCRIPT_KINDS };

static const char LOCK[] = "flow.dag.lock";

typedef struct {
    int cluster;
    const DagNode *node;
    int result;
} Queued;

typedef struct {
    GRand *random;
    const Dag *dag;
    DagPolicy policy;
    bool fails[MOST_NODES][ATTEMPTS][JOB + 1];
    /* What outlives the process. */
    int submissions[MOST_NODES][ATTEMPTS];
    GArray *queue; /* of Queued */
    GArray *log;   /* of NodeEvent */
    GHashTable *committed;
    int last_cluster;
    /* The process. */
    Logbook *logbook;
    DagEngine *engine;
    GArray *scripts; /* of DagOrder */
    guint events_read;
    bool has_exited;
} Model;

static bool chance(const Model *model, double odds)
{
    return g_rand_double(model->random) < odds;
}

static char *random_dag(const Model *model)
{
    GString *text = g_string_new("MAXJOBS narrow 1\n");
    int count = g_rand_int_range(model->random, 1, MOST_NODES);

    for (int i = 0; i < count; i++) {
        g_string_append_printf(text, "JOB n%d s%s\nRETRY n%d %d\n", i, chance(model, 0.1) ? " NOOP" : "", i,
                               g_rand_int_range(model->random, 0, ATTEMPTS));
        const char *const extras[] = {"SCRIPT PRE n%d p\n", "SCRIPT POST n%d p\n", "CATEGORY n%d narrow\n",
                                      "PRIORITY n%d 3\n"};
        for (size_t extra = 0; extra < G_N_ELEMENTS(extras); extra++) {
            if (chance(model, 0.3))
                g_string_append_printf(text, extras[extra], i);
        }
        for (int parent = 0; parent < i; parent++) {
            if (chance(model, 0.15))
                g_string_append_printf(text, "%sPARENT n%d CHILD n%d\n", chance(model, 0.2) ? "WEAK " : "", parent, i);
        }
    }
    return g_string_free(g_string_append(text, chance(model, 0.3) ? "FINAL last s\n" : ""), FALSE);
}

/* The calm run */

static NodeStage expect_node(const Model *model, const DagNode *node, int *submissions)
{
    for (int retry = 0; retry <= node->retries; retry++) {
        const bool *fails = model->fails[node->index][retry];
        if (node->scripts[DAG_SCRIPT_PRE] && fails[DAG_SCRIPT_PRE])
            continue;
        submissions[retry] = !node->noop;
        if (node->scripts[DAG_SCRIPT_POST] ? !fails[DAG_SCRIPT_POST] : node->noop || !fails[JOB])
            return STAGE_DONE;
    }
    return STAGE_FAILED;
}

static bool may_start(const Model *model, const DagNode *node)
{
    for (unsigned i = 0; i < node->waits_for_count; i++) {
        NodeStage parent = engine_run(model->engine, node->waits_for[i]->parents[0])->now.stage;
        if (parent != STAGE_DONE && !(parent == STAGE_FAILED && node->waits_for[i]->weak))
            return false;
    }
    return true;
}

static void check_outcome(const Model *model)
{
    const Dag *dag = model->dag;
    bool all_done = true;

    for (guint i = 0; i < dag->nodes->len; i++) {
        const DagNode *node = dag_node(dag, i);
        int submissions[ATTEMPTS] = {0};
        NodeStage stage = may_start(model, node) ? expect_node(model, node, submissions) : STAGE_FUTILE;
        g_assert_cmpint(engine_run(model->engine, node)->now.stage, ==, stage);
        g_assert_cmpmem(model->submissions[i], sizeof submissions, submissions, sizeof submissions);
        all_done = stage == STAGE_DONE && (all_done || node == dag->final);
    }
    g_assert_cmpint(engine_tally(model->engine)->exit_code, ==, all_done ? DAG_EXIT_OK : DAG_EXIT_FAILED);
    g_assert_cmpuint(model->queue->len, ==, 0);
}

/* The process */

static void note_news(const DagNews *news, void *data)
{
    const Model *model = data;

    if (news->kind == NEWS_RECORD)
        logbook_note_node(model->logbook, news->run);
    else if (news->kind == NEWS_ENDING)
        logbook_note_ending(model->logbook, engine_tally(model->engine));
}

static void start_process(Model *model)
{
    LogbookPast past = {0};

    model->logbook = logbook_open(LOCK, model->dag, "1.0", false, &past, NULL);
    g_assert_nonnull(model->logbook);
    for (guint i = 0; past.exists && i < model->dag->nodes->len; i++) {
        NodeRecord *record = &past.dag.records[i];
        if (record->stage != STAGE_SUBMITTING)
            continue;
        if (g_hash_table_contains(model->committed, GINT_TO_POINTER(record->cluster)))
            record->stage = STAGE_QUEUED;
        else
            *record = (NodeRecord){STAGE_READY, record->retry, .pre_result = record->pre_result};
    }
    model->engine = engine_new(model->dag, &model->policy, note_news, model);
    model->events_read = 0;
    engine_begin(model->engine, &past.dag);
    g_free(past.dag.records);
}

static void end_process(Model *model)
{
    g_array_set_size(model->scripts, 0);
    engine_free(model->engine);
    logbook_free(model->logbook);
}

static int size_of_lock(void)
{
    struct stat status;

    g_assert_cmpint(stat(LOCK, &status), ==, 0);
    return (int)status.st_size;
}

/* These return false if the process dies. */

static bool write_logbook(const Model *model)
{
    int before = size_of_lock();

    g_assert_true(logbook_write(model->logbook, false, NULL));
    if (!chance(model, 0.03))
        return true;
    g_assert_cmpint(truncate(LOCK, g_rand_int_range(model->random, before, size_of_lock() + 1)), ==, 0);
    return false;
}

static void check_limits(const Model *model)
{
    int narrow = 0;

    for (guint i = 0; i < model->queue->len; i++)
        narrow += g_array_index(model->queue, Queued, i).node->category != NULL;
    g_assert_cmpint(narrow, <=, 1);
    g_assert_true(!model->policy.max_jobs || (int)model->queue->len <= model->policy.max_jobs);
}

static bool submit(Model *model, NodeRun *run)
{
    const DagNode *node = run->node;
    Queued job = {++model->last_cluster, node, model->fails[node->index][run->now.retry][JOB]};

    if (!engine_may_submit(model->engine, run))
        return true;
    engine_submitting(model->engine, run, job.cluster, 1);
    if (!write_logbook(model))
        return false;
    g_assert_true(may_start(model, node));
    model->submissions[node->index][run->now.retry]++;
    g_hash_table_add(model->committed, GINT_TO_POINTER(job.cluster));
    g_array_append_val(model->queue, job);
    check_limits(model);
    if (chance(model, 0.05))
        return false;
    engine_submitted(model->engine, run);
    return true;
}

static void end_something(Model *model)
{
    int choice = g_rand_int_range(model->random, 0, (int)(model->queue->len + model->scripts->len) + 1);

    if (choice < (int)model->queue->len) {
        Queued job = g_array_index(model->queue, Queued, choice);
        g_array_remove_index_fast(model->queue, choice);
        g_array_append_vals(model->log, &(NodeEvent){EVENT_TERMINATED, {job.cluster, 0}, .result = job.result}, 1);
    } else if ((choice -= (int)model->queue->len) < (int)model->scripts->len) {
        DagOrder order = g_array_index(model->scripts, DagOrder, choice);
        g_array_remove_index_fast(model->scripts, choice);
        engine_script_ended(model->engine, order.run, order.script,
                            model->fails[order.run->node->index][order.run->now.retry][order.script], 0);
    }
}

static bool take_turn(Model *model)
{
    end_something(model);
    while (model->events_read < model->log->len && chance(model, 0.8)) /* the log lags */
        engine_job_event(model->engine, &g_array_index(model->log, NodeEvent, model->events_read++));
    for (DagOrder order; engine_next_order(model->engine, 0, &order);) {
        if (order.kind == DAG_SUBMIT ? !submit(model, order.run) : !write_logbook(model))
            return false;
        if (order.kind == DAG_RUN_SCRIPT)
            g_array_append_val(model->scripts, order);
        g_assert_cmpint(engine_tally(model->engine)->scripts[DAG_SCRIPT_PRE], <=, 2);
        model->has_exited = order.kind == DAG_EXIT;
    }
    return model->has_exited || write_logbook(model);
}

static void run_seed(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(Queued));
    g_autoptr(GArray) log = g_array_new(FALSE, FALSE, sizeof(NodeEvent));
    g_autoptr(GArray) scripts = g_array_new(FALSE, FALSE, sizeof(DagOrder));
    g_autoptr(GHashTable) committed = g_hash_table_new(NULL, NULL);
    Model model = {random, .queue = queue, .log = log, .committed = committed, .scripts = scripts};
    g_autofree char *text = random_dag(&model);
    g_autoptr(Dag) dag = sample_dag(text);

    model.dag = dag;
    model.policy = (DagPolicy){
        g_rand_int_range(random, 0, 4), g_rand_int_range(random, 0, 4), {2, 1}, .depth_first = chance(&model, 0.5)};
    for (size_t i = 0; i < sizeof model.fails / sizeof(bool); i++)
        ((bool *)model.fails)[i] = chance(&model, 0.25);
    unlink(LOCK);
    start_process(&model);
    for (int turn = 0; !model.has_exited; turn++) {
        g_assert_cmpint(turn, <, 100000);
        if (take_turn(&model))
            continue;
        end_process(&model);
        start_process(&model);
    }
    check_outcome(&model);
    end_process(&model);
}

static void test_each_attempt_once(void)
{
    for (guint32 seed = 1; seed <= SEEDS; seed++)
        run_seed(seed);
}

/* The logbook alone */

static LogbookPast past_for(const Dag *dag, const char *job, bool starts_over, GError **error)
{
    LogbookPast past = {0};
    Logbook *logbook = logbook_open(LOCK, dag, job, starts_over, &past, error);

    if (logbook) {
        g_assert_true(logbook_write(logbook, false, NULL));
        logbook_free(logbook);
    }
    g_clear_pointer(&past.dag.records, g_free);
    return past;
}

static void test_whose_past(void)
{
#define BEGUN "kuntur-dag-1 7.0\nnode 6 0 8 1 -1 0 0 A\nseen 3\n"
    static const struct {
        const char *text, *job;
        bool starts_over, exists;
    } rows[] = {
        {BEGUN, "7.0", true, true},
        {BEGUN, "9.0", false, true},
        {BEGUN, "9.0", true, false},
        {BEGUN "ending 4 2\nseen 3\n", "7.0", false, true},
        {BEGUN "ending 4 2\nseen 3\n", "9.0", false, false},
        {"4794 1 1798279729 100\n", "7.0", false, false},
    };
    g_autoptr(Dag) dag = sample_dag("JOB A s");

    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        sample_write(LOCK, rows[i].text);
        g_assert_cmpint(past_for(dag, rows[i].job, rows[i].starts_over, NULL).events_seen, ==, rows[i].exists ? 3 : 0);
        g_assert_true(past_for(dag, rows[i].job, true, NULL).exists); /* it is that job's own now */
    }
}

static void test_damage(void)
{
    g_autoptr(Dag) dag = sample_dag("JOB A s");
    g_autoptr(GError) error = NULL;

    sample_write(LOCK, "kuntur-dag-1 7.0\nnode 99 0 8 1 -1 0 0 A\nseen 3\n");
    past_for(dag, "7.0", false, &error);
    g_assert_true(g_str_has_prefix(error->message, "flow.dag.lock:2: this line is damaged"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    sample_add_test("/crashes/each-attempt-once", test_each_attempt_once);
    sample_add_test("/logbook/whose-past", test_whose_past);
    sample_add_test("/logbook/damage", test_damage);
    return g_test_run();
}

/* The engine on a virtual clock: each case gives a DAG, what its jobs and scripts return, and the orders expected. */
#include "dag/engine.h"
#include "dag/scripts.h"
#include "sample.h"

#include <math.h>

typedef struct {
    const char *name;
    const char *dag;
    /* "A=1,0 A.PRE=3 B=0/2": the results of successive runs, and after a slash those of a cluster's further jobs. "no"
     * is a refusal by the server, "bad" a mistake in the description, and "held" a job that is held until it is
     * removed. All else returns 0. */
    const char *results;
    /* Orders that are given together are parted by blanks. Before each bar, the oldest that is under way ends. */
    const char *trace;
    DagPolicy policy;
} Case;

#define ABC "JOB A s\nJOB B s\nJOB C s\n"

/* clang-format off */
static const Case cases[] = {
    {"diamond", ABC "JOB D s\nPARENT A CHILD B C\nPARENT B C CHILD D", "", "A | B C | | D | exit 0", {0}},
    {"failure", ABC "PARENT A CHILD B", "A=1", "A C | | rescue exit 1", {0}},
    {"weak", ABC "WEAK PARENT A CHILD B\nPARENT A CHILD C", "A=1", "A | B | rescue exit 1", {0}},
    {"done", "JOB A s DONE\nJOB B s\nPARENT A CHILD B", "", "B | exit 0", {0}},
    {"noop", "JOB A s NOOP\nJOB B s\nSCRIPT POST A p $RETURN\nPARENT A CHILD B", "", "A.POST(0) | B | exit 0", {0}},
    {"dry-run", ABC "PARENT A CHILD B", "", "exit 0", {.all_noop = true}},
    {"retry", "JOB A s\nRETRY A 2\nSCRIPT PRE A p $RETRY $MAX_RETRIES", "A=1,0",
     "A.PRE(0 2) | A | A.PRE(1 2) | A | exit 0", {0}},
    {"unless-exit", "JOB A s\nRETRY A 5 UNLESS-EXIT 9", "A=1,9", "A | A | rescue exit 1", {0}},
    {"retry-last", ABC "RETRY A 1", "A=1,0", "A | B | C | A | exit 0", {.max_jobs = 1}},
    {"retry-first", ABC "RETRY A 1", "A=1,0", "A | A | B | C | exit 0", {.max_jobs = 1, .retries_first = true}},
    {"post-decides", "JOB A s\nSCRIPT POST A p $return $SUCCESS $JOBID x$JOB", "A=-9",
     "A | A.POST(-9 False 1.0 x$JOB) | exit 0", {0}},
    {"pre-fails", "JOB A s\nSCRIPT PRE A p $RETURN\nSCRIPT POST A p", "A.PRE=3", "A.PRE($RETURN) | rescue exit 1", {0}},
    {"always-post", "JOB A s\nSCRIPT PRE A p\nSCRIPT POST A p $RETURN $PRE_SCRIPT_RETURN $JOBID", "A.PRE=3",
     "A.PRE() | A.POST(-1004 3 -1.-1) | exit 0", {.always_runs_post = true}},
    {"pre-skip", "JOB A s\nSCRIPT PRE A p\nSCRIPT POST A p\nPRE_SKIP A 7", "A.PRE=7", "A.PRE() | exit 0",
     {.always_runs_post = true}},
    {"defer", "JOB A s\nSCRIPT DEFER 4 30 PRE A p", "A.PRE=4,4,0", "A.PRE() | @30 A.PRE() | @60 A.PRE() | A | exit 0", {0}},
    {"max-pre", ABC "SCRIPT PRE ALL_NODES p", "", "A.PRE() B.PRE() | C.PRE() A | B | C | | | exit 0", {.max_scripts = {2}}},
    {"priority", ABC "PRIORITY C 5\nPRIORITY A -1", "", "C | B | A | exit 0", {.max_jobs = 1}},
    {"breadth-first", ABC "PARENT A CHILD C", "", "A | B | C | exit 0", {.max_jobs = 1}},
    {"depth-first", ABC "PARENT B CHILD C", "", "B | C | A | exit 0", {.max_jobs = 1, .depth_first = true}},
    {"category", ABC "CATEGORY A x\nCATEGORY B x\nMAXJOBS x 1", "", "A C | B | | exit 0", {0}},
    {"closed-category", "JOB A s\nJOB B s\nCATEGORY A x\nMAXJOBS x 0", "", "B | rescue exit 1", {0}},
    {"max-idle", ABC, "A=0/0/0", "A | B C | | exit 0", {.max_idle = 3}},
    {"submit-delay", "JOB A s\nJOB B s", "", "A | @5 B | exit 0", {.submit_delay = 5}},
    {"refusals", "JOB A s\nRETRY A 3", "A=no,no,no", "@1 @3 rescue exit 1", {.submit_attempts = 3}},
    {"refusal-passes", "JOB A s", "A=no,0", "@1 A | exit 0", {.submit_attempts = 3}},
    {"bad-description", "JOB A s\nSCRIPT POST A p $RETURN", "A=bad", "A.POST(-1001) | exit 0", {.submit_attempts = 3}},
    {"fail-fast", "JOB A s\nSCRIPT POST A p $RETURN $JOB_COUNT $JOB_ABORT_COUNT $EXIT_CODE_COUNTS", "A=0/2/held",
     "A | rm(A) | A.POST(2 3 1 0:1,2:1) | exit 0", {.fails_fast = true}},
    {"tolerance", "JOB A s\nTOLERANCE A 50%\nSCRIPT POST A p $RETURN $EXIT_CODES", "A=1/0/3/0",
     "A | A.POST(0 0,1,3) | exit 0", {0}},
    {"past-tolerance", "JOB A s\nTOLERANCE A 1 WAIT\nSCRIPT POST A p $RETURN", "A=1/3/4", "A | A.POST(3) | exit 0",
     {.fails_fast = true}},
    {"holds", "JOB A s\nSCRIPT HOLD A p $JOB", "A=held", "A | rm(A) A.HOLD(A) | | rescue exit 1", {.max_holds = 1}},
    {"abort", ABC "RETRY A 3\nABORT-DAG-ON A 7", "A=7", "A B C | rm(B) rm(C) rescue exit 7", {0}},
    {"abort-well", ABC "ABORT-DAG-ON A 0 RETURN 0\nPARENT A CHILD C", "", "A B | rm(B) exit 0", {0}},
    {"abort-by-pre", "JOB A s\nSCRIPT PRE A p\nSCRIPT POST A p\nABORT-DAG-ON A 7 RETURN 1", "A.PRE=7",
     "A.PRE() | rescue exit 1", {.always_runs_post = true}},
    {"post-overrules-abort", "JOB A s\nSCRIPT POST A p\nABORT-DAG-ON A 7", "A=7", "A | A.POST() | exit 0", {0}},
    {"final", ABC "PARENT A CHILD B\nFINAL F s\nSCRIPT PRE F p $DAG_STATUS $FAILED_COUNT $FUTILE_COUNT $DONE_COUNT", "A=1",
     "A C | | rescue F.PRE(2 1 1 1) | F | exit 0", {0}},
    {"final-fails", "JOB A s\nFINAL F s", "F=3", "A | F | rescue exit 1", {0}},
    {"final-after-abort", "JOB A s\nJOB B s\nFINAL F s\nABORT-DAG-ON A 7\nSCRIPT PRE F p $DAG_STATUS", "A=7",
     "A B | rm(B) rescue F.PRE(3) | | F | exit 0", {0}},
    {"service", "JOB A s\nJOB B s\nSERVICE S s\nFINAL F s", "S=held", "S A | | B | F | rm(S) exit 0", {.max_jobs = 1}},
    {"service-fails", "JOB A s\nSERVICE S s", "S=1", "S A | | exit 0", {0}},
    {"provisioner-fails", "JOB A s\nPROVISIONER P s", "P=1", "P | rescue exit 1", {0}},
    {"provisioner-ends", "JOB A s\nPROVISIONER P s", "", "P | A | exit 0", {0}},
};
/* clang-format on */

typedef struct {
    DagOrder order; /* DAG_REMOVE stands for the end of the jobs that are left */
    char *result;
} Pending;

typedef struct {
    DagEngine *engine;
    GHashTable *results; /* "A.PRE" -> those not yet used */
    GQueue pending;
    GString *trace;
    double now;
    int clusters;
} Theatre;

static void ignore_news(const DagNews *news G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static char *next_result(const Theatre *theatre, const char *key)
{
    const char *left = g_hash_table_lookup(theatre->results, key);
    g_auto(GStrv) parts = g_strsplit(left ? left : "0", ",", 2);

    g_hash_table_insert(theatre->results, g_strdup(key), g_strdup(parts[1]));
    return g_strdup(parts[0]);
}

static void begin(Theatre *theatre, DagOrder order, const char *result)
{
    g_queue_push_tail(&theatre->pending, g_memdup2(&(Pending){order, g_strdup(result)}, sizeof(Pending)));
}

static void submit(Theatre *theatre, NodeRun *run)
{
    if (!engine_may_submit(theatre->engine, run))
        return;

    g_autofree char *result = next_result(theatre, run->node->name);
    g_auto(GStrv) jobs = g_strsplit(result, "/", -1);
    if (g_str_equal(result, "no") || g_str_equal(result, "bad")) {
        engine_refused(theatre->engine, run, g_str_equal(result, "no"), theatre->now);
        return;
    }
    engine_submitting(theatre->engine, run, ++theatre->clusters, (int)g_strv_length(jobs));
    engine_submitted(theatre->engine, run);
    g_string_append_printf(theatre->trace, "%s ", run->node->name);
    begin(theatre, (DagOrder){DAG_SUBMIT, run, .cluster = theatre->clusters}, result);
}

static void run_script(Theatre *theatre, DagOrder order)
{
    g_auto(GStrv) words = script_words(order.run, order.script, engine_tally(theatre->engine), 0);
    g_autofree char *arguments = g_strjoinv(" ", words + 1);
    g_autofree char *key = g_strjoin(".", order.run->node->name, dag_script_name(order.script), NULL);
    g_autofree char *result = next_result(theatre, key);

    g_string_append_printf(theatre->trace, "%s(%s) ", key, arguments);
    begin(theatre, order, result);
}

/* Returns whether the DAG goes on. */
static bool obey(Theatre *theatre, DagOrder order)
{
    if (order.kind == DAG_SUBMIT) {
        submit(theatre, order.run);
    } else if (order.kind == DAG_RUN_SCRIPT) {
        run_script(theatre, order);
    } else if (order.kind == DAG_REMOVE) {
        g_string_append_printf(theatre->trace, "rm(%s) ", order.run->node->name);
        if (!order.run->abandoned)
            begin(theatre, order, "");
    } else if (order.kind == DAG_RESCUE) {
        g_string_append(theatre->trace, "rescue ");
    } else if (order.kind == DAG_EXIT) {
        g_string_append_printf(theatre->trace, "exit %d", engine_tally(theatre->engine)->exit_code);
    }
    return order.kind != DAG_EXIT;
}

static int number_in(const char *text)
{
    return (int)g_ascii_strtoll(text, NULL, 10);
}

static void end(Theatre *theatre, const Pending *pending)
{
    const DagOrder *order = &pending->order;
    g_auto(GStrv) jobs = g_strsplit(pending->result, "/", -1);

    if (order->kind == DAG_RUN_SCRIPT) {
        engine_script_ended(theatre->engine, order->run, order->script, number_in(pending->result), theatre->now);
        return;
    }
    for (int proc = 0; jobs[proc]; proc++) {
        JobEvent event = g_str_equal(jobs[proc], "held") ? EVENT_HELD : EVENT_TERMINATED;
        engine_job_event(theatre->engine, &(NodeEvent){event, {order->cluster, proc}, .result = number_in(jobs[proc])});
    }
    for (int proc = 0; order->kind == DAG_REMOVE && proc < order->run->now.jobs; proc++)
        engine_job_event(theatre->engine, &(NodeEvent){EVENT_ABORTED, .id = {order->cluster, proc}});
}

static void pending_free(void *item)
{
    g_free(((Pending *)item)->result);
    g_free(item);
}

static void play(Theatre *theatre)
{
    for (;;) {
        for (DagOrder order; engine_next_order(theatre->engine, theatre->now, &order);) {
            if (!obey(theatre, order))
                return;
        }
        Pending *oldest = g_queue_pop_head(&theatre->pending);
        if (oldest) {
            g_string_append(theatre->trace, "| ");
            end(theatre, oldest);
            pending_free(oldest);
            continue;
        }
        theatre->now = engine_wake_time(theatre->engine);
        if (!isfinite(theatre->now))
            return;
        g_string_append_printf(theatre->trace, "@%g ", theatre->now);
    }
}

static void check(const Case *test)
{
    g_autoptr(Dag) dag = sample_dag(test->dag);
    g_autoptr(DagEngine) engine = engine_new(dag, &test->policy, ignore_news, NULL);
    g_autoptr(GHashTable) results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) trace = g_string_new(NULL);
    g_auto(GStrv) items = g_strsplit_set(test->results, " =", -1);
    Theatre theatre = {engine, results, .trace = trace};

    for (char **item = items; *item; item += 2)
        g_hash_table_insert(results, g_strdup(item[0]), g_strdup(item[1]));
    engine_begin(engine, &(DagPast){0});
    play(&theatre);
    g_queue_clear_full(&theatre.pending, pending_free);
    if (g_str_equal(trace->str, test->trace))
        return;
    g_test_message("%s gave \"%s\", not \"%s\"", test->name, trace->str, test->trace);
    g_test_fail();
}

static void test_cases(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check(&cases[i]);
}

/* Neither success nor failure may pass down a chain by recursion. */
static void test_long_chain(void)
{
    enum { LENGTH = 100000 };
    g_autoptr(GString) text = g_string_new("JOB n0 s\n");

    for (int i = 1; i < LENGTH; i++)
        g_string_append_printf(text, "JOB n%d s NOOP\nPARENT n%d CHILD n%d\n", i, i - 1, i);
    check(&(Case){"succeeds", text->str, "", "n0 | exit 0", {0}});
    check(&(Case){"fails", text->str, "n0=1", "n0 | rescue exit 1", {0}});
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    sample_add_test("/engine/cases", test_cases);
    sample_add_test("/engine/long-chain", test_long_chain);
    return g_test_run();
}

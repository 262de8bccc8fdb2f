#include "cli/run_outcomes.h"
#include "base/printable.h"
#include "cli/job_end.h"
#include "job/attr.h"

enum { EXIT_BY_SIGNAL = 128 };

typedef struct {
    JobPhase phase; /* PHASE_UNSEEN while it is open */
    int status;
    bool has_exited;
    const char *cause; /* follows "job 1.0"; NULL while it is open */
} Outcome;

struct RunOutcomes {
    const RunOrder *order;
    Outcome *jobs;
    int open;
    GStringChunk *causes;
};

RunOutcomes *run_outcomes_new(const RunOrder *order)
{
    RunOutcomes *outcomes = g_new(RunOutcomes, 1);
    int size = run_order_size(order);

    *outcomes = (RunOutcomes){order, g_new0(Outcome, size), size, g_string_chunk_new(1024)};
    return outcomes;
}

void run_outcomes_free(RunOutcomes *outcomes)
{
    g_string_chunk_free(outcomes->causes);
    g_free(outcomes->jobs);
    g_free(outcomes);
}

static int explain_hold(GString *cause, const Ad *row)
{
    int64_t code = ad_get_int(row, ATTR(HoldReasonCode), 0);
    bool is_overdue = code == REASON_EXECUTE_DURATION || code == REASON_JOB_DURATION;

    g_string_append(cause, is_overdue ? "ran out of time, and was removed: " : "was held, and so removed: ");
    printable_append(cause, ad_get_string(row, ATTR(HoldReason), ""), SIZE_MAX);
    if (code == REASON_CANNOT_OPEN_OUTPUT)
        g_string_append(cause, " (set RUN_OUTPUT_DIR to a folder that the workers share with you)");
    if (is_overdue)
        return EXIT_OUT_OF_TIME;
    return code == REASON_CANNOT_EXECUTE ? EXIT_CANNOT_EXECUTE : EXIT_NO_STATUS;
}

/* Returns the exit status. */
static int explain(GString *cause, JobPhase phase, const Ad *row)
{
    if (phase == PHASE_HELD)
        return explain_hold(cause, row);
    job_end_append(cause, phase, row);
    if (phase == PHASE_LOST || phase == PHASE_REMOVED)
        return EXIT_NO_STATUS;
    if (ad_get_bool(row, ATTR(ExitBySignal), false))
        return EXIT_BY_SIGNAL + (int)ad_get_int(row, ATTR(ExitSignal), 0);
    return (int)ad_get_int(row, ATTR(ExitCode), 0);
}

void run_outcomes_note(RunOutcomes *outcomes, int proc, JobPhase phase, const Ad *row)
{
    Outcome *outcome = &outcomes->jobs[proc];
    g_autoptr(GString) cause = g_string_new(NULL);

    if (outcome->phase == PHASE_HELD && (phase == PHASE_REMOVED || phase == PHASE_LOST))
        return;
    outcomes->open -= outcome->phase == PHASE_UNSEEN;
    outcome->phase = phase;
    outcome->status = explain(cause, phase, row);
    outcome->has_exited =
        (phase == PHASE_SUCCEEDED || phase == PHASE_FAILED) && !ad_get_bool(row, ATTR(ExitBySignal), false);
    outcome->cause = g_string_chunk_insert_const(outcomes->causes, cause->str);
}

int run_outcomes_count_open(const RunOutcomes *outcomes)
{
    return outcomes->open;
}

static void describe(GString *text, const RunOutcomes *outcomes, int proc)
{
    const Outcome *outcome = &outcomes->jobs[proc];

    g_string_append_printf(text, "job %d.%d ", outcomes->order->cluster, proc);
    if (outcome->cause)
        g_string_append(text, outcome->cause);
    else
        job_end_append(text, PHASE_LOST, NULL);
    g_string_append_c(text, '\n');
}

static int count_failed(const RunOutcomes *outcomes)
{
    int failed = 0;

    for (int proc = 0; proc < run_order_size(outcomes->order); proc++)
        failed += outcomes->jobs[proc].phase != PHASE_SUCCEEDED;
    return failed;
}

static void list_failures(GString *text, const RunOutcomes *outcomes, int limit)
{
    const GPtrArray *items = outcomes->order->items;
    int failed = count_failed(outcomes), listed = 0;

    if (failed)
        g_string_append_printf(text, "%d of %u job%s failed:\n", failed, items->len, items->len == 1 ? "" : "s");
    for (int proc = 0; listed < MIN(failed, limit); proc++) {
        if (outcomes->jobs[proc].phase == PHASE_SUCCEEDED)
            continue;
        printable_append(g_string_append(text, "  "), items->pdata[proc], SIZE_MAX);
        describe(g_string_append(text, ": "), outcomes, proc);
        listed++;
    }
    if (listed < failed)
        g_string_append_printf(text, "  and %d more; see `kuntur history %d`\n", failed - listed,
                               outcomes->order->cluster);
}

char *run_outcomes_report(const RunOutcomes *outcomes, int limit)
{
    GString *text = g_string_new(NULL);

    if (outcomes->order->items)
        list_failures(text, outcomes, limit);
    else if (!outcomes->jobs->has_exited)
        describe(text, outcomes, 0);
    return g_string_free(text, FALSE);
}

int run_outcomes_exit_status(const RunOutcomes *outcomes)
{
    if (outcomes->order->items)
        return count_failed(outcomes) ? EXIT_FAILURE : EXIT_SUCCESS;
    return outcomes->open ? EXIT_NO_STATUS : outcomes->jobs->status;
}

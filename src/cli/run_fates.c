#include "cli/run_fates.h"
#include "base/printable.h"
#include "job/attr.h"

enum { EXIT_BY_SIGNAL = 128 };

typedef struct {
    JobPhase phase; /* PHASE_UNSEEN while it is open */
    int status;
    const char *cause; /* follows "job 1.0"; NULL if the job exited, or is open */
} Fate;

struct RunFates {
    const RunOrder *order;
    Fate *jobs;
    int open;
    GStringChunk *causes;
};

RunFates *run_fates_new(const RunOrder *order)
{
    RunFates *fates = g_new(RunFates, 1);
    int size = run_order_size(order);

    *fates = (RunFates){order, g_new0(Fate, size), size, g_string_chunk_new(1024)};
    return fates;
}

void run_fates_free(RunFates *fates)
{
    g_string_chunk_free(fates->causes);
    g_free(fates->jobs);
    g_free(fates);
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

static int explain_removal(GString *cause, const Ad *row)
{
    const char *reason = ad_get_string(row, ATTR(RemoveReason), "");

    g_string_append(cause, *reason ? "was removed: " : "was removed");
    printable_append(cause, reason, SIZE_MAX);
    return EXIT_NO_STATUS;
}

/* Returns the exit status. */
static int explain(GString *cause, JobPhase phase, const Ad *row)
{
    if (phase == PHASE_LOST)
        return EXIT_NO_STATUS;
    if (phase == PHASE_HELD)
        return explain_hold(cause, row);
    if (phase == PHASE_REMOVED)
        return explain_removal(cause, row);
    if (!ad_get_bool(row, ATTR(ExitBySignal), false))
        return (int)ad_get_int(row, ATTR(ExitCode), 0);

    int number = (int)ad_get_int(row, ATTR(ExitSignal), 0);
    g_string_append_printf(cause, "was killed by signal %d (%s)", number, g_strsignal(number));
    return EXIT_BY_SIGNAL + number;
}

void run_fates_note(RunFates *fates, int proc, JobPhase phase, const Ad *row)
{
    Fate *fate = &fates->jobs[proc];
    g_autoptr(GString) cause = g_string_new(NULL);

    if (fate->phase == PHASE_HELD && (phase == PHASE_REMOVED || phase == PHASE_LOST))
        return;
    fates->open -= fate->phase == PHASE_UNSEEN;
    fate->phase = phase;
    fate->status = explain(cause, phase, row);
    fate->cause = cause->len ? g_string_chunk_insert_const(fates->causes, cause->str) : NULL;
}

int run_fates_count_open(const RunFates *fates)
{
    return fates->open;
}

static bool has_exited(const Fate *fate)
{
    return !fate->cause && fate->phase != PHASE_UNSEEN && fate->phase != PHASE_LOST;
}

static void describe(GString *text, const RunFates *fates, int proc)
{
    const Fate *fate = &fates->jobs[proc];

    g_string_append_printf(text, "job %d.%d ", fates->order->cluster, proc);
    if (has_exited(fate))
        g_string_append_printf(text, "exited with status %d", fate->status);
    else
        g_string_append(text, fate->cause ? fate->cause : "has left the queue, and the history does not say how");
    g_string_append_c(text, '\n');
}

static int count_failed(const RunFates *fates)
{
    int failed = 0;

    for (int proc = 0; proc < run_order_size(fates->order); proc++)
        failed += fates->jobs[proc].phase != PHASE_SUCCEEDED;
    return failed;
}

static void list_failures(GString *text, const RunFates *fates, int limit)
{
    const GPtrArray *items = fates->order->items;
    int failed = count_failed(fates), listed = 0;

    if (failed)
        g_string_append_printf(text, "%d of %u job%s failed:\n", failed, items->len, items->len == 1 ? "" : "s");
    for (int proc = 0; listed < MIN(failed, limit); proc++) {
        if (fates->jobs[proc].phase == PHASE_SUCCEEDED)
            continue;
        printable_append(g_string_append(text, "  "), items->pdata[proc], SIZE_MAX);
        describe(g_string_append(text, ": "), fates, proc);
        listed++;
    }
    if (listed < failed)
        g_string_append_printf(text, "  and %d more; see `kuntur history %d`\n", failed - listed,
                               fates->order->cluster);
}

char *run_fates_report(const RunFates *fates, int limit)
{
    GString *text = g_string_new(NULL);

    if (fates->order->items)
        list_failures(text, fates, limit);
    else if (!has_exited(fates->jobs))
        describe(text, fates, 0);
    return g_string_free(text, FALSE);
}

int run_fates_exit_status(const RunFates *fates)
{
    if (fates->order->items)
        return count_failed(fates) ? EXIT_FAILURE : EXIT_SUCCESS;
    return fates->open ? EXIT_NO_STATUS : fates->jobs->status;
}

/* The macros among a script's arguments. As in HTCondor, only a whole word is one, in any case. */
#include "dag/scripts.h"

#include <inttypes.h>

static int compare_ints(const void *first, const void *second)
{
    int a = *(const int *)first, b = *(const int *)second;

    return (a > b) - (a < b);
}

/* "0,2", or with counts "0:5,2:1". A job that was removed has no code. */
static char *exit_codes(const NodeRun *run, bool with_counts)
{
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(int));
    GString *text = g_string_new(NULL);

    for (int proc = 0; run->procs && proc < run->now.jobs; proc++) {
        if (run->procs[proc].result != RESULT_REMOVED)
            g_array_append_val(sorted, run->procs[proc].result);
    }
    if (!run->procs && !run->now.job_result)
        g_array_append_val(sorted, run->now.job_result); /* of a NOOP node */
    g_array_sort(sorted, compare_ints);
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        int code = g_array_index(sorted, int, first);
        while (end < sorted->len && g_array_index(sorted, int, end) == code)
            end++;
        g_string_append_printf(text, "%s%d", first ? "," : "", code);
        if (with_counts)
            g_string_append_printf(text, ":%u", end - first);
    }
    return g_string_free(text, FALSE);
}

static int removed_jobs(const NodeRun *run)
{
    int count = 0;

    for (int proc = 0; run->procs && proc < run->now.jobs; proc++)
        count += run->procs[proc].result == RESULT_REMOVED;
    return count;
}

static bool is_macro(const char *word, const char *macro)
{
    return g_ascii_strcasecmp(word, macro) == 0;
}

/* These two give NULL if the word is no macro of theirs. */

static char *text_for(const char *word, const NodeRun *run, bool has_run)
{
    JobId id = node_job_id(run);

    if (is_macro(word, "$NODE") || is_macro(word, "$JOB"))
        return g_strdup(run->node->name);
    if (has_run && is_macro(word, "$JOBID"))
        return g_strdup_printf("%d.%d", id.cluster, id.proc);
    if (has_run && is_macro(word, "$SUCCESS"))
        return g_strdup(run->now.job_result ? "False" : "True");
    if (has_run && (is_macro(word, "$EXIT_CODES") || is_macro(word, "$EXIT_CODE_COUNTS")))
        return exit_codes(run, is_macro(word, "$EXIT_CODE_COUNTS"));
    return NULL;
}

static char *number_for(const char *word, const NodeRun *run, bool has_run, const DagTally *tally, int dag_id)
{
    const struct {
        const char *macro;
        int64_t value;
        bool needs_run;
    } numbers[] = {
        {"$RETRY", run->now.retry, false},
        {"$MAX_RETRIES", run->node->retries, false},
        {"$DAGID", dag_id, false},
        {"$DAG_STATUS", tally->status, false},
        {"$NODE_COUNT", tally->total, false},
        {"$QUEUED_COUNT", tally->nodes[STAGE_SUBMITTING] + tally->nodes[STAGE_QUEUED], false},
        {"$DONE_COUNT", tally->nodes[STAGE_DONE], false},
        {"$FAILED_COUNT", tally->nodes[STAGE_FAILED], false},
        {"$FUTILE_COUNT", tally->nodes[STAGE_FUTILE], false},
        {"$CLUSTERID", node_job_id(run).cluster, true},
        {"$JOB_COUNT", run->now.jobs, true},
        {"$JOB_ABORT_COUNT", removed_jobs(run), true},
        {"$RETURN", run->now.job_result, true},
        {"$PRE_SCRIPT_RETURN", run->now.pre_result, true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (is_macro(word, numbers[i].macro) && (has_run || !numbers[i].needs_run))
            return g_strdup_printf("%" PRId64, numbers[i].value);
    }
    return NULL;
}

GStrv script_words(const NodeRun *run, DagScriptKind kind, const DagTally *tally, int dag_id)
{
    g_auto(GStrv) written = g_strsplit_set(run->node->scripts[kind]->command, " \t", -1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    bool has_run = kind != DAG_SCRIPT_PRE;

    for (char **word = written; *word; word++) {
        g_autofree char *value = text_for(*word, run, has_run);
        if (!value && **word == '$')
            value = number_for(*word, run, has_run, tally, dag_id);
        if (**word)
            g_strv_builder_add(words, value ? value : *word);
    }
    return g_strv_builder_end(words);
}

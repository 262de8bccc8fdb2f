#include "server/dependents.h"
#include "job/attr.h"

static bool depends_on(const Job *job, const char *owner, const Expr *test)
{
    return !job->leaving && job_allows(job->ad, ACTION_REMOVE) && expr_holds(test, job->ad, NULL, NULL) &&
           g_str_equal(ad_get_string(job->ad, ATTR(Owner), ""), owner);
}

static void remove_dependents_of(const Ad *removed, Queue *queue, RunTable *runs)
{
    g_autofree char *text = ad_eval_string(removed, ATTR(OtherJobRemoveRequirements));
    g_autoptr(Expr) test = text ? expr_parse(text, SYNTAX_OLD, NULL) : NULL;
    JobId id = job_id_of(removed), next = {0};
    g_auto(Order)
        order = {ACTION_REMOVE,
                 g_strdup_printf("removed because <OtherJobRemoveRequirements = %s> fired when job (%d.%d) was removed",
                                 test ? text : "", id.cluster, id.proc),
                 REASON_JOB_REMOVED, 0};

    for (Job *job; test && (job = table_first_from(queue_table(queue), next));) {
        next = job_id_after(job->id);
        if (depends_on(job, ad_get_string(removed, ATTR(Owner), ""), test))
            run_table_act(runs, job, &order);
    }
}

void dependents_remove(Queue *queue, RunTable *runs)
{
    for (Ad *removed; (removed = queue_take_removed(queue)); ad_unref(removed))
        remove_dependents_of(removed, queue, runs);
}

bool dependents_admit(const RunTable *runs, const Ad *cluster, GError **error)
{
    int64_t run = ad_get_int(cluster, ATTR(DAGManRunId), 0);

    return !run || run_find(runs, run) ||
           fail(error, "the run of condor_dagman that DAGManRunId names is over; submit the job without it");
}

#include "server/dependents.h"
#include "base/log.h"
#include "job/attr.h"
#include "server/walk.h"

static bool is_removable_for(const Job *job, const char *owner)
{
    return !job->leaving && job_allows(job->ad, ACTION_REMOVE) &&
           g_str_equal(ad_get_string(job->ad, ATTR(Owner), ""), owner);
}

/* The selection is a request's Constraint. */
static bool remove_selected(const Ad *selection, const char *owner, const Order *order, Queue *queue, RunTable *runs,
                            GError **error)
{
    g_auto(Walk) walk = {0};

    if (!walk_read_unsliced(&walk, selection, error))
        return false;
    for (Job *job; !walk.limit && (job = walk_next(&walk, queue_table(queue)));) {
        if (is_removable_for(job, owner) && walk_admits(&walk, job->ad))
            run_table_act(runs, job, order);
    }
    return walk_check(&walk, error);
}

static void remove_dependents_of(const Ad *removed, Queue *queue, RunTable *runs)
{
    g_autofree char *text = ad_eval_string(removed, ATTR(OtherJobRemoveRequirements));
    Expr *test = text ? expr_parse(text, SYNTAX_OLD, NULL) : NULL;

    if (!test)
        return;

    g_autoptr(Ad) selection = ad_new(NULL);
    g_autoptr(GError) error = NULL;
    JobId id = job_id_of(removed);
    g_auto(Order) order = {ACTION_REMOVE, .code = REASON_JOB_REMOVED};

    order.reason =
        g_strdup_printf("removed because <OtherJobRemoveRequirements = %s> fired when job (%d.%d) was removed", text,
                        id.cluster, id.proc);
    ad_set(selection, FIELD(Constraint), test);
    if (!remove_selected(selection, ad_get_string(removed, ATTR(Owner), ""), &order, queue, runs, &error))
        log_warning("job %d.%d: OtherJobRemoveRequirements is given up: %s", id.cluster, id.proc, error->message);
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

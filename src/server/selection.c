#include "server/selection.h"
#include "wire/message.h"

bool selection_read(Selection *selection, const Ad *request, GError **error)
{
    const Expr *constraint = ad_lookup(request, FIELD(Constraint));

    *selection = (Selection){
        .ids = job_ids_parse(ad_get_string(request, FIELD(Jobs), ""), error),
        .constraint = constraint ? expr_ref(constraint) : NULL,
    };
    return selection->ids != NULL;
}

void selection_clear(Selection *selection)
{
    g_clear_pointer(&selection->ids, g_array_unref);
    g_clear_pointer(&selection->constraint, expr_unref);
}

static Job *next_named(Selection *selection, const Queue *queue)
{
    for (; selection->next_id < selection->ids->len; selection->next_id++) {
        JobId id = g_array_index(selection->ids, JobId, selection->next_id);
        Job *job = queue_first_from(queue, job_id_compare(id, selection->next_job) > 0 ? id : selection->next_job);
        if (job && job_id_selects(id, job->id))
            return job;
    }
    return NULL;
}

Job *selection_next(Selection *selection, const Queue *queue)
{
    Job *job = selection->ids->len ? next_named(selection, queue) : queue_first_from(queue, selection->next_job);

    if (job)
        selection->next_job = job_id_after(job->id);
    return job;
}

bool selection_admits(const Selection *selection, const Ad *ad)
{
    return !selection->constraint || expr_holds(selection->constraint, ad, NULL, NULL);
}

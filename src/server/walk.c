#include "server/walk.h"
#include "classad/curb.h"
#include "wire/message.h"

bool walk_read(Walk *walk, const Ad *request, GError **error)
{
    const Expr *constraint = ad_lookup(request, FIELD(Constraint));

    *walk = (Walk){
        .ids = job_ids_parse(ad_get_string(request, FIELD(Jobs), ""), error),
        .constraint = constraint ? expr_ref(constraint) : NULL,
        .clues = clues_read(constraint),
    };
    if (!walk->ids)
        return false;
    walk_admits(walk, NULL); /* a constraint that is endless by itself is refused before anything is done */
    return walk_check(walk, error);
}

bool walk_read_unsliced(Walk *walk, const Ad *request, GError **error)
{
    if (!walk_read(walk, request, error))
        return false;
    walk->is_unsliced = true;
    return true;
}

const char *walk_charge(Walk *walk, const Cost *cost)
{
    if (walk->is_unsliced && cost->steps > CURB_HEAVY_STEPS)
        walk->heavy_steps += cost->steps;
    if (cost->limit || walk->heavy_steps <= CURB_TOTAL_LIMIT)
        return cost->limit;
    return "takes more steps in all than the limit of " G_STRINGIFY(CURB_TOTAL_LIMIT);
}

bool walk_check(const Walk *walk, GError **error)
{
    return !walk->limit || fail(error, "the constraint %s; simplify it", walk->limit);
}

void walk_clear(Walk *walk)
{
    g_clear_pointer(&walk->ids, g_array_unref);
    g_clear_pointer(&walk->constraint, expr_unref);
    clues_clear(&walk->clues);
}

static Job *next_selected(const Walk *walk, const JobTable *table, JobId id)
{
    Job *job = table_first_from(table, job_id_compare(id, walk->next_job) > 0 ? id : walk->next_job);

    return job && job_id_selects(id, job->id) ? job : NULL;
}

static Job *next_named(Walk *walk, const JobTable *table)
{
    for (; walk->next_id < walk->ids->len; walk->next_id++) {
        Job *job = next_selected(walk, table, g_array_index(walk->ids, JobId, walk->next_id));
        if (job)
            return job;
    }
    return NULL;
}

/* It stops now and then at a job that does not fit, so that the caller can look at the clock. */
static Job *next_likely(const Walk *walk, const JobTable *table)
{
    enum { LONGEST_STRIDE = 1000 };

    if (walk->clues.id.cluster)
        return next_selected(walk, table, walk->clues.id);

    Job *job = table_first_from(table, walk->next_job);
    for (int i = 0; job && i < LONGEST_STRIDE && !job->dormant && !clues_fit(&walk->clues, job->ad); i++)
        job = table_first_from(table, job_id_after(job->id));
    return job;
}

Job *walk_next(Walk *walk, const JobTable *table)
{
    Job *job = walk->ids->len ? next_named(walk, table) : next_likely(walk, table);

    if (job)
        walk->next_job = job_id_after(job->id);
    return job;
}

bool walk_names_job(const Walk *walk)
{
    return walk->ids->len && g_array_index(walk->ids, JobId, walk->next_id).proc != WHOLE_CLUSTER;
}

bool walk_admits(Walk *walk, const Ad *ad)
{
    Cost cost;
    bool holds;

    if (!walk->constraint || walk->limit)
        return !walk->limit;

    g_auto(Value) value = expr_eval_costed(walk->constraint, ad, NULL, &cost);
    walk->limit = walk_charge(walk, &cost);
    return value_to_bool(&value, &holds) && holds;
}

bool walk_admits_job(Walk *walk, const Job *job)
{
    if (!job->dormant)
        return walk_admits(walk, job->ad);
    return !walk_names_job(walk) && walk_admits(walk, ad_parent(job->ad));
}

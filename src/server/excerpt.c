#include "server/excerpt.h"
#include "classad/inspect.h"
#include "job/attr.h"
#include "wire/message.h"

/* These keep the making of one row well within a slice of the answer. */
enum { MOST_WANTED = 200, MOST_FOLDED = 4096 };

void excerpt_read(Excerpt *excerpt, const Ad *request)
{
    g_auto(Value) wanted = ad_eval(request, FIELD(Attributes));

    *excerpt = (Excerpt){0};
    if (wanted.type == VALUE_AD && ad_size(wanted.ad) <= MOST_WANTED)
        *excerpt = (Excerpt){ad_ref(wanted.ad), ad_new(NULL), ad_get_bool(request, FIELD(Folds), false)};
}

void excerpt_clear(Excerpt *excerpt)
{
    g_clear_pointer(&excerpt->wanted, ad_unref);
    g_clear_pointer(&excerpt->blank, ad_unref);
}

static bool stands_alone(const Expr *expr)
{
    return !expr || expr_as_literal(expr, &(Value){0});
}

/* An expression, or what the server computes or hides, can come out otherwise in the next job. */
static bool shows_stored_values(const Excerpt *excerpt, const Ad *job, const Ad *shown)
{
    for (size_t i = 0; i < ad_size(excerpt->wanted); i++) {
        Name name = ad_attribute(excerpt->wanted, i)->name;
        const Expr *expr = ad_lookup(job, name);
        if (expr != ad_lookup(shown, name) || !stands_alone(expr))
            return false;
    }
    return true;
}

/* Moves *index past the ad's next own attribute that can tell two jobs apart. NULL if there is none. */
static const Attribute *next_telling(const Excerpt *excerpt, const Ad *job, size_t *index)
{
    while (*index < ad_size(job)) {
        const Attribute *attribute = ad_attribute(job, (*index)++);
        if (!name_equal(attribute->name, ATTR(ProcId)) && ad_lookup(excerpt->wanted, attribute->name))
            return attribute;
    }
    return NULL;
}

static bool is_settled(const Job *job)
{
    return job->ad && !job->dormant && !job->leaving;
}

/* Both have the cluster's ad for the rest. */
static bool are_alike(const Excerpt *excerpt, const Ad *one, const Ad *other)
{
    for (size_t in_one = 0, in_other = 0;;) {
        const Attribute *a = next_telling(excerpt, one, &in_one), *b = next_telling(excerpt, other, &in_other);
        if (!a || !b)
            return a == b;
        if (!name_equal(a->name, b->name) || !expr_equal(a->expr, b->expr))
            return false;
    }
}

int excerpt_fold(const Excerpt *excerpt, Walk *walk, const Job *job, const Ad *shown)
{
    int most = MIN(cluster_of((Job *)job)->size - job->id.proc, MOST_FOLDED), jobs = 1;

    if (!excerpt->folds || walk_names_job(walk) || !is_settled(job) || !shows_stored_values(excerpt, job->ad, shown))
        return 1;
    while (jobs < most && is_settled(&job[jobs]) && are_alike(excerpt, job->ad, job[jobs].ad))
        jobs++;
    walk->next_job = job_id_after(job[jobs - 1].id);
    return jobs;
}

Ad *excerpt_cut(const Excerpt *excerpt, const Ad *shown, int jobs)
{
    if (!excerpt->wanted)
        return ad_ref(shown);

    g_autoptr(Ad) row = ad_new(excerpt->blank);
    for (size_t i = 0; i < ad_size(excerpt->wanted); i++) {
        Name name = ad_attribute(excerpt->wanted, i)->name;
        const Expr *expr = ad_lookup(shown, name);
        if (!stands_alone(expr))
            return ad_ref(shown);
        if (expr)
            ad_set(row, name, expr_ref(expr));
    }
    if (jobs > 1)
        ad_set_int(row, FIELD(KunturFolded), jobs);
    return g_steal_pointer(&row);
}

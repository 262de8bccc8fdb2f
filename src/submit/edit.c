/* Judges an edit of a queued job: undoes its transforms, makes the edit, and admits the result again. */
#include "classad/eval.h"
#include "job/state.h"
#include "submit/guarded.h"
#include "submit/originals.h"
#include "submit/site.h"

/* Why the attribute cannot change now; NULL if it can. */
static const char *objection(Name name, const Ad *job)
{
    switch (guard_of(name)) {
    case GUARD_IDENTITY:
    case GUARD_KIND:
        return "it is fixed when the job is submitted";
    case GUARD_STATE:
        return "the server keeps the job's state in it";
    case GUARD_SUBMITTER:
        return "it says whom the job is charged to; submit the job again instead";
    case GUARD_CLAIM:
        return job_run(job) ? "the job's run was started on it; hold the job first" : NULL;
    default:
        return NULL;
    }
}

static bool check_names(const Ad *job, const Ad *edits, bool may_recharge, GError **error)
{
    for (size_t i = 0; i < ad_size(edits); i++) {
        Name name = ad_attribute(edits, i)->name;
        const char *cause = objection(name, job);
        if (cause && !(may_recharge && guard_of(name) == GUARD_SUBMITTER))
            return fail(error, "%s cannot be edited: %s", name_text(name), cause);
    }
    return true;
}

static bool evaluates_alike(const Ad *a, const Ad *b, Name name)
{
    g_auto(Value) first = ad_eval(a, name);
    g_auto(Value) second = ad_eval(b, name);
    g_autoptr(Expr) first_literal = expr_new_value(&first);
    g_autoptr(Expr) second_literal = expr_new_value(&second);

    return expr_equal(first_literal, second_literal);
}

/* A transform or a reference can carry an edit over to a guarded attribute. The comparison is with the job
 * transformed again but not edited, since the transforms may have changed since it was submitted. */
static bool check_effects(const Ad *job, const Ad *unedited, const Ad *edited, GError **error)
{
    g_autoptr(Ad) either = ad_flatten(unedited);

    ad_update(either, edited);
    for (size_t i = 0; i < ad_size(either); i++) {
        Name name = ad_attribute(either, i)->name;
        const char *cause = guard_of(name) >= GUARD_SUBMITTER ? objection(name, job) : NULL;
        if (cause && !evaluates_alike(unedited, edited, name))
            return fail(error, "the edit would change %s, and %s", name_text(name), cause);
    }
    return true;
}

static void keep_guarded(Ad *edited, const Ad *present)
{
    g_autoptr(GArray) names = ads_differences(present, edited);

    for (guint i = 0; i < names->len; i++) {
        Name name = g_array_index(names, Name, i);
        if (!name_equal(name, originals_name()) && objection(name, present))
            ad_take_attribute(edited, present, name);
    }
}

Ad *admission_edit(const Admission *admission, const Ad *job, const Ad *edits, const AdmissionNotes *notes,
                   GError **error)
{
    if (!check_names(job, edits, false, error))
        return NULL;

    g_autoptr(Ad) present = job_whole_ad(job, ad_parent(job));
    g_autoptr(Ad) submitted = ad_flatten(present);
    originals_restore(submitted);

    g_autoptr(Rewrite) unedited = site_transform(admission, submitted, notes, NULL);
    ad_update(submitted, edits);

    g_autoptr(Rewrite) edited = site_transform(admission, submitted, notes, error);
    if (!edited || !check_effects(job, unedited ? unedited->ad : present, edited->ad, error))
        return NULL;
    keep_guarded(edited->ad, present);
    if (!site_judge(admission, edited->ad, notes, error))
        return NULL;

    Ad *own = job_own_ad(edited->ad, ad_parent(job));
    ad_set_parent(own, ad_parent(job));
    return own;
}

Ad *admission_overrule(const Ad *job, const Ad *edits, GError **error)
{
    if (!check_names(job, edits, !job_run(job), error))
        return NULL;

    Ad *edited = ad_new(ad_parent(job));
    ad_update(edited, job);
    ad_update(edited, edits);
    return edited;
}

/* Admits a submission. The first job's transformed ad founds the cluster's. The transforms run again only for a job
 * that differs from the last one they ran for in something that they touched, so a large sweep pays for them once. */
#include "submit/originals.h"
#include "submit/site.h"

typedef struct {
    const Admission *admission;
    const AdmissionNotes *notes;
    Ad *cluster;
    Ad *submitted;   /* the cluster's ad as it came */
    GArray *founded; /* of Name: where the two differ; NULL before the first job */
    /* The last job that the transforms ran for: */
    Rewrite *rewrite;
    Ad *before;  /* all of it, as it came */
    Ad *inputs;  /* those of its own attributes that they touched */
    Ad *outputs; /* what it holds for itself in their place */
} Intake;

static void forget_last_job(Intake *intake)
{
    g_clear_pointer(&intake->rewrite, rewrite_free);
    g_clear_pointer(&intake->before, ad_unref);
    g_clear_pointer(&intake->inputs, ad_unref);
    g_clear_pointer(&intake->outputs, ad_unref);
}

static void intake_clear(Intake *intake)
{
    forget_last_job(intake);
    ad_unref(intake->submitted);
    g_clear_pointer(&intake->founded, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Intake, intake_clear)

/* A name that the last job lacked may match a rule's pattern. */
static bool is_like_last_job(const Intake *intake, const Ad *job)
{
    size_t inputs = 0;

    if (!intake->rewrite || intake->rewrite->is_erratic)
        return false;
    for (size_t i = 0; i < ad_size(job); i++) {
        const Attribute *own = ad_attribute(job, i);
        if (!rewrite_has_touched(intake->rewrite, own->name) && ad_lookup(intake->before, own->name))
            continue;
        const Expr *input = ad_lookup(intake->inputs, own->name);
        if (!input || !expr_equal(input, own->expr))
            return false;
        inputs++;
    }
    return inputs == ad_size(intake->inputs);
}

static Ad *touched_part(const Rewrite *rewrite, const Ad *ad)
{
    Ad *part = ad_new(NULL);

    for (size_t i = 0; i < ad_size(ad); i++) {
        if (rewrite_has_touched(rewrite, ad_attribute(ad, i)->name))
            ad_take_attribute(part, ad, ad_attribute(ad, i)->name);
    }
    return part;
}

static void found_cluster(Intake *intake)
{
    intake->founded = ads_differences(intake->before, intake->rewrite->ad);
    for (guint i = 0; i < intake->founded->len; i++)
        ad_take_attribute(intake->cluster, intake->rewrite->ad, g_array_index(intake->founded, Name, i));
}

static bool run_transforms(Intake *intake, const Ad *job, GError **error)
{
    forget_last_job(intake);
    intake->before = job_whole_ad(job, intake->submitted);
    intake->rewrite = site_transform(intake->admission, intake->before, intake->notes, error);
    if (!intake->rewrite)
        return false;
    if (!intake->founded)
        found_cluster(intake);
    rewrite_touch(intake->rewrite, originals_name());
    for (guint i = 0; i < intake->founded->len; i++)
        rewrite_touch(intake->rewrite, g_array_index(intake->founded, Name, i));

    g_autoptr(Ad) own = job_own_ad(intake->rewrite->ad, intake->cluster);
    intake->inputs = touched_part(intake->rewrite, job);
    intake->outputs = touched_part(intake->rewrite, own);
    return true;
}

static bool transform_job(Intake *intake, Ad *job, GError **error)
{
    if (!is_like_last_job(intake, job) && !run_transforms(intake, job, error))
        return false;
    for (size_t i = 0; i < ad_size(intake->inputs); i++)
        ad_remove(job, ad_attribute(intake->inputs, i)->name);
    if (ad_size(intake->outputs))
        ad_update(job, intake->outputs);
    return true;
}

bool admission_admit(const Admission *admission, Ad *cluster, const GPtrArray *jobs, const AdmissionNotes *notes,
                     GError **error)
{
    g_auto(Intake) intake = {.admission = admission, .notes = notes, .cluster = cluster};
    Name originals = originals_name();

    ad_remove(cluster, originals);
    if (site_has_transforms(admission))
        intake.submitted = ad_flatten(cluster);
    for (guint i = 0; i < jobs->len; i++) {
        Ad *job = jobs->pdata[i];
        ad_remove(job, originals);
        if ((intake.submitted && !transform_job(&intake, job, error)) || !site_judge(admission, job, notes, error))
            return false;
    }
    return true;
}

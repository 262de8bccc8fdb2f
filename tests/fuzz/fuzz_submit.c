/* File a is a description, whose jobs are admitted under the transform in c. That transform is also applied as
 * condor_transform_ads applies it. File b is there to be included, or read for items or ads. */
#include "cell.h"
#include "config/text.h"
#include "submit/ad_list.h"
#include "submit/admission.h"
#include "submit/submit.h"
#include "submit/transform.h"

static bool begin(void *jobs G_GNUC_UNUSED, int *cluster, GError **error G_GNUC_UNUSED)
{
    *cluster = 1;
    return true;
}

static bool add(void *jobs, const Ad *job, GError **error G_GNUC_UNUSED)
{
    g_ptr_array_add(jobs, ad_ref(job));
    return true;
}

static bool submit(GPtrArray *jobs, GPtrArray *notes)
{
    static Config *config;
    SubmitOptions options = {.path = "a", .preset = (const char *[]){"executable = a", NULL}, .dry_run = true};
    GError *error = NULL;

    if (!config)
        config = config_from_text(READER_SUBMIT, "MAX_JOBS_PER_SUBMISSION = 20", NULL);

    bool submitted = submit_jobs(&options, config, &(JobSink){begin, add, jobs}, notes, &error);
    cell_check_outcome(submitted, &error);
    return submitted && jobs->len;
}

static void admit(const char *rules, GPtrArray *jobs, GPtrArray *notes)
{
    g_autofree char *text = g_strconcat("JOB_TRANSFORM_NAMES = c\nJOB_TRANSFORM_c @=end\n", rules, "@end\n", NULL);
    g_autoptr(Config) config = config_from_text(READER_SERVER, text, NULL);
    g_autoptr(Admission) admission = config ? admission_new(config, NULL) : NULL;
    GError *error = NULL;

    if (admission) {
        cell_check_outcome(
            admission_admit(admission, ad_parent(jobs->pdata[0]), jobs, &(AdmissionNotes){notes, notes}, &error),
            &error);
    }
}

static void multiply(const char *rules, const Ad *job, GPtrArray *notes)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    GError *error = NULL;
    g_autoptr(Transform) transform = transform_new(rules, "c", NULL, TRANSFORM_FOR_TOOL, &error);

    cell_check_outcome(transform && transform_multiply(transform, job, copies, notes, &error), &error);
}

void fuzz(const char *bytes, size_t length)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    g_autoptr(GPtrArray) ads = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    GError *error = NULL;

    cell_write_parts(bytes, length);
    cell_check_outcome(ad_list_read("b", length % 2, ads, &error), &error);

    g_autofree char *rules = text_from_file("c", NULL);
    if (!submit(jobs, notes) || !rules || !*rules)
        return;
    multiply(rules, jobs->pdata[0], notes);
    admit(rules, jobs, notes);
}

#include "simulate/entry.h"
#include "classad/eval.h"
#include "job/attr.h"

static bool is_submitted_with(const WorkloadJob *job, const WorkloadJob *first)
{
    return job->proc >= 0 && job->cluster == first->cluster && job->submit_time == first->submit_time &&
           expr_equal(ad_lookup(job->ad, ATTR(Owner)), ad_lookup(first->ad, ATTR(Owner)));
}

guint entry_size(const Workload *workload, guint first)
{
    guint end = first + 1;

    while (end < workload->jobs->len && is_submitted_with(workload_job(workload, end), workload_job(workload, first)))
        end++;
    return end - first;
}

/* A transform may delete an attribute, which must not uncover that of an ancestor. */
static Ad *new_cluster(const Scenario *scenario, const Workload *workload, const WorkloadJob *job, guint size)
{
    Ad *cluster = scenario->has_transforms ? ad_flatten(scenario->plain_job) : ad_new(scenario->plain_job);
    g_autofree char *user = g_strconcat(ad_get_string(job->ad, ATTR(Owner), ""), "@", scenario->uid_domain, NULL);

    ad_set(cluster, ATTR(Owner), expr_ref(ad_lookup(job->ad, ATTR(Owner))));
    ad_set_string(cluster, ATTR(User), user);
    ad_set_int(cluster, ATTR(ClusterId), job->cluster);
    ad_set_int(cluster, ATTR(QDate), (int64_t)(workload->epoch + job->submit_time));
    ad_set(cluster, ATTR(EnteredCurrentStatus), expr_ref(ad_lookup(cluster, ATTR(QDate))));
    ad_set_int(cluster, ATTR(TotalSubmitProcs), size);
    return cluster;
}

static void pass_on(Scenario *scenario, GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++)
        scenario_warn(scenario, sentences->pdata[i]);
    g_ptr_array_unref(sentences);
}

static bool admit(Scenario *scenario, Ad *cluster, const GPtrArray *jobs, GError **error)
{
    AdmissionNotes notes = {g_ptr_array_new(), g_ptr_array_new()};
    bool admitted = admission_admit(scenario->admission, cluster, jobs, &notes, error);

    pass_on(scenario, notes.faults);
    pass_on(scenario, notes.warnings);
    return admitted;
}

GPtrArray *entry_submit(Scenario *scenario, Sched *sched, const Workload *workload, guint first, GError **error)
{
    guint size = entry_size(workload, first);
    g_autoptr(Ad) cluster = new_cluster(scenario, workload, workload_job(workload, first), size);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_full(size, (GDestroyNotify)ad_unref);

    for (guint i = 0; i < size; i++) {
        const WorkloadJob *job = workload_job(workload, first + i);
        Ad *ad = ad_new(cluster);
        ad_update(ad, job->ad);
        ad_set_int(ad, ATTR(ProcId), MAX(job->proc, 0));
        g_ptr_array_add(jobs, ad);
    }
    return admit(scenario, cluster, jobs, error) && sched_admit(sched, jobs, error) ? g_steal_pointer(&jobs) : NULL;
}

#include "simulate/workload.h"
#include "sched/extract.h"
#include "simulate/history_json.h"
#include "simulate/swf.h"

static const char what_to_give[] = "give an SWF trace, or what `kuntur history -json` or `condor_history -json` prints";

static gboolean ads_equal(const void *ad, const void *other)
{
    return extracts_equal(ad, other);
}

static gboolean exprs_equal(const void *expr, const void *other)
{
    return expr_equal(expr, other);
}

static Workload *workload_new(const char *name)
{
    Workload *workload = g_new(Workload, 1);

    *workload = (Workload){
        .name = g_strdup(name),
        .jobs = g_array_new(FALSE, FALSE, sizeof(WorkloadJob)),
        .users = g_ptr_array_new_with_free_func(g_free),
        .user_indexes = g_hash_table_new(g_str_hash, g_str_equal),
        .ads = g_hash_table_new_full((GHashFunc)extract_hash, ads_equal, (GDestroyNotify)ad_unref, NULL),
        .values = g_hash_table_new((GHashFunc)expr_hash, exprs_equal),
    };
    return workload;
}

void workload_free(Workload *workload)
{
    g_hash_table_unref(workload->values);
    g_hash_table_unref(workload->ads);
    g_hash_table_unref(workload->user_indexes);
    g_ptr_array_unref(workload->users);
    g_array_unref(workload->jobs);
    g_free(workload->name);
    g_free(workload);
}

static guint index_of_user(Workload *workload, const char *user)
{
    void *index;

    if (!g_hash_table_lookup_extended(workload->user_indexes, user, NULL, &index)) {
        char *name = g_strdup(user);
        index = GUINT_TO_POINTER(workload->users->len);
        g_ptr_array_add(workload->users, name);
        g_hash_table_insert(workload->user_indexes, name, index);
    }
    return GPOINTER_TO_UINT(index);
}

/* Where every job differs in one request, their ads still share the other values. */
static const Ad *keep_ad(Workload *workload, const Ad *ad)
{
    Ad *kept = ad_flatten(ad);

    for (size_t i = 0; i < ad_size(kept); i++) {
        const Attribute *attribute = ad_attribute(kept, i);
        const Expr *shared = g_hash_table_lookup(workload->values, attribute->expr);
        if (shared)
            ad_set(kept, attribute->name, expr_ref(shared));
        else
            g_hash_table_add(workload->values, attribute->expr);
    }
    g_hash_table_add(workload->ads, kept);
    return kept;
}

void workload_add(Workload *workload, WorkloadJob job, const char *user)
{
    const Ad *shared = g_hash_table_lookup(workload->ads, job.ad);

    job.ad = shared ? shared : keep_ad(workload, job.ad);
    job.user = index_of_user(workload, user);
    g_array_append_val(workload->jobs, job);
}

void workload_append_id(GString *out, const WorkloadJob *job)
{
    g_string_append_printf(out, "%" G_GINT64_FORMAT, job->cluster);
    if (job->proc >= 0)
        g_string_append_printf(out, ".%d", job->proc);
}

static int compare_jobs(const void *a, const void *b)
{
    const WorkloadJob *job = a, *other = b;

    if (job->submit_time != other->submit_time)
        return job->submit_time < other->submit_time ? -1 : 1;
    if (job->cluster != other->cluster)
        return job->cluster < other->cluster ? -1 : 1;
    return (job->proc > other->proc) - (job->proc < other->proc);
}

/* Histories that were saved at different times overlap. */
static void skip_repeats(Workload *workload)
{
    WorkloadJob *jobs = (WorkloadJob *)workload->jobs->data;
    guint kept = 0;

    for (guint i = 0; i < workload->jobs->len; i++) {
        const WorkloadJob *last = kept > 0 ? &jobs[kept - 1] : NULL;
        if (!last || last->proc < 0 || compare_jobs(last, &jobs[i]) != 0 || last->user != jobs[i].user)
            jobs[kept++] = jobs[i];
    }
    workload->skipped += workload->jobs->len - kept;
    g_array_set_size(workload->jobs, kept);
}

static bool read_jobs(TraceFile *file, const NameSet *wanted, Workload *workload, GError **error)
{
    int first = trace_file_skip_blanks(file);
    Origin origin = trace_file_origin(file);
    g_autoptr(GError) fault = NULL;

    if (first == '[' || first == '{')
        history_json_read(file, wanted, workload, &fault);
    else if (g_ascii_isalpha(first))
        fail_at(&fault, &origin, "this begins with a word, so it is no trace; %s", what_to_give);
    else
        swf_read(file, wanted, workload, &fault);
    /* A damaged file also breaks off its last line, which is then no news. */
    if (!trace_file_check(file, error))
        return false;
    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    return workload->jobs->len + workload->skipped > 0 ||
           fail(error, "%s holds no jobs; %s", workload->name, what_to_give);
}

Workload *workload_read(const char *path, const NameSet *wanted, const Progress *progress, GError **error)
{
    g_autoptr(TraceFile) file = trace_file_open(path, progress, error);

    if (!file)
        return NULL;

    g_autoptr(Workload) workload = workload_new(trace_file_origin(file).file);
    if (!read_jobs(file, wanted, workload, error))
        return NULL;
    g_array_sort(workload->jobs, compare_jobs);
    skip_repeats(workload);
    return g_steal_pointer(&workload);
}

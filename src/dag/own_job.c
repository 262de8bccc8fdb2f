#include "dag/own_job.h"
#include "classad/eval.h"
#include "classad/parse.h"
#include "job/attr.h"
#include "job/state.h"

#include <inttypes.h>
#include <unistd.h>

enum { PROVISIONING_COMPLETE = 2 };

static const char EXIT_CODE[] = "DAG_ExitCode";
static const char EXITS_BEFORE[] = "DAG_ExitsBefore";

/* A job of another universe may run condor_dagman too, but is not its own. */
static Ad *read_ad(GError **error)
{
    const char *path = g_getenv("_CONDOR_JOB_AD");
    g_autofree char *text = NULL;

    if (!path)
        return ad_new(NULL);

    g_autoptr(Ad) ad = g_file_get_contents(path, &text, NULL, error) ? ad_parse_long(text, path, error) : NULL;
    if (ad && ad_get_int(ad, ATTR(JobUniverse), 0) != JOB_UNIVERSE_SCHEDULER)
        return ad_new(NULL);
    return g_steal_pointer(&ad);
}

bool own_job_init(OwnJob *job, const DagOptions *options, GError **error)
{
    if (!(job->ad = read_ad(error)))
        return false;
    if (ad_size(job->ad))
        job->id = job_id_of(job->ad);

    g_autofree char *file = g_path_get_basename(options->dag_files->pdata[0]);
    g_autofree char *name = g_strdup_printf("%s+%d", file, job->id.cluster);
    g_autofree char *id = g_strdup_printf("%d.%d", job->id.cluster, job->id.proc);
    job->batch_name =
        g_strdup(ad_get_string(job->ad, ATTR(JobBatchName), options->batch_name ? options->batch_name : name));
    job->batch_id =
        g_strdup(ad_get_string(job->ad, name_intern("JobBatchId"), options->batch_id ? options->batch_id : id));
    return true;
}

void own_job_clear(OwnJob *job)
{
    g_clear_pointer(&job->ad, ad_unref);
    g_clear_pointer(&job->client, client_free);
    g_free(job->batch_name);
    g_free(job->batch_id);
}

char *own_job_identity(const OwnJob *job)
{
    if (!job->id.cluster)
        return g_uuid_string_random();
    return g_strdup_printf("%d.%d@%" PRId64, job->id.cluster, job->id.proc, ad_get_int(job->ad, ATTR(QDate), 0));
}

/* Requests */

Client *own_job_connect(OwnJob *job, GError **error)
{
    Client *client = client_connect(error);

    job->is_cut_off |= !client;
    return client;
}

static bool is_connected(OwnJob *job, GError **error)
{
    return job->client || (job->client = own_job_connect(job, error));
}

/* The server refuses no query and no removal, so a failure of one is the connection's. */
static bool went_through(OwnJob *job, bool succeeded)
{
    if (!succeeded)
        g_clear_pointer(&job->client, client_free);
    job->is_cut_off |= !succeeded;
    return succeeded;
}

static bool query(OwnJob *job, Table table, const GArray *ids, RowHandler *handler, void *data, GError **error)
{
    return is_connected(job, error) &&
           went_through(job,
                        client_query(job->client, &(Query){table, .selection = {.ids = ids}}, handler, data, error));
}

bool own_job_find(OwnJob *job, const GArray *ids, RowHandler *handler, void *data, GError **error)
{
    return !ids->len ||
           (query(job, TABLE_QUEUE, ids, handler, data, error) && query(job, TABLE_HISTORY, ids, handler, data, error));
}

bool own_job_remove(OwnJob *job, const GArray *ids, const char *reason, GError **error)
{
    Act act = {ACTION_REMOVE, {.ids = ids}, .reason = reason};

    return !ids->len ||
           (is_connected(job, error) && went_through(job, client_act(job->client, &act, &(ActResult){0}, error)));
}

static GArray *only(JobId id)
{
    return g_array_append_val(g_array_new(FALSE, FALSE, sizeof id), id);
}

static void copy_row(const Ad *ad, void *copy)
{
    g_autoptr(Ad) whole = ad_flatten(ad);

    ad_update(copy, whole);
}

/* An empty ad if the job is not in the queue. NULL on error. */
static Ad *fetch(OwnJob *job, JobId id, GError **error)
{
    g_autoptr(GArray) ids = only(id);
    g_autoptr(Ad) ad = ad_new(NULL);

    return !id.cluster || query(job, TABLE_QUEUE, ids, copy_row, ad, error) ? g_steal_pointer(&ad) : NULL;
}

bool own_job_is_removed(OwnJob *job, bool *is_removed, GError **error)
{
    g_autoptr(Ad) ad = fetch(job, job->id, error);

    *is_removed = ad && (job_status(ad) == JOB_REMOVED || !job_is_stopping(ad));
    return ad != NULL;
}

bool own_job_is_provisioned(OwnJob *job, int cluster, bool *is_ready, GError **error)
{
    g_autoptr(Ad) ad = fetch(job, (JobId){cluster, 0}, error);

    *is_ready = ad && ad_get_int(ad, name_intern("ProvisionerState"), 0) == PROVISIONING_COMPLETE;
    return ad != NULL;
}

/* The pool's rules may refuse an edit, which the DAG can do without. A server that is still there has refused. */
static bool edit(OwnJob *job, const Ad *attributes, GError **error)
{
    g_autoptr(GArray) ids = only(job->id);

    if (!job->id.cluster)
        return true;
    if (!is_connected(job, error))
        return false;
    if (client_edit(job->client, &(Selection){.ids = ids}, attributes, false, &(ActResult){0}, NULL))
        return true;
    g_clear_pointer(&job->client, client_free);

    g_autoptr(Ad) ad = fetch(job, job->id, error);
    return ad != NULL;
}

/* Progress */

static void put_progress(Ad *ad, const DagTally *tally)
{
    const int64_t *jobs = tally->jobs;
    const struct {
        const char *name;
        int64_t value;
    } counts[] = {
        {"DAG_NodesTotal", tally->total},
        {"DAG_NodesDone", tally->nodes[STAGE_DONE]},
        {"DAG_NodesPrerun", tally->nodes[STAGE_PRE]},
        {"DAG_NodesQueued", tally->nodes[STAGE_SUBMITTING] + tally->nodes[STAGE_QUEUED]},
        {"DAG_NodesPostrun", tally->nodes[STAGE_POST]},
        {"DAG_NodesHoldrun", tally->scripts[DAG_SCRIPT_HOLD]},
        {"DAG_NodesReady", tally->nodes[STAGE_READY]},
        {"DAG_NodesFailed", tally->nodes[STAGE_FAILED]},
        {"DAG_NodesUnready", tally->nodes[STAGE_UNREADY]},
        {"DAG_NodesFutile", tally->nodes[STAGE_FUTILE]},
        {"DAG_JobsSubmitted", tally->jobs_submitted},
        {"DAG_JobsIdle", jobs[PROC_IDLE]},
        {"DAG_JobsRunning", jobs[PROC_RUNNING]},
        {"DAG_JobsHeld", jobs[PROC_HELD]},
        {"DAG_JobsCompleted", jobs[PROC_ENDED]},
        {"DAG_Status", tally->status},
        {"DAG_InRecovery", 0},
        {"DAG_AdUpdateTime", g_get_real_time() / G_USEC_PER_SEC},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        ad_set_int(ad, name_intern(counts[i].name), counts[i].value);
}

static void exchange_limits(const Ad *present, DagPolicy *policy, Ad *edits)
{
    const struct {
        const char *name;
        int *value;
    } limits[] = {
        {"DAGMan_MaxJobs", &policy->max_jobs},
        {"DAGMan_MaxIdle", &policy->max_idle},
        {"DAGMan_MaxPreScripts", &policy->max_scripts[DAG_SCRIPT_PRE]},
        {"DAGMan_MaxPostScripts", &policy->max_scripts[DAG_SCRIPT_POST]},
        {"DAGMan_MaxHoldScripts", &policy->max_scripts[DAG_SCRIPT_HOLD]},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        int64_t shown = ad_get_int(present, name_intern(limits[i].name), -1);
        if (shown < 0)
            ad_set_int(edits, name_intern(limits[i].name), *limits[i].value);
        else
            *limits[i].value = (int)MIN(shown, INT_MAX);
    }
}

bool own_job_report(OwnJob *job, const DagTally *tally, DagPolicy *policy, GError **error)
{
    g_autoptr(Ad) present = fetch(job, job->id, error);
    g_autoptr(Ad) edits = ad_new(NULL);

    if (!present)
        return false;
    put_progress(edits, tally);
    exchange_limits(present, policy, edits);
    ad_set_string(edits, name_intern("DAG_NodesLog"), job->nodes_log);
    if (!ad_lookup(present, name_intern("JobBatchId")))
        ad_set_string(edits, name_intern("JobBatchId"), job->batch_id);
    if (!ad_lookup(present, ATTR(JobBatchName)))
        ad_set_string(edits, ATTR(JobBatchName), job->batch_name);
    if (ad_get_int(present, name_intern(EXIT_CODE), -1) >= 0)
        ad_set_int(edits, name_intern(EXIT_CODE), -1); /* the job's on_exit_remove has had the DAG run again */
    return edit(job, edits, error);
}

/* The exit */

bool own_job_conclude(OwnJob *job, int exit_code, GError **error)
{
    g_autoptr(Ad) edits = ad_new(NULL);

    ad_set_int(edits, name_intern(EXIT_CODE), exit_code);
    ad_set_int(edits, name_intern(EXITS_BEFORE), ad_get_int(job->ad, ATTR(NumJobCompletions), 0));
    /* ABORT-DAG-ON may choose a code that the usual expression takes for a crash, and the DAG would never end. */
    if (exit_code > DAG_EXIT_REMOVED)
        ad_set_bool(edits, ATTR(OnExitRemove), true);
    return edit(job, edits, error);
}

int own_job_undelivered_exit(const OwnJob *job)
{
    const Ad *ad = job->ad;
    int64_t code = ad_get_int(ad, name_intern(EXIT_CODE), -1);
    bool has_exited = ad_get_int(ad, ATTR(NumJobCompletions), 0) > ad_get_int(ad, name_intern(EXITS_BEFORE), 0);

    return has_exited && ad_get_int(ad, ATTR(ExitCode), -1) == code ? -1 : (int)code;
}

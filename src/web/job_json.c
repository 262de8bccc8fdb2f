#include "web/job_json.h"
#include "base/clock.h"
#include "classad/inspect.h"
#include "job/attr.h"
#include "job/meter.h"
#include "job/state.h"

#include <inttypes.h>

enum { KIB_PER_MIB = 1024, MOST_EVENTS = 100 };

static bool is_queued(const PoolView *known, const Ad *job)
{
    return known->source.find_job(known->source.owner, job_id_of(job)) != NULL;
}

static json_t *show_id(const Ad *job)
{
    JobId id = job_id_of(job);

    return json_sprintf("%d.%d", id.cluster, id.proc);
}

static json_t *show_machine_of(const char *slot)
{
    const char *machine = slot ? strchr(slot, '@') : NULL;

    return shown_text(machine ? machine + 1 : slot);
}

static bool has_exited(const Ad *job, bool by_signal)
{
    return job_status(job) == JOB_COMPLETED && ad_get_bool(job, ATTR(ExitBySignal), false) == by_signal;
}

static char *describe_exit(const Ad *job)
{
    if (has_exited(job, true))
        return g_strdup_printf("signal %" PRId64, ad_get_int(job, ATTR(ExitSignal), 0));
    return g_strdup_printf("exit code %" PRId64, ad_get_int(job, ATTR(ExitCode), 0));
}

static Ad *explain_leaver(const Ad *job)
{
    Ad *row = ad_new(NULL);
    bool was_removed = job_status(job) == JOB_REMOVED;
    g_autofree char *end = was_removed ? g_strdup(ad_get_string(job, ATTR(RemoveReason), "")) : describe_exit(job);
    g_autofree char *message =
        g_strdup_printf("It %s%s%s.", was_removed ? "was removed" : "has finished", *end ? ": " : "", end);

    ad_set_string(row, ATTR(Reason), was_removed ? "removed" : "completed");
    ad_set_string(row, ATTR(Message), message);
    return row;
}

json_t *job_json_why(const PoolView *known, const Ad *job)
{
    g_autoptr(Ad) row = is_queued(known, job) ? known->source.explain_job(known->source.owner, job_id_of(job), true)
                                              : explain_leaver(job);

    return shown_object((ShownField[]){
        {"job", show_id(job)},
        {"reason", shown_literal(row, ATTR(Reason))},
        {"message", shown_remark(ad_get_string(row, ATTR(Message), NULL), job)},
        {"start_estimate", shown_amount(row, name_intern("EstimatedStart"), 1)},
        {"estimate_basis", shown_remark(ad_get_string(row, name_intern("EstimateBasis"), NULL), job)},
        {0},
    });
}

json_t *job_json_reason(const PoolView *known, const Ad *job)
{
    ShownState state = shown_state_of(job);

    if ((state != SHOWN_WAITING && state != SHOWN_HELD) || !is_queued(known, job))
        return json_null();

    g_autoptr(Ad) row = known->source.explain_job(known->source.owner, job_id_of(job), false);
    return shown_literal(row, ATTR(Reason));
}

static json_t *show_request(const Ad *job)
{
    return shown_object((ShownField[]){
        {"cores", shown_amount(job, ATTR(RequestCpus), 1)},
        {"memory", shown_amount(job, ATTR(RequestMemory), 1)},
        {"disk", shown_amount(job, ATTR(RequestDisk), KIB_PER_MIB)},
        {"gpus", shown_number(ad_get_real(job, name_intern("RequestGPUs"), 0))},
        {0},
    });
}

json_t *job_json_brief(const PoolView *known, const Ad *job)
{
    g_autoptr(Ad) current = meter_as_of(job, (int64_t)clock_wall());
    int32_t cluster = job_id_of(job).cluster;
    const JobSet *batch = queue_index_batch(known->index, cluster, NULL);
    bool is_done = shown_state_of(job) == SHOWN_DONE;

    return shown_object((ShownField[]){
        {"id", show_id(job)},
        {"user", shown_text(sched_submitter_of(known->source.sched, job))},
        {"owner", shown_literal(job, ATTR(Owner))},
        {"batch", json_integer(batch ? batch->id : cluster)},
        {"batch_name", shown_literal(job, ATTR(JobBatchName))},
        {"dag", shown_unless_zero(job_parent_dag(job))},
        {"node", shown_literal(job, ATTR(DAGNodeName))},
        {"is_dag", json_boolean(job_runs_dag(job))},
        {"state", json_string(state_words[shown_state_of(job)])},
        {"outcome", shown_text(outcome_words[job_phase(job)])},
        {"exit_code", has_exited(job, false) ? shown_amount(job, ATTR(ExitCode), 1) : json_null()},
        {"exit_signal", has_exited(job, true) ? shown_amount(job, ATTR(ExitSignal), 1) : json_null()},
        {"reason", job_json_reason(known, job)},
        {"command", shown_literal(job, ATTR(Cmd))},
        {"arguments", shown_text(ad_get_string(job, ATTR(Arguments), ad_get_string(job, ATTR(Args), "")))},
        {"request", show_request(job)},
        {"machine", show_machine_of(ad_get_string(job, job_run(job) ? ATTR(RemoteHost) : ATTR(LastRemoteHost), NULL))},
        {"submitted", shown_amount(job, ATTR(QDate), 1)},
        {"started", shown_amount(job, ATTR(JobCurrentStartDate), 1)},
        {"ended", is_done ? shown_amount(job, ATTR(EnteredCurrentStatus), 1) : json_null()},
        {"run_time", shown_number(ad_get_real(current, ATTR(RemoteWallClockTime), 0))},
        {"in_queue", json_boolean(is_queued(known, job))},
        {0},
    });
}

static json_t *show_detail(const JobStep *step, const Ad *job)
{
    Value value = {0};
    bool has_text = step->detail && expr_as_literal(step->detail, &value) && value.type == VALUE_STRING;

    if (step->kind == STEP_COMPLETED) {
        g_autofree char *end = describe_exit(job);
        return shown_text(end);
    }
    if (!has_text)
        return json_null();
    return step->kind == STEP_STARTED ? show_machine_of(value.string) : shown_remark(value.string, job);
}

static json_t *show_events(const PoolView *known, const Ad *job)
{
    g_autoptr(GArray) steps = job_events_of_job(known->events, job);
    json_t *shown = json_array();

    for (guint i = steps->len - MIN(steps->len, MOST_EVENTS); i < steps->len; i++) {
        const JobStep *step = &g_array_index(steps, JobStep, i);
        json_array_append_new(shown, json_pack("{sI ss so}", "time", (json_int_t)step->time, "event",
                                               step_words[step->kind], "detail", show_detail(step, job)));
    }
    return shown;
}

static json_t *show_usage(const Ad *job)
{
    g_autoptr(Ad) current = meter_as_of(job, (int64_t)clock_wall());

    return shown_object((ShownField[]){
        {"memory", shown_amount(job, ATTR(ResidentSetSize), KIB_PER_MIB)},
        {"disk", ad_lookup(job, ATTR(JobStartDate)) ? shown_amount(job, ATTR(DiskUsage), KIB_PER_MIB) : json_null()},
        {"cpu_time", shown_number(ad_get_real(current, ATTR(CumulativeRemoteUserCpu), 0) +
                                  ad_get_real(current, ATTR(CumulativeRemoteSysCpu), 0))},
        {0},
    });
}

json_t *job_json_full(const PoolView *known, const Ad *job)
{
    json_t *brief = job_json_brief(known, job);
    json_t *details = shown_object((ShownField[]){
        {"why", job_json_why(known, job)},
        {"events", show_events(known, job)},
        {"directory", shown_literal(job, ATTR(Iwd))},
        {"hold_reason", shown_remark(ad_get_string(job, ATTR(HoldReason), NULL), job)},
        {"priority", shown_amount(job, ATTR(JobPrio), 1)},
        {"starts", json_integer(ad_get_int(job, ATTR(NumJobStarts), 0))},
        {"concurrency_limits", shown_literal(job, ATTR(ConcurrencyLimits))},
        {"usage", show_usage(job)},
        {0},
    });

    json_object_update_new(brief, details);
    return brief;
}

json_t *job_json_nodes(const Ad *job)
{
    static const char *const counts[][2] = {
        {"total", "DAG_NodesTotal"},     {"done", "DAG_NodesDone"},     {"failed", "DAG_NodesFailed"},
        {"futile", "DAG_NodesFutile"},   {"queued", "DAG_NodesQueued"}, {"ready", "DAG_NodesReady"},
        {"unready", "DAG_NodesUnready"}, {"pre", "DAG_NodesPrerun"},    {"post", "DAG_NodesPostrun"},
    };

    if (!job || !job_runs_dag(job))
        return json_null();

    json_t *nodes = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        json_object_set_new(nodes, counts[i][0], json_integer(ad_get_int(job, name_intern(counts[i][1]), 0)));
    return nodes;
}

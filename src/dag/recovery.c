#include "dag/recovery.h"
#include "classad/eval.h"
#include "dag/nodes_log.h"
#include "eventlog/reader.h"
#include "job/attr.h"
#include "job/state.h"

typedef struct {
    const Dag *dag;
    const char *nodes_log;
    NodeRecord *records;
    GArray *ends;
} Inquiry;

static NodeEvent end_of(const Ad *job)
{
    bool by_signal = ad_get_bool(job, ATTR(ExitBySignal), false);

    return (NodeEvent){job_status(job) == JOB_COMPLETED ? EVENT_TERMINATED : EVENT_ABORTED, job_id_of(job),
                       (int)(by_signal ? -ad_get_int(job, ATTR(ExitSignal), 1) : ad_get_int(job, ATTR(ExitCode), 0)),
                       .time = ad_get_int(job, ATTR(EnteredCurrentStatus), 0)};
}

/* The number alone proves nothing: a server that dies before a commit hands it out again. */
static void note_job(const Ad *job, void *data)
{
    Inquiry *inquiry = data;
    const DagNode *node = dag_find(inquiry->dag, ad_get_string(job, ATTR(DAGNodeName), ""));
    NodeRecord *record = node ? &inquiry->records[node->index] : NULL;

    if (!record || !stage_has_jobs(record->stage) || record->cluster != job_id_of(job).cluster ||
        !g_str_equal(ad_get_string(job, ATTR(DAGManNodesLog), ""), inquiry->nodes_log))
        return;
    record->stage = STAGE_QUEUED;
    if (job_is_over(job)) {
        NodeEvent end = end_of(job);
        g_array_append_val(inquiry->ends, end);
    }
}

static void note_submission(NodeRecord *record, JobId id)
{
    if (record->cluster != id.cluster)
        *record = (NodeRecord){STAGE_QUEUED, record->cluster ? record->retry + 1 : 0, id.cluster,
                               .pre_result = RESULT_NO_PRE};
    record->jobs = MAX(record->jobs, id.proc + 1);
}

NodeRecord *recovery_read_log(const Dag *dag, const char *nodes_log, GError **error)
{
    g_autoptr(EventlogReader) reader = eventlog_reader_open(nodes_log, error);
    g_autofree NodeRecord *records = g_new0(NodeRecord, dag->nodes->len + 1);
    GError *fault = NULL;

    for (EventlogRecord event; reader && eventlog_reader_next(reader, &event, &fault);) {
        const char *note = event.event == EVENT_SUBMIT ? strstr(event.text, NODES_LOG_NOTE) : NULL;
        g_autofree char *line = note ? g_strndup(note, strcspn(note, "\n")) : NULL;
        const DagNode *node = line ? dag_find(dag, line + strlen(NODES_LOG_NOTE)) : NULL;
        if (node && event.id.cluster > 0 && event.id.proc >= 0 && event.id.proc < INT32_MAX)
            note_submission(&records[node->index], event.id);
    }
    if (fault)
        g_propagate_error(error, fault);
    return reader && !fault ? g_steal_pointer(&records) : NULL;
}

/* The history keeps only so many jobs, but one that has left the queue is in the log. */
static bool settle_by_log(const Inquiry *inquiry, GError **error)
{
    g_autofree NodeRecord *logged = NULL;

    for (guint i = 0; i < inquiry->dag->nodes->len; i++) {
        NodeRecord *record = &inquiry->records[i];
        if (record->stage != STAGE_SUBMITTING)
            continue;
        if (!logged && !(logged = recovery_read_log(inquiry->dag, inquiry->nodes_log, error)))
            return false;
        if (logged[i].cluster == record->cluster)
            record->stage = STAGE_QUEUED;
        else
            *record = (NodeRecord){STAGE_READY, record->retry, .pre_result = record->pre_result};
    }
    return true;
}

GArray *recovery_settle(OwnJob *own, const Dag *dag, const char *nodes_log, NodeRecord *records, GError **error)
{
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(NodeEvent));
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    Inquiry inquiry = {dag, nodes_log, records, ends};

    for (guint i = 0; i < dag->nodes->len; i++) {
        if (stage_has_jobs(records[i].stage))
            g_array_append_vals(ids, &(JobId){records[i].cluster, WHOLE_CLUSTER}, 1);
    }
    if (!own_job_find(own, ids, note_job, &inquiry, error) || !settle_by_log(&inquiry, error))
        return NULL;
    return g_steal_pointer(&ends);
}

#include "dag/node_submitter.h"
#include "base/clock.h"
#include "classad/eval.h"
#include "dag/debug_log.h"
#include "job/attr.h"

typedef struct {
    Client *client; /* NULL until it is needed, and after a failure */
    int cluster;
    NodeRun *run; /* while its commit is due or under way */
    Ad *ad;
    GError *fault;
} Lane;

struct NodeSubmitter {
    NodeSetting setting;
    OwnJob *own;
    DagEngine *engine;
    Logbook *logbook;
    Lane lanes[SUBMITTER_LANES];
};

NodeSubmitter *node_submitter_new(const NodeSetting *setting, OwnJob *own, DagEngine *engine, Logbook *logbook)
{
    return g_memdup2(&(NodeSubmitter){*setting, own, engine, .logbook = logbook}, sizeof(NodeSubmitter));
}

void node_submitter_free(NodeSubmitter *submitter)
{
    for (Lane *lane = submitter->lanes; lane < submitter->lanes + SUBMITTER_LANES; lane++) {
        g_clear_pointer(&lane->client, client_free);
        g_clear_pointer(&lane->ad, ad_unref);
        g_clear_error(&lane->fault);
    }
    g_free(submitter);
}

void node_submitter_rest(NodeSubmitter *submitter)
{
    for (Lane *lane = submitter->lanes + 1; lane < submitter->lanes + SUBMITTER_LANES; lane++)
        g_clear_pointer(&lane->client, client_free);
}

static int compare_lanes(const void *a, const void *b)
{
    return ((const Lane *)a)->cluster - ((const Lane *)b)->cluster;
}

/* Jobs start in the order of their ids, so the first node gets the lowest. */
static bool begin_clusters(NodeSubmitter *submitter, guint count, GError **error)
{
    bool succeeded = true;

    for (Lane *lane = submitter->lanes; succeeded && lane < submitter->lanes + count; lane++) {
        succeeded = (lane->client || (lane->client = own_job_connect(submitter->own, error))) &&
                    client_ask_cluster(lane->client, error);
    }
    for (Lane *lane = submitter->lanes; succeeded && lane < submitter->lanes + count; lane++)
        succeeded = client_await_cluster(lane->client, &lane->cluster, error);
    qsort(submitter->lanes, count, sizeof(Lane), compare_lanes);
    submitter->own->is_cut_off |= !succeeded;
    return succeeded;
}

static void refuse(NodeSubmitter *submitter, Lane *lane, NodeRun *run, bool may_pass)
{
    debug_log(DEBUG_ALWAYS, "ERROR: submit attempt failed for node %s: %s", run->node->name, lane->fault->message);
    g_clear_error(&lane->fault);
    g_clear_pointer(&lane->client, client_free);
    engine_refused(submitter->engine, run, may_pass, clock_boot());
}

static void prepare(NodeSubmitter *submitter, Lane *lane, NodeRun *run)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    int jobs = 0;

    if (!engine_may_submit(submitter->engine, run))
        return;
    debug_log(DEBUG_NODES, "Submitting HTCondor Node %s job(s)...", run->node->name);
    lane->ad = node_jobs_send(&submitter->setting, run, lane->client, lane->cluster, &jobs, warnings, &lane->fault);
    if (!lane->ad) {
        refuse(submitter, lane, run, false);
        return;
    }
    for (guint i = 0; i < warnings->len; i++)
        debug_log(DEBUG_NODES, "Submit warning: %s", (char *)warnings->pdata[i]);
    lane->run = run;
    engine_submitting(submitter->engine, run, lane->cluster, jobs);
}

static void note_if_ours(const Ad *job, void *data)
{
    Lane *lane = data;
    const Name marks[] = {ATTR(DAGNodeName), ATTR(DAGManNodesLog)};

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (!g_str_equal(ad_get_string(job, marks[i], ""), ad_get_string(lane->ad, marks[i], "")))
            return;
    }
    g_clear_error(&lane->fault);
}

/* A refusal and a server that died before it answered look alike from here. */
static bool settle_doubt(NodeSubmitter *submitter, Lane *lane, GError **error)
{
    JobId id = {lane->cluster, WHOLE_CLUSTER};
    g_autoptr(GArray) ids = g_array_append_val(g_array_new(FALSE, FALSE, sizeof id), id);

    g_clear_pointer(&lane->client, client_free);
    return own_job_find(submitter->own, ids, note_if_ours, lane, error);
}

static bool finish(NodeSubmitter *submitter, Lane *lane, GError **error)
{
    NodeRun *run = g_steal_pointer(&lane->run);
    g_auto(GStrv) warnings = NULL;

    if ((lane->fault || !client_await_commit(lane->client, &warnings, &lane->fault)) &&
        !settle_doubt(submitter, lane, error))
        return false;
    g_clear_pointer(&lane->ad, ad_unref);
    if (lane->fault) {
        refuse(submitter, lane, run, true);
        return true;
    }
    for (char **warning = warnings; warning && *warning; warning++)
        debug_log(DEBUG_ALWAYS, "Submit warning: %s", *warning);
    debug_log(DEBUG_NODES, "\tassigned HTCondor ID (%d.0.0)", lane->cluster);
    engine_submitted(submitter->engine, run);
    return true;
}

bool node_submitter_send(NodeSubmitter *submitter, const GPtrArray *runs, GError **error)
{
    Lane *lanes = submitter->lanes;

    if (!begin_clusters(submitter, runs->len, error))
        return false;
    for (guint i = 0; i < runs->len; i++)
        prepare(submitter, &lanes[i], runs->pdata[i]);
    if (!logbook_write(submitter->logbook, true, error))
        return false;
    for (guint i = 0; i < runs->len; i++) {
        if (lanes[i].run)
            client_send_commit(lanes[i].client, lanes[i].ad, &lanes[i].fault);
    }
    for (guint i = 0; i < runs->len; i++) {
        if (lanes[i].run && !finish(submitter, &lanes[i], error))
            return false;
    }
    return true;
}

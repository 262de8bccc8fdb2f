#include "dag/node_jobs.h"
#include "classad/eval.h"
#include "dag/manager.h"
#include "dag/node_folder.h"
#include "dag/nodes_log.h"
#include "job/attr.h"
#include "job/state.h"
#include "submit/submit.h"

/* A longer list of parents is left empty, as in HTCondor; else m parents of n children would cost m times n. */
enum { PARENT_NAMES_LIMIT = 2000 };

typedef struct {
    Client *client;
    int id;
    Ad *cluster;
    int jobs;
} Delivery;

static bool give_cluster(void *data, int *cluster, GError **error G_GNUC_UNUSED)
{
    *cluster = ((const Delivery *)data)->id;
    return true;
}

/* A connection that is lost here fails the commit too, where it is not taken for a mistake in the description. */
static bool send_job(void *data, const Ad *job, GError **error G_GNUC_UNUSED)
{
    Delivery *delivery = data;

    if (!delivery->jobs++)
        delivery->cluster = ad_ref(ad_parent(job));
    if (delivery->client && !client_add_job(delivery->client, job, NULL))
        delivery->client = NULL;
    return true;
}

static char *parent_names(const DagNode *node)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);

    for (unsigned i = 0; i < node->waits_for_count; i++) {
        const DagLink *link = node->waits_for[i];
        for (unsigned j = 0; j < link->parent_count; j++) {
            if (g_hash_table_add(named, link->parents[j]))
                g_string_append(g_string_append(names, names->len ? "," : ""), link->parents[j]->name);
            if (names->len > PARENT_NAMES_LIMIT)
                return g_strdup("");
        }
    }
    return g_strdup(names->str);
}

static int priority_of(const NodeSetting *setting, const DagNode *node)
{
    return (int)CLAMP((int64_t)node->priority + setting->options->priority, INT_MIN, INT_MAX);
}

static void add_line(GPtrArray *lines, const char *name, const char *value)
{
    if (value)
        g_ptr_array_add(lines, g_strconcat(name, " = ", value, NULL));
}

static void add_number(GPtrArray *lines, const char *name, int64_t value)
{
    g_ptr_array_add(lines, g_strdup_printf("%s = %" G_GINT64_FORMAT, name, value));
}

static GPtrArray *lines_before(const NodeSetting *setting, const NodeRun *run, const char *parents)
{
    GPtrArray *lines = g_ptr_array_new_null_terminated(0, g_free, TRUE);

    add_line(lines, "JOB", run->node->name);
    add_line(lines, "DAG_NODE_NAME", run->node->name);
    add_line(lines, "DAG_PARENT_NAMES", parents);
    add_number(lines, "RETRY", run->now.retry);
    add_number(lines, "DAG_STATUS", setting->tally->status);
    add_number(lines, "FAILED_COUNT", setting->tally->nodes[STAGE_FAILED]);
    if (setting->own->id.cluster)
        add_number(lines, "DAGManJobId", setting->own->id.cluster);
    if (priority_of(setting, run->node))
        add_number(lines, "priority", priority_of(setting, run->node));
    add_line(lines, "accounting_group", ad_get_string(setting->own->ad, ATTR(AcctGroup), NULL));
    add_line(lines, "accounting_group_user", ad_get_string(setting->own->ad, ATTR(AcctGroupUser), NULL));
    dag_add_vars(lines, run->node, false);
    return lines;
}

static GPtrArray *lines_after(const NodeSetting *setting, const DagNode *node)
{
    GPtrArray *lines = g_ptr_array_new_null_terminated(0, g_free, TRUE);
    int suppresses = setting->options->suppress_notification;

    dag_add_vars(lines, node, true);
    if (suppresses == DAG_UNSET ? config_bool(setting->config, "DAGMAN_SUPPRESS_NOTIFICATION") : suppresses)
        add_line(lines, "notification", "never");
    if (config_bool(setting->config, "DAGMAN_SUPPRESS_JOB_LOGS"))
        add_line(lines, "log", "");
    return lines;
}

static void inherit(const NodeSetting *setting, Ad *cluster)
{
    for (const char *const *text = config_list(setting->config, "DAGMAN_INHERIT_ATTRS"); *text; text++) {
        const Expr *expr = ad_lookup(setting->own->ad, name_intern(*text));
        if (expr && !ad_lookup(cluster, name_intern(*text)))
            ad_set(cluster, name_intern(*text), expr_ref(expr));
    }
}

/* These go straight into the ad, so that no description can undo them and no name or path needs quoting. */
static void mark_as_node(const NodeSetting *setting, const DagNode *node, const char *parents, Ad *cluster)
{
    const OwnJob *own = setting->own;
    g_autofree char *note = g_strconcat(NODES_LOG_NOTE, node->name, NULL);

    ad_set_string(cluster, ATTR(DAGNodeName), node->name);
    ad_set_string(cluster, ATTR(DAGManNodesLog), setting->nodes_log);
    ad_set_string(cluster, ATTR(DAGManNodesMask), NODES_LOG_MASK);
    ad_set_string(cluster, ATTR(SubmitEventNotes), note);
    ad_set_string(cluster, name_intern("DAGParentNodeNames"), parents);
    ad_set_int(cluster, name_intern("JobSubmitMethod"), 1);
    if (own->id.cluster) {
        ad_set_int(cluster, ATTR(DAGManJobId), own->id.cluster);
        ad_set_int(cluster, ATTR(DAGManRunId), job_run(own->ad));
    }
    if (node->kind == DAG_NODE_SERVICE || node->kind == DAG_NODE_PROVISIONER)
        ad_set_bool(cluster, name_intern("DAGLifetimeJob"), true);
    if (node->kind == DAG_NODE_SUBDAG || !ad_lookup(cluster, ATTR(JobBatchName))) {
        ad_set_string(cluster, ATTR(JobBatchName), own->batch_name);
        ad_set_string(cluster, name_intern("JobBatchId"), own->batch_id);
    }
    inherit(setting, cluster);
}

static char *description_name(const DagNode *node)
{
    if (node->description)
        return g_strdup_printf("the description at %s:%u", node->description->origin.file,
                               node->description->origin.line);
    return g_strconcat(node->file, node->kind == DAG_NODE_SUBDAG ? ".condor.sub" : "", NULL);
}

static bool deliver(const NodeSetting *setting, const NodeRun *run, Delivery *delivery, GPtrArray *warnings,
                    GError **error)
{
    const DagNode *node = run->node;
    g_autofree char *parents = parent_names(node);
    g_autofree char *path = description_name(node);
    g_autoptr(GPtrArray) before = lines_before(setting, run, parents);
    g_autoptr(GPtrArray) after = lines_after(setting, node);
    SubmitOptions options = {.path = path,
                             .text = node->description ? node->description->text : NULL,
                             .preset = (const char *const *)before->pdata,
                             .appended = (const char *const *)after->pdata,
                             .allow_unused = true};

    if (node->kind == DAG_NODE_SUBDAG &&
        !subdag_prepare(setting->options, node->file, priority_of(setting, node), run->now.retry > 0, error))
        return false;
    if (!submit_jobs(&options, setting->config, &(JobSink){give_cluster, send_job, delivery}, warnings, error))
        return false;
    if (!delivery->jobs)
        return fail(error, "%s describes no jobs; mark the node as NOOP if it is to have none", path);
    mark_as_node(setting, node, parents, delivery->cluster);
    return true;
}

Ad *node_jobs_send(const NodeSetting *setting, const NodeRun *run, Client *client, int cluster, int *jobs,
                   GPtrArray *warnings, GError **error)
{
    g_auto(FolderVisit) visit = -1;
    Delivery delivery = {client, .id = cluster};

    if (!node_folder_enter(run->node, &visit, error) || !deliver(setting, run, &delivery, warnings, error))
        g_clear_pointer(&delivery.cluster, ad_unref);
    *jobs = delivery.jobs;
    return delivery.cluster;
}

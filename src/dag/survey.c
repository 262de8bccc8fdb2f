#include "dag/survey.h"
#include "dag/node_folder.h"
#include "dag/scope.h"
#include "submit/submit.h"

#include <unistd.h>

typedef struct {
    const DagOptions *options;
    const Config *config;
    DagChecks checks;
    GHashTable *visited; /* the real paths of SUBDAGs, since one may run itself */
    unsigned depth;
} Survey;

static void check_nodes(Survey *survey, Dag *dag);

static GArray *measure_widths(const Dag *dag)
{
    g_autoptr(GPtrArray) order = dag_in_order(dag);
    g_autofree unsigned *depth_after = g_new0(unsigned, dag->links->len + 1);
    GArray *widths = g_array_new(FALSE, TRUE, sizeof(unsigned));

    for (guint index = 0; index < order->len; index++) {
        const DagNode *node = order->pdata[index];
        unsigned depth = 0;
        if (node_special_role(node))
            continue;
        for (DagLink **link = node->waits_for; link < node->waits_for + node->waits_for_count; link++)
            depth = MAX(depth, depth_after[(*link)->index]);
        for (DagLink **link = node->releases; link < node->releases + node->releases_count; link++)
            depth_after[(*link)->index] = MAX(depth_after[(*link)->index], depth + 1);
        g_array_set_size(widths, MAX(widths->len, depth + 1));
        g_array_index(widths, unsigned, depth)++;
    }
    return widths;
}

DagShape dag_shape(const Dag *dag, bool joins)
{
    DagShape shape = {.widths = measure_widths(dag)};

    for (guint index = 0; index < dag->nodes->len; index++)
        shape.kinds[dag_node(dag, index)->kind]++;
    for (guint index = 0; index < dag->links->len; index++) {
        const DagLink *link = dag->links->pdata[index];
        bool is_join = joins && link->parent_count > 1 && link->child_count > 1;
        shape.joins += is_join;
        shape.arcs +=
            is_join ? link->parent_count + link->child_count : (uint64_t)link->parent_count * link->child_count;
    }
    return shape;
}

static bool check_scripts(const DagNode *node, GError **error)
{
    for (DagScriptKind kind = 0; kind < DAG_SCRIPT_KINDS; kind++) {
        const char *command = node->scripts[kind] ? node->scripts[kind]->command : NULL;
        g_autofree char *program = command ? g_strndup(command, strcspn(command, " \t")) : NULL;
        if (program && access(program, X_OK) != 0)
            return fail_errno(error, "cannot run the script %s", program);
    }
    return true;
}

static bool begin_nothing(G_GNUC_UNUSED void *data, int *cluster, G_GNUC_UNUSED GError **error)
{
    *cluster = 1;
    return true;
}

static bool drop_job(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const Ad *job, G_GNUC_UNUSED GError **error)
{
    return true;
}

/* The lines that a node's first try would read before its description, or after it. */
static GStrv var_lines(const DagNode *node, bool appended)
{
    static const char *const macros[] = {"DAG_NODE_NAME = $(JOB)", "RETRY = 0", "DAG_STATUS = 0", "FAILED_COUNT = 0",
                                         "DAGManJobId = 1"};
    GPtrArray *lines = g_ptr_array_new();

    if (!appended)
        g_ptr_array_add(lines, g_strconcat("JOB = ", node->name, NULL));
    for (size_t index = 0; !appended && index < G_N_ELEMENTS(macros); index++)
        g_ptr_array_add(lines, g_strdup(macros[index]));
    dag_add_vars(lines, node, appended);
    g_ptr_array_add(lines, NULL);
    return (GStrv)g_ptr_array_free(lines, FALSE);
}

/* A job's input may be another node's output, so its files are not looked for. */
static bool check_description(const DagNode *node, const Config *config, GError **error)
{
    g_auto(GStrv) before = var_lines(node, false);
    g_auto(GStrv) after = var_lines(node, true);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    SubmitOptions options = {.path = node->description ? "its description" : node->file,
                             .text = node->description ? node->description->text : NULL,
                             .preset = (const char *const *)before,
                             .appended = (const char *const *)after,
                             .dry_run = true,
                             .skip_file_checks = true};

    return submit_jobs(&options, config, &(JobSink){begin_nothing, drop_job, NULL}, warnings, error);
}

static bool check_subdag(Survey *survey, const DagNode *node, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    DagOptions options = *survey->options;
    Survey inner = *survey;

    if (!g_hash_table_add(survey->visited, realpath(node->file, NULL)))
        return true;
    if (++inner.depth > DAG_MAX_DEPTH)
        return fail(error, "SUBDAGs are nested deeper than the limit of %d for this check", DAG_MAX_DEPTH);
    g_ptr_array_add(files, (char *)node->file);
    options.dag_files = files;

    g_autoptr(Dag) dag = dag_examine(&options, survey->config);
    check_nodes(&inner, dag);
    return dag_is_sound(dag, error);
}

static bool check_node(Survey *survey, const DagNode *node, GError **error)
{
    DagChecks checks = survey->checks;
    bool is_subdag = node->kind == DAG_NODE_SUBDAG;
    g_auto(FolderVisit) visit = -1;

    if (!node_folder_enter(node, &visit, checks.strict ? error : NULL))
        return !checks.strict;
    if (checks.scripts && !check_scripts(node, error))
        return false;
    if (node->noop || !(is_subdag ? checks.subdags : checks.descriptions))
        return true;
    if (node->file && access(node->file, R_OK) != 0)
        return !checks.strict || fail_errno(error, "cannot read %s", node->file);
    return is_subdag ? check_subdag(survey, node, error) : check_description(node, survey->config, error);
}

static void check_nodes(Survey *survey, Dag *dag)
{
    for (guint index = 0; index < dag->nodes->len && !dag_gave_up(dag); index++) {
        const DagNode *node = dag_node(dag, index);
        g_autoptr(GError) mistake = NULL;
        if (!node->done && !check_node(survey, node, &mistake)) {
            g_prefix_error(&mistake, "node %s: ", node->name);
            dag_add_mistake(dag, &node->origin, NULL, mistake->message);
        }
    }
}

void dag_check_files(Dag *dag, const DagOptions *options, const Config *config, DagChecks checks)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);

    if (checks.scripts || checks.descriptions || checks.subdags)
        check_nodes(&(Survey){options, config, checks, visited, 0}, dag);
}

#include "dag/manager.h"
#include "dag/node_folder.h"
#include "dag/rescue.h"

#include <errno.h>
#include <unistd.h>

/* DAG.dagman.out is not among them: it is appended to, as the record of all runs. */
static const char *const run_suffixes[] = {".condor.sub", ".lib.out", ".lib.err", ".dagman.log"};

static bool carry_out(DagPlan *plan, const DagOptions *given, GHashTable *visited, unsigned depth, GError **error);

void dag_plan_clear(DagPlan *plan)
{
    g_clear_pointer(&plan->dag, dag_free);
    g_clear_pointer(&plan->config, config_free);
    g_clear_pointer(&plan->config_file, g_free);
    g_clear_pointer(&plan->rescue, g_free);
}

static bool examine(DagPlan *plan, const DagOptions *options, GError **error)
{
    if (!(plan->config = dag_config_load(options, error)))
        return false;
    plan->dag = dag_examine(options, plan->config);
    plan->config_file = options->config_file ? g_canonicalize_filename(options->config_file, NULL) : NULL;
    return true;
}

bool dag_plan_read(DagPlan *plan, const DagOptions *options, GError **error)
{
    if (!examine(plan, options, error))
        return false;
    if (!plan->dag->config_file || g_strcmp0(plan->dag->config_file, plan->config_file) == 0)
        return true;
    if (plan->config_file)
        return fail(error, "-config names %s and CONFIG names %s; a DAG has one such file, so merge them",
                    plan->config_file, plan->dag->config_file);

    /* Some settings bear on how the DAG is read, so it is read again under its own. */
    g_autofree char *file = g_strdup(plan->dag->config_file);
    DagOptions configured = *options;
    configured.config_file = file;
    dag_plan_clear(plan);
    return examine(plan, &configured, error);
}

static bool remove_file(const DagOptions *options, const char *suffix, GError **error)
{
    g_autofree char *path = dag_file_name(options, suffix);

    return unlink(path) == 0 || errno == ENOENT || fail_errno(error, "cannot remove %s", path);
}

static bool clear_earlier_run(const DagOptions *options, GError **error)
{
    for (size_t index = 0; index < G_N_ELEMENTS(run_suffixes); index++) {
        if (!remove_file(options, run_suffixes[index], error))
            return false;
    }
    return options->rescue_file || rescue_put_aside(options, options->rescue_from, error);
}

static bool refuse_earlier_run(const DagOptions *options, GError **error)
{
    for (size_t index = 0; index < G_N_ELEMENTS(run_suffixes); index++) {
        g_autofree char *path = dag_file_name(options, run_suffixes[index]);
        if (access(path, F_OK) == 0)
            return fail(error,
                        "\"%s\" already exists, so this DAG has been submitted before; use -force to start afresh, or "
                        "-update_submit to keep its files",
                        path);
    }
    return true;
}

/* With -update_submit, a throttle that no flag sets stays as the old file has it. */
static void keep_throttles(const char *path, DagOptions *options)
{
    const struct {
        const char *flag;
        int *value;
    } throttles[] = {{" -MaxIdle ", &options->max_idle},
                     {" -MaxJobs ", &options->max_jobs},
                     {" -MaxPre ", &options->max_pre},
                     {" -MaxPost ", &options->max_post},
                     {" -MaxHold ", &options->max_hold}};
    g_autofree char *text = NULL;
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, "\narguments") : NULL;

    for (size_t index = 0; line && index < G_N_ELEMENTS(throttles); index++) {
        const char *flag = g_strstr_len(line, (gssize)strcspn(line + 1, "\n"), throttles[index].flag);
        if (flag && *throttles[index].value == DAG_UNSET)
            *throttles[index].value =
                (int)MIN(g_ascii_strtoull(flag + strlen(throttles[index].flag), NULL, 10), G_MAXINT);
    }
}

/* What a SUBDAG inherits. Throttles, and where to start from, are each DAG's own. */
static DagOptions *inner_options(const DagOptions *outer, const char *dag_file)
{
    DagOptions *inner = dag_options_new();

    g_ptr_array_add(inner->dag_files, (char *)dag_file);
    g_ptr_array_extend(inner->included_env, outer->included_env, NULL, NULL);
    g_ptr_array_extend(inner->inserted_env, outer->inserted_env, NULL, NULL);
    inner->suppress_notification = outer->suppress_notification;
    inner->notification = outer->suppress_notification == 1 ? NULL : outer->notification;
    inner->auto_rescue = outer->auto_rescue;
    inner->submit_method = outer->submit_method;
    inner->priority = outer->priority;
    inner->outfile_dir = outer->outfile_dir;
    inner->dagman_path = outer->dagman_path;
    inner->use_dag_dir = outer->use_dag_dir;
    inner->force = outer->force;
    inner->verbose = outer->verbose;
    inner->import_env = outer->import_env;
    inner->recurse = outer->recurse;
    inner->allow_version_mismatch = outer->allow_version_mismatch;
    inner->update_submit = true;
    return inner;
}

/* A DAG that runs itself as a SUBDAG, as loops do, is prepared once. */
static bool prepare_here(const DagOptions *outer, const char *dag_file, GHashTable *visited, unsigned depth,
                         GError **error)
{
    g_autoptr(DagOptions) options = inner_options(outer, dag_file);
    g_auto(DagPlan) plan = {0};
    char *real_path = realpath(dag_file, NULL);

    if (!real_path)
        return fail_errno(error, "-do_recurse cannot read %s", dag_file);
    if (!g_hash_table_add(visited, real_path))
        return true;
    if (depth > DAG_MAX_DEPTH)
        return fail(error, "SUBDAGs are nested deeper than the limit of %d for -do_recurse", DAG_MAX_DEPTH);
    return dag_plan_read(&plan, options, error) && carry_out(&plan, options, visited, depth, error);
}

static bool prepare_subdags(const Dag *dag, const DagOptions *options, GHashTable *visited, unsigned depth,
                            GError **error)
{
    for (guint index = 0; index < dag->nodes->len; index++) {
        const DagNode *node = dag_node(dag, index);
        if (node->kind != DAG_NODE_SUBDAG || node->noop || node->done)
            continue;

        g_auto(FolderVisit) visit = -1;
        if (!node_folder_enter(node, &visit, error) || !prepare_here(options, node->file, visited, depth + 1, error))
            return error_locate(error, &node->origin);
    }
    return true;
}

static bool carry_out(DagPlan *plan, const DagOptions *given, GHashTable *visited, unsigned depth, GError **error)
{
    g_autofree char *path = dag_file_name(given, ".condor.sub");
    DagOptions options = *given, choice = *given;

    choice.auto_rescue = options.force ? 0 : options.auto_rescue;
    if (!rescue_choose(&choice, plan->config, &plan->rescue, error))
        return false;
    if (options.update_submit && !options.force)
        keep_throttles(path, &options);

    bool goes_on = plan->rescue || options.recovery || options.update_submit;
    g_autofree char *text = manager_description(plan, &options, error);
    return text && (goes_on || options.force || refuse_earlier_run(&options, error)) &&
           (!options.recurse || prepare_subdags(plan->dag, &options, visited, depth, error)) &&
           (!options.force || clear_earlier_run(&options, error)) && remove_file(&options, ".halt", error) &&
           g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

bool dag_plan_carry_out(DagPlan *plan, const DagOptions *options, GError **error)
{
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);

    return carry_out(plan, options, visited, 0, error);
}

bool subdag_prepare(const DagOptions *outer, const char *dag_file, int priority, bool is_retry, GError **error)
{
    g_autoptr(DagOptions) options = inner_options(outer, dag_file);
    g_auto(DagPlan) plan = {0};

    if (access(dag_file, R_OK) != 0)
        return fail_errno(error, "cannot read %s", dag_file);
    options->priority = priority;
    options->force &= !is_retry;
    options->recurse = false;
    return dag_plan_read(&plan, options, error) && dag_plan_carry_out(&plan, options, error);
}

#include "sample.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static void run_in_folder(const void *test)
{
    g_autofree char *folder = g_dir_make_tmp("dag-XXXXXX", NULL);

    g_assert_cmpint(chdir(folder), ==, 0);
    ((GTestFunc)test)();
    g_assert_cmpint(chdir("/"), ==, 0);
    g_assert_cmpint(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), ==, 0);
}

void sample_add_test(const char *name, GTestFunc test)
{
    g_test_add_data_func(name, (const void *)test, run_in_folder);
}

void sample_write(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
    unlink(path); /* else the writing waits for the disk */
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

char *sample_read(const char *path)
{
    char *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

DagOptions *sample_options(void)
{
    DagOptions *options = dag_options_new();

    g_ptr_array_add(options->dag_files, (char *)"flow.dag");
    return options;
}

Config *sample_config(const char *text)
{
    Config *config = config_from_text(READER_SUBMIT, text, NULL);

    g_assert_nonnull(config);
    return config;
}

Dag *sample_dag(const char *text)
{
    static Config *config;
    g_autoptr(DagOptions) options = sample_options();

    if (!config)
        config = sample_config("");
    sample_write("flow.dag", text);
    return dag_examine(options, config);
}

static void say_text(GString *out, const char *label, const char *text)
{
    if (text)
        g_string_append_printf(out, " %s%s", label, text);
}

static void say_number(GString *out, const char *label, bool is_set, int number)
{
    if (is_set)
        g_string_append_printf(out, " %s%d", label, number);
}

static void say_script(GString *out, const char *label, const DagScript *script)
{
    if (!script)
        return;
    g_string_append_printf(out, " %s[%s]", label, script->command);
    say_number(out, "defer=", script->defers, script->defer_status);
    say_number(out, "for=", script->defers, script->defer_seconds);
    say_text(out, "stdout=", script->debug_stdout ? script->debug_file : NULL);
    say_text(out, "stderr=", script->debug_stderr ? script->debug_file : NULL);
}

static void say_vars(GString *out, const DagNode *node, bool appended)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    dag_add_vars(lines, node, appended);
    for (guint index = 0; index < lines->len; index++) {
        g_auto(GStrv) sides = g_strsplit(lines->pdata[index], " = ", 2);
        g_string_append_printf(out, " %s%s[%s]", appended ? ">" : "", sides[0], sides[1]);
    }
}

static void say_node(GString *out, const DagNode *node)
{
    static const char *const kinds[] = {NULL, "subdag", "final", "service", "provisioner"};

    g_string_append_printf(out, " %s(%s", node->name, node->file ? node->file : node->description->text);
    say_text(out, "", kinds[node->kind]);
    say_text(out, "dir=", node->directory);
    say_text(out, "", node->noop ? "noop" : NULL);
    say_text(out, "", node->done ? "done" : NULL);
    say_number(out, "retry=", node->retries, node->retries);
    say_number(out, "unless=", node->has_unless_exit, node->unless_exit);
    say_number(out, "skip=", node->has_pre_skip, node->pre_skip);
    say_number(out, "abort=", node->has_abort_on, node->abort_on);
    say_number(out, "return=", node->has_abort_return, node->abort_return);
    say_number(out, "priority=", node->priority, node->priority);
    say_text(out, "save=", node->save_file);
    if (node->category)
        g_string_append_printf(out, " %s:%d", node->category->name, node->category->max_jobs);
    if (node->tolerance)
        g_string_append_printf(out, " tolerance=%d%s/%d", node->tolerance->jobs,
                               node->tolerance->is_percentage ? "%" : "", node->tolerance->mode);
    say_script(out, "pre", node->scripts[DAG_SCRIPT_PRE]);
    say_script(out, "post", node->scripts[DAG_SCRIPT_POST]);
    say_script(out, "hold", node->scripts[DAG_SCRIPT_HOLD]);
    say_vars(out, node, false);
    say_vars(out, node, true);
    g_string_append_c(out, ')');
}

static void say_link(GString *out, const DagLink *link)
{
    for (unsigned index = 0; index < link->parent_count; index++)
        g_string_append_printf(out, "%s%s", index ? "," : " ", link->parents[index]->name);
    for (unsigned index = 0; index < link->child_count; index++)
        g_string_append_printf(out, "%s%s", index ? "," : link->weak ? "~" : ">", link->children[index]->name);
}

char *sample_describe(const Dag *dag)
{
    GString *out = g_string_new(NULL);

    for (guint index = 0; index < dag->mistakes->len; index++) {
        g_autofree char *text = dag_mistake_text(dag->mistakes->pdata[index]);
        g_string_append_printf(out, "\n%s", text);
    }
    for (guint index = 0; !dag->mistakes->len && index < dag->nodes->len; index++)
        say_node(out, dag_node(dag, index));
    for (guint index = 0; !dag->mistakes->len && index < dag->links->len; index++)
        say_link(out, dag->links->pdata[index]);
    return g_strchug(g_string_free(out, FALSE));
}

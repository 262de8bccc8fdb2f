#include "dag/options.h"

DagOptions *dag_options_new(void)
{
    DagOptions *options = g_new(DagOptions, 1);

    *options = (DagOptions){.dag_files = g_ptr_array_new(),
                            .included_env = g_ptr_array_new(),
                            .inserted_env = g_ptr_array_new(),
                            .appended = g_ptr_array_new()};
    options->max_idle = options->max_jobs = options->max_pre = options->max_post = options->max_hold = DAG_UNSET;
    options->debug_level = options->submit_method = DAG_UNSET;
    options->always_run_post = options->suppress_notification = options->auto_rescue = DAG_UNSET;
    return options;
}

void dag_options_free(DagOptions *options)
{
    g_ptr_array_unref(options->dag_files);
    g_ptr_array_unref(options->included_env);
    g_ptr_array_unref(options->inserted_env);
    g_ptr_array_unref(options->appended);
    g_free(options);
}

char *dag_file_name(const DagOptions *options, const char *suffix)
{
    return g_strconcat(options->dag_files->pdata[0], suffix, NULL);
}

char *dag_debug_log_name(const DagOptions *options)
{
    g_autofree char *path = dag_file_name(options, ".dagman.out");
    g_autofree char *name = g_path_get_basename(path);

    return options->outfile_dir ? g_build_filename(options->outfile_dir, name, NULL) : g_steal_pointer(&path);
}

char *dag_lock_name(const DagOptions *options)
{
    return options->lock_file ? g_strdup(options->lock_file) : dag_file_name(options, ".lock");
}

GStrv dag_split_environment(const char *text, GError **error)
{
    bool names_mark = g_ascii_ispunct(*text) && *text != '_';
    g_auto(GStrv) pairs = g_strsplit(text + names_mark, (char[]){names_mark ? *text : ';', '\0'}, -1);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();

    for (char **pair = pairs; *pair; pair++) {
        if (!*g_strchug(*pair))
            continue;
        if (**pair == '=' || !strchr(*pair, '=')) {
            fail(error, "\"%s\" sets no variable; write NAME=VALUE;NAME=VALUE", *pair);
            return NULL;
        }
        g_strv_builder_add(kept, *pair);
    }
    return g_strv_builder_end(kept);
}

Config *dag_config_load(const DagOptions *options, GError **error)
{
    if (options->config_file)
        return config_load_under(READER_SUBMIT, options->config_file, error);

    g_autoptr(Config) general = config_load(READER_SUBMIT, error);
    const char *file = general ? config_string(general, "DAGMAN_CONFIG_FILE") : NULL;
    return file ? config_load_under(READER_SUBMIT, file, error) : g_steal_pointer(&general);
}

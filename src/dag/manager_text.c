/* The text of DAG.condor.sub. Its lines are HTCondor's, in HTCondor's order, since workflow engines edit the file. */
#include "base/self.h"
#include "base/version.h"
#include "classad/print.h"
#include "config/text.h"
#include "dag/manager.h"
#include "job/words.h"

#include <unistd.h>

/* Beside HTCondor's: whatever tells a command which pool to use, so that the DAG submits to the one that runs it. */
#define USUAL_VARIABLES                                                                                           \
    "CONDOR_CONFIG,_CONDOR_*,PATH,PYTHONPATH,PERL*,PEGASUS_*,TZ,HOME,USER,LANG,LC_ALL,ASAN_OPTIONS,LSAN_OPTIONS," \
    "BEARER_TOKEN,BEARER_TOKEN_FILE,KUNTUR_*,XDG_STATE_HOME,XDG_CONFIG_HOME"

/* A crash would only repeat itself. */
#define USUAL_END "(ExitSignal =?= 11 || (ExitCode =!= UNDEFINED && ExitCode >=0 && ExitCode <= 2))"

/* PATH comes second, and is checked, because HTCondor's own condor_dagman may be on it. NULL on error. */
static char *find_dagman(GError **error)
{
    g_autofree char *on_path = g_find_program_in_path("condor_dagman");
    bool is_on_path = self_is_at(on_path);
    g_autofree char *links = self_links(is_on_path ? NULL : error);

    if (links)
        return g_build_filename(links, "condor_dagman", NULL);
    return is_on_path ? g_canonicalize_filename(on_path, NULL) : NULL;
}

/* Adds `name = value` so that the submit language takes the value as it is. */
static void add_line(GString *out, const char *name, const char *value)
{
    g_autoptr(GRegex) macro = g_regex_new("\\$(?=\\w*\\()", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(macro, value, -1, 0, "$(DOLLAR)", 0, NULL);

    g_string_append_printf(out, "%s = %s\n", name, g_strdelimit(plain, "\r\n", ' '));
}

static void add_file(GString *out, const char *name, const DagOptions *options, const char *suffix)
{
    g_autofree char *path = dag_file_name(options, suffix);

    add_line(out, name, path);
}

static void add_string(GString *out, const char *name, const char *value)
{
    g_autoptr(Expr) literal = expr_new_string(value);
    g_autoptr(GString) text = g_string_new(NULL);

    expr_print(text, literal, SYNTAX_OLD);
    add_line(out, name, text->str);
}

static void add_words(GString *out, const char *name, GStrvBuilder *builder)
{
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *joined = words_join((const char *const *)words);
    g_autoptr(GString) text = g_string_new(joined);

    g_string_replace(text, "\"", "\"\"", 0);
    add_line(out, name, g_string_append_c(g_string_prepend_c(text, '"'), '"')->str);
}

static void pass_text(GStrvBuilder *words, const char *flag, const char *value)
{
    if (value)
        g_strv_builder_add_many(words, flag, value, NULL);
}

static void pass_number(GStrvBuilder *words, const char *flag, int value, int unset)
{
    g_autofree char *text = value == unset ? NULL : g_strdup_printf("%d", value);

    pass_text(words, flag, text);
}

static void pass_list(GStrvBuilder *words, const char *flag, const GPtrArray *values)
{
    for (guint index = 0; index < values->len; index++)
        pass_text(words, flag, values->pdata[index]);
}

static void pass_switches(GStrvBuilder *words, const DagOptions *options)
{
    const struct {
        const char *flag;
        bool is_on;
    } switches[] = {{"-AlwaysRunPost", options->always_run_post == 1},
                    {"-DontAlwaysRunPost", options->always_run_post == 0},
                    {"-suppress_notification", options->suppress_notification == 1},
                    {"-dont_suppress_notification", options->suppress_notification == 0},
                    {"-DoRecov", options->recovery},
                    {"-verbose", options->verbose},
                    {"-UseDagDir", options->use_dag_dir},
                    {"-AllowVersionMismatch", options->allow_version_mismatch},
                    {"-import_env", options->import_env},
                    {"-do_recurse", options->recurse},
                    {"-force", options->force},
                    {"-update_submit", options->update_submit}};

    for (size_t index = 0; index < G_N_ELEMENTS(switches); index++) {
        if (switches[index].is_on)
            g_strv_builder_add(words, switches[index].flag);
    }
}

static void add_arguments(GString *out, const Dag *dag, const DagOptions *options, const char *dagman)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *lock = dag_lock_name(options);

    g_strv_builder_add_many(words, "-f", "-l", ".", NULL);
    pass_number(words, "-Debug", options->debug_level, DAG_UNSET);
    pass_text(words, "-Lockfile", lock);
    pass_list(words, "-Dag", options->dag_files);
    pass_number(words, "-MaxIdle", options->max_idle, DAG_UNSET);
    pass_number(words, "-MaxJobs", options->max_jobs, DAG_UNSET);
    pass_number(words, "-MaxPre", options->max_pre, DAG_UNSET);
    pass_number(words, "-MaxPost", options->max_post, DAG_UNSET);
    pass_number(words, "-MaxHold", options->max_hold, DAG_UNSET);
    pass_text(words, "-CsdVersion", CONDOR_VERSION_STRING);
    pass_text(words, "-load_save", options->save_file);
    pass_text(words, "-RescueFile", options->rescue_file);
    pass_number(words, "-Priority", options->priority, 0);
    pass_text(words, "-notification", options->notification);
    pass_text(words, "-dagman", dagman);
    pass_text(words, "-outfile_dir", options->outfile_dir);
    pass_number(words, "-AutoRescue", options->auto_rescue, DAG_UNSET);
    pass_number(words, "-DoRescueFrom", options->rescue_from, 0);
    pass_number(words, "-SubmitMethod", options->submit_method, DAG_UNSET);
    pass_list(words, "-include_env", options->included_env);
    pass_list(words, "-include_env", dag->included_env);
    pass_list(words, "-insert_env", options->inserted_env);
    pass_list(words, "-insert_env", dag->inserted_env);
    pass_switches(words, options);
    add_words(out, "arguments", words);
}

static void append_names(GString *names, const GPtrArray *lists)
{
    for (guint index = 0; index < lists->len; index++) {
        g_auto(GStrv) words = text_split_list(lists->pdata[index]);
        for (char **word = words; *word; word++)
            g_string_append_printf(names, ",%s", *word);
    }
}

static void add_getenv(GString *out, const DagPlan *plan, const DagOptions *options)
{
    const char *more = config_string(plan->config, "DAGMAN_MANAGER_JOB_APPEND_GETENV");
    g_autoptr(GString) names = g_string_new(USUAL_VARIABLES);

    if (more)
        g_string_append_printf(names, ",%s", more);
    append_names(names, options->included_env);
    append_names(names, plan->dag->included_env);
    add_line(out, "getenv     ", more && g_ascii_strcasecmp(more, "true") == 0 ? "true" : names->str);
}

static void set_variable(GStrvBuilder *variables, const char *name, const char *value)
{
    g_autofree char *pair = g_strconcat(name, "=", value, NULL);

    g_strv_builder_add(variables, pair);
}

/* A SUBDAG or a script may run in another folder, where a relative path would lead to another pool. */
static void pin_relative_paths(GStrvBuilder *variables)
{
    static const char *const names[] = {"KUNTUR_HOME", "KUNTUR_CONFIG", "KUNTUR_TOKEN_FILE", "CONDOR_CONFIG"};

    for (size_t index = 0; index < G_N_ELEMENTS(names); index++) {
        const char *path = g_getenv(names[index]);
        if (!path || g_path_is_absolute(path) || access(path, F_OK) != 0)
            continue;

        g_autofree char *absolute = g_canonicalize_filename(path, NULL);
        set_variable(variables, names[index], absolute);
    }
}

static bool insert_variables(GStrvBuilder *variables, const GPtrArray *texts, GError **error)
{
    for (guint index = 0; index < texts->len; index++) {
        g_auto(GStrv) pairs = dag_split_environment(texts->pdata[index], error);
        if (!pairs)
            return false;
        g_strv_builder_addv(variables, (const char **)pairs);
    }
    return true;
}

static bool add_environment(GString *out, const DagPlan *plan, const DagOptions *options, GError **error)
{
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    g_autofree char *log = dag_debug_log_name(options);

    for (char **pair = environ; options->import_env && *pair; pair++) {
        if (**pair != '=' && strchr(*pair, '=') && !strpbrk(*pair, "\r\n"))
            g_strv_builder_add(variables, *pair);
    }
    if (!insert_variables(variables, options->inserted_env, error) ||
        !insert_variables(variables, plan->dag->inserted_env, error))
        return false;
    pin_relative_paths(variables);
    if (plan->config_file)
        set_variable(variables, "_CONDOR_DAGMAN_CONFIG_FILE", plan->config_file);
    set_variable(variables, "_CONDOR_DAGMAN_LOG", log);
    add_words(out, "environment", variables);
    return true;
}

static bool refuse_queue(const char *lines, const char *source, GError **error)
{
    return !g_regex_match_simple("^\\s*queue(?!\\w|\\s*=)", lines, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE,
                                 0) ||
           fail(error, "%s has a queue statement, which would run the DAG twice; remove it", source);
}

/* These come last, so that they override. */
static bool add_users_lines(GString *out, const DagPlan *plan, const DagOptions *options, GError **error)
{
    const char *file =
        options->inserted_file ? options->inserted_file : config_string(plan->config, "DAGMAN_INSERT_SUB_FILE");
    g_autofree char *inserted = file ? text_from_file(file, error) : g_strdup("");

    if (!inserted || !refuse_queue(inserted, file, error))
        return false;
    g_string_append(out, inserted);
    for (guint index = 0; index < plan->dag->job_attributes->len; index++)
        g_string_append_printf(out, "My.%s\n", (char *)plan->dag->job_attributes->pdata[index]);
    for (guint index = 0; index < options->appended->len; index++) {
        if (!refuse_queue(options->appended->pdata[index], "-append", error))
            return false;
        g_string_append_printf(out, "%s\n", (char *)options->appended->pdata[index]);
    }
    return true;
}

static void add_opening(GString *out, const DagPlan *plan, const DagOptions *options, const char *dagman)
{
    const char *ended = config_string(plan->config, "DAGMAN_ON_EXIT_REMOVE");

    g_string_printf(out, "# Filename: %s.condor.sub\n# Generated by condor_submit_dag",
                    (char *)options->dag_files->pdata[0]);
    for (guint index = 0; index < options->dag_files->len; index++)
        g_string_append_printf(out, " %s", (char *)options->dag_files->pdata[index]);
    g_string_append(out, "\nuniverse    = scheduler\n");
    add_line(out, "executable ", dagman);
    add_getenv(out, plan, options);
    add_file(out, "output     ", options, ".lib.out");
    add_file(out, "error      ", options, ".lib.err");
    add_file(out, "log        ", options, ".dagman.log");
    if (options->batch_name)
        add_string(out, "My.JobBatchName", options->batch_name);
    if (options->batch_id)
        add_string(out, "My.JobBatchId", options->batch_id);
    g_string_append(out, "remove_kill_sig = SIGUSR1\n"
                         "My.OtherJobRemoveRequirements = \"DAGManJobId =?= $(cluster)\"\n"
                         "# If condor_dagman is killed, its job stays in the queue and carries on where it was.\n");
    add_line(out, "on_exit_remove", ended ? ended : USUAL_END);
}

char *manager_description(const DagPlan *plan, const DagOptions *options, GError **error)
{
    g_autofree char *dagman =
        options->dagman_path ? g_canonicalize_filename(options->dagman_path, NULL) : find_dagman(error);
    g_autoptr(GString) out = g_string_new(NULL);

    if (!dagman)
        return NULL;
    add_opening(out, plan, options, dagman);
    add_arguments(out, plan->dag, options, dagman);
    if (!add_environment(out, plan, options, error))
        return NULL;
    if (options->notification)
        add_line(out, "notification", options->notification);
    if (!add_users_lines(out, plan, options, error))
        return NULL;
    return g_string_free(g_string_append(g_steal_pointer(&out), "queue\n"), FALSE);
}

/* The commands that name no node: they are about the whole DAG, its files or its own job. */
#include "dag/scope.h"

static bool read_only_file(DagLine *line, const char **file, GError **error)
{
    return (phrase_need(&line->phrase, "the file", file, error) && phrase_end(&line->phrase, error)) ||
           keyword_explain(line->keyword, error);
}

/* A DAG has one file of each kind. */
static bool is_first(const DagLine *line, const char *earlier)
{
    if (earlier)
        dag_warn(line->dag, &line->origin, "%s is already %s, so this has no effect", keyword_name(line->keyword),
                 earlier);
    return !earlier;
}

bool obey_maxjobs(DagLine *line, GError **error)
{
    const char *name;
    int most;

    if (!phrase_need(&line->phrase, "the category", &name, error) ||
        !phrase_int(&line->phrase, "the count", 0, G_MAXINT, &most, error) || !phrase_end(&line->phrase, error))
        return keyword_explain(line->keyword, error);
    scope_category(line->scope, name)->max_jobs = most;
    return true;
}

bool obey_config(DagLine *line, GError **error)
{
    const char *file;

    if (!read_only_file(line, &file, error))
        return false;

    g_autofree char *relative = dag_path(line->scope->folder, file);
    g_autofree char *path = g_canonicalize_filename(relative, NULL);
    if (line->dag->config_file && !g_str_equal(line->dag->config_file, path))
        return fail(error, "a DAG has one CONFIG file, and that is %s; merge the two", line->dag->config_file);
    line->dag->config_file = dag_keep_text(line->dag, path);
    return true;
}

bool obey_env(DagLine *line, GError **error)
{
    bool gets = phrase_accept(&line->phrase, "GET");
    const char *variables;

    if (!(gets || phrase_accept(&line->phrase, "SET") || fail(error, "GET or SET is missing")) ||
        !phrase_rest(&line->phrase, "a variable", &variables, error))
        return keyword_explain(line->keyword, error);

    g_auto(GStrv) pairs = gets ? NULL : dag_split_environment(variables, error);
    if (!gets && !pairs)
        return false;
    g_ptr_array_add(gets ? line->dag->included_env : line->dag->inserted_env,
                    (char *)dag_keep_text(line->dag, variables));
    return true;
}

bool obey_set_job_attr(DagLine *line, GError **error)
{
    const char *assignment;

    if (!phrase_rest(&line->phrase, "the attribute", &assignment, error))
        return keyword_explain(line->keyword, error);
    if (!g_regex_match_simple("^\\w+\\s*=", assignment, G_REGEX_RAW, 0))
        return fail(error, "this is not an assignment") || keyword_explain(line->keyword, error);
    g_ptr_array_add(line->dag->job_attributes, (char *)dag_keep_text(line->dag, assignment));
    return true;
}

bool obey_status_file(DagLine *line, GError **error)
{
    Phrase *phrase = &line->phrase;
    const char *file;
    int seconds = 60;
    bool always = false;

    if (!phrase_need(phrase, "the file", &file, error))
        return keyword_explain(line->keyword, error);
    while (!phrase_is_over(phrase)) {
        if (phrase_accept(phrase, "ALWAYS-UPDATE"))
            always = true;
        else if (!phrase_int(phrase, "the time between updates", 0, G_MAXINT, &seconds, error))
            return keyword_explain(line->keyword, error);
    }
    if (is_first(line, line->dag->status.file)) {
        line->dag->status.file = dag_keep_text(line->dag, file);
        line->dag->status.seconds = seconds;
        line->dag->status.always_update = always;
    }
    return true;
}

bool obey_jobstate_log(DagLine *line, GError **error)
{
    const char *file;

    if (!read_only_file(line, &file, error))
        return false;
    if (is_first(line, line->dag->jobstate_log))
        line->dag->jobstate_log = dag_keep_text(line->dag, file);
    return true;
}

/* Takes WORD or DONT-WORD. */
static bool accept_switch(Phrase *phrase, const char *word, bool *is_on)
{
    g_autofree char *opposite = g_strconcat("DONT-", word, NULL);
    bool on = phrase_accept(phrase, word);

    if (!on && !phrase_accept(phrase, opposite))
        return false;
    *is_on = on;
    return true;
}

bool obey_dot(DagLine *line, GError **error)
{
    Phrase *phrase = &line->phrase;
    Dag *dag = line->dag;
    const char *file, *header = NULL;
    bool sound = phrase_need(phrase, "the file", &file, error);

    dag->dot.update = false;
    dag->dot.overwrite = true;
    while (sound && !phrase_is_over(phrase)) {
        if (phrase_accept(phrase, "INCLUDE"))
            sound = phrase_need(phrase, "the file to include", &header, error);
        else if (!accept_switch(phrase, "UPDATE", &dag->dot.update) &&
                 !accept_switch(phrase, "OVERWRITE", &dag->dot.overwrite))
            sound = phrase_end(phrase, error);
    }
    if (!sound)
        return keyword_explain(line->keyword, error);
    dag->dot.file = dag_keep_text(dag, file);
    dag->dot.header = dag_keep_text(dag, header);
    return true;
}

bool obey_reject(G_GNUC_UNUSED DagLine *line, GError **error)
{
    return fail(error, "REJECT marks this file as one that must not run");
}

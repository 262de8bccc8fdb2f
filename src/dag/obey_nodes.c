/* The commands that say more about a node, or about ALL_NODES. Of two that say the same thing, the later one holds. */
#include "dag/scope.h"

/* Ends a line whose words have been read, or have set the error, and returns the nodes that it is about. NULL on
 * error. */
static const GPtrArray *end_and_choose(DagLine *line, bool was_read, const char *name, GError **error)
{
    if (was_read && phrase_end(&line->phrase, error))
        return scope_choose(line->scope, name, error);
    keyword_explain(line->keyword, error);
    return NULL;
}

/* For a command that means nothing to a node outside the graph. */
static bool check_ordinary(const DagLine *line, const GPtrArray *nodes, const char *name, GError **error)
{
    const char *role = nodes->len ? node_special_role(nodes->pdata[0]) : NULL;

    return !role || fail(error, "%s is %s, which can have no %s", name, role, keyword_name(line->keyword));
}

static bool read_node_name(DagLine *line, const char **name, GError **error)
{
    return phrase_need(&line->phrase, "the node", name, error);
}

static bool read_exit_code(DagLine *line, int *code, GError **error)
{
    return phrase_int(&line->phrase, "the exit code", G_MININT, G_MAXINT, code, error);
}

static bool read_script_debug(Phrase *phrase, DagScript *script, GError **error)
{
    const char *streams;

    if (!phrase_need(phrase, "the file", &script->debug_file, error) ||
        !phrase_need(phrase, "STDOUT, STDERR or ALL", &streams, error))
        return false;
    script->debug_stdout = word_is(streams, "STDOUT") || word_is(streams, "ALL");
    script->debug_stderr = word_is(streams, "STDERR") || word_is(streams, "ALL");
    return script->debug_stdout || script->debug_stderr || fail(error, "\"%s\" is not STDOUT, STDERR or ALL", streams);
}

/* Reads up to the node's name. */
static bool read_script_kind(DagLine *line, DagScript *script, DagScriptKind *kind, GError **error)
{
    static const char *const kinds[DAG_SCRIPT_KINDS] = {"PRE", "POST", "HOLD"};
    Phrase *phrase = &line->phrase;

    for (bool sound = true; sound;) {
        for (*kind = 0; *kind < DAG_SCRIPT_KINDS; ++*kind) {
            if (phrase_accept(phrase, kinds[*kind]))
                return true;
        }
        if (phrase_accept(phrase, "DEFER"))
            sound = script->defers = read_exit_code(line, &script->defer_status, error) &&
                                     phrase_int(phrase, "the delay", 0, G_MAXINT, &script->defer_seconds, error);
        else if (phrase_accept(phrase, "DEBUG"))
            sound = read_script_debug(phrase, script, error);
        else
            sound = fail(error, "PRE, POST or HOLD is missing");
    }
    return false;
}

bool obey_script(DagLine *line, GError **error)
{
    const char *name = NULL;
    DagScript script = {0};
    DagScriptKind kind = DAG_SCRIPT_PRE;
    bool was_read = read_script_kind(line, &script, &kind, error) && read_node_name(line, &name, error) &&
                    phrase_rest(&line->phrase, "the program", &script.command, error);
    const GPtrArray *nodes = end_and_choose(line, was_read, name, error);

    if (!nodes)
        return false;
    script.debug_file = dag_keep_text(line->dag, script.debug_file);

    const DagScript *kept = dag_keep(line->dag, &script, sizeof script);
    for (guint index = 0; index < nodes->len; index++)
        ((DagNode *)nodes->pdata[index])->scripts[kind] = kept;
    return true;
}

bool obey_retry(DagLine *line, GError **error)
{
    const char *name = NULL;
    int retries = 0, code = 0;
    bool has_code = false;
    bool was_read = read_node_name(line, &name, error) &&
                    phrase_int(&line->phrase, "the count", 0, G_MAXINT, &retries, error) &&
                    (!(has_code = phrase_accept(&line->phrase, "UNLESS-EXIT")) || read_exit_code(line, &code, error));
    const GPtrArray *nodes = end_and_choose(line, was_read, name, error);

    if (!nodes || !check_ordinary(line, nodes, name, error))
        return false;
    for (guint index = 0; index < nodes->len; index++) {
        DagNode *node = nodes->pdata[index];
        node->retries = retries;
        node->has_unless_exit |= has_code;
        node->unless_exit = has_code ? code : node->unless_exit;
    }
    return true;
}

bool obey_pre_skip(DagLine *line, GError **error)
{
    const char *name = NULL;
    int code = 0;
    bool was_read =
        read_node_name(line, &name, error) && phrase_int(&line->phrase, "the exit code", 0, 255, &code, error);
    const GPtrArray *nodes = end_and_choose(line, was_read, name, error);

    if (!nodes)
        return false;
    for (guint index = 0; index < nodes->len; index++) {
        DagNode *node = nodes->pdata[index];
        node->has_pre_skip = true;
        node->pre_skip = code;
    }
    return true;
}

bool obey_abort(DagLine *line, GError **error)
{
    const char *name = NULL;
    int code = 0, result = 0;
    bool returns = false;
    bool was_read = read_node_name(line, &name, error) && read_exit_code(line, &code, error) &&
                    (!(returns = phrase_accept(&line->phrase, "RETURN")) ||
                     phrase_int(&line->phrase, "the code to return", 0, 255, &result, error));
    const GPtrArray *nodes = end_and_choose(line, was_read, name, error);

    if (!nodes)
        return false;
    for (guint index = 0; index < nodes->len; index++) {
        DagNode *node = nodes->pdata[index];
        if (node->kind == DAG_NODE_FINAL)
            return fail(error, "%s is the FINAL node, after which there is nothing to abort", name);
        node->has_abort_on = true;
        node->abort_on = code;
        node->has_abort_return = returns;
        node->abort_return = result;
    }
    return true;
}

bool obey_priority(DagLine *line, GError **error)
{
    const char *name = NULL;
    int priority = 0;
    bool was_read = read_node_name(line, &name, error) &&
                    phrase_int(&line->phrase, "the priority", G_MININT, G_MAXINT, &priority, error);
    const GPtrArray *nodes = end_and_choose(line, was_read, name, error);

    if (!nodes || !check_ordinary(line, nodes, name, error))
        return false;
    for (guint index = 0; index < nodes->len; index++)
        ((DagNode *)nodes->pdata[index])->priority = priority;
    return true;
}

bool obey_category(DagLine *line, GError **error)
{
    const char *name = NULL;
    const char *category_name = NULL;
    bool was_read =
        read_node_name(line, &name, error) && phrase_need(&line->phrase, "the category", &category_name, error);
    const GPtrArray *nodes = end_and_choose(line, was_read, name, error);

    if (!nodes || !check_ordinary(line, nodes, name, error))
        return false;

    const DagCategory *category = scope_category(line->scope, category_name);
    for (guint index = 0; index < nodes->len; index++)
        ((DagNode *)nodes->pdata[index])->category = category;
    return true;
}

static bool read_tolerance(Phrase *phrase, DagTolerance *tolerance, GError **error)
{
    const char *word;

    if (!phrase_need(phrase, "the count", &word, error))
        return false;
    tolerance->is_percentage = g_str_has_suffix(word, "%");

    g_autofree char *digits = g_strndup(word, strlen(word) - tolerance->is_percentage);
    if (!phrase_int(&(Phrase){.next = digits, .words = phrase->words}, "the count", 0, G_MAXINT, &tolerance->jobs,
                    error))
        return false;
    if (tolerance->is_percentage)
        tolerance->jobs = MIN(tolerance->jobs, 100);
    if (phrase_accept(phrase, "FAIL-FAST"))
        tolerance->mode = DAG_TOLERANCE_FAIL_FAST;
    else if (phrase_accept(phrase, "WAIT"))
        tolerance->mode = DAG_TOLERANCE_WAIT;
    return true;
}

bool obey_tolerance(DagLine *line, GError **error)
{
    const char *name = NULL;
    DagTolerance tolerance = {0};
    bool was_read = read_node_name(line, &name, error) && read_tolerance(&line->phrase, &tolerance, error);
    const GPtrArray *nodes = end_and_choose(line, was_read, name, error);

    if (!nodes)
        return false;

    const DagTolerance *kept = dag_keep(line->dag, &tolerance, sizeof tolerance);
    for (guint index = 0; index < nodes->len; index++)
        ((DagNode *)nodes->pdata[index])->tolerance = kept;
    return true;
}

bool obey_save_point(DagLine *line, GError **error)
{
    const char *name, *file = NULL;
    DagNode *node;

    if (!read_node_name(line, &name, error) ||
        (!phrase_is_over(&line->phrase) && !phrase_need(&line->phrase, "the file", &file, error)) ||
        !phrase_end(&line->phrase, error))
        return keyword_explain(line->keyword, error);
    if (!(node = scope_node(line->scope, name, error)))
        return false;
    if (node->kind == DAG_NODE_SERVICE || node->kind == DAG_NODE_PROVISIONER)
        return fail(error, "%s is %s, which starts before there is anything to save", name, node_special_role(node));

    g_autofree char *dag_file = g_path_get_basename(line->origin.file);
    g_autofree char *path = file ? dag_path(strchr(file, '/') ? line->scope->folder : NULL, file)
                                 : g_strdup_printf("%s-%s.save", name, dag_file);
    node->save_file = dag_keep_text(line->dag, path);
    return true;
}

bool obey_done(DagLine *line, GError **error)
{
    const char *name;
    DagNode *node;

    if (!read_node_name(line, &name, error) || !phrase_end(&line->phrase, error))
        return keyword_explain(line->keyword, error);
    if (!(node = scope_node(line->scope, name, error)))
        return false;
    node->done = !node_special_role(node);
    if (!node->done)
        dag_warn(line->dag, &line->origin, "DONE has no effect on %s", node_special_role(node));
    return true;
}

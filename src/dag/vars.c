/* VARS: checked when the DAG is read, and made into lines of a description only when a node needs them. */
#include "dag/scope.h"

static bool check_var_name(const char *name, GError **error)
{
    if (g_ascii_strncasecmp(name, "queue", strlen("queue")) == 0)
        return fail(error, "the name %s starts with \"queue\", which a submit file would obey; choose another", name);
    if (strpbrk(name, "\"'") || g_str_equal(name, "+"))
        return fail(error, "%s is not a name for a variable; use letters, digits and underscores", name);
    return true;
}

/* A variable may itself be named append. */
static bool accept_placing(Phrase *phrase, const char *keyword)
{
    Phrase ahead = *phrase;

    if (!phrase_accept(&ahead, keyword) || (!phrase_is_over(&ahead) && *ahead.next == '='))
        return false;
    *phrase = ahead;
    return true;
}

static bool check_assignments(DagLine *line, GError **error)
{
    for (const char *name, *value; !phrase_is_over(&line->phrase);) {
        if (!phrase_assignment(&line->phrase, &name, &value, error))
            return keyword_explain(line->keyword, error);
        if (!check_var_name(name, error))
            return false;
    }
    return true;
}

bool obey_vars(DagLine *line, GError **error)
{
    DagVars vars = {.appended = line->scope->assembly->appends_vars};
    const GPtrArray *nodes;
    const char *name;

    if (!phrase_need(&line->phrase, "the node", &name, error))
        return keyword_explain(line->keyword, error);
    if (accept_placing(&line->phrase, "APPEND"))
        vars.appended = true;
    else if (accept_placing(&line->phrase, "PREPEND"))
        vars.appended = false;
    if (phrase_is_over(&line->phrase))
        return fail(error, "a variable is missing") || keyword_explain(line->keyword, error);
    vars.assignments = line->phrase.next;
    if (!check_assignments(line, error) || !(nodes = scope_choose(line->scope, name, error)))
        return false;
    for (guint index = 0; index < nodes->len; index++) {
        DagNode *node = nodes->pdata[index];
        vars.earlier = node->vars;
        node->vars = dag_keep(line->dag, &vars, sizeof vars);
    }
    return true;
}

typedef struct {
    const char *name, *value;
    bool appended;
} Variable;

/* In the order in which they are written. Their texts are in `words`. */
static GArray *read_variables(const DagNode *node, GStringChunk *words)
{
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    g_autoptr(GSList) commands = NULL;

    for (const DagVars *vars = node->vars; vars; vars = vars->earlier)
        commands = g_slist_prepend(commands, (void *)vars);
    for (const GSList *command = commands; command; command = command->next) {
        const DagVars *vars = command->data;
        Phrase phrase = {.next = vars->assignments, .words = words};
        Variable variable = {.appended = vars->appended};
        while (phrase_assignment(&phrase, &variable.name, &variable.value, NULL)) {
            g_autofree char *attribute = *variable.name == '+' ? g_strconcat("My.", variable.name + 1, NULL) : NULL;
            variable.name = attribute ? g_string_chunk_insert(words, attribute) : variable.name;
            g_array_append_val(variables, variable);
        }
    }
    return variables;
}

void dag_add_vars(GPtrArray *lines, const DagNode *node, bool appended)
{
    g_autoptr(GStringChunk) words = g_string_chunk_new(1024);
    g_autoptr(GArray) variables = read_variables(node, words);
    g_autoptr(GHashTable) last = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint index = 0; index < variables->len; index++) {
        Variable *variable = &g_array_index(variables, Variable, index);
        g_hash_table_insert(last, (char *)variable->name, variable);
    }
    for (guint index = 0; index < variables->len; index++) {
        const Variable *variable = &g_array_index(variables, Variable, index);
        if (variable->appended == appended && g_hash_table_lookup(last, variable->name) == variable)
            g_ptr_array_add(lines, g_strconcat(variable->name, " = ", variable->value, NULL));
    }
}

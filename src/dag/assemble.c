/* Obeys the commands of a DAG's files, and so makes its graph. A file is gone through three times, for descriptions,
 * for nodes and splices, and for the rest, so that a command may come before what it names. */
#include "dag/scope.h"

typedef enum { PASS_DESCRIPTIONS, PASS_NODES, PASS_REST, PASS_COUNT } Pass;

static void obey_file(Scope *scope, const Outline *outline);

static const DagDescription *keep_description(const DagLine *line)
{
    return dag_keep(line->dag, &line->annex->description, sizeof(DagDescription));
}

static bool obey_description(DagLine *line, GError **error)
{
    const char *name;

    if (!phrase_need(&line->phrase, "the name", &name, error) ||
        !(line->annex ? phrase_word(&line->phrase) != NULL : fail(error, "the description is missing")) ||
        !phrase_end(&line->phrase, error))
        return keyword_explain(line->keyword, error);
    if (!g_hash_table_insert(line->scope->descriptions, (char *)dag_keep_text(line->dag, name),
                             (void *)keep_description(line)))
        dag_warn(line->dag, &line->origin, "this replaces an earlier description named %s", name);
    return true;
}

static const DagDescription *find_description(const Scope *scope, const char *name)
{
    const DagDescription *description = NULL;

    for (; scope && !description; scope = scope->outer)
        description = g_hash_table_lookup(scope->descriptions, name);
    return description;
}

static bool check_new_name(const Scope *scope, const char *name, GError **error)
{
    const DagNode *other = scope_find(scope, name);

    if (word_is(name, "PARENT") || word_is(name, "CHILD") || word_is(name, "ALL_NODES"))
        return fail(error, "%s is a reserved word; choose another name", name);
    if (strchr(name, '+') && !scope->assembly->allows_any_name)
        return fail(error, "the name %s has a +, which joins a splice's name to its nodes'; choose another", name);
    if (strlen(scope->prefix) + strlen(name) > DAG_MAX_NAME_BYTES)
        return fail(error, "the name, with those of the splices around it, is longer than the limit of %d bytes",
                    DAG_MAX_NAME_BYTES);
    if (other)
        return fail(error, "there is already a node named %s, at %s:%u", name, other->origin.file, other->origin.line);
    return !g_hash_table_contains(scope->splices, name) || fail(error, "there is already a splice named %s", name);
}

static DagNodeKind kind_of(DagKeyword keyword)
{
    static const DagNodeKind kinds[] = {[KEYWORD_JOB] = DAG_NODE_JOB,
                                        [KEYWORD_NODE] = DAG_NODE_JOB,
                                        [KEYWORD_FINAL] = DAG_NODE_FINAL,
                                        [KEYWORD_SERVICE] = DAG_NODE_SERVICE,
                                        [KEYWORD_PROVISIONER] = DAG_NODE_PROVISIONER,
                                        [KEYWORD_SUBDAG] = DAG_NODE_SUBDAG};

    return kinds[keyword];
}

/* Leaves the words in the node as they are written. */
static bool read_node(Phrase *phrase, DagNode *node, GError **error)
{
    if (node->kind == DAG_NODE_SUBDAG && !phrase_accept(phrase, "EXTERNAL"))
        return fail(error, "EXTERNAL is missing");
    if (!phrase_need(phrase, "the node's name", &node->name, error) ||
        !phrase_need(phrase, "the file", &node->file, error))
        return false;
    for (;;) {
        if (phrase_accept(phrase, "NOOP"))
            node->noop = true;
        else if (phrase_accept(phrase, "DONE"))
            node->done = true;
        else if (!phrase_accept(phrase, "DIR"))
            return phrase_end(phrase, error);
        else if (!phrase_need(phrase, "the folder", &node->directory, error))
            return false;
    }
}

/* Where the DAG keeps its one node of this kind, or NULL if it may have many. */
static DagNode **sole_place(Dag *dag, DagNodeKind kind)
{
    if (kind == DAG_NODE_FINAL)
        return &dag->final;
    return kind == DAG_NODE_PROVISIONER ? &dag->provisioner : NULL;
}

static DagNode *add_node(const DagLine *line, const DagNode *written)
{
    Dag *dag = line->dag;
    DagNode *node = dag_keep(dag, written, sizeof *written);
    g_autofree char *name = g_strconcat(line->scope->prefix, written->name, NULL);
    g_autofree char *directory = dag_path(line->scope->folder, written->directory);

    node->name = g_string_chunk_insert(dag->strings, name);
    node->index = dag->nodes->len;
    node->directory = dag_keep_text(dag, directory);
    if (node->kind != DAG_NODE_SUBDAG)
        node->description = line->annex ? keep_description(line) : find_description(line->scope, written->file);
    node->file = node->description ? NULL : dag_keep_text(dag, written->file);
    g_ptr_array_add(dag->nodes, node);
    g_hash_table_insert(dag->by_name, (char *)node->name, node);
    return node;
}

static bool obey_node(DagLine *line, GError **error)
{
    DagNode written = {.kind = kind_of(line->keyword), .origin = line->origin};
    DagNode **sole = sole_place(line->dag, written.kind);

    if (!read_node(&line->phrase, &written, error))
        return keyword_explain(line->keyword, error);
    if (!check_new_name(line->scope, written.name, error))
        return false;
    if (sole && line->scope->outer)
        return fail(error, "a splice cannot have a %s node; make it a SUBDAG", keyword_name(line->keyword));
    if (sole && *sole)
        return fail(error, "a DAG has one %s node at most, and that is %s", keyword_name(line->keyword), (*sole)->name);

    DagNode *node = add_node(line, &written);
    if (sole)
        *sole = node;
    if (!node_special_role(node)) {
        g_ptr_array_add(line->scope->ordinary, node);
    } else if (node->done) {
        dag_warn(line->dag, &line->origin, "DONE has no effect on %s", node_special_role(node));
        node->done = false;
    }
    return true;
}

static bool obey_splice(DagLine *line, GError **error)
{
    unsigned first_node = line->dag->nodes->len;
    const char *written, *file, *folder;

    if (!splice_read_words(&line->phrase, &written, &file, &folder, error) ||
        !check_new_name(line->scope, written, error))
        return false;

    g_autofree char *name = g_strdup(written); /* the splice's lines take the place of this one's words */
    g_autoptr(Scope) inner = scope_new(line->scope->assembly, line->scope, name, folder);
    obey_file(inner, line->annex->inner);
    scope_splice_in(line->scope, name, inner, first_node);
    return true;
}

static const struct {
    DagObey *obey;
    Pass pass;
    bool is_for_whole_dag; /* so a splice's has no effect */
} meanings[KEYWORD_COUNT] = {
    [KEYWORD_DESCRIPTION] = {obey_description, PASS_DESCRIPTIONS, false},
    [KEYWORD_JOB] = {obey_node, PASS_NODES, false},
    [KEYWORD_NODE] = {obey_node, PASS_NODES, false},
    [KEYWORD_FINAL] = {obey_node, PASS_NODES, false},
    [KEYWORD_SERVICE] = {obey_node, PASS_NODES, false},
    [KEYWORD_PROVISIONER] = {obey_node, PASS_NODES, false},
    [KEYWORD_SUBDAG] = {obey_node, PASS_NODES, false},
    [KEYWORD_SPLICE] = {obey_splice, PASS_NODES, false},
    [KEYWORD_PARENT] = {obey_parent, PASS_REST, false},
    [KEYWORD_WEAK] = {obey_parent, PASS_REST, false},
    [KEYWORD_CONNECT] = {obey_connect, PASS_REST, false},
    [KEYWORD_PIN_IN] = {obey_pin, PASS_REST, false},
    [KEYWORD_PIN_OUT] = {obey_pin, PASS_REST, false},
    [KEYWORD_VARS] = {obey_vars, PASS_REST, false},
    [KEYWORD_SCRIPT] = {obey_script, PASS_REST, false},
    [KEYWORD_RETRY] = {obey_retry, PASS_REST, false},
    [KEYWORD_PRE_SKIP] = {obey_pre_skip, PASS_REST, false},
    [KEYWORD_ABORT] = {obey_abort, PASS_REST, false},
    [KEYWORD_PRIORITY] = {obey_priority, PASS_REST, false},
    [KEYWORD_CATEGORY] = {obey_category, PASS_REST, false},
    [KEYWORD_TOLERANCE] = {obey_tolerance, PASS_REST, false},
    [KEYWORD_SAVE_POINT] = {obey_save_point, PASS_REST, false},
    [KEYWORD_DONE] = {obey_done, PASS_REST, false},
    [KEYWORD_MAXJOBS] = {obey_maxjobs, PASS_REST, false},
    [KEYWORD_REJECT] = {obey_reject, PASS_REST, false},
    [KEYWORD_CONFIG] = {obey_config, PASS_DESCRIPTIONS, true},
    [KEYWORD_ENV] = {obey_env, PASS_DESCRIPTIONS, true},
    [KEYWORD_SET_JOB_ATTR] = {obey_set_job_attr, PASS_DESCRIPTIONS, true},
    [KEYWORD_STATUS_FILE] = {obey_status_file, PASS_REST, true},
    [KEYWORD_JOBSTATE_LOG] = {obey_jobstate_log, PASS_REST, true},
    [KEYWORD_DOT] = {obey_dot, PASS_REST, true},
};

static void obey_line(DagLine line)
{
    g_autoptr(GError) error = NULL;

    if (line.scope->outer && meanings[line.keyword].is_for_whole_dag)
        dag_warn(line.dag, &line.origin, "%s has no effect in a splice", keyword_name(line.keyword));
    else if (!meanings[line.keyword].obey(&line, &error))
        dag_add_mistake(line.dag, &line.origin, keyword_name(line.keyword), error->message);
}

static void obey_pass(Scope *scope, const Outline *outline, Pass pass)
{
    for (guint index = 0; index < outline->commands->len && !dag_gave_up(scope->assembly->dag); index++) {
        const DagCommand *command = &g_array_index(outline->commands, DagCommand, index);
        if (command->keyword == KEYWORD_INCLUDE)
            obey_pass(scope, command->annex->inner, pass);
        else if (meanings[command->keyword].pass == pass)
            obey_line(scope_begin_line(scope, outline, index));
    }
}

static void obey_file(Scope *scope, const Outline *outline)
{
    for (Pass pass = 0; pass < PASS_COUNT; pass++)
        obey_pass(scope, outline, pass);
}

static void read_dag_file(Assembly *assembly, Outlines *outlines, const char *path, bool in_its_folder)
{
    bool moves = in_its_folder && strchr(path, '/');
    g_autofree char *folder = moves ? g_path_get_dirname(path) : NULL;
    g_autofree char *file = moves ? g_path_get_basename(path) : g_strdup(path);
    g_autoptr(Scope) scope = scope_new(assembly, NULL, NULL, folder);
    g_autoptr(GError) error = NULL;
    const Outline *outline = outline_read(outlines, folder, file, &error);

    if (outline && assembly->dag->nodes->len + outline->nodes > DAG_MAX_NODES)
        dag_refuse_size(assembly->dag, &error, "nodes and splices", DAG_MAX_NODES);
    else if (outline)
        obey_file(scope, outline);
    if (error && assembly->dag->is_beyond_limits)
        g_prefix_error(&error, "%s: ", path);
    if (error)
        dag_add_mistake(assembly->dag, &(Origin){0}, NULL, error->message);
}

Dag *dag_examine(const DagOptions *options, const Config *config)
{
    Dag *dag = dag_new();
    g_autoptr(Outlines) outlines = outlines_new(dag);
    g_autoptr(GStringChunk) words = g_string_chunk_new(1024);
    g_autoptr(GHashTable) categories = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    Assembly assembly = {dag,
                         words,
                         categories,
                         chosen,
                         .appends_vars = config_bool(config, "DAGMAN_DEFAULT_APPEND_VARS"),
                         .allows_any_name =
                             options->allow_any_name || config_bool(config, "DAGMAN_ALLOW_ANY_NODE_NAME_CHARACTERS")};
    bool numbered = options->dag_files->len > 1 && config_bool(config, "DAGMAN_MUNGE_NODE_NAMES");

    for (guint index = 0; index < options->dag_files->len; index++) {
        g_autofree char *number = numbered ? g_strdup_printf("%u.", index) : g_strdup("");
        assembly.number = number;
        read_dag_file(&assembly, outlines, options->dag_files->pdata[index], options->use_dag_dir);
    }
    dag_finish(dag);
    return dag;
}

Dag *dag_read(const DagOptions *options, const Config *config, GError **error)
{
    g_autoptr(Dag) dag = dag_examine(options, config);

    return dag_is_sound(dag, error) ? g_steal_pointer(&dag) : NULL;
}

#include "dag/scope.h"
#include "config/nearest.h"

/* Beyond this, a search for the name that was meant would slow the report of many mistakes. */
enum { MAX_NODES_TO_SUGGEST = 10000 };

static void splice_free(void *data)
{
    Splice *splice = data;

    g_ptr_array_unref(splice->first);
    g_ptr_array_unref(splice->last);
    g_array_unref(splice->pins_in);
    g_array_unref(splice->pins_out);
    g_free(splice);
}

Scope *scope_new(Assembly *assembly, const Scope *outer, const char *splice, const char *folder)
{
    Scope *scope = g_new(Scope, 1);

    *scope = (Scope){.assembly = assembly,
                     .outer = outer,
                     .prefix = outer ? g_strconcat(outer->prefix, splice, "+", assembly->number, NULL)
                                     : g_strdup(assembly->number),
                     .category_prefix = outer ? g_strconcat(outer->category_prefix, splice, "+", NULL) : g_strdup(""),
                     .folder = dag_path(outer ? outer->folder : NULL, folder),
                     .ordinary = g_ptr_array_new(),
                     .splices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, splice_free),
                     .descriptions = g_hash_table_new(g_str_hash, g_str_equal),
                     .pins_in = g_array_new(FALSE, FALSE, sizeof(Pin)),
                     .pins_out = g_array_new(FALSE, FALSE, sizeof(Pin))};
    return scope;
}

void scope_free(Scope *scope)
{
    g_free(scope->prefix);
    g_free(scope->category_prefix);
    g_free(scope->folder);
    g_ptr_array_unref(scope->ordinary);
    g_hash_table_unref(scope->splices);
    g_hash_table_unref(scope->descriptions);
    g_array_unref(scope->pins_in);
    g_array_unref(scope->pins_out);
    g_free(scope);
}

static int compare_pins(const void *a, const void *b)
{
    return ((const Pin *)a)->number - ((const Pin *)b)->number;
}

void scope_splice_in(Scope *outer, const char *name, const Scope *scope, unsigned first_node)
{
    Dag *dag = scope->assembly->dag;
    Splice splice = {g_ptr_array_new(), g_ptr_array_new(), g_array_ref(scope->pins_in), g_array_ref(scope->pins_out)};

    for (unsigned index = first_node; index < dag->nodes->len; index++) {
        DagNode *node = dag_node(dag, index);
        if (!node_special_role(node) && !node->waits_for_count)
            g_ptr_array_add(splice.first, node);
        if (!node_special_role(node) && !node->releases_count)
            g_ptr_array_add(splice.last, node);
    }
    g_array_sort(splice.pins_in, compare_pins);
    g_array_sort(splice.pins_out, compare_pins);
    g_hash_table_insert(outer->splices, g_strdup(name), g_memdup2(&splice, sizeof splice));
    dag->splice_count++;
}

DagLine scope_begin_line(Scope *scope, const Outline *outline, guint index)
{
    const DagCommand *command = &g_array_index(outline->commands, DagCommand, index);
    GStringChunk *words = scope->assembly->words;

    g_string_chunk_clear(words);
    return (DagLine){.scope = scope,
                     .dag = scope->assembly->dag,
                     .keyword = command->keyword,
                     .phrase = {command->rest, command->annex ? command->annex->after : NULL, words, false},
                     .annex = command->annex,
                     .origin = {outline->file, command->line}};
}

DagNode *scope_find(const Scope *scope, const char *name)
{
    g_autofree char *full_name = *scope->prefix ? g_strconcat(scope->prefix, name, NULL) : NULL;

    return dag_find(scope->assembly->dag, full_name ? full_name : name);
}

static bool refuse_unknown(const Scope *scope, const char *name, GError **error)
{
    g_auto(Nearest) nearest = {.written = name};

    if (g_hash_table_contains(scope->splices, name))
        return fail(error, "%s is a splice, and this command needs a node; put the command in the splice's file", name);
    if (word_is(name, "ALL_NODES"))
        return fail(error, "this command cannot take ALL_NODES; name the nodes");
    for (guint index = 0; scope->ordinary->len <= MAX_NODES_TO_SUGGEST && index < scope->ordinary->len; index++) {
        const DagNode *node = scope->ordinary->pdata[index];
        nearest_offer(&nearest, node->name + strlen(scope->prefix), MIN(strlen(name) / 3, 2));
    }
    g_autofree char *hint = nearest_hint(&nearest);
    return fail(error, "there is no node named %s%s", name, hint);
}

DagNode *scope_node(const Scope *scope, const char *name, GError **error)
{
    DagNode *node = scope_find(scope, name);

    if (!node)
        refuse_unknown(scope, name, error);
    return node;
}

bool scope_mention(const Scope *scope, size_t nodes, GError **error)
{
    return (scope->assembly->mentions += nodes) <= DAG_MAX_MENTIONS ||
           dag_refuse_size(scope->assembly->dag, error, "mentions of nodes", DAG_MAX_MENTIONS);
}

const GPtrArray *scope_choose(const Scope *scope, const char *name, GError **error)
{
    GPtrArray *chosen = scope->assembly->chosen;

    if (word_is(name, "ALL_NODES"))
        return scope_mention(scope, scope->ordinary->len, error) ? scope->ordinary : NULL;
    g_ptr_array_set_size(chosen, 1);
    return (chosen->pdata[0] = scope_node(scope, name, error)) ? chosen : NULL;
}

DagCategory *scope_category(const Scope *scope, const char *name)
{
    Dag *dag = scope->assembly->dag;
    g_autofree char *full_name = g_strconcat(*name == '+' ? "" : scope->category_prefix, name, NULL);
    DagCategory *category = g_hash_table_lookup(scope->assembly->categories, full_name);

    if (category)
        return category;
    category = dag_allocate(dag, sizeof *category);
    *category = (DagCategory){dag_keep_text(dag, full_name), dag->categories->len, -1};
    g_ptr_array_add(dag->categories, category);
    g_hash_table_insert(scope->assembly->categories, (char *)category->name, category);
    return category;
}

const char *node_special_role(const DagNode *node)
{
    static const char *const roles[] = {[DAG_NODE_FINAL] = "the FINAL node",
                                        [DAG_NODE_SERVICE] = "a SERVICE node",
                                        [DAG_NODE_PROVISIONER] = "the PROVISIONER node"};

    return roles[node->kind];
}

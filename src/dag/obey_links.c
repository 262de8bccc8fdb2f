/* The commands that make one node wait for another: PARENT, and CONNECT with its pins. */
#include "dag/scope.h"

static int compare_nodes(const void *a, const void *b)
{
    return (int)(*(DagNode *const *)a)->index - (int)(*(DagNode *const *)b)->index;
}

/* The nodes, each once, in the order of the files. */
static DagNode **keep_distinct(Dag *dag, GPtrArray *nodes, unsigned *count)
{
    g_ptr_array_sort(nodes, compare_nodes);
    *count = 0;
    for (guint index = 0; index < nodes->len; index++) {
        if (!*count || nodes->pdata[index] != nodes->pdata[*count - 1])
            nodes->pdata[(*count)++] = nodes->pdata[index];
    }
    return dag_keep(dag, nodes->pdata, *count * sizeof(DagNode *));
}

static void add_link(const DagLine *line, GPtrArray *parents, GPtrArray *children)
{
    DagLink *link = dag_allocate(line->dag, sizeof *link);

    *link = (DagLink){.index = line->dag->links->len, .weak = line->keyword == KEYWORD_WEAK, .origin = line->origin};
    link->parents = keep_distinct(line->dag, parents, &link->parent_count);
    link->children = keep_distinct(line->dag, children, &link->child_count);
    for (unsigned index = 0; index < link->parent_count; index++)
        link->parents[index]->releases_count++;
    for (unsigned index = 0; index < link->child_count; index++)
        link->children[index]->waits_for_count++;
    g_ptr_array_add(line->dag->links, link);
}

static DagNode *linkable_node(const Scope *scope, const char *name, GError **error)
{
    DagNode *node = scope_node(scope, name, error);

    if (!node || !node_special_role(node))
        return node;
    fail(error, "%s is %s, which can have no parents or children", name, node_special_role(node));
    return NULL;
}

/* As a parent, a splice stands for its last nodes, and as a child for its first. */
static bool add_named(const DagLine *line, const char *name, bool is_parent, GPtrArray *nodes, GError **error)
{
    const Splice *splice = g_hash_table_lookup(line->scope->splices, name);

    if (!splice) {
        g_ptr_array_add(nodes, linkable_node(line->scope, name, error));
        return nodes->pdata[nodes->len - 1] && scope_mention(line->scope, 1, error);
    }
    GPtrArray *ends = is_parent ? splice->last : splice->first;
    if (!ends->len)
        dag_warn(line->dag, &line->origin, "the splice %s has no nodes, so nothing waits for or through it", name);
    g_ptr_array_extend(nodes, ends, NULL, NULL);
    return scope_mention(line->scope, ends->len, error);
}

/* Reads the names up to CHILD, or those after it. */
static bool read_side(DagLine *line, bool is_parent, GPtrArray *nodes, GError **error)
{
    Phrase *phrase = &line->phrase;
    const char *name;

    do {
        if (!phrase_need(phrase, is_parent ? "a parent" : "a child", &name, error))
            return keyword_explain(line->keyword, error);
        if (word_is(name, "CHILD"))
            return fail(error, is_parent ? "a parent is missing" : "CHILD comes twice") ||
                   keyword_explain(line->keyword, error);
        if (!add_named(line, name, is_parent, nodes, error))
            return false;
        if (is_parent && phrase_is_over(phrase))
            return fail(error, "CHILD is missing") || keyword_explain(line->keyword, error);
    } while (is_parent ? !phrase_accept(phrase, "CHILD") : !phrase_is_over(phrase));
    return true;
}

bool obey_parent(DagLine *line, GError **error)
{
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    g_autoptr(GPtrArray) children = g_ptr_array_new();

    if (line->keyword == KEYWORD_WEAK && !phrase_accept(&line->phrase, "PARENT"))
        return fail(error, "PARENT is missing") || keyword_explain(line->keyword, error);
    if (!read_side(line, true, parents, error) || !read_side(line, false, children, error))
        return false;
    if (parents->len && children->len)
        add_link(line, parents, children);
    return true;
}

bool obey_pin(DagLine *line, GError **error)
{
    const char *name;
    Pin pin;

    if (!phrase_need(&line->phrase, "the node", &name, error) ||
        !phrase_int(&line->phrase, "the pin's number", 1, G_MAXINT, &pin.number, error) ||
        !phrase_end(&line->phrase, error))
        return keyword_explain(line->keyword, error);
    if (!(pin.node = linkable_node(line->scope, name, error)))
        return false;
    g_array_append_val(line->keyword == KEYWORD_PIN_IN ? line->scope->pins_in : line->scope->pins_out, pin);
    return true;
}

/* The nodes of a pin, which begin at *next if it has any. The caller frees the array. */
static GPtrArray *take_pin(const GArray *pins, guint *next, int number)
{
    GPtrArray *nodes = g_ptr_array_new();

    for (; *next < pins->len && g_array_index(pins, Pin, *next).number == number; ++*next)
        g_ptr_array_add(nodes, g_array_index(pins, Pin, *next).node);
    return nodes;
}

static bool connect_pins(const DagLine *line, const char *const names[2], const Splice *from, const Splice *to,
                         GError **error)
{
    guint out = 0, in = 0;

    for (int number = 1; number == 1 || out < from->pins_out->len || in < to->pins_in->len; number++) {
        g_autoptr(GPtrArray) parents = take_pin(from->pins_out, &out, number);
        g_autoptr(GPtrArray) children = take_pin(to->pins_in, &in, number);
        if (!parents->len || !children->len)
            return fail(error, "the splice %s has no %s %d; both need the same pins, numbered from 1 without a gap",
                        names[parents->len > 0], parents->len ? "PIN_IN" : "PIN_OUT", number);
        if (!scope_mention(line->scope, parents->len + children->len, error))
            return false;
        add_link(line, parents, children);
    }
    return true;
}

bool obey_connect(DagLine *line, GError **error)
{
    const char *names[2];
    const Splice *splices[2];

    if (!phrase_need(&line->phrase, "the first splice", &names[0], error) ||
        !phrase_need(&line->phrase, "the second splice", &names[1], error) || !phrase_end(&line->phrase, error))
        return keyword_explain(line->keyword, error);
    for (int side = 0; side < 2; side++) {
        if (!(splices[side] = g_hash_table_lookup(line->scope->splices, names[side])))
            return fail(error, "there is no splice named %s", names[side]);
    }
    if (!connect_pins(line, names, splices[0], splices[1], error))
        return false;
    for (guint index = 0; index < splices[1]->first->len; index++) {
        const DagNode *node = splices[1]->first->pdata[index];
        if (!node->waits_for_count)
            return fail(error, "%s would wait for nothing; give it a PIN_IN or a parent", node->name);
    }
    return true;
}

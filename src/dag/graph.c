#include "dag/graph.h"

#include <stdalign.h>

enum { BLOCK_BYTES = 1 << 16, MAX_WARNINGS = 100, MAX_NAMED_IN_CYCLE = 50 };

Dag *dag_new(void)
{
    Dag *dag = g_new(Dag, 1);

    *dag = (Dag){.nodes = g_ptr_array_new(),
                 .links = g_ptr_array_new(),
                 .categories = g_ptr_array_new(),
                 .warnings = g_ptr_array_new_with_free_func(g_free),
                 .mistakes = g_ptr_array_new(),
                 .included_env = g_ptr_array_new(),
                 .inserted_env = g_ptr_array_new(),
                 .job_attributes = g_ptr_array_new(),
                 .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                 .strings = g_string_chunk_new(BLOCK_BYTES),
                 .blocks = g_ptr_array_new_with_free_func(g_free),
                 .texts = g_ptr_array_new_with_free_func(g_free),
                 .block_used = BLOCK_BYTES};
    return dag;
}

void dag_free(Dag *dag)
{
    GPtrArray *lists[] = {dag->nodes,        dag->links,        dag->categories,     dag->warnings, dag->mistakes,
                          dag->included_env, dag->inserted_env, dag->job_attributes, dag->blocks,   dag->texts};

    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        g_ptr_array_unref(lists[index]);
    g_hash_table_unref(dag->by_name);
    g_string_chunk_free(dag->strings);
    g_free(dag);
}

/* A large DAG is a million small things that all go at once; cut from blocks, they take half the memory. */
void *dag_allocate(Dag *dag, size_t size)
{
    size = (size + alignof(void *) - 1) / alignof(void *) * alignof(void *);
    if (!dag->blocks->len || dag->block_used + size > BLOCK_BYTES) {
        g_ptr_array_add(dag->blocks, g_malloc0(MAX(size, BLOCK_BYTES)));
        dag->block_used = 0;
    }
    dag->block_used += size;
    return (char *)dag->blocks->pdata[dag->blocks->len - 1] + dag->block_used - size;
}

void *dag_keep(Dag *dag, const void *data, size_t size)
{
    return memcpy(dag_allocate(dag, size), data, size);
}

const char *dag_keep_text(Dag *dag, const char *text)
{
    return text ? g_string_chunk_insert_const(dag->strings, text) : NULL;
}

DagNode *dag_find(const Dag *dag, const char *name)
{
    return g_hash_table_lookup(dag->by_name, name);
}

char *dag_path(const char *folder, const char *path)
{
    if (!path)
        return g_strdup(folder);
    return !folder || g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

bool dag_gave_up(const Dag *dag)
{
    return dag->mistakes->len >= DAG_MAX_MISTAKES || dag->is_beyond_limits;
}

bool dag_refuse_size(Dag *dag, GError **error, const char *what, int limit)
{
    dag->is_beyond_limits = true;
    return fail(error, "this takes the DAG past its limit of %d %s; run parts of it as SUBDAGs", limit, what);
}

/* A file that is spliced many times has each of its mistakes once. The texts are interned. */
static gboolean mistakes_equal(const void *a, const void *b)
{
    const DagMistake *one = a, *other = b;

    return one->origin.file == other->origin.file && one->origin.line == other->origin.line &&
           one->reason == other->reason;
}

void dag_add_mistake(Dag *dag, const Origin *origin, const char *keyword, const char *reason)
{
    const char *hint = strstr(reason, "\u00A0") ? " (there is a no-break space here; retype it as a blank)" : "";
    g_autofree char *text = g_strconcat(reason, hint, NULL);
    DagMistake mistake = {*origin, keyword, dag_keep_text(dag, text)};

    if (dag->mistakes->len < DAG_MAX_MISTAKES &&
        !g_ptr_array_find_with_equal_func(dag->mistakes, &mistake, mistakes_equal, NULL))
        g_ptr_array_add(dag->mistakes, dag_keep(dag, &mistake, sizeof mistake));
}

char *dag_mistake_text(const DagMistake *mistake)
{
    if (!mistake->origin.file)
        return g_strdup(mistake->reason);
    return g_strdup_printf("%s:%u: %s", mistake->origin.file, mistake->origin.line, mistake->reason);
}

bool dag_is_sound(const Dag *dag, GError **error)
{
    g_autofree char *text = dag->mistakes->len ? dag_mistake_text(dag->mistakes->pdata[0]) : NULL;

    return !text || fail(error, "%s", text);
}

void dag_warn(Dag *dag, const Origin *origin, const char *format, ...)
{
    va_list arguments;

    if (dag->warnings->len == MAX_WARNINGS)
        g_ptr_array_add(dag->warnings, g_strdup("further warnings are left out"));
    if (dag->warnings->len > MAX_WARNINGS)
        return;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(dag->warnings, dag_mistake_text(&(DagMistake){*origin, NULL, text}));
}

GPtrArray *dag_in_order(const Dag *dag)
{
    GPtrArray *order = g_ptr_array_sized_new(dag->nodes->len);
    g_autofree unsigned *parents_seen = g_new0(unsigned, dag->links->len + 1);
    g_autofree unsigned *links_seen = g_new0(unsigned, dag->nodes->len + 1);

    for (guint index = 0; index < dag->nodes->len; index++) {
        if (!dag_node(dag, index)->waits_for_count)
            g_ptr_array_add(order, dag_node(dag, index));
    }
    for (guint next = 0; next < order->len; next++) {
        const DagNode *node = order->pdata[next];
        for (unsigned out = 0; out < node->releases_count; out++) {
            const DagLink *link = node->releases[out];
            if (++parents_seen[link->index] < link->parent_count)
                continue;
            for (DagNode **child = link->children; child < link->children + link->child_count; child++) {
                if (++links_seen[(*child)->index] == (*child)->waits_for_count)
                    g_ptr_array_add(order, *child);
            }
        }
    }
    return order;
}

static void list_links(Dag *dag)
{
    for (guint index = 0; index < dag->nodes->len; index++) {
        DagNode *node = dag_node(dag, index);
        node->waits_for = dag_allocate(dag, node->waits_for_count * sizeof(DagLink *));
        node->releases = dag_allocate(dag, node->releases_count * sizeof(DagLink *));
        node->waits_for_count = node->releases_count = 0;
    }
    for (guint index = 0; index < dag->links->len; index++) {
        DagLink *link = dag->links->pdata[index];
        for (DagNode **parent = link->parents; parent < link->parents + link->parent_count; parent++)
            (*parent)->releases[(*parent)->releases_count++] = link;
        for (DagNode **child = link->children; child < link->children + link->child_count; child++)
            (*child)->waits_for[(*child)->waits_for_count++] = link;
    }
}

/* For each link, one parent that a cycle holds back, or NULL. The caller frees the array. */
static DagNode **find_stuck_parents(const Dag *dag, const GPtrArray *order)
{
    g_autofree bool *is_free = g_new0(bool, dag->nodes->len);
    DagNode **stuck = g_new0(DagNode *, dag->links->len);

    for (guint index = 0; index < order->len; index++)
        is_free[((DagNode *)order->pdata[index])->index] = true;
    for (guint index = 0; index < dag->nodes->len; index++) {
        DagNode *node = dag_node(dag, index);
        for (unsigned out = 0; !is_free[index] && out < node->releases_count; out++)
            stuck[node->releases[out]->index] = node;
    }
    return stuck;
}

static const DagLink *stuck_link(const DagNode *node, DagNode **stuck)
{
    DagLink **link = node->waits_for;

    while (!stuck[(*link)->index])
        link++;
    return *link;
}

/* Every node that is held back has a parent that is too, so a walk from child to parent comes round to a cycle. */
static const DagNode *find_node_in_cycle(const Dag *dag, DagNode **stuck)
{
    g_autofree bool *visited = g_new0(bool, dag->nodes->len);
    const DagNode *node = NULL;

    for (DagNode **parent = stuck; !node; parent++)
        node = *parent;
    for (; !visited[node->index]; node = stuck[stuck_link(node, stuck)->index])
        visited[node->index] = true;
    return node;
}

/* The line to blame is the cycle's last in the files, which is the one that closes it. */
static void report_cycle(Dag *dag, const GPtrArray *order)
{
    g_autofree DagNode **stuck = find_stuck_parents(dag, order);
    g_autoptr(GPtrArray) backwards = g_ptr_array_new();
    const DagNode *start = find_node_in_cycle(dag, stuck), *node = start;
    const DagLink *last = stuck_link(start, stuck);
    guint first = 0;

    do {
        const DagLink *link = stuck_link(node, stuck);
        if (link->index > last->index)
            last = link, first = backwards->len;
        g_ptr_array_add(backwards, (char *)node->name);
        node = stuck[link->index];
    } while (node != start);

    g_autoptr(GString) text = g_string_new("these nodes form a cycle, so none of them could start: ");
    guint length = backwards->len;
    for (guint step = 0; step < MIN(length, MAX_NAMED_IN_CYCLE); step++)
        g_string_append_printf(text, "%s -> ", (char *)backwards->pdata[(first + length - step) % length]);
    if (length > MAX_NAMED_IN_CYCLE)
        g_string_append_printf(text, "(%u more) -> ", length - MAX_NAMED_IN_CYCLE);
    dag_add_mistake(dag, &last->origin, NULL, g_string_append(text, backwards->pdata[first])->str);
}

void dag_finish(Dag *dag)
{
    list_links(dag);

    g_autoptr(GPtrArray) order = dag_in_order(dag);
    if (order->len < dag->nodes->len)
        report_cycle(dag, order);
}

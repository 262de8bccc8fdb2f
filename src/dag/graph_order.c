/* The order that a DAG's links give its nodes, and the cycle that is to blame if there is none. */
#include "dag/graph.h"

enum { MAX_NAMED_IN_CYCLE = 50 };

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

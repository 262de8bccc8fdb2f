#include "dag/dot.h"
#include "config/text.h"
#include "dag/phrase.h"

/* A link of more pairs than this is drawn through a point, since a picture of m times n arrows shows nothing. */
enum { MAX_ARROWS_PER_LINK = 100 };

static void append_node(GString *out, const DagNode *node, DagMark mark)
{
    static const struct {
        const char *look, *label;
    } states[] = {[DAG_MARK_WAITING] = {"shape=ellipse", "I"},
                  [DAG_MARK_ACTIVE] = {"shape=ellipse peripheries=2", "R"},
                  [DAG_MARK_DONE] = {"shape=ellipse style=bold", "Done"},
                  [DAG_MARK_FAILED] = {"shape=box", "E"}};

    phrase_append_escaped(g_string_append(out, "    \""), node->name);
    g_string_append_printf(out, "\" [%s label=\"", states[mark.state].look);
    phrase_append_escaped(out, node->name);
    g_string_append_printf(out, " (%s)\"];\n", states[mark.state].label);
}

static void append_arrow(GString *out, const char *from, const char *to, const DagLink *link)
{
    phrase_append_escaped(g_string_append(out, "    \""), from);
    phrase_append_escaped(g_string_append(out, "\" -> \""), to);
    g_string_append(out, link->weak ? "\" [style=dashed];\n" : "\";\n");
}

static void append_link(GString *out, const DagLink *link)
{
    if (link->parent_count == 1 || link->child_count == 1 ||
        (uint64_t)link->parent_count * link->child_count <= MAX_ARROWS_PER_LINK) {
        for (unsigned parent = 0; parent < link->parent_count; parent++) {
            for (unsigned child = 0; child < link->child_count; child++)
                append_arrow(out, link->parents[parent]->name, link->children[child]->name, link);
        }
        return;
    }
    g_autofree char *point = g_strdup_printf("+join%u", link->index);
    g_string_append_printf(out, "    \"%s\" [shape=point];\n", point);
    for (unsigned parent = 0; parent < link->parent_count; parent++)
        append_arrow(out, link->parents[parent]->name, point, link);
    for (unsigned child = 0; child < link->child_count; child++)
        append_arrow(out, point, link->children[child]->name, link);
}

static char *choose_path(const Dag *dag, unsigned *serial)
{
    if (dag->dot.overwrite)
        return g_strdup(dag->dot.file);
    for (;;) {
        g_autofree char *path = g_strdup_printf("%s.%u", dag->dot.file, (*serial)++);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
}

bool dag_write_dot(const Dag *dag, const DagProgress *progress, unsigned *serial, GError **error)
{
    g_autofree char *header = dag->dot.header ? text_from_file(dag->dot.header, error) : g_strdup("");
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%a %b %e %T %Y");
    g_autoptr(GString) out = g_string_new(NULL);

    if (!header)
        return false;
    g_string_printf(out, "digraph DAG {\n    label=\"DAGMan Job status at %s\";\n\n%s", date, header);
    for (guint index = 0; index < dag->nodes->len; index++)
        append_node(out, dag_node(dag, index), progress->mark(dag_node(dag, index), progress->data));
    g_string_append_c(out, '\n');
    for (guint index = 0; index < dag->links->len; index++)
        append_link(out, dag->links->pdata[index]);
    g_string_append(out, "}\n");

    g_autofree char *path = choose_path(dag, serial);
    return g_file_set_contents(path, out->str, (gssize)out->len, error);
}

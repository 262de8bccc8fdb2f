#include "cli/containment.h"
#include "classad/eval.h"
#include "job/attr.h"

#include <stdio.h>

static int compare_ways(const void *one, const void *other, void *data G_GNUC_UNUSED)
{
    return strcmp(one, other);
}

Containments *containments_new(void)
{
    return g_tree_new_full(compare_ways, NULL, g_free, NULL);
}

void containments_add(Containments *containments, const Ad *slot)
{
    const char *kind = ad_get_string(slot, name_intern("Containment"), NULL);
    const char *controllers = ad_get_string(slot, name_intern("CgroupControllers"), NULL);

    if (!kind || ad_get_bool(slot, ATTR(DynamicSlot), false))
        return;
    char *way =
        controllers ? g_strdup_printf("%s (%s)", kind, *controllers ? controllers : "no controllers") : g_strdup(kind);
    g_tree_replace(containments, way, GINT_TO_POINTER(GPOINTER_TO_INT(g_tree_lookup(containments, way)) + 1));
}

void containments_print(Containments *containments)
{
    const char *gap = "\n";

    for (GTreeNode *node = g_tree_node_first(containments); node; node = g_tree_node_next(node), gap = "") {
        int count = GPOINTER_TO_INT(g_tree_node_value(node));
        g_autofree char *way = g_strescape(g_tree_node_key(node), NULL);
        printf("%sContainment: %s on %d machine%s\n", gap, way, count, count == 1 ? "" : "s");
    }
}

#include "cli/lineage.h"
#include "classad/eval.h"
#include "job/attr.h"

/* Anyone can set DAGManJobId, and a long chain of them must cost neither the stack nor a screen of blanks. */
enum { DEEPEST = 100 };

typedef struct {
    GNode *root;            /* below it, each holds an Ad */
    GHashTable *by_cluster; /* the last of each cluster's nodes */
} Lineage;

/* Jobs come in the order of their ids, and so after their DAG's. */
static void add_job(const Ad *job, void *data)
{
    Lineage *lineage = data;
    GNode *dag = g_hash_table_lookup(lineage->by_cluster, GINT_TO_POINTER(ad_get_int(job, ATTR(DAGManJobId), 0)));
    GNode *parent = dag && g_node_depth(dag) <= DEEPEST ? dag : lineage->root;

    g_hash_table_insert(lineage->by_cluster, GINT_TO_POINTER(job_id_of(job).cluster),
                        g_node_prepend_data(parent, ad_ref((Ad *)job)));
}

static void hand_over(GNode *parent, int depth, RowHandler *handler, void *data)
{
    for (GNode *node = g_node_last_child(parent); node; node = node->prev) {
        g_autoptr(Ad) job = node->data;
        g_autoptr(Ad) row = ad_flatten(job);
        ad_set_int(row, name_intern("DAGNodeDepth"), depth);
        handler(row, data);
        hand_over(node, depth + 1, handler, data);
    }
}

bool lineage_fetch(Listing *listing, RowHandler *handler, void *data, GError **error)
{
    g_autoptr(GNode) root = g_node_new(NULL);
    g_autoptr(GHashTable) by_cluster = g_hash_table_new(NULL, NULL);
    bool succeeded = listing_fetch(listing, add_job, &(Lineage){root, by_cluster}, error);

    hand_over(root, 0, handler, data);
    return succeeded;
}

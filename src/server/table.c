#include "server/table.h"

struct JobTable {
    GTree *clusters; /* id -> Cluster */
};

static int compare_ids(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static void cluster_free(void *item)
{
    Cluster *cluster = item;

    for (int proc = cluster->first; proc < cluster->size; proc++)
        g_clear_pointer(&cluster->jobs[proc].ad, ad_unref);
    g_free(cluster);
}

JobTable *table_new(void)
{
    JobTable *table = g_new(JobTable, 1);

    table->clusters = g_tree_new_full(compare_ids, NULL, NULL, cluster_free);
    return table;
}

void table_free(JobTable *table)
{
    g_tree_unref(table->clusters);
    g_free(table);
}

Cluster *table_cluster(const JobTable *table, int id)
{
    return g_tree_lookup(table->clusters, GINT_TO_POINTER(id));
}

Job *table_insert(JobTable *table, JobId id, int cluster_size, const Ad *ad)
{
    Cluster *cluster = table_cluster(table, id.cluster);

    if (!cluster) {
        cluster = g_malloc0(sizeof(Cluster) + cluster_size * sizeof(Job));
        cluster->size = cluster_size;
        cluster->first = id.proc;
        g_tree_insert(table->clusters, GINT_TO_POINTER(id.cluster), cluster);
    }
    cluster->queued++;
    cluster->jobs[id.proc] = (Job){.id = id, .ad = ad_ref(ad)};
    return &cluster->jobs[id.proc];
}

void table_remove(JobTable *table, Job *job)
{
    Cluster *cluster = cluster_of(job);

    g_clear_pointer(&job->ad, ad_unref);
    while (cluster->first < cluster->size && !cluster->jobs[cluster->first].ad)
        cluster->first++;
    if (--cluster->queued == 0)
        g_tree_remove(table->clusters, GINT_TO_POINTER(job->id.cluster));
}

Job *table_job(const JobTable *table, JobId id)
{
    Cluster *cluster = table_cluster(table, id.cluster);

    return cluster && id.proc >= 0 && id.proc < cluster->size && cluster->jobs[id.proc].ad ? &cluster->jobs[id.proc]
                                                                                           : NULL;
}

Job *table_first_from(const JobTable *table, JobId id)
{
    for (GTreeNode *node = g_tree_lower_bound(table->clusters, GINT_TO_POINTER(id.cluster)); node;
         node = g_tree_node_next(node)) {
        Cluster *cluster = g_tree_node_value(node);
        int from = GPOINTER_TO_INT(g_tree_node_key(node)) == id.cluster ? id.proc : 0;
        for (int proc = MAX(from, cluster->first); proc < cluster->size; proc++) {
            if (cluster->jobs[proc].ad)
                return &cluster->jobs[proc];
        }
    }
    return NULL;
}

#include "web/job_subset.h"

/* A stretch is a tree's key, and the number of its jobs is the value. */
G_STATIC_ASSERT(sizeof(void *) >= sizeof(uint64_t));

static gsize stretch_of(JobId id)
{
    return (gsize)id.cluster << 32 | (gsize)(id.proc / STRETCH_SIZE);
}

static int compare_stretches(const void *a, const void *b)
{
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) - (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

void subset_count(JobSubset *subset, JobId id, ShownState state, bool has_failed, int jobs)
{
    GTree **tree = &subset->stretches[state];
    void *stretch = GSIZE_TO_POINTER(stretch_of(id));

    subset->failed += has_failed ? jobs : 0;
    if (!(subset->jobs[state] += jobs)) {
        g_clear_pointer(tree, g_tree_unref);
        return;
    }
    if (!*tree)
        *tree = g_tree_new(compare_stretches);
    int count = GPOINTER_TO_INT(g_tree_lookup(*tree, stretch)) + jobs;
    if (count)
        g_tree_insert(*tree, stretch, GINT_TO_POINTER(count));
    else
        g_tree_remove(*tree, stretch);
}

void subset_clear(JobSubset *subset)
{
    for (ShownState state = 0; state < SHOWN_COUNT; state++)
        g_clear_pointer(&subset->stretches[state], g_tree_unref);
}

int64_t subset_size(const JobSubset *subset, ShownState state)
{
    int64_t size = 0;

    for (ShownState each = 0; each < SHOWN_COUNT; each++)
        size += state == SHOWN_COUNT || state == each ? subset->jobs[each] : 0;
    return size;
}

bool subset_seek(const JobSubset *subset, ShownState state, JobId *id)
{
    gsize from = stretch_of(*id), first = G_MAXSIZE;

    for (ShownState each = 0; each < SHOWN_COUNT; each++) {
        GTree *tree = state == SHOWN_COUNT || state == each ? subset->stretches[each] : NULL;
        GTreeNode *node = tree ? g_tree_lower_bound(tree, GSIZE_TO_POINTER(from)) : NULL;
        if (node)
            first = MIN(first, GPOINTER_TO_SIZE(g_tree_node_key(node)));
    }
    if (first != from && first != G_MAXSIZE)
        *id = (JobId){(int32_t)(first >> 32), (int32_t)(first & G_MAXUINT32) * STRETCH_SIZE};
    return first != G_MAXSIZE;
}

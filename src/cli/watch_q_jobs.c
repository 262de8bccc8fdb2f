#include "cli/watch_q_jobs.h"
#include "base/clock.h"
#include "classad/eval.h"
#include "cli/short_path.h"
#include "job/attr.h"

#include <stdio.h>

typedef struct {
    char *batch; /* may be NULL */
    int64_t size, nodes;
    bool manages_dag;
} Facts;

typedef struct {
    PageRow shown;
    int64_t nodes;
    bool has_lately_run;
} Row;

static void facts_free(void *item)
{
    g_free(((Facts *)item)->batch);
    g_free(item);
}

WatchedJobs watched_jobs_new(void)
{
    return (WatchedJobs){log_tracker_new(), .facts = g_hash_table_new_full(NULL, NULL, NULL, facts_free)};
}

void watched_jobs_clear(WatchedJobs *jobs)
{
    log_tracker_clear(&jobs->tracker);
    g_hash_table_unref(jobs->facts);
}

/* Asking the server */

static bool ask(Client *client, Table table, Selection selection, RowHandler *handler, WatchedJobs *jobs,
                GError **error)
{
    const Name names[] = {ATTR(ClusterId),      ATTR(ProcId),           ATTR(Iwd),
                          ATTR(UserLog),        ATTR(DAGManNodesLog),   ATTR(JobBatchName),
                          ATTR(DAG_NodesTotal), ATTR(TotalSubmitProcs), ATTR(OtherJobRemoveRequirements)};
    g_autoptr(GArray) attributes = references_to(names, G_N_ELEMENTS(names));

    return client_query(client, &(Query){table, selection, .attributes = attributes, .folds = table == TABLE_QUEUE},
                        handler, jobs, error);
}

static void note_facts(const Ad *job, void *jobs)
{
    Facts facts = {ad_eval_string(job, ATTR(JobBatchName)), ad_get_int(job, ATTR(TotalSubmitProcs), 0),
                   CLAMP(ad_get_int(job, ATTR(DAG_NodesTotal), 0), 0, INT32_MAX),
                   ad_lookup(job, ATTR(OtherJobRemoveRequirements))};

    g_hash_table_insert(((WatchedJobs *)jobs)->facts, GINT_TO_POINTER(job_id_of(job).cluster),
                        g_memdup2(&facts, sizeof facts));
}

static void add_logs(LogTracker *tracker, const Ad *job, const char *log)
{
    static const char managers[] = ".dagman.log";
    const char *folder = ad_get_string(job, ATTR(Iwd), "");
    g_autofree char *path = g_canonicalize_filename(log, g_path_is_absolute(folder) ? folder : NULL);

    log_tracker_add(tracker, path, false);
    if (ad_lookup(job, ATTR(OtherJobRemoveRequirements)) && g_str_has_suffix(path, managers)) {
        g_autofree char *nodes = g_strdup_printf("%.*s.nodes.log", (int)(strlen(path) - strlen(managers)), path);
        log_tracker_add(tracker, nodes, true);
    }
}

static void note_found(const Ad *job, void *data)
{
    WatchedJobs *jobs = data;
    int cluster = job_id_of(job).cluster;
    const char *log = ad_get_string(job, ATTR(DAGManNodesLog), ad_get_string(job, ATTR(UserLog), NULL));

    if (log)
        add_logs(&jobs->tracker, job, log);
    else if (!g_hash_table_contains(jobs->facts, GINT_TO_POINTER(cluster)))
        fprintf(stderr,
                "WARNING: Cluster %d does not have a job event log file (set log=<path> in the submit description)\n",
                cluster);
    if (jobs->only_found_clusters)
        g_hash_table_add(jobs->tracker.wanted, GINT_TO_POINTER(cluster));
    note_facts(job, jobs);
}

bool watched_jobs_find(WatchedJobs *jobs, const Expr *constraint, GError **error)
{
    g_autoptr(Client) client = client_connect(error);

    return client && ask(client, TABLE_QUEUE, (Selection){.constraint = constraint}, note_found, jobs, error);
}

/* A DAG says how many nodes it has only once it runs. */
static GArray *list_unknown(WatchedJobs *jobs)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(JobId));

    for (GTreeNode *node = g_tree_node_first(jobs->tracker.clusters); node; node = g_tree_node_next(node)) {
        const LoggedCluster *cluster = g_tree_node_value(node);
        const Facts *facts = g_hash_table_lookup(jobs->facts, GINT_TO_POINTER(cluster->id));
        if (cluster->id > 0 && (!facts || (facts->manages_dag && !facts->nodes)))
            g_array_append_vals(ids, &(JobId){cluster->id, 0}, 1);
        if (!facts)
            g_hash_table_insert(jobs->facts, GINT_TO_POINTER(cluster->id), g_new0(Facts, 1));
    }
    return ids;
}

/* A log may be another pool's, whose clusters have the same numbers. */
static void note_if_logged(const Ad *job, void *data)
{
    WatchedJobs *jobs = data;
    const LoggedCluster *cluster = g_tree_lookup(jobs->tracker.clusters, GINT_TO_POINTER(job_id_of(job).cluster));

    if (cluster && (g_str_equal(cluster->log, ad_get_string(job, ATTR(UserLog), "")) ||
                    g_str_equal(cluster->log, ad_get_string(job, ATTR(DAGManNodesLog), ""))))
        note_facts(job, jobs);
}

/* Logs can be watched with no server, and their clusters then go by number. */
void watched_jobs_update(WatchedJobs *jobs)
{
    int known = g_tree_nnodes(jobs->tracker.clusters);

    log_tracker_read(&jobs->tracker);
    if (g_tree_nnodes(jobs->tracker.clusters) == known)
        return;

    g_autoptr(GArray) ids = list_unknown(jobs);
    g_autoptr(Client) client = ids->len ? client_connect(NULL) : NULL;
    g_autoptr(GError) ignored = NULL;
    if (client && ask(client, TABLE_QUEUE, (Selection){.ids = ids}, note_if_logged, jobs, &ignored))
        ask(client, TABLE_HISTORY, (Selection){.ids = ids}, note_if_logged, jobs, &ignored);
}

/* Rows */

static void row_free(void *item)
{
    g_free(((Row *)item)->shown.title);
    g_free(item);
}

static char *key_of(const WatchedJobs *jobs, const LoggedCluster *cluster, const Facts *facts)
{
    if (jobs->grouping == BY_LOG)
        return g_strdup(cluster->log);
    if (jobs->grouping == BY_BATCH && facts->batch && *facts->batch)
        return g_strdup(facts->batch);
    return g_strdup_printf("%s%d", jobs->grouping == BY_BATCH ? "ID: " : "", cluster->id);
}

static void note_active_ids(PageRow *row, const LoggedCluster *cluster)
{
    GHashTableIter states;
    void *proc, *state;

    for (g_hash_table_iter_init(&states, cluster->states); g_hash_table_iter_next(&states, &proc, &state);) {
        JobId id = {cluster->id, GPOINTER_TO_INT(proc)};
        if (!logged_state_is_active(GPOINTER_TO_INT(state)))
            continue;
        if (!row->first_active.cluster || job_id_compare(id, row->first_active) < 0)
            row->first_active = id;
        if (job_id_compare(id, row->last_active) > 0)
            row->last_active = id;
    }
}

static void add_cluster(const WatchedJobs *jobs, Row *row, const LoggedCluster *cluster, const Facts *facts)
{
    for (int state = 0; state < LOGGED_STATES; state++)
        row->shown.counts[state] += cluster->counts[state];
    row->shown.total += MAX(facts->size, g_hash_table_size(cluster->states));
    row->has_lately_run |= logged_count_active(cluster->counts) || clock_wall() - cluster->ended < jobs->seconds_shown;
    note_active_ids(&row->shown, cluster);
}

/* In the order of their first clusters. A hidden manager's row is empty until its first node comes. */
static GPtrArray *group(const WatchedJobs *jobs)
{
    static const Facts no_facts;
    GPtrArray *rows = g_ptr_array_new_with_free_func(row_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (GTreeNode *node = g_tree_node_first(jobs->tracker.clusters); node; node = g_tree_node_next(node)) {
        const LoggedCluster *cluster = g_tree_node_value(node);
        const Facts *facts = g_hash_table_lookup(jobs->facts, GINT_TO_POINTER(cluster->id)) ?: &no_facts;
        g_autofree char *key = key_of(jobs, cluster, facts);
        Row *row = g_hash_table_lookup(by_key, key);
        if (!row) {
            row = g_new0(Row, 1);
            row->shown.title = jobs->grouping == BY_LOG ? short_path(key, jobs->abbreviates) : g_strdup(key);
            g_hash_table_insert(by_key, g_steal_pointer(&key), row);
            g_ptr_array_add(rows, row);
        }
        if (facts->manages_dag && !jobs->shows_managers)
            row->nodes = MAX(row->nodes, facts->nodes);
        else
            add_cluster(jobs, row, cluster, facts);
    }
    return rows;
}

static int compare_by_activity(const void *a, const void *b)
{
    return !logged_count_active((*(const PageRow *const *)a)->counts) -
           !logged_count_active((*(const PageRow *const *)b)->counts);
}

GPtrArray *watched_jobs_rows(const WatchedJobs *jobs, PageRow *sum)
{
    g_autoptr(GPtrArray) rows = group(jobs);
    GPtrArray *shown = g_ptr_array_new_with_free_func(row_free);

    *sum = (PageRow){0};
    for (guint i = 0; i < rows->len; i++) {
        Row *row = rows->pdata[i];
        if (!row->shown.total)
            continue;
        row->shown.total = MAX(row->shown.total, row->nodes);
        sum->total += row->shown.total;
        for (int state = 0; state < LOGGED_STATES; state++)
            sum->counts[state] += row->shown.counts[state];
        if (jobs->shows_ended || row->has_lately_run) {
            g_ptr_array_add(shown, g_memdup2(row, sizeof *row));
            row->shown.title = NULL;
        }
    }
    g_ptr_array_sort(shown, compare_by_activity);
    return shown;
}

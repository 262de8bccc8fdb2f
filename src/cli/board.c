#include "cli/board.h"
#include "base/clock.h"
#include "base/int_key.h"
#include "classad/eval.h"
#include "cli/filter.h"
#include "cli/pace.h"
#include "job/attr.h"
#include "wire/dial.h"

#include <math.h>

typedef struct {
    BoardRow shown;
    const FollowedCluster *manager; /* of a DAG */
    int64_t jobs[PHASES];           /* without any DAG's own */
    Pace pace;
} Row;

typedef struct {
    Row *row;
    int64_t counts[PHASES]; /* what it has added there */
} Member;

typedef struct {
    Board *board;
    Feed *feed;
    GTree *changed; /* a set of the ids of clusters */
} Source;

struct Board {
    Source selected, nodes;
    bool lacks_nodes;      /* the selection is of ids, and so leaves out a DAG's nodes */
    GPtrArray *dag_owners; /* borrowed */
    GPtrArray *rows;
    GHashTable *batches; /* "owner name" -> Row */
    GHashTable *members; /* the id of a cluster -> Member */
    int64_t held;
    PhaseHandler *handler;
    void *data;
};

static const FollowedCluster *find_cluster(const Source *source, int id)
{
    return source->feed ? g_tree_lookup(feed_roster(source->feed)->clusters, GINT_TO_POINTER(id)) : NULL;
}

static const char *owner_of(const FollowedCluster *cluster)
{
    return ad_get_string(cluster->row, ATTR(Owner), "");
}

static bool manages_dag(const FollowedCluster *cluster)
{
    return ad_get_int(cluster->row, ATTR(JobUniverse), 0) == JOB_UNIVERSE_SCHEDULER &&
           ad_lookup(cluster->row, ATTR(OtherJobRemoveRequirements));
}

/* Anyone can set DAGManJobId, to anything. */
static const FollowedCluster *find_dag(const Board *board, const FollowedCluster *node)
{
    int id = (int)CLAMP(ad_get_int(node->row, ATTR(DAGManJobId), 0), 0, node->id);
    const FollowedCluster *dag = find_cluster(&board->selected, id);

    if (!dag)
        dag = find_cluster(&board->nodes, id);
    return dag && id < node->id && manages_dag(dag) && g_str_equal(owner_of(dag), owner_of(node)) ? dag : NULL;
}

/* The second feed also tells of other DAGs' nodes, and of nodes that are selected themselves. */
static bool is_wanted_node(const Board *board, const FollowedCluster *node)
{
    if (find_cluster(&board->selected, node->id))
        return false;
    while (node && !find_cluster(&board->selected, node->id))
        node = find_dag(board, node);
    return node;
}

/* Sorting clusters into rows */

/* A DAG gets its name only once it runs. */
static void name_row(BoardRow *row, const FollowedCluster *cluster)
{
    const char *batch = ad_get_string(cluster->row, ATTR(JobBatchName), "");

    g_free(row->name);
    g_free((char *)row->bar.label);
    row->name = *batch ? g_strdup(batch) : g_strdup_printf("%s: %d", row->is_dag ? "DAG" : "ID", cluster->id);
    row->bar.label =
        g_str_equal(row->owner, dial_user()) ? g_strdup(row->name) : g_strjoin(" ", row->owner, row->name, NULL);
}

static Row *add_row(Board *board, const FollowedCluster *cluster)
{
    Row *row = g_new0(Row, 1);
    bool is_dag = manages_dag(cluster);

    row->shown = (BoardRow){.owner = g_strdup(owner_of(cluster)), .cluster = cluster->id, .is_dag = is_dag};
    name_row(&row->shown, cluster);
    row->manager = is_dag ? cluster : NULL;
    g_ptr_array_add(board->rows, row);
    if (is_dag && board->lacks_nodes && count_under_way(cluster->counts))
        g_ptr_array_add(board->dag_owners, row->shown.owner);
    return row;
}

static void row_free(void *item)
{
    Row *row = item;

    g_free(row->shown.name);
    g_free(row->shown.owner);
    g_free((char *)row->shown.bar.label);
    g_free(row);
}

static Row *find_row(Board *board, const FollowedCluster *cluster)
{
    const FollowedCluster *dag = find_dag(board, cluster);
    const Member *parent = dag ? g_hash_table_lookup(board->members, GINT_TO_POINTER(dag->id)) : NULL;
    const char *batch = ad_get_string(cluster->row, ATTR(JobBatchName), "");

    if (parent)
        return parent->row;
    if (!*batch || manages_dag(cluster))
        return add_row(board, cluster);

    g_autofree char *key = g_strdup_printf("%s %s", owner_of(cluster), batch);
    if (!g_hash_table_contains(board->batches, key))
        g_hash_table_insert(board->batches, g_strdup(key), add_row(board, cluster));
    return g_hash_table_lookup(board->batches, key);
}

static void recount(Board *board, const FollowedCluster *cluster)
{
    Member *member = g_hash_table_lookup(board->members, GINT_TO_POINTER(cluster->id));

    if (!member) {
        member = g_memdup2(&(Member){.row = find_row(board, cluster)}, sizeof *member);
        g_hash_table_insert(board->members, GINT_TO_POINTER(cluster->id), member);
    }

    Row *row = member->row;
    board->held += cluster->counts[PHASE_HELD] - member->counts[PHASE_HELD];
    for (int phase = 0; phase < PHASES; phase++) {
        if (!manages_dag(cluster))
            row->jobs[phase] += cluster->counts[phase] - member->counts[phase];
        member->counts[phase] = cluster->counts[phase];
    }
    if (cluster->began && (!row->pace.began || (double)cluster->began < row->pace.began))
        row->pace.began = (double)cluster->began;
}

/* In the order of ids, so that a DAG comes before its nodes. */
static gboolean recount_changed(void *id, void *value G_GNUC_UNUSED, void *data)
{
    const Source *source = data;
    const FollowedCluster *cluster = find_cluster(source, GPOINTER_TO_INT(id));

    if (source == &source->board->selected || is_wanted_node(source->board, cluster))
        recount(source->board, cluster);
    return FALSE;
}

/* Bars */

static int64_t take_up_to(int64_t *rest, int64_t wanted)
{
    int64_t taken = CLAMP(wanted, 0, *rest);

    *rest -= taken;
    return taken;
}

/* The manager reports about once a second, and knows nothing of the jobs of a DAG within it. A node may have several
 * jobs or none. */
static void count_nodes(const Row *row, int64_t counts[PHASES])
{
    const Ad *report = row->manager->row;
    const int64_t *own = row->manager->counts;
    int64_t rest = CLAMP(ad_get_int(report, ATTR(DAG_NodesTotal), 0), 0, INT32_MAX);
    int64_t reported_running = ad_get_int(report, name_intern("DAG_JobsRunning"), 0);
    int64_t reported_held = ad_get_int(report, name_intern("DAG_JobsHeld"), 0);
    bool sees_jobs = count_all(row->jobs);

    if (!rest) {
        memcpy(counts, own, sizeof(int64_t[PHASES]));
        return;
    }
    memset(counts, 0, sizeof(int64_t[PHASES]));
    counts[PHASE_SUCCEEDED] = take_up_to(&rest, ad_get_int(report, ATTR(DAG_NodesDone), 0));
    counts[PHASE_FAILED] = take_up_to(&rest, ad_get_int(report, name_intern("DAG_NodesFailed"), 0));
    if (!own[PHASE_RUNNING]) {
        counts[own[PHASE_HELD] ? PHASE_HELD : own[PHASE_WAITING] ? PHASE_WAITING : PHASE_UNSEEN] = rest;
        return;
    }
    counts[PHASE_UNSEEN] = take_up_to(&rest, ad_get_int(report, name_intern("DAG_NodesFutile"), 0));
    counts[PHASE_HELD] = take_up_to(&rest, sees_jobs ? row->jobs[PHASE_HELD] : reported_held);
    counts[PHASE_RUNNING] = take_up_to(&rest, sees_jobs ? row->jobs[PHASE_RUNNING] : reported_running);
    counts[PHASE_WAITING] = rest;
}

const GPtrArray *board_rows(Board *board)
{
    double now = clock_wall();

    for (guint i = 0; i < board->rows->len; i++) {
        Row *row = board->rows->pdata[i];
        JobBar *bar = &row->shown.bar;
        memcpy(bar->counts, row->jobs, sizeof bar->counts);
        if (row->manager) {
            name_row(&row->shown, row->manager);
            count_nodes(row, bar->counts);
        }
        bar->seconds_left = pace_seconds_left(&row->pace, bar->counts, now);
    }
    return board->rows;
}

/* Feeds */

static void on_phase(JobId job, JobPhase phase, const Ad *row, void *data)
{
    Source *source = data;
    Board *board = source->board;

    g_tree_insert(source->changed, GINT_TO_POINTER(job.cluster), NULL);
    if (board->handler && (source == &board->selected || is_wanted_node(board, find_cluster(source, job.cluster))))
        board->handler(job, phase, row, board->data);
}

static bool read_source(Source *source, GError **error)
{
    if (!source->feed)
        return true;
    if (!feed_read(source->feed, error))
        return false;
    if (feed_is_current(source->feed)) {
        g_tree_foreach(source->changed, recount_changed, source);
        g_tree_remove_all(source->changed);
    }
    return true;
}

/* If the server has just gone, this is tried again when it is back. */
static void follow_nodes(Board *board)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);
    Selection selection;

    for (guint i = 0; i < board->dag_owners->len; i++)
        filter_add_name(filter, board->dag_owners->pdata[i]);
    filter_require(filter, "DAGManJobId > 0");
    if (filter_selection(filter, &selection, NULL))
        board->nodes.feed = feed_open(&selection, on_phase, &board->nodes, NULL);
}

bool board_read(Board *board, GError **error)
{
    if (!read_source(&board->selected, error))
        return false;
    if (board->dag_owners->len && !board->nodes.feed && feed_is_current(board->selected.feed))
        follow_nodes(board);
    return read_source(&board->nodes, error);
}

int board_prepare_poll(const Board *board, struct pollfd sockets[BOARD_SOCKETS])
{
    const Feed *feeds[BOARD_SOCKETS] = {board->selected.feed, board->nodes.feed};
    int timeout = -1;

    for (int i = 0; i < BOARD_SOCKETS; i++) {
        int wait = feeds[i] ? feed_timeout(feeds[i]) : -1;
        sockets[i] = (struct pollfd){.fd = feeds[i] ? feed_fd(feeds[i]) : -1, .events = POLLIN};
        if (wait >= 0 && (timeout < 0 || wait < timeout))
            timeout = wait;
    }
    return timeout;
}

bool board_is_current(const Board *board)
{
    return feed_is_current(board->selected.feed) && (!board->nodes.feed || feed_is_current(board->nodes.feed));
}

const Feed *board_feed(const Board *board)
{
    return board->selected.feed;
}

int64_t board_count_held(const Board *board)
{
    return board->held;
}

Board *board_open(const Selection *selection, PhaseHandler *handler, void *data, GError **error)
{
    g_autoptr(Board) board = g_new(Board, 1);

    *board = (Board){
        .selected = {board, .changed = g_tree_new_with_data(int_key_compare, NULL)},
        .nodes = {board, .changed = g_tree_new_with_data(int_key_compare, NULL)},
        .lacks_nodes = selection->ids && selection->ids->len,
        .dag_owners = g_ptr_array_new(),
        .rows = g_ptr_array_new_with_free_func(row_free),
        .batches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .members = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .handler = handler,
        .data = data,
    };
    board->selected.feed = feed_open(selection, on_phase, &board->selected, error);
    return board->selected.feed ? g_steal_pointer(&board) : NULL;
}

static void source_clear(Source *source)
{
    g_clear_pointer(&source->feed, feed_free);
    g_tree_unref(source->changed);
}

void board_free(Board *board)
{
    source_clear(&board->selected);
    source_clear(&board->nodes);
    g_ptr_array_unref(board->dag_owners);
    g_ptr_array_unref(board->rows);
    g_hash_table_unref(board->batches);
    g_hash_table_unref(board->members);
    g_free(board);
}

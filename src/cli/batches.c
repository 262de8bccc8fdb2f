#include "cli/batches.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "cli/cells.h"
#include "cli/columns.h"
#include "job/attr.h"
#include "job/id.h"
#include "job/status.h"
#include "sched/reason.h"

#include <inttypes.h>
#include <stdio.h>

enum { DONE, RUN, IDLE, HOLD, TOTAL, COUNTS };
enum {
    OWNER_COLUMN,
    NAME_COLUMN,
    DATE_COLUMN,
    FIRST_COUNT_COLUMN,
    IDS_COLUMN = FIRST_COUNT_COLUMN + COUNTS,
    WHY_COLUMN,
    COLUMNS
};

/* On a narrow terminal the name gives way, so that the counts stay in sight. */
enum { OTHER_COLUMNS_WIDTH = 68, SHORTEST_NAME = 12 };
/* The reasons take this much more, which a terminal without it finds in the date and the counts' margins. */
enum { REASON_WIDTH = 30, TIGHT_COUNT_WIDTH = 4 };

/* Each unlike job costs the server a look at every machine. */
enum { MOST_BATCHES_ASKED = 5000 };

typedef struct {
    char *owner;
    char *name;
    bool is_named; /* by its user */
    JobId dag;     /* the first DAG's own job, if the batch has any */
    int64_t nodes, nodes_done;
    int64_t submitted;
    JobId first, last;
    int64_t counts[COUNTS];
    int64_t to_come; /* jobs that max_materialize or max_idle may still keep out of the queue */
    JobId first_idle, last_idle;
    const char *first_reason, *last_reason; /* of those two, as static phrases; NULL for none */
} Batch;

struct Batches {
    GPtrArray *list;   /* of Batch, by first job */
    GHashTable *index; /* the same batches, as a set */
    bool has_held, has_reasons;
};

static guint batch_hash(const void *data)
{
    return g_str_hash(((const Batch *)data)->name);
}

static gboolean batch_equal(const void *a, const void *b)
{
    const Batch *one = a;
    const Batch *other = b;

    return one->is_named == other->is_named && g_str_equal(one->name, other->name) &&
           g_str_equal(one->owner, other->owner);
}

static void batch_free(void *data)
{
    Batch *batch = data;

    g_free(batch->owner);
    g_free(batch->name);
    g_free(batch);
}

Batches *batches_new(void)
{
    Batches *batches = g_new0(Batches, 1);

    batches->list = g_ptr_array_new_with_free_func(batch_free);
    batches->index = g_hash_table_new(batch_hash, batch_equal);
    return batches;
}

void batches_free(Batches *batches)
{
    g_hash_table_unref(batches->index);
    g_ptr_array_unref(batches->list);
    g_free(batches);
}

GArray *batches_attributes(void)
{
    const Name names[] = {ATTR(ClusterId),          ATTR(ProcId),      ATTR(Owner),          ATTR(QDate),
                          ATTR(JobStatus),          ATTR(JobUniverse), ATTR(JobBatchName),   ATTR(TotalSubmitProcs),
                          ATTR(JobMaterializeDate), ATTR(DAGManJobId), ATTR(DAG_NodesTotal), ATTR(DAG_NodesDone),
                          ATTR(KunturLogTrouble)};

    return references_to(names, G_N_ELEMENTS(names));
}

bool batches_is_dag(const Ad *job)
{
    return ad_lookup(job, ATTR(DAG_NodesTotal)) && ad_get_int(job, ATTR(JobUniverse), 0) == JOB_UNIVERSE_SCHEDULER;
}

typedef struct {
    GHashTable *clusters; /* a set */
    GArray *ids;
} Kin;

/* Jobs come in the order of their ids, and so after their DAG's. */
static void note_node(const Ad *job, void *data)
{
    Kin *kin = data;
    JobId id = {job_id_of(job).cluster, WHOLE_CLUSTER};

    if (g_hash_table_contains(kin->clusters, GINT_TO_POINTER(ad_get_int(job, ATTR(DAGManJobId), 0))) &&
        g_hash_table_add(kin->clusters, GINT_TO_POINTER(id.cluster)))
        g_array_append_val(kin->ids, id);
}

static void note_dag(const Ad *job, void *clusters)
{
    g_hash_table_add(clusters, GINT_TO_POINTER(job_id_of(job).cluster));
}

/* Only a DAG's id is worth a pass over the whole queue. */
bool batches_include_nodes(Client *client, GArray *ids, GError **error)
{
    g_autoptr(GHashTable) clusters = g_hash_table_new(NULL, NULL);
    g_autoptr(Expr) is_dag = expr_parse("DAG_NodesTotal >= 0", SYNTAX_NEW, NULL);
    g_autoptr(Expr) is_node = expr_parse("DAGManJobId > 0", SYNTAX_NEW, NULL);

    if (ids->len && !client_query(client, &(Query){.selection = {ids, is_dag}}, note_dag, clusters, error))
        return false;
    return !g_hash_table_size(clusters) ||
           client_query(client, &(Query){.selection.constraint = is_node}, note_node, &(Kin){clusters, ids}, error);
}

static Batch *batch_of(Batches *batches, const Ad *job, JobId id)
{
    g_autofree char *name = ad_eval_string(job, ATTR(JobBatchName));
    char unnamed[32];
    int64_t dag = ad_get_int(job, ATTR(DAGManJobId), batches_is_dag(job) ? id.cluster : 0);

    snprintf(unnamed, sizeof unnamed, "%s: %" PRId64, dag ? "DAG" : "ID", dag ? dag : id.cluster);
    Batch key = {.owner = (char *)ad_get_string(job, ATTR(Owner), ""), .name = name && *name ? name : unnamed};
    key.is_named = key.name == name;
    Batch *batch = g_hash_table_lookup(batches->index, &key);
    if (batch)
        return batch;
    batch = g_new(Batch, 1);
    *batch =
        (Batch){g_strdup(key.owner), g_strdup(key.name), key.is_named, .submitted = ad_get_int(job, ATTR(QDate), 0)};
    g_ptr_array_add(batches->list, batch);
    g_hash_table_add(batches->index, batch);
    return batch;
}

/* As in HTCondor, a SUBDAG's nodes count for as long as it is in the queue. */
static void add_dag(Batch *batch, const Ad *job, JobId id)
{
    if (!batch->dag.cluster)
        batch->dag = id;
    batch->nodes += CLAMP(ad_get_int(job, ATTR(DAG_NodesTotal), 0), 0, INT32_MAX);
    batch->nodes_done += CLAMP(ad_get_int(job, ATTR(DAG_NodesDone), 0), 0, INT32_MAX);
}

static void add_job(Batches *batches, Batch *batch, const Ad *job, JobId id)
{
    int64_t status = ad_get_int(job, ATTR(JobStatus), 0);
    int64_t size = CLAMP(ad_get_int(job, ATTR(TotalSubmitProcs), 1), 1, INT32_MAX);
    bool begins_cluster = batch->last.cluster != id.cluster;
    int jobs = row_job_count(job);
    JobId last = {id.cluster, id.proc + jobs - 1};

    if (begins_cluster)
        batch->counts[TOTAL] += size;
    /* Such jobs enter in order, so none after the last one in the queue is known to be done. */
    if (ad_lookup(job, ATTR(JobMaterializeDate)))
        batch->to_come += begins_cluster ? size - 1 - last.proc : (int64_t)batch->last.proc - last.proc;
    if (!batch->first.cluster)
        batch->first = id;
    batch->last = last;
    if (status == JOB_IDLE && !batch->first_idle.cluster)
        batch->first_idle = id;
    if (status == JOB_IDLE)
        batch->last_idle = last;
    bool is_idle = status == JOB_IDLE || status == JOB_SUSPENDED;
    batch->counts[status == JOB_RUNNING ? RUN : is_idle ? IDLE : status == JOB_HELD ? HOLD : DONE] += jobs;
    batches->has_held |= status == JOB_HELD;
}

void batches_add(const Ad *job, void *data)
{
    JobId id = job_id_of(job);
    Batch *batch = batch_of(data, job, id);

    if (!batches_is_dag(job)) {
        add_job(data, batch, job, id);
        return;
    }
    for (int left = row_job_count(job); left > 0; left--)
        add_dag(batch, job, id);
}

static int compare_ids(const void *a, const void *b)
{
    return job_id_compare(*(const JobId *)a, *(const JobId *)b);
}

/* A job may have started since it was listed. */
static void note_reason(const Ad *row, void *asked)
{
    JobId id = job_id_of(row);
    Batch *batch = g_tree_lookup(asked, &id);
    const char *word = ad_get_string(row, ATTR(Reason), "");

    if (batch && wait_reason_named(word) < WAIT_REASON_COUNT)
        *(job_id_compare(id, batch->first_idle) == 0 ? &batch->first_reason : &batch->last_reason) =
            wait_reason_phrase(word);
}

static void ask_about(Batch *batch, GTree *asked, GArray *ids)
{
    g_tree_insert(asked, &batch->first_idle, batch);
    g_tree_insert(asked, &batch->last_idle, batch);
    g_array_append_vals(ids, (JobId[]){batch->first_idle, batch->last_idle}, 2);
}

bool batches_ask_reasons(Batches *batches, Client *client, GError **error)
{
    g_autoptr(GTree) asked = g_tree_new(compare_ids);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    g_autoptr(GArray) no_estimate = references_to(NULL, 0);
    Query query = {.table = TABLE_REASONS, .selection.ids = ids, .attributes = no_estimate};

    for (guint i = 0; i < batches->list->len; i++) {
        Batch *batch = batches->list->pdata[i];
        batches->has_reasons |= batch->first_idle.cluster || batch->counts[HOLD];
        if (batch->first_idle.cluster && ids->len < 2 * MOST_BATCHES_ASKED)
            ask_about(batch, asked, ids);
        else if (batch->first_idle.cluster || batch->counts[HOLD])
            batch->first_reason = wait_reason_phrase(batch->first_idle.cluster ? "unexamined" : "held");
    }
    return !ids->len || client_query(client, &query, note_reason, asked, error);
}

static char *describe_reasons(const Batch *batch)
{
    if (batch->first_reason && batch->last_reason && !g_str_equal(batch->first_reason, batch->last_reason))
        return g_strconcat(batch->first_reason, "; ", batch->last_reason, NULL);
    return g_strdup(batch->first_reason ? batch->first_reason : batch->last_reason);
}

static char *describe_ids(const Batch *batch)
{
    JobId first = batch->first.cluster ? batch->first : batch->dag;
    JobId last = batch->first.cluster ? batch->last : batch->dag;

    if (first.cluster != last.cluster)
        return g_strdup_printf("%d.%d ... %d.%d", first.cluster, first.proc, last.cluster, last.proc);
    if (first.proc != last.proc)
        return g_strdup_printf("%d.%d-%d", first.cluster, first.proc, last.proc);
    return g_strdup_printf("%d.%d", first.cluster, first.proc);
}

static void add_row(Grid *grid, Batch batch, bool whole_clusters, const bool hidden[COLUMNS], int name_limit)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) whole_name = g_string_new(NULL);
    GString *name = g_string_new(NULL);
    GString *date = g_string_new(NULL);
    int64_t active = batch.counts[RUN] + batch.counts[IDLE] + batch.counts[HOLD];

    batch.counts[TOTAL] = MAX(batch.counts[TOTAL], active + batch.counts[DONE]);
    if (whole_clusters)
        batch.counts[DONE] = MAX(batch.counts[TOTAL] - active - batch.to_come, 0);
    if (batch.dag.cluster) {
        batch.counts[DONE] = batch.nodes_done;
        batch.counts[TOTAL] = batch.nodes;
    }
    printable_append(whole_name, batch.name, SIZE_MAX);
    columns_append(name, whole_name->str, name_limit);
    append_date(date, batch.submitted);
    g_ptr_array_add(cells, g_strdup(batch.owner));
    g_ptr_array_add(cells, g_string_free(g_string_append_c(name, ' '), FALSE));
    g_ptr_array_add(cells, g_string_free(date, FALSE));
    for (int i = 0; i < COUNTS; i++)
        g_ptr_array_add(cells, batch.counts[i] ? g_strdup_printf("%" PRId64, batch.counts[i]) : g_strdup("_"));
    g_ptr_array_add(cells, describe_ids(&batch));
    g_ptr_array_add(cells, describe_reasons(&batch));
    for (int i = COLUMNS - 1; i >= 0; i--) {
        if (hidden[i])
            g_ptr_array_remove_index(cells, i);
    }
    grid_add(grid, (const char *const *)cells->pdata);
}

void batches_print(const Batches *batches, bool whole_clusters, int line_width)
{
    Column columns[] = {{.heading = "OWNER", .width = -5},
                        {.heading = "BATCH_NAME", .width = -11},
                        {.heading = "SUBMITTED", .width = 11},
                        {.heading = "DONE", .width = 6},
                        {.heading = "RUN ", .width = 6},
                        {.heading = "IDLE", .width = 6},
                        {.heading = "HOLD", .width = 6},
                        {.heading = "TOTAL", .width = 6},
                        {.heading = "JOB_IDS", .width = -1},
                        {.heading = "WHY", .width = -1},
                        {0}};
    int name_room = line_width - OTHER_COLUMNS_WIDTH - (batches->has_reasons ? REASON_WIDTH : 0);
    bool is_tight = batches->has_reasons && line_width && name_room < SHORTEST_NAME;
    int name_limit = line_width ? MAX(name_room, SHORTEST_NAME) : INT_MAX;
    bool hidden[COLUMNS + 1] = {[DATE_COLUMN] = is_tight,
                                [FIRST_COUNT_COLUMN + HOLD] = !batches->has_held && batches->list->len,
                                [WHY_COLUMN] = !batches->has_reasons};

    for (int i = FIRST_COUNT_COLUMN; is_tight && i < IDS_COLUMN; i++)
        columns[i].width = TIGHT_COUNT_WIDTH;
    for (int i = 0, shown = 0; i <= COLUMNS; i++) {
        if (!hidden[i])
            columns[shown++] = columns[i];
    }
    g_autoptr(Grid) grid = grid_new(columns, " ", 0);
    grid_add_headings(grid);
    for (guint i = 0; i < batches->list->len; i++)
        add_row(grid, *(Batch *)batches->list->pdata[i], whole_clusters, hidden, name_limit);
}

#include "web/queue_index.h"
#include "classad/eval.h"
#include "job/attr.h"

enum { MOST_FINISHED = 1000 };

typedef struct {
    UserJobs *user; /* NULL unless the job is in the queue */
    ShownState state;
    bool has_failed;
} JobCard;

typedef struct {
    int32_t id, size, queued;
    int32_t left_failed;
    int32_t dag; /* 0 if it is no node */
    JobSet *batch;
    JobCard jobs[];
} ClusterCard;

struct QueueIndex {
    JobSubset all;
    GHashTable *clusters; /* id -> ClusterCard; owns them */
    GHashTable *users;    /* name -> UserJobs; owns them */
    GHashTable *dags;     /* id -> JobSubset; owns them */
    GHashTable *by_key;   /* the set of the batches in the queue; owns them */
    GTree *batches, *finished;
    GQueue leavers; /* the finished batches, oldest first; owns them */
};

/* Batches */

BatchKey batch_key(const char *user, const Ad *job)
{
    const char *name = ad_get_string(job, ATTR(JobBatchName), "");

    if (*name)
        return (BatchKey){user, name, 0};
    return (BatchKey){user, NULL, job_parent_dag(job) ? job_parent_dag(job) : job_id_of(job).cluster};
}

static bool batch_keys_equal(const BatchKey *a, const BatchKey *b)
{
    return a->number == b->number && g_str_equal(a->user, b->user) && g_strcmp0(a->name, b->name) == 0;
}

static gboolean keys_equal(const void *a, const void *b)
{
    return batch_keys_equal(a, b);
}

static guint hash_key(const void *item)
{
    const BatchKey *key = item;

    return g_str_hash(key->user) + (key->name ? g_str_hash(key->name) : (guint)key->number);
}

static void free_batch(void *item)
{
    JobSet *batch = item;

    subset_clear(&batch->queued);
    g_free((char *)batch->key.name);
    g_free(batch);
}

static int highest_first(const void *a, const void *b)
{
    return GPOINTER_TO_INT(b) - GPOINTER_TO_INT(a);
}

static void list_in(GTree *tree, JobSet *batch, bool is_listed)
{
    if (is_listed)
        g_tree_insert(tree, GINT_TO_POINTER(batch->id), batch);
    else if (g_tree_lookup(tree, GINT_TO_POINTER(batch->id)) == batch)
        g_tree_remove(tree, GINT_TO_POINTER(batch->id));
}

static void list_batch(QueueIndex *index, JobSet *batch, bool finished, bool is_listed)
{
    const UserJobs *user = queue_index_user(index, batch->key.user);

    list_in(queue_index_batches(index, finished), batch, is_listed);
    list_in(finished ? user->finished : user->batches, batch, is_listed);
}

static void renumber(QueueIndex *index, JobSet *batch, int32_t id)
{
    list_batch(index, batch, false, false);
    batch->id = id;
    list_batch(index, batch, false, true);
}

static void finish_batch(QueueIndex *index, JobSet *batch)
{
    list_batch(index, batch, false, false);
    g_hash_table_steal(index->by_key, batch);
    list_batch(index, batch, true, true);
    g_queue_push_tail(&index->leavers, batch);
    if (index->leavers.length > MOST_FINISHED) {
        list_batch(index, g_queue_peek_head(&index->leavers), true, false);
        free_batch(g_queue_pop_head(&index->leavers));
    }
}

/* Counting */

static void free_subset(void *subset)
{
    subset_clear(subset);
    g_free(subset);
}

static void count_in_dag(QueueIndex *index, int32_t dag, JobId id, const JobCard *job, int jobs)
{
    JobSubset *subset = g_hash_table_lookup(index->dags, GINT_TO_POINTER(dag));

    if (!subset)
        g_hash_table_insert(index->dags, GINT_TO_POINTER(dag), subset = g_new0(JobSubset, 1));
    subset_count(subset, id, job->state, job->has_failed, jobs);
    if (!subset_size(subset, SHOWN_COUNT))
        g_hash_table_remove(index->dags, GINT_TO_POINTER(dag));
}

static void count_job(QueueIndex *index, ClusterCard *cluster, int32_t proc, int jobs)
{
    const JobCard *job = &cluster->jobs[proc];
    JobId id = {cluster->id, proc};

    if (!job->user)
        return;
    cluster->queued += jobs;
    cluster->batch->left -= jobs;
    subset_count(&index->all, id, job->state, job->has_failed, jobs);
    subset_count(&job->user->queued, id, job->state, job->has_failed, jobs);
    subset_count(&cluster->batch->queued, id, job->state, job->has_failed, jobs);
    if (cluster->dag)
        count_in_dag(index, cluster->dag, id, job, jobs);
}

static void count_cluster(QueueIndex *index, ClusterCard *cluster, int sign)
{
    cluster->batch->left += (int64_t)sign * cluster->size;
    cluster->batch->left_failed += (int64_t)sign * cluster->left_failed;
    for (int32_t proc = 0; proc < cluster->size; proc++)
        count_job(index, cluster, proc, sign);
}

static void join_batch(QueueIndex *index, ClusterCard *cluster, const BatchKey *key, const Ad *job)
{
    JobSet *batch = g_hash_table_lookup(index->by_key, key);

    if (!batch) {
        batch = g_new(JobSet, 1);
        *batch = (JobSet){.key = {key->user, g_strdup(key->name), key->number}};
        g_hash_table_add(index->by_key, batch);
    }
    if (!batch->id || cluster->id < batch->id) {
        renumber(index, batch, cluster->id);
        batch->submitted = ad_get_int(job, ATTR(QDate), 0);
    }
    batch->last = MAX(batch->last, cluster->id);
    cluster->batch = batch;
    cluster->dag = job_parent_dag(job);
    count_cluster(index, cluster, 1);
}

/* After an edit. */
static void quit_batch(QueueIndex *index, ClusterCard *cluster)
{
    JobSet *batch = cluster->batch;
    JobId first = {0};

    count_cluster(index, cluster, -1);
    if (!subset_seek(&batch->queued, SHOWN_COUNT, &first)) {
        list_batch(index, batch, false, false);
        g_hash_table_remove(index->by_key, batch);
    } else if (batch->id == cluster->id) {
        renumber(index, batch, first.cluster);
    }
}

/* Changes */

static void free_user(void *item)
{
    UserJobs *user = item;

    subset_clear(&user->queued);
    g_tree_unref(user->batches);
    g_tree_unref(user->finished);
    g_free(user);
}

static UserJobs *user_named(QueueIndex *index, const char *name)
{
    UserJobs *user = g_hash_table_lookup(index->users, name);

    if (user)
        return user;
    user = g_new(UserJobs, 1);
    *user = (UserJobs){name, .batches = g_tree_new(highest_first), .finished = g_tree_new(highest_first)};
    g_hash_table_insert(index->users, (char *)name, user);
    return user;
}

QueueIndex *queue_index_new(void)
{
    QueueIndex *index = g_new(QueueIndex, 1);

    *index = (QueueIndex){
        .clusters = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .users = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_user),
        .dags = g_hash_table_new_full(NULL, NULL, NULL, free_subset),
        .by_key = g_hash_table_new_full(hash_key, keys_equal, free_batch, NULL),
        .batches = g_tree_new(highest_first),
        .finished = g_tree_new(highest_first),
    };
    return index;
}

void queue_index_free(QueueIndex *index)
{
    subset_clear(&index->all);
    g_hash_table_unref(index->clusters);
    g_hash_table_unref(index->users);
    g_hash_table_unref(index->dags);
    g_hash_table_unref(index->by_key);
    g_tree_unref(index->batches);
    g_tree_unref(index->finished);
    g_queue_clear_full(&index->leavers, free_batch);
    g_free(index);
}

static ClusterCard *find_cluster(const QueueIndex *index, int32_t id)
{
    return g_hash_table_lookup(index->clusters, GINT_TO_POINTER(id));
}

static ClusterCard *file_cluster(QueueIndex *index, JobId id, int size, const char *user, const Ad *job)
{
    ClusterCard *cluster = find_cluster(index, id.cluster);

    if (cluster && id.proc != size - 1)
        return cluster;

    BatchKey key = batch_key(user, job);
    if (!cluster) {
        cluster = g_malloc0(sizeof *cluster + size * sizeof(JobCard));
        cluster->id = id.cluster;
        cluster->size = size;
        g_hash_table_insert(index->clusters, GINT_TO_POINTER(id.cluster), cluster);
        join_batch(index, cluster, &key, job);
    } else if (!batch_keys_equal(&key, &cluster->batch->key)) {
        quit_batch(index, cluster);
        join_batch(index, cluster, &key, job);
    }
    if (!cluster->batch->dag)
        cluster->batch->dag = job_runs_dag(job) ? id.cluster : cluster->dag;
    return cluster;
}

ShownState queue_index_put(QueueIndex *index, JobId id, int cluster_size, const char *user, const Ad *job)
{
    JobCard now = {user_named(index, user), shown_state_of(job), false};
    ClusterCard *cluster = file_cluster(index, id, cluster_size, user, job);
    JobCard before = cluster->jobs[id.proc];

    now.has_failed = now.state == SHOWN_DONE && job_phase(job) != PHASE_SUCCEEDED;
    if (now.user != before.user || now.state != before.state || now.has_failed != before.has_failed) {
        count_job(index, cluster, id.proc, -1);
        cluster->jobs[id.proc] = now;
        count_job(index, cluster, id.proc, 1);
    }
    return before.user ? before.state : SHOWN_COUNT;
}

void queue_index_remove(QueueIndex *index, JobId id)
{
    ClusterCard *cluster = find_cluster(index, id.cluster);
    JobCard *job = &cluster->jobs[id.proc];
    bool has_failed = job->has_failed || job->state != SHOWN_DONE; /* a dormant job is removed as it stands */

    count_job(index, cluster, id.proc, -1);
    job->user = NULL;
    cluster->left_failed += has_failed;
    cluster->batch->left_failed += has_failed;
    if (!subset_size(&cluster->batch->queued, SHOWN_COUNT))
        finish_batch(index, cluster->batch);
    if (!cluster->queued)
        g_hash_table_remove(index->clusters, GINT_TO_POINTER(id.cluster));
}

/* Questions */

const JobSubset *queue_index_all(const QueueIndex *index)
{
    return &index->all;
}

const UserJobs *queue_index_user(const QueueIndex *index, const char *name)
{
    return g_hash_table_lookup(index->users, name);
}

const JobSubset *queue_index_dag(const QueueIndex *index, int32_t dag)
{
    return g_hash_table_lookup(index->dags, GINT_TO_POINTER(dag));
}

bool batch_covers(const JobSet *batch, int32_t cluster, const BatchKey *key)
{
    return batch && batch->id <= cluster && cluster <= batch->last && batch_keys_equal(&batch->key, key);
}

const JobSet *queue_index_batch(const QueueIndex *index, int32_t cluster, const BatchKey *key)
{
    const ClusterCard *queued = find_cluster(index, cluster);
    const JobSet *batch = queued ? queued->batch : g_tree_lookup(index->batches, GINT_TO_POINTER(cluster));

    if (!batch)
        batch = g_tree_lookup(index->finished, GINT_TO_POINTER(cluster));
    if (batch || !key)
        return batch;
    batch = g_hash_table_lookup(index->by_key, key);
    for (const GList *link = index->leavers.tail; link && !batch_covers(batch, cluster, key); link = link->prev)
        batch = link->data;
    return batch_covers(batch, cluster, key) ? batch : NULL;
}

GTree *queue_index_batches(const QueueIndex *index, bool finished)
{
    return finished ? index->finished : index->batches;
}

/* A batch or a DAG has all of a cluster's jobs or none, but one cluster's jobs may be several users'. */
static bool has_job(const QueueIndex *index, const JobSubset *subset, const ClusterCard *cluster, const JobCard *job)
{
    return job->user && (subset == &job->user->queued || subset == &index->all || subset == &cluster->batch->queued ||
                         subset == queue_index_dag(index, cluster->dag));
}

bool queue_index_seek(const QueueIndex *index, const JobSubset *subset, ShownState state, JobId *id)
{
    while (subset_seek(subset, state, id)) {
        const ClusterCard *cluster = find_cluster(index, id->cluster);
        int32_t end = (id->proc / STRETCH_SIZE + 1) * STRETCH_SIZE;
        for (; id->proc < MIN(end, cluster->size); id->proc++) {
            const JobCard *job = &cluster->jobs[id->proc];
            if ((state == SHOWN_COUNT || state == job->state) && has_job(index, subset, cluster, job))
                return true;
        }
        id->proc = end;
    }
    return false;
}

#include "server/queue.h"
#include "base/clock.h"
#include "job/attr.h"
#include "store/load.h"

static const char CLUSTER_COUNTER[] = "last cluster";

typedef struct {
    int size;
    int queued;
    int first;  /* no job before this one is still queued */
    Job jobs[]; /* by proc; one that has left has no ad */
} Cluster;

struct Queue {
    Journal *journal;
    Outbox *outbox;
    Sched *sched;
    GTree *clusters; /* id -> Cluster */
    int64_t last_cluster;
};

static int compare_cluster_ids(const void *a, const void *b, void *data G_GNUC_UNUSED)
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

Queue *queue_new(Journal *journal, Outbox *outbox, Sched *sched)
{
    Queue *queue = g_new(Queue, 1);

    *queue = (Queue){journal, outbox, sched, g_tree_new_full(compare_cluster_ids, NULL, NULL, cluster_free), 0};
    return queue;
}

void queue_free(Queue *queue)
{
    g_tree_unref(queue->clusters);
    g_free(queue);
}

/* The table */

/* A cluster's jobs must be inserted in order. */
static Job *insert(Queue *queue, JobId id, int cluster_size, const Ad *ad)
{
    Cluster *cluster = g_tree_lookup(queue->clusters, GINT_TO_POINTER(id.cluster));

    if (!cluster) {
        cluster = g_malloc0(sizeof(Cluster) + cluster_size * sizeof(Job));
        cluster->size = cluster_size;
        cluster->first = id.proc;
        g_tree_insert(queue->clusters, GINT_TO_POINTER(id.cluster), cluster);
    }
    cluster->queued++;
    cluster->jobs[id.proc] = (Job){id, ad_ref(ad), NULL};
    return &cluster->jobs[id.proc];
}

static void retire(void *item, void *data)
{
    Job *job = item;
    Queue *queue = data;
    Cluster *cluster = g_tree_lookup(queue->clusters, GINT_TO_POINTER(job->id.cluster));

    batch_retire_job(journal_batch(queue->journal), job->id);
    g_clear_pointer(&job->ad, ad_unref);
    while (cluster->first < cluster->size && !cluster->jobs[cluster->first].ad)
        cluster->first++;
    if (--cluster->queued == 0)
        g_tree_remove(queue->clusters, GINT_TO_POINTER(job->id.cluster));
}

Job *queue_first_from(const Queue *queue, JobId id)
{
    for (GTreeNode *node = g_tree_lower_bound(queue->clusters, GINT_TO_POINTER(id.cluster)); node;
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

/* Changes */

static void post_event(JobEvent event, const Ad *job, int64_t when, void *outbox)
{
    outbox_post(outbox, event, job, when);
}

static Transition transition_of(Queue *queue, Job *job)
{
    return (Transition){job->ad, (int64_t)clock_wall(), post_event, queue->outbox};
}

static void unschedule(Queue *queue, Job *job)
{
    sched_set_time(queue->sched, clock_wall());
    sched_remove_job(queue->sched, g_steal_pointer(&job->scheduled));
}

/* Acts on the state that a job has come to. The job may be gone afterwards. */
static void follow_state(Queue *queue, Job *job)
{
    if (job_is_waiting(job->ad))
        job->scheduled = sched_add_job(queue->sched, job->id, job->ad, job);
    else if (job_is_over(job->ad))
        outbox_after_job(queue->outbox, job->ad, (Effect){retire, job, queue});
}

static void save(Queue *queue, Job *job)
{
    batch_put_job(journal_batch(queue->journal), job->id, job->ad);
    follow_state(queue, job);
}

int queue_reserve_cluster(Queue *queue)
{
    return queue->last_cluster < INT32_MAX ? (int)++queue->last_cluster : 0;
}

void queue_add_cluster(Queue *queue, int id, const GPtrArray *jobs)
{
    const Ad *shared = ad_parent(jobs->pdata[0]);
    int64_t submitted = ad_get_int(shared, ATTR(QDate), 0);

    sched_set_time(queue->sched, clock_wall());
    batch_set_counter(journal_batch(queue->journal), CLUSTER_COUNTER, queue->last_cluster);
    batch_add_cluster(journal_batch(queue->journal), id, (int)jobs->len, shared);
    for (guint proc = 0; proc < jobs->len; proc++) {
        Job *job = insert(queue, (JobId){id, (int32_t)proc}, (int)jobs->len, jobs->pdata[proc]);
        outbox_post(queue->outbox, EVENT_SUBMIT, job->ad, submitted);
        save(queue, job);
    }
}

void queue_start(Queue *queue, Job *job, int64_t run, const char *slot, const Resources *grant)
{
    Transition transition = transition_of(queue, job);

    job_start(&transition, run, slot, grant);
    save(queue, job);
}

void queue_execute(Queue *queue, Job *job, int64_t when)
{
    Transition transition = transition_of(queue, job);

    if (job_execute(&transition, when))
        save(queue, job);
}

void queue_end_run(Queue *queue, Job *job, const RunEnd *end)
{
    Transition transition = transition_of(queue, job);

    unschedule(queue, job);
    job_end_run(&transition, end);
    save(queue, job);
}

void queue_act(Queue *queue, Job *job, JobAction action, const char *reason, int subcode)
{
    Transition transition = transition_of(queue, job);

    if (job_is_waiting(job->ad))
        unschedule(queue, job);
    job_act(&transition, action, reason, subcode);
    save(queue, job);
}

void queue_save_usage(Queue *queue)
{
    g_autoptr(GPtrArray) records = sched_take_changed_submitters(queue->sched);

    for (guint i = 0; i < records->len; i++) {
        const Ad *record = records->pdata[i];
        batch_put_submitter(journal_batch(queue->journal), ad_get_string(record, ATTR(Name), ""), record);
    }
}

/* Loading */

static void load_submitter(const Ad *record, void *sched)
{
    sched_restore_submitter(sched, record);
}

static void load_job(JobId id, int cluster_size, Ad *ad, void *queue)
{
    insert(queue, id, cluster_size, ad);
}

bool queue_load(Queue *queue, Store *store, GError **error)
{
    if (!store_load_counter(store, CLUSTER_COUNTER, &queue->last_cluster, error) ||
        !store_load_submitters(store, load_submitter, queue->sched, error) ||
        !store_load_jobs(store, load_job, queue, error))
        return false;

    JobId next = {0};
    for (Job *job; (job = queue_first_from(queue, next));) {
        next = job_id_after(job->id);
        if (job_run(job->ad)) {
            Resources grant = resources_provisioned(job->ad);
            job->scheduled = sched_add_running_job(queue->sched, job->id, job->ad, &grant, job);
        }
        follow_state(queue, job);
    }
    return true;
}

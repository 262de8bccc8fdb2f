#include "sched/backlog.h"
#include "job/attr.h"

struct Backlog {
    Classes *classes;
    Signer *signer;
    Ledger *ledger;
    const World *world;
    GHashTable *queues;     /* a set, by class and submitter */
    const SchedJob *latest; /* the job added last, while it waits: the next is most likely of the same cluster */
};

static guint hash_queue(const void *data)
{
    const Queue *queue = data;

    return g_direct_hash(queue->class) * 31 + g_direct_hash(queue->submitter);
}

static gboolean queues_equal(const void *a, const void *b)
{
    const Queue *queue = a, *other = b;

    return queue->class == other->class && queue->submitter == other->submitter;
}

Backlog *backlog_new(Classes *classes, Signer *signer, Ledger *ledger, const World *world)
{
    Backlog *backlog = g_new(Backlog, 1);

    *backlog = (Backlog){classes, signer, ledger, world, g_hash_table_new(hash_queue, queues_equal), NULL};
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_hash_table_unref(backlog->queues);
    g_free(backlog);
}

static Queue *find_queue(Backlog *backlog, const Ad *job)
{
    g_auto(Signature) signature = signer_sign_job(backlog->signer, job);
    Queue wanted = {
        .class = classes_find(backlog->classes, &signature),
        .submitter = ledger_find_for_job(backlog->ledger, job),
    };
    Queue *queue = g_hash_table_lookup(backlog->queues, &wanted);

    if (queue)
        return queue;
    queue = g_memdup2(&wanted, sizeof wanted);
    queue->link.data = queue;
    g_hash_table_add(backlog->queues, queue);
    g_queue_push_tail_link(&queue->submitter->queues, &queue->link);
    return queue;
}

static void free_queue(Backlog *backlog, Queue *queue)
{
    g_hash_table_remove(backlog->queues, queue);
    g_queue_unlink(&queue->submitter->queues, &queue->link);
    if (!queue->class->queues)
        classes_remove(backlog->classes, queue->class);
    g_free(queue);
}

/* A queue's place sums up its batches, so it steps out of its class's line while they change. */
static void withdraw_queue(Queue *queue)
{
    if (queue->batches)
        queue->class->queues = line_remove(queue->class->queues, &queue->place);
    queue->submitter->knows_oldest_job = false;
}

static void enter_queue(Queue *queue)
{
    queue->place.id = queue->batches->oldest;
    queue->place.request = queue->batches->least;
    queue->class->queues = line_insert(queue->class->queues, &queue->place);
}

static void enter_batch(Batch *batch)
{
    batch->place.id = job_of_link(batch->jobs.head)->id;
    batch->queue->batches = line_insert(batch->queue->batches, &batch->place);
}

static int64_t evaluate_priority(const Backlog *backlog, const Ad *job)
{
    const Expr *expr = ad_lookup(job, ATTR(JobPrio));
    int64_t priority;

    if (!expr)
        return 0;
    g_auto(Value) value = expr_eval(expr, job, NULL, backlog->world);
    return value_to_int(&value, &priority) ? priority : 0;
}

/* `sibling` is a job that is alike, or NULL. */
static int64_t evaluate_request(const Backlog *backlog, const Ad *job, Resource resource, const SchedJob *sibling)
{
    Name name = resource_request_name(resource);
    const Expr *expr = ad_lookup(job, name);

    if (!expr)
        return RESOURCE_UNMEETABLE;
    if (sibling && expr == ad_lookup(sibling->ad, name))
        return sibling->batch->place.request.amount[resource];
    g_auto(Value) value = expr_eval(expr, job, NULL, backlog->world);
    return resource_needed(&value);
}

/* A batch that this job could be in, without any jobs. */
static Batch describe_batch(Backlog *backlog, const Ad *job)
{
    const SchedJob *latest = backlog->latest;
    const SchedJob *sibling = latest && signer_jobs_alike(backlog->signer, latest->ad, job) ? latest : NULL;
    Batch batch = {
        .place.priority = evaluate_priority(backlog, job),
        .queue = sibling ? sibling->batch->queue : find_queue(backlog, job),
    };

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        bool varies = batch.queue->class->signature.request_varies[resource];
        batch.place.request.amount[resource] = varies ? 1 : evaluate_request(backlog, job, resource, sibling);
    }
    return batch;
}

static bool batches_alike(const Batch *batch, const Batch *other)
{
    return batch->queue == other->queue && batch->place.priority == other->place.priority &&
           memcmp(&batch->place.request, &other->place.request, sizeof(Resources)) == 0;
}

void backlog_add(Backlog *backlog, SchedJob *job)
{
    Batch wanted = describe_batch(backlog, job->ad);
    const SchedJob *latest = backlog->latest;
    bool follows_latest = latest && batches_alike(latest->batch, &wanted) && job_id_compare(latest->id, job->id) < 0;

    job->batch = follows_latest ? latest->batch : g_memdup2(&wanted, sizeof wanted);
    g_queue_push_tail_link(&job->batch->jobs, &job->link);
    wanted.queue->submitter->idle_jobs++;
    backlog->latest = job;
    if (follows_latest)
        return;
    withdraw_queue(wanted.queue);
    enter_batch(job->batch);
    enter_queue(wanted.queue);
    classes_on_new_job(backlog->classes, wanted.queue->class);
}

/* Moves a batch that has lost its first job to its new place in line, if it has any job left. */
static void advance_batch(Backlog *backlog, Batch *batch)
{
    Queue *queue = batch->queue;

    withdraw_queue(queue);
    queue->batches = line_remove(queue->batches, &batch->place);
    if (batch->jobs.head)
        enter_batch(batch);
    else
        g_free(batch);
    if (queue->batches)
        enter_queue(queue);
    else
        free_queue(backlog, queue);
}

void backlog_remove(Backlog *backlog, SchedJob *job)
{
    Batch *batch = g_steal_pointer(&job->batch);
    bool was_first = batch->jobs.head == &job->link;

    if (backlog->latest == job)
        backlog->latest = NULL;
    g_queue_unlink(&batch->jobs, &job->link);
    batch->queue->submitter->idle_jobs--;
    if (was_first)
        advance_batch(backlog, batch);
}

/* From the back, so that the batch keeps its place until it is gone. */
static void take_batch(Backlog *backlog, const Batch *batch, GQueue *taken)
{
    for (GList *link = batch->jobs.tail, *previous; link; link = previous) {
        previous = link->prev;
        backlog_remove(backlog, job_of_link(link));
        g_queue_push_head_link(taken, link);
    }
}

GQueue backlog_take_all(Backlog *backlog)
{
    const GPtrArray *submitters = backlog->ledger->submitters;
    GQueue taken = G_QUEUE_INIT;

    for (guint i = 0; i < submitters->len; i++) {
        const Submitter *submitter = submitters->pdata[i];
        while (submitter->queues.head) {
            const Queue *queue = submitter->queues.head->data;
            take_batch(backlog, (const Batch *)queue->batches, &taken);
        }
    }
    return taken;
}

JobId backlog_oldest_job(Submitter *submitter)
{
    if (submitter->knows_oldest_job)
        return submitter->oldest_job;
    for (const GList *link = submitter->queues.head; link; link = link->next) {
        const Queue *queue = link->data;
        if (!link->prev || job_id_compare(queue->place.id, submitter->oldest_job) < 0)
            submitter->oldest_job = queue->place.id;
    }
    submitter->knows_oldest_job = true;
    return submitter->oldest_job;
}

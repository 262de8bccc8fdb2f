#include "sched/backlog.h"
#include "classad/print.h"
#include "job/attr.h"
#include "job/checkpoint.h"
#include "sched/jobcount.h"

#include <math.h>

struct Backlog {
    Classes *classes;
    Signer *signer;
    Ledger *ledger;
    Limits *limits;
    const World *world;
    GHashTable *queues;     /* a set, by class and submitter */
    const SchedJob *latest; /* the job added last, while it waits: the next is most likely of the same cluster */
    double next_alarm;
    uint64_t queues_made;
};

static guint hash_queue(const void *data)
{
    const ClassQueue *queue = data;

    return g_direct_hash(queue->class) * 31 + g_direct_hash(queue->submitter);
}

static gboolean queues_equal(const void *a, const void *b)
{
    const ClassQueue *queue = a, *other = b;

    return queue->class == other->class && queue->submitter == other->submitter;
}

Backlog *backlog_new(Classes *classes, Signer *signer, Ledger *ledger, Limits *limits, const World *world)
{
    Backlog *backlog = g_new(Backlog, 1);

    *backlog = (Backlog){
        classes, signer, ledger, limits, world, g_hash_table_new(hash_queue, queues_equal), .next_alarm = INFINITY};
    return backlog;
}

void backlog_free(Backlog *backlog)
{
    g_hash_table_unref(backlog->queues);
    g_free(backlog);
}

char *job_kind(const Ad *job, const Submitter *submitter)
{
    if (ad_get_int(job, ATTR(MaxPerMachine), 0) <= 0)
        return NULL;

    g_autoptr(GString) kind = g_string_append_c(g_string_new(submitter->name), '\n');
    g_auto(Value) key = ad_eval(job, ATTR(MaxPerMachineKey));
    if (key.type != VALUE_UNDEFINED)
        value_print_bare(kind, &key);
    return g_ref_string_new_intern(kind->str);
}

static void read_class(const Backlog *backlog, ClassQueue *queue)
{
    const Signature *signature = &queue->class->signature;

    queue->kind = job_kind(signature->ad, queue->submitter);
    queue->most_per_machine = ad_get_int(signature->ad, ATTR(MaxPerMachine), 0);
    if (!signature->limits_vary) {
        g_auto(Value) limits = ad_eval(signature->ad, ATTR(ConcurrencyLimits));
        queue->limits = limits_parse(backlog->limits, &limits);
    }
}

static ClassQueue *find_queue(Backlog *backlog, const Ad *job)
{
    g_auto(Signature) signature = signer_sign_job(backlog->signer, job);
    ClassQueue wanted = {
        .class = classes_find(backlog->classes, &signature),
        .submitter = ledger_find_for_job(backlog->ledger, job),
    };
    ClassQueue *queue = g_hash_table_lookup(backlog->queues, &wanted);

    if (queue)
        return queue;
    queue = g_memdup2(&wanted, sizeof wanted);
    backlog->queues_made++;
    queue->place.id = (JobId){(int32_t)(backlog->queues_made >> 31), (int32_t)(backlog->queues_made & INT32_MAX)};
    queue->class->queues = line_insert(queue->class->queues, &queue->place);
    queue->link.data = queue->parked_link.data = queue;
    queue->class->queue_count++;
    read_class(backlog, queue);
    g_hash_table_add(backlog->queues, queue);
    g_queue_push_tail_link(&queue->submitter->queues, &queue->link);
    return queue;
}

static void free_queue(Backlog *backlog, ClassQueue *queue)
{
    if (queue->parked_in)
        backlog_unpark(backlog, queue);
    queue->class->queues = line_remove(queue->class->queues, &queue->place);
    queue->submitter->knows_oldest_job = false;
    g_hash_table_remove(backlog->queues, queue);
    g_queue_unlink(&queue->submitter->queues, &queue->link);
    if (--queue->class->queue_count == 0)
        classes_retire(backlog->classes, queue->class);
    g_free(queue->sweeps);
    limit_set_unref(queue->limits);
    g_clear_pointer(&queue->kind, g_ref_string_release);
    g_free(queue);
}

void backlog_park(Backlog *backlog, ClassQueue *queue, GQueue *list, double alarm)
{
    queue->class->queues = line_remove(queue->class->queues, &queue->place);
    queue->parked_in = list;
    g_queue_push_tail_link(list, &queue->parked_link);
    queue->submitter->alarm = fmin(queue->submitter->alarm, alarm);
    backlog->next_alarm = fmin(backlog->next_alarm, alarm);
}

void backlog_unpark(Backlog *backlog, ClassQueue *queue)
{
    g_queue_unlink(g_steal_pointer(&queue->parked_in), &queue->parked_link);
    queue->class->queues = line_insert(queue->class->queues, &queue->place);
    classes_on_new_job(backlog->classes, queue->class);
}

void backlog_wake(Backlog *backlog, GQueue *list)
{
    while (list->head)
        backlog_unpark(backlog, list->head->data);
}

static void wake_submitter(Backlog *backlog, Submitter *submitter)
{
    submitter->alarm = INFINITY;
    backlog_wake(backlog, &submitter->parked);
}

void backlog_note_change(Backlog *backlog, Submitter *submitter)
{
    ledger_note_change(backlog->ledger, submitter);
    wake_submitter(backlog, submitter);
}

void backlog_ring_alarms(Backlog *backlog, double time)
{
    const GPtrArray *submitters = backlog->ledger->submitters;

    if (time < backlog->next_alarm)
        return;
    backlog->next_alarm = INFINITY;
    for (guint i = 0; i < submitters->len; i++) {
        Submitter *submitter = submitters->pdata[i];
        if (submitter->alarm <= time)
            wake_submitter(backlog, submitter);
        backlog->next_alarm = fmin(backlog->next_alarm, submitter->alarm);
    }
}

double backlog_next_alarm(const Backlog *backlog)
{
    return backlog->next_alarm;
}

/* A queue's place sums up its batches. Most starts leave its requests as they were, and so its class's line too. */
static void follow_batches(Backlog *backlog, ClassQueue *queue)
{
    const Place *batches = queue->batches;
    bool requests_differ = memcmp(&queue->place.need.request, &batches->least.request, sizeof(Resources)) != 0 ||
                           memcmp(&queue->place.largest, &batches->most, sizeof(Resources)) != 0;

    if (queue->parked_in)
        backlog_unpark(backlog, queue);
    queue->submitter->knows_oldest_job = false;
    for (const Place *batch = batches; batch; batch = batch->before)
        queue->first_priority = batch->priority;
    queue->place.need = batches->least;
    queue->place.largest = batches->most;
    if (requests_differ)
        line_refresh(queue->class->queues, &queue->place);
}

static void enter_batch(JobBatch *batch, int64_t first_serial)
{
    batch->place.id = job_of_link(batch->jobs.head)->id;
    batch->place.need.serial = first_serial;
    batch->queue->batches = line_insert(batch->queue->batches, &batch->place);
}

Need job_need(const SchedJob *job)
{
    Need need = job->batch->place.need;

    if (job->link.prev)
        need.serial = job_serial(job->ad);
    return need;
}

static int64_t job_duration(const Ad *job, Name name)
{
    int64_t seconds = ad_get_int(job, name, 0);

    return seconds > 0 ? seconds : UNLIMITED_DURATION;
}

int64_t job_execute_bound(const Ad *job)
{
    bool checkpoints = job_checkpoints_itself(job);

    return job_duration(job, checkpoints ? ATTR(AllowedJobDuration) : ATTR(AllowedExecuteDuration));
}

int64_t job_run_bound(const Ad *job)
{
    return MIN(job_execute_bound(job), job_duration(job, ATTR(AllowedJobDuration)));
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

/* A batch that this job could be in, without any jobs. */
static JobBatch describe_batch(Backlog *backlog, const Ad *job)
{
    const SchedJob *latest = backlog->latest;
    bool is_alike = latest && signer_jobs_alike(backlog->signer, latest->ad, job);
    JobBatch batch = {
        .place.priority = evaluate_priority(backlog, job),
        .place.need = {.serial = job_serial(job), .duration = job_execute_bound(job)},
        .queue = is_alike ? latest->batch->queue : find_queue(backlog, job),
    };

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        bool varies = batch.queue->class->signature.request_varies[resource];
        batch.place.need.request.amount[resource] = varies ? 1 : signer_need(backlog->signer, job, resource);
    }
    batch.place.largest = batch.place.need.request;
    return batch;
}

static bool batches_alike(const JobBatch *batch, const JobBatch *other)
{
    return batch->place.priority == other->place.priority && batch->place.need.duration == other->place.need.duration &&
           memcmp(&batch->place.need.request, &other->place.need.request, sizeof(Resources)) == 0;
}

/* `jobs` is 1 or -1. */
static void count_job(Backlog *backlog, const JobBatch *batch, int jobs)
{
    int64_t cores = batch->place.need.request.amount[RESOURCE_CPUS];

    batch->queue->cores += cores <= INT32_MAX ? (double)(jobs * cores) : 0;
    batch->queue->submitter->idle_jobs += jobs;
    backlog_note_change(backlog, batch->queue->submitter);
}

void backlog_add(Backlog *backlog, SchedJob *job)
{
    JobBatch wanted = describe_batch(backlog, job->ad);
    ClassQueue *queue = wanted.queue;
    bool follows_latest = queue->latest && batches_alike(queue->latest, &wanted) &&
                          job_id_compare(job_of_link(queue->latest->jobs.tail)->id, job->id) < 0 &&
                          queue->latest_serial <= wanted.place.need.serial;

    job->state = SCHED_JOB_WAITS;
    job->batch = queue->latest = follows_latest ? queue->latest : g_memdup2(&wanted, sizeof wanted);
    queue->latest_serial = wanted.place.need.serial;
    g_queue_push_tail_link(&job->batch->jobs, &job->link);
    count_job(backlog, job->batch, 1);
    backlog->latest = job;
    if (!follows_latest) {
        enter_batch(job->batch, wanted.place.need.serial);
        follow_batches(backlog, queue);
        classes_on_new_job(backlog->classes, queue->class);
    }
    sweeps_note_newcomer(queue->sweeps, &job->batch->place);
}

/* Moves a batch that has lost its first job to its new place in line, if it has any job left. */
static void advance_batch(Backlog *backlog, JobBatch *batch)
{
    ClassQueue *queue = batch->queue;

    queue->batches = line_remove(queue->batches, &batch->place);
    if (batch->jobs.head) {
        enter_batch(batch, job_serial(job_of_link(batch->jobs.head)->ad));
        sweeps_note_move(queue->sweeps, &batch->place, batch->jobs.length);
    } else {
        queue->latest = queue->latest == batch ? NULL : queue->latest;
        g_free(batch);
    }
    if (queue->batches)
        follow_batches(backlog, queue);
    else
        free_queue(backlog, queue);
}

void backlog_remove(Backlog *backlog, SchedJob *job)
{
    JobBatch *batch = g_steal_pointer(&job->batch);
    bool was_first = batch->jobs.head == &job->link;

    if (backlog->latest == job)
        backlog->latest = NULL;
    sweeps_note_move(batch->queue->sweeps, &batch->place, was_first ? -(int64_t)batch->jobs.length : -1);
    g_queue_unlink(&batch->jobs, &job->link);
    count_job(backlog, batch, -1);
    if (was_first)
        advance_batch(backlog, batch);
}

/* From the back, so that the batch keeps its place until it is gone. */
static void take_batch(Backlog *backlog, const JobBatch *batch, GQueue *taken)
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
            const ClassQueue *queue = submitter->queues.head->data;
            take_batch(backlog, (const JobBatch *)queue->batches, &taken);
        }
    }
    return taken;
}

JobId backlog_oldest_job(Submitter *submitter)
{
    if (submitter->knows_oldest_job)
        return submitter->oldest_job;
    submitter->oldest_job = (JobId){INT32_MAX, INT32_MAX};
    for (const GList *link = submitter->queues.head; link; link = link->next) {
        const ClassQueue *queue = link->data;
        if (job_id_compare(queue->batches->oldest, submitter->oldest_job) < 0)
            submitter->oldest_job = queue->batches->oldest;
    }
    submitter->knows_oldest_job = true;
    return submitter->oldest_job;
}

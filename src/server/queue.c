#include "server/queue.h"
#include "base/clock.h"
#include "classad/curb.h"
#include "job/attr.h"
#include "job/machine_history.h"
#include "job/match.h"
#include "job/outgrown.h"
#include "server/leftovers.h"
#include "server/slot.h"
#include "server/spool.h"
#include "store/load.h"

static const char CLUSTER_COUNTER[] = "last cluster";

enum { LATE_REPORT = 1 }; /* seconds; less may be the error of a worker's clock */

typedef struct {
    JobObserver *hear;
    void *data;
} Observer;

struct Queue {
    const Herald *herald;
    Sched *sched;
    Transfers *transfers;
    JobTable *table;
    GTree *local_jobs;
    GHashTable *stirred; /* a set of the ids of clusters that may have room for a dormant job */
    int64_t last_cluster;
    GQueue removed;    /* of Ad, for queue_take_removed */
    GSList *observers; /* of Observer */
};

static int compare_jobs(const void *a, const void *b)
{
    return job_id_compare(((const Job *)a)->id, ((const Job *)b)->id);
}

Queue *queue_new(const Herald *herald, Sched *sched, Transfers *transfers)
{
    Queue *queue = g_new(Queue, 1);

    *queue = (Queue){
        herald, sched, transfers, table_new(), g_tree_new(compare_jobs), .stirred = g_hash_table_new(NULL, NULL)};
    return queue;
}

void queue_free(Queue *queue)
{
    g_queue_clear_full(&queue->removed, (GDestroyNotify)ad_unref);
    g_hash_table_unref(queue->stirred);
    g_tree_unref(queue->local_jobs);
    table_free(queue->table);
    g_free(queue);
}

const JobTable *queue_table(const Queue *queue)
{
    return queue->table;
}

GTree *queue_local_jobs(const Queue *queue)
{
    return queue->local_jobs;
}

void queue_observe(Queue *queue, JobObserver *observer, void *data)
{
    queue->observers = g_slist_prepend(queue->observers, g_memdup2(&(Observer){observer, data}, sizeof(Observer)));
}

void queue_stop_observing(Queue *queue, void *data)
{
    GSList *place = queue->observers;

    while (((Observer *)place->data)->data != data)
        place = place->next;
    g_free(place->data);
    queue->observers = g_slist_delete_link(queue->observers, place);
}

static void tell_observers(const Queue *queue, const Job *job, bool has_left)
{
    for (const GSList *place = queue->observers; place; place = place->next) {
        const Observer *observer = place->data;
        observer->hear(job, has_left, observer->data);
    }
}

static Batch *open_batch(const Queue *queue)
{
    return journal_batch(queue->herald->journal);
}

/* Acting on a job's state */

static void stir(Queue *queue, Job *job)
{
    if (cluster_of(job)->dormant)
        g_hash_table_add(queue->stirred, GINT_TO_POINTER(job->id.cluster));
}

/* Every job of a submission is stored, but in such a cluster it shows only once it is woken. */
static bool wakes_its_jobs(const Ad *cluster)
{
    return ad_lookup(cluster, ATTR(JobMaterializeLimit)) || ad_lookup(cluster, ATTR(JobMaterializeMaxIdle));
}

static void forget(Queue *queue, Job *job)
{
    Cluster *cluster = cluster_of(job);

    if (cluster->queued == 1 && wakes_its_jobs(ad_parent(job->ad))) {
        g_autoptr(Ad) ad = ad_new(ad_parent(job->ad));
        ad_set_int(ad, ATTR(JobMaterializeNextProcId), cluster->woken);
        herald_announce(queue->herald, EVENT_CLUSTER_REMOVE, ad, (int64_t)clock_wall());
    }
    spool_forget_job(queue->transfers, queue->herald->journal, job);
    if (cluster->queued == 1)
        curb_forget(job->id.cluster);
    tell_observers(queue, job, true);
    table_remove(queue->table, job);
}

static void retire(void *item, void *data)
{
    Job *job = item;
    Queue *queue = data;

    batch_retire_job(open_batch(queue), job->id, job->ad);
    transfers_forget_job(queue->transfers, job->ad);
    stir(queue, job);
    forget(queue, job);
}

void queue_review(Queue *queue, Job *job)
{
    if (job->leaving || !job_is_over(job->ad) || ad_get_bool(job->ad, ATTR(LeaveJobInQueue), false))
        return;
    job->leaving = true;
    herald_after_written(queue->herald, job->ad, (Effect){retire, job, queue});
}

static void schedule(Queue *queue, Job *job)
{
    if (job_is_local(job->ad)) {
        if (job_is_waiting(job->ad))
            g_tree_insert(queue->local_jobs, job, job);
    } else if (job_is_waiting(job->ad)) {
        job->scheduled = sched_add_job(queue->sched, job->id, job->ad, job);
    } else if (job_run(job->ad)) {
        Resources grant = resources_provisioned(job->ad);
        job->scheduled = sched_add_running_job(queue->sched, job->id, job->ad, &grant, job);
    } else if (job_status(job->ad) == JOB_HELD) {
        job->scheduled = sched_add_held_job(queue->sched, job->id, job->ad, job);
    }
}

/* A job's ad must not change while the scheduler has it waiting. A run keeps its claim until it ends. */
static void unschedule(Queue *queue, Job *job)
{
    if (job_run(job->ad))
        return;
    g_tree_remove(queue->local_jobs, job);
    if (job->scheduled)
        sched_remove_job(queue->sched, g_steal_pointer(&job->scheduled));
}

static void follow_state(Queue *queue, Job *job)
{
    JobStatus status = job_status(job->ad);
    bool idle = status == JOB_IDLE || status == JOB_HELD;
    bool ended = status == JOB_REMOVED || status == JOB_COMPLETED;

    cluster_of(job)->idle += idle - job->counts_as_idle;
    job->counts_as_idle = idle;
    if (status == JOB_IDLE)
        curb_report_again(job->id.cluster);
    stir(queue, job);
    sched_count_local_job(queue->sched, job, job->ad, job_is_local(job->ad) && !ended);
    if (!job->scheduled)
        schedule(queue, job);
    if (status == JOB_REMOVED && !job_run(job->ad) && ad_lookup(job->ad, ATTR(OtherJobRemoveRequirements)))
        g_queue_push_tail(&queue->removed, ad_ref(job->ad));
    queue_review(queue, job);
}

static void save(Queue *queue, Job *job)
{
    batch_put_job(open_batch(queue), job->id, job->ad);
    tell_observers(queue, job, false);
    if (!job->dormant)
        follow_state(queue, job);
}

/* Entering the queue */

static bool lies_dormant(const Ad *job)
{
    return wakes_its_jobs(ad_parent(job)) && !ad_lookup(job, ATTR(JobMaterializeDate));
}

static Job *insert(Queue *queue, JobId id, int cluster_size, const Ad *ad)
{
    Job *job = table_insert(queue->table, id, cluster_size, ad);

    if (cluster_of(job)->queued == 1)
        curb_sign(ad_parent(ad), id.cluster);
    curb_sign(ad, id.cluster);
    job->dormant = lies_dormant(ad);
    if (job->dormant && !cluster_of(job)->dormant++)
        cluster_of(job)->woken = id.proc;
    else if (!job->dormant)
        cluster_of(job)->woken = cluster_size;
    stir(queue, job);
    return job;
}

static void enter(Queue *queue, Job *job, int64_t now)
{
    job_plan_next_start(job->ad, now);
    herald_announce(queue->herald, EVENT_SUBMIT, job->ad, now);
    save(queue, job);
}

static bool has_room_for(const Cluster *cluster, const Job *job)
{
    return cluster->queued - cluster->dormant < MAX(1, ad_get_int(job->ad, ATTR(JobMaterializeLimit), INT64_MAX)) &&
           cluster->idle < MAX(1, ad_get_int(job->ad, ATTR(JobMaterializeMaxIdle), INT64_MAX));
}

static bool wake_jobs(Queue *queue, Cluster *cluster)
{
    int64_t now = (int64_t)clock_wall();
    int dormant_before = cluster->dormant;

    for (; cluster->dormant; cluster->woken++) {
        Job *job = &cluster->jobs[cluster->woken];
        if (!job->ad || !job->dormant)
            continue;
        if (!has_room_for(cluster, job))
            break;
        job->dormant = false;
        cluster->dormant--;
        ad_set_int(job->ad, ATTR(JobMaterializeDate), now);
        ad_set_int(job->ad, ATTR(EnteredCurrentStatus), now);
        enter(queue, job, now);
    }
    return cluster->dormant != dormant_before;
}

bool queue_materialize(Queue *queue)
{
    g_autoptr(GList) ids = g_hash_table_get_keys(queue->stirred);
    bool woke = false;

    for (const GList *id = ids; id; id = id->next) {
        Cluster *cluster = table_cluster(queue->table, GPOINTER_TO_INT(id->data));
        woke |= cluster && wake_jobs(queue, cluster);
        g_hash_table_remove(queue->stirred, id->data);
    }
    return woke;
}

int queue_reserve_cluster(Queue *queue)
{
    return queue->last_cluster < INT32_MAX ? (int)++queue->last_cluster : 0;
}

void queue_add_cluster(Queue *queue, int id, const GPtrArray *jobs)
{
    const Ad *shared = ad_parent(jobs->pdata[0]);
    int64_t submitted = ad_get_int(shared, ATTR(QDate), 0);

    batch_set_counter(open_batch(queue), CLUSTER_COUNTER, queue->last_cluster);
    batch_add_cluster(open_batch(queue), id, (int)jobs->len, shared);
    if (wakes_its_jobs(shared))
        herald_announce(queue->herald, EVENT_CLUSTER_SUBMIT, shared, submitted);
    for (guint proc = 0; proc < jobs->len; proc++) {
        Job *job = insert(queue, (JobId){id, (int32_t)proc}, (int)jobs->len, jobs->pdata[proc]);
        if (job->dormant)
            save(queue, job);
        else
            enter(queue, job, submitted);
    }
    queue_materialize(queue);
}

static void load_job(JobId id, int cluster_size, Ad *ad, void *queue)
{
    insert(queue, id, cluster_size, ad);
    if (job_status(ad) == JOB_HELD && ad_get_int(ad, ATTR(HoldReasonCode), 0) == REASON_POLICY_UNDEFINED)
        curb_impose(id.cluster);
}

bool queue_load(Queue *queue, Store *store, GError **error)
{
    JobId next = {0};

    if (!store_load_counter(store, CLUSTER_COUNTER, &queue->last_cluster, error) ||
        !store_load_jobs(store, load_job, queue, error))
        return false;
    spool_sweep(queue->transfers, queue->table);
    leftovers_sweep(queue->transfers, queue->table);
    for (Job *job; (job = table_first_from(queue->table, next));) {
        next = job_id_after(job->id);
        if (!job->dormant)
            follow_state(queue, job);
    }
    return true;
}

/* Transitions */

static void announce(JobEvent event, const Ad *job, int64_t when, void *herald)
{
    herald_announce(herald, event, job, when);
}

/* Also tells the scheduler the time, since what follows may change a submitter's usage. */
static Transition transition_of(Queue *queue, const Job *job)
{
    double now = clock_wall();

    sched_set_time(queue->sched, now);
    return (Transition){job->ad, (int64_t)now, queue->herald->rulebook->job_rules, announce, (void *)queue->herald};
}

bool queue_start(Queue *queue, Job *job, const Placement *placement, Message *order, GError **error)
{
    const Config *config = queue->herald->rulebook->config;
    Transition transition = {.job = job->ad, .now = (int64_t)clock_wall()}; /* a start makes no event */
    g_autofree char *name = slot_name(placement->machine, placement->slot);

    g_tree_remove(queue->local_jobs, job);
    job_start(&transition, placement->run, name);
    ad_set_string(job->ad, ATTR(KunturInstance), ad_get_string(placement->machine, ATTR(KunturInstance), ""));
    resources_provision(&placement->grant, job->ad);
    if (job->scheduled)
        sched_provision_job(job->scheduled, job->ad);

    g_autoptr(Ad) slot = slot_dynamic(placement->machine, placement->slot, job);
    job_record_machine(job->ad, slot, config_list(config, "SYSTEM_JOB_MACHINE_ATTRS"),
                       (int)config_int(config, "SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH"));
    g_autoptr(Ad) expanded = job_expand_for_slot(job->ad, slot, error);
    save(queue, job);
    if (!expanded)
        return false;
    message_add(order, expanded);
    message_add(order, slot);
    return true;
}

void queue_execute(Queue *queue, Job *job, int64_t when)
{
    Transition transition = transition_of(queue, job);

    if (job_execute(&transition, when))
        save(queue, job);
}

void queue_measure(Queue *queue, Job *job, const RunEnd *so_far)
{
    Transition transition = transition_of(queue, job);

    if (job_measure(&transition, so_far))
        save(queue, job);
}

void queue_freeze(Queue *queue, Job *job, bool frozen, int64_t processes)
{
    Transition transition = transition_of(queue, job);

    if (job_freeze(&transition, frozen, processes))
        save(queue, job);
}

static void replace_attributes(Ad *job, const Ad *edited)
{
    while (ad_size(job))
        ad_remove(job, ad_attribute(job, ad_size(job) - 1)->name);
    ad_update(job, edited);
}

/* A retry with a larger request is judged like an edit, or it would escape the site's rules on requests. */
static void judge_retry(Queue *queue, const Transition *transition, Name request)
{
    g_autoptr(Ad) edits = ad_new(NULL);
    g_auto(AdmissionNotes) notes = notes_new();
    g_autoptr(GError) error = NULL;

    ad_set(edits, request, expr_ref(ad_lookup(transition->job, request)));
    g_autoptr(Ad) edited = admission_edit(queue->herald->rulebook->admission, transition->job, edits, &notes, &error);
    if (edited)
        replace_attributes(transition->job, edited);
    else
        job_act(transition, &(Order){ACTION_HOLD, error->message, REASON_SYSTEM_POLICY, 0});
}

void queue_end_run(Queue *queue, Job *job, const RunEnd *end)
{
    Transition transition = transition_of(queue, job);
    double now = clock_wall(), start = ad_get_real(job->ad, ATTR(JobCurrentStartDate), end->time);
    /* A worker that has not yet heard of a step of the clock dates an end before the run, or in the future. */
    double ended = end->time < start - LATE_REPORT ? now : MIN(end->time, now);
    Name request;

    transfers_end_run(queue->transfers, job_run(job->ad));
    if (job->scheduled && ended < now - LATE_REPORT)
        sched_backdate_end(queue->sched, job->scheduled, ended);
    if (job->scheduled && (end->outcome == RUN_EXITED || end->outcome == RUN_KILLED))
        sched_end_job(queue->sched, g_steal_pointer(&job->scheduled), ended);
    else if (job->scheduled)
        sched_remove_job(queue->sched, g_steal_pointer(&job->scheduled));
    job_end_run(&transition, end);
    if (job_is_waiting(job->ad) && outgrown_request(end, &request))
        judge_retry(queue, &transition, request);
    save(queue, job);
}

void queue_act(Queue *queue, Job *job, const Order *order)
{
    Transition transition = transition_of(queue, job);

    if (job->dormant) {
        cluster_of(job)->dormant--;
        batch_drop_job(open_batch(queue), job->id);
        forget(queue, job);
        return;
    }
    unschedule(queue, job);
    job_act(&transition, order);
    save(queue, job);
}

Ad *queue_take_removed(Queue *queue)
{
    return g_queue_pop_head(&queue->removed);
}

void queue_mention(Queue *queue, const Job *job, JobEvent event)
{
    herald_announce(queue->herald, event, job->ad, (int64_t)clock_wall());
}

void queue_edit(Queue *queue, Job *job, const Ad *edited)
{
    unschedule(queue, job);
    replace_attributes(job->ad, edited);
    curb_sign(job->ad, job->id.cluster);
    save(queue, job);
}

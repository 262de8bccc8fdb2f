#include "server/follower.h"
#include "base/clock.h"
#include "server/bulletin.h"
#include "server/walk.h"

enum { MOST_CHANGES = 20000, BYTES_PER_CHANGE = 512 };

static const double SLICE_SECONDS = 0.002;
static const double SECONDS_BETWEEN_NEWS = 0.05;

typedef struct {
    JobId id;
    Ad *last; /* of a job that has left the queue */
    bool was_dormant;
} Change;

struct Follower {
    Parts *parts;
    Walk walk;
    bool has_walked;
    GArray *recalled;       /* of JobId: what is still to be looked up in the history */
    GHashTable *listed;     /* a set: the clusters that have been put there whole */
    HistoryCursor *history; /* for the one last taken */
    GTree *changes;         /* a set of Change */
    bool is_overrun;
    bool is_sending;
    bool owes_caught_up;
    double next_news;
    struct event *timer;
    Effect wake;
};

typedef struct {
    Bulletin bulletin;
    Veil veil;
} Slice;

static int compare_changes(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return job_id_compare(((const Change *)a)->id, ((const Change *)b)->id);
}

static void change_free(void *item)
{
    Change *change = item;

    g_clear_pointer(&change->last, ad_unref);
    g_free(change);
}

static void plan_slice(Follower *follower)
{
    if (follower->is_sending || evtimer_pending(follower->timer, NULL))
        return;
    if (follower->owes_caught_up)
        timer_set(follower->timer, 0);
    else if (g_tree_nnodes(follower->changes))
        timer_set(follower->timer, follower->next_news - clock_boot());
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    effect_run(((Follower *)data)->wake);
}

/* Noting changes */

static int compare_to_selector(const void *job, const void *selector)
{
    JobId id = *(const JobId *)job, other = *(const JobId *)selector;

    return job_id_selects(other, id) ? 0 : job_id_compare(id, other);
}

/* The constraint itself is put off to a slice, so that a costly one cannot slow a change. */
static bool may_select(const Walk *walk, const Job *job)
{
    if (walk->ids->len)
        return bsearch(&job->id, walk->ids->data, walk->ids->len, sizeof(JobId), compare_to_selector);
    return clues_fit(&walk->clues, job->ad);
}

static void on_change(const Job *job, bool has_left, void *data)
{
    Follower *follower = data;

    if (follower->is_overrun)
        return;
    /* An edit may have put the job out of reach. Its leaving would go unnoted, so no change may stay behind. */
    if (!may_select(&follower->walk, job)) {
        g_tree_remove(follower->changes, &(Change){.id = job->id});
        return;
    }

    Change change = {job->id, has_left ? ad_ref(job->ad) : NULL, job->dormant};
    g_tree_replace(follower->changes, g_memdup2(&change, sizeof change), NULL);
    if (g_tree_nnodes(follower->changes) <= MOST_CHANGES) {
        plan_slice(follower);
        return;
    }
    follower->is_overrun = true;
    g_tree_remove_all(follower->changes);
    timer_set(follower->timer, 0);
}

/* Making slices */

static bool tell(Follower *follower, Slice *slice, JobId id, const Ad *job, JobPhase phase)
{
    g_autoptr(Ad) shown = follower->walk.constraint ? veil_apply(&slice->veil, job) : NULL;

    if (!walk_admits(&follower->walk, shown))
        return false;
    bulletin_add(&slice->bulletin, id, job, phase);
    return true;
}

/* Whoever hears of an end may look at the job's log, its outputs and the history next. */
static JobPhase phase_in_queue(const Job *job)
{
    JobPhase phase = job_phase(job->ad);

    return phase_is_final(phase) && (job->leaving || job_run(job->ad)) ? PHASE_RUNNING : phase;
}

static void tell_change(Follower *follower, Slice *slice)
{
    const Change *change = g_tree_node_key(g_tree_node_first(follower->changes));

    if (change->last) {
        tell(follower, slice, change->id, change->last, change->was_dormant ? PHASE_REMOVED : job_phase(change->last));
    } else {
        const Job *job = table_job(queue_table(follower->parts->queue), change->id);
        if (!job->leaving)
            tell(follower, slice, job->id, job->ad, phase_in_queue(job));
    }
    g_tree_remove(follower->changes, change);
}

static void recall_cluster(Follower *follower, int cluster)
{
    if (!follower->walk.ids->len && g_hash_table_add(follower->listed, GINT_TO_POINTER(cluster)))
        g_array_append_vals(follower->recalled, &(JobId){cluster, WHOLE_CLUSTER}, 1);
}

static void tell_queued(Follower *follower, Slice *slice)
{
    Job *job = walk_next(&follower->walk, queue_table(follower->parts->queue));

    follower->has_walked = !job;
    if (job && tell(follower, slice, job->id, job->ad, phase_in_queue(job)) &&
        cluster_of(job)->queued < cluster_of(job)->size)
        recall_cluster(follower, job->id.cluster);
}

static void open_history(Follower *follower, GError **error)
{
    guint last = follower->recalled->len - 1;
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));

    g_array_append_val(ids, g_array_index(follower->recalled, JobId, last));
    g_array_set_size(follower->recalled, last);
    follower->history = history_cursor_new(follower->parts->history, ids, &follower->walk.clues, true, error);
}

static void tell_departed(Follower *follower, Slice *slice, GError **error)
{
    g_autoptr(Ad) job = history_cursor_next(follower->history, error);

    if (job)
        tell(follower, slice, job_id_of(job), job, job_phase(job));
    else
        g_clear_pointer(&follower->history, history_cursor_free);
}

/* Returns false if nothing was left to do. */
static bool take_step(Follower *follower, Slice *slice, GError **error)
{
    if (g_tree_nnodes(follower->changes))
        tell_change(follower, slice);
    else if (!follower->has_walked)
        tell_queued(follower, slice);
    else if (follower->history)
        tell_departed(follower, slice, error);
    else if (follower->recalled->len)
        open_history(follower, error);
    else
        return false;
    return true;
}

bool follower_send_slice(Follower *follower, Peer *peer, Rights rights, GError **error)
{
    g_autoptr(Message) caught_up = message_new(MSG_CAUGHT_UP);
    Slice slice = {.bulletin.peer = peer, .veil.rights = rights};
    double deadline = clock_boot() + SLICE_SECONDS;
    bool more;

    do
        more = take_step(follower, &slice, error);
    while (more && !*error && walk_check(&follower->walk, error) && clock_boot() < deadline);
    bulletin_send(&slice.bulletin);
    veil_clear(&slice.veil);

    follower->is_sending = slice.bulletin.has_news || (!more && follower->owes_caught_up);
    if (follower->is_sending && !more)
        peer_send(peer, caught_up);
    follower->owes_caught_up = more;
    follower->next_news = clock_boot() + SECONDS_BETWEEN_NEWS;
    plan_slice(follower);
    return !*error;
}

void follower_on_drained(Follower *follower)
{
    follower->is_sending = false;
    plan_slice(follower);
}

bool follower_is_overrun(const Follower *follower)
{
    return follower->is_overrun;
}

size_t follower_weigh(const Follower *follower)
{
    return (size_t)g_tree_nnodes(follower->changes) * BYTES_PER_CHANGE;
}

Follower *follower_new(Parts *parts, const Ad *request, Effect wake, GError **error)
{
    g_autoptr(Follower) follower = g_new(Follower, 1);

    *follower = (Follower){
        .parts = parts,
        .recalled = g_array_new(FALSE, FALSE, sizeof(JobId)),
        .listed = g_hash_table_new(NULL, NULL),
        .changes = g_tree_new_full(compare_changes, NULL, change_free, NULL),
        .is_sending = true,
        .owes_caught_up = true,
        .timer = evtimer_new(event_get_base(parts->wake_timer), on_timer, follower),
        .wake = wake,
    };
    queue_observe(parts->queue, on_change, follower);

    g_autoptr(GArray) known = job_ids_parse(ad_get_string(request, FIELD(Cluster), ""), error);
    if (!known || !walk_read(&follower->walk, request, error))
        return NULL;
    g_array_append_vals(follower->recalled, follower->walk.ids->data, follower->walk.ids->len);
    for (guint i = 0; i < known->len; i++)
        recall_cluster(follower, g_array_index(known, JobId, i).cluster);
    return g_steal_pointer(&follower);
}

void follower_free(Follower *follower)
{
    queue_stop_observing(follower->parts->queue, follower);
    event_free(follower->timer);
    g_tree_unref(follower->changes);
    g_clear_pointer(&follower->history, history_cursor_free);
    g_hash_table_unref(follower->listed);
    g_array_unref(follower->recalled);
    walk_clear(&follower->walk);
    g_free(follower);
}

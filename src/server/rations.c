#include "server/rations.h"
#include "base/clock.h"
#include "base/log.h"

#include <sys/resource.h>

/* Each of a user's three kinds of connection: the silent, the served, and transfers. One over TLS takes three
 * descriptors, so a user has at most 9/16 of them. */
enum { FEWEST_CONNECTIONS = 16, MOST_CONNECTIONS = 1024, DESCRIPTORS_PER_CONNECTION = 16 };

enum { MEMORY_LIMIT = 512 << 20 };

/* A client's idleness is counted in reviews, so that the server's own pauses are not held against it. */
enum { REVIEWS_PER_SECOND = 10, IDLE_REVIEWS = REVIEWS_PER_SECOND, STALLED_REVIEWS = 10 * REVIEWS_PER_SECOND };

static const double TURN_SECONDS = 0.05;
static const double LOG_INTERVAL = 10;

struct Rations {
    struct event_base *loop;
    GHashTable *by_user; /* workers' tokens share the empty name */
    struct event *review_timer;
};

struct Ration {
    char *user;
    GQueue silent; /* the sessions that have made no request, oldest first */
    GQueue served;
    bool is_wanted; /* a request has been put off since the last review */
    double spent;
    GQueue waiting; /* of Effect */
    struct event *turn_timer;
    double next_log;
};

static guint most_connections(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    return CLAMP(limit.rlim_cur / DESCRIPTORS_PER_CONNECTION, FEWEST_CONNECTIONS, MOST_CONNECTIONS);
}

static void complain(Ration *ration, const char *sentence)
{
    if (clock_boot() < ration->next_log)
        return;
    ration->next_log = clock_boot() + LOG_INTERVAL;
    log_warning("%s", sentence);
}

/* Connections */

/* Nothing has been done of what the client may have sent, so it can send that again. */
static void put_off(Session *session)
{
    Ration *ration = session->stake.ration;
    g_autofree char *sentence = g_strdup_printf("%s is at the limit of %u connections, so further commands wait",
                                                ration->user, most_connections());
    g_autoptr(Message) refusal = message_failed(sentence);

    complain(ration, sentence);
    ad_set_bool(refusal->head, FIELD(Resume), true);
    peer_refuse_with(g_steal_pointer(&session->peer), refusal);
    session_end(session);
}

static void drop(Session *session, const char *sentence)
{
    complain(session->stake.ration, sentence);
    session_refuse(session, sentence);
}

/* Two kinds get a moment's grace: a caller by token, which cannot speak until it has heard that it is let in, and one
 * that may be a worker, which would take the refusal of a transfer for the end of its run. */
static void thin_silent(Ration *ration)
{
    while (ration->silent.length > most_connections()) {
        Session *oldest = g_queue_peek_head(&ration->silent);
        if ((oldest->caller.may_work || oldest->caller.is_remote) && oldest->stake.idle < IDLE_REVIEWS)
            return;
        if (oldest->caller.user)
            put_off(oldest);
        else
            session_end(oldest);
    }
}

/* The first connection of a spooled submission is idle for as long as its files take. */
static void make_way(Session *session)
{
    guint idle = session->stake.idle;

    if (!session->submission && !session->answer && !link_load(peer_link(session->peer)).unwritten) {
        if (idle >= IDLE_REVIEWS)
            put_off(session);
    } else if (idle >= STALLED_REVIEWS && !(session->submission && session->submission->files)) {
        g_autofree char *sentence =
            g_strdup_printf("%s is at the limit of %u connections, so one that had stalled for %d s was dropped",
                            session->stake.ration->user, most_connections(), STALLED_REVIEWS / REVIEWS_PER_SECOND);
        drop(session, sentence);
    }
}

bool rations_admit(Session *session, const Message *request, bool is_transfer)
{
    Stake *stake = &session->stake;
    Ration *ration = stake->ration;
    guint count =
        is_transfer ? transfers_count_of_user(session->parts->transfers, ration->user) : ration->served.length;

    if (!stake->is_served && count >= most_connections()) {
        ration->is_wanted |= !is_transfer;
        put_off(session);
        return false;
    }
    if (!stake->is_served) {
        g_queue_unlink(&ration->silent, &stake->place);
        g_queue_push_tail_link(&ration->served, &stake->place);
        stake->is_served = true;
    }
    stake->request_bytes = submission_weigh(request->head);
    for (guint i = 0; request->type != MSG_ADD_JOBS && i < request->ads->len; i++)
        stake->request_bytes += submission_weigh(request->ads->pdata[i]);
    return true;
}

/* Memory */

static size_t staged_by(const Session *session)
{
    return session->submission && !session->awaited ? session->submission->bytes : 0;
}

static void note_progress(Session *session)
{
    LinkLoad load = session->peer ? link_load(peer_link(session->peer)) : (LinkLoad){0};
    Stake *stake = &session->stake;

    stake->idle = session->awaited || load.read + load.written != stake->traffic ? 0 : stake->idle + 1;
    stake->traffic = load.read + load.written;
    stake->bytes = load.unparsed + load.unwritten;
    if (session->answer || session->query)
        stake->bytes += stake->request_bytes + (session->answer ? answer_weigh(session->answer) : 0);
    if (session->follower)
        stake->bytes += stake->request_bytes + follower_weigh(session->follower);
}

static GPtrArray *connected_sessions(const Ration *ration)
{
    const GQueue *queues[] = {&ration->silent, &ration->served};
    GPtrArray *sessions = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(queues); i++) {
        for (const GList *place = queues[i]->head; place; place = place->next) {
            if (((const Session *)place->data)->peer)
                g_ptr_array_add(sessions, place->data);
        }
    }
    return sessions;
}

/* Returns their sum. The largest submission is left out, since it has limits of its own. */
static size_t weigh_sessions(const GPtrArray *sessions)
{
    Session *largest = NULL;
    size_t total = 0;

    for (guint i = 0; i < sessions->len; i++) {
        Session *session = sessions->pdata[i];
        note_progress(session);
        session->stake.bytes += staged_by(session);
        total += session->stake.bytes;
        if (!largest || staged_by(session) > staged_by(largest))
            largest = session;
    }
    if (!largest)
        return 0;
    largest->stake.bytes -= staged_by(largest);
    return total - staged_by(largest);
}

/* Those that have stalled go first, and then the heaviest. */
static int compare_by_worth(const void *first, const void *second)
{
    const Stake *a = &(*(Session *const *)first)->stake, *b = &(*(Session *const *)second)->stake;
    int by_idleness = (b->idle >= IDLE_REVIEWS) - (a->idle >= IDLE_REVIEWS);

    return by_idleness ? by_idleness : (b->bytes > a->bytes) - (b->bytes < a->bytes);
}

static void limit_memory(Ration *ration)
{
    g_autoptr(GPtrArray) sessions = connected_sessions(ration);
    size_t total = weigh_sessions(sessions);

    if (total <= MEMORY_LIMIT)
        return;

    g_autofree char *sentence = g_strdup_printf(
        "the requests and unread answers of %s take more than the limit of %d MiB; run fewer large ones at a time",
        *ration->user ? ration->user : "workers", MEMORY_LIMIT >> 20);
    g_ptr_array_sort(sessions, compare_by_worth);
    for (guint i = 0; total > MEMORY_LIMIT; i++) {
        Session *session = sessions->pdata[i];
        total -= session->stake.bytes;
        if (session->stake.bytes)
            drop(session, sentence);
    }
}

/* Time */

static void share_slices(const Ration *ration)
{
    guint readers = 0;

    for (const GList *place = ration->served.head; place; place = place->next) {
        const Session *session = place->data;
        readers += session->answer && session->stake.idle == 0;
    }
    for (const GList *place = ration->served.head; place; place = place->next) {
        const Session *session = place->data;
        if (session->answer)
            answer_share_slice(session->answer, readers);
    }
}

bool ration_is_spent(const Ration *ration)
{
    return ration->spent >= TURN_SECONDS;
}

void ration_await_turn(Ration *ration, Effect effect)
{
    g_queue_push_tail(&ration->waiting, g_memdup2(&effect, sizeof effect));
}

void ration_spend(Ration *ration, double seconds)
{
    ration->spent += seconds;
    if (ration_is_spent(ration))
        evtimer_add(ration->turn_timer, &(struct timeval){0});
}

static void on_next_turn(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Ration *ration = data;

    for (ration->spent = 0; ration->waiting.length && !ration_is_spent(ration);) {
        g_autofree Effect *effect = g_queue_pop_head(&ration->waiting);
        effect_run(*effect);
    }
}

/* Users */

static void ration_free(void *item)
{
    Ration *ration = item;

    g_queue_clear_full(&ration->waiting, g_free);
    event_free(ration->turn_timer);
    g_free(ration->user);
    g_free(ration);
}

static gboolean review(void *user G_GNUC_UNUSED, void *item, void *data G_GNUC_UNUSED)
{
    Ration *ration = item;

    limit_memory(ration);
    thin_silent(ration);
    for (GList *place = ration->served.head, *next; place && ration->is_wanted; place = next) {
        next = place->next;
        if (((const Session *)place->data)->peer)
            make_way(place->data);
    }
    ration->is_wanted = false;
    share_slices(ration);
    return !ration->silent.length && !ration->served.length;
}

static void review_soon(Rations *rations)
{
    if (g_hash_table_size(rations->by_user) && !evtimer_pending(rations->review_timer, NULL))
        timer_set(rations->review_timer, 1.0 / REVIEWS_PER_SECOND);
}

static void on_review(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Rations *rations = data;

    g_hash_table_foreach_remove(rations->by_user, review, NULL);
    review_soon(rations);
}

void rations_enter(Rations *rations, Session *session)
{
    const char *user = session->caller.user ? session->caller.user : "";
    Ration *ration = g_hash_table_lookup(rations->by_user, user);

    if (!ration) {
        ration = g_new(Ration, 1);
        *ration = (Ration){g_strdup(user), .turn_timer = evtimer_new(rations->loop, on_next_turn, ration)};
        g_hash_table_insert(rations->by_user, ration->user, ration);
    }
    session->stake = (Stake){ration, .place.data = session};
    g_queue_push_tail_link(&ration->silent, &session->stake.place);
    thin_silent(ration);
    review_soon(rations);
}

void rations_leave(Session *session)
{
    Stake *stake = &session->stake;

    g_queue_unlink(stake->is_served ? &stake->ration->served : &stake->ration->silent, &stake->place);
}

Rations *rations_new(struct event_base *loop)
{
    Rations *rations = g_new(Rations, 1);

    *rations = (Rations){loop, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, ration_free),
                         evtimer_new(loop, on_review, rations)};
    return rations;
}

void rations_free(Rations *rations)
{
    event_free(rations->review_timer);
    g_hash_table_unref(rations->by_user);
    g_free(rations);
}

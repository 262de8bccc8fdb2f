#include "server/desk.h"
#include "base/clock.h"
#include "server/answer.h"
#include "server/selection.h"
#include "server/submission.h"

#include <math.h>

struct Desk {
    Pool pool;
    GHashTable *sessions; /* a set; owns them */
};

/* One client's connection. It outlives the connection for as long as an effect refers to it. */
typedef struct Session Session;
typedef void Step(Session *session);

struct Session {
    Desk *desk;
    Peer *peer; /* NULL once the connection is over */
    char *user;
    Submission *submission;
    Answer *answer;
    Message *pending; /* a query that waits to be read, or a reply that waits to be sent */
    guint awaited;    /* the effects that refer to the session */
    Step *then;       /* what follows when the last of them has run */
};

static void session_free(void *item)
{
    Session *session = item;

    g_clear_pointer(&session->peer, peer_free);
    g_free(session->user);
    g_clear_pointer(&session->submission, submission_free);
    g_clear_pointer(&session->answer, answer_free);
    g_clear_pointer(&session->pending, message_free);
    g_free(session);
}

static void session_end(Session *session)
{
    g_clear_pointer(&session->peer, peer_free);
    if (!session->awaited)
        g_hash_table_remove(session->desk->sessions, session);
}

static void refuse(Session *session, const char *sentence)
{
    peer_refuse(g_steal_pointer(&session->peer), sentence);
    session_end(session);
}

static void on_awaited(void *item, void *data G_GNUC_UNUSED)
{
    Session *session = item;

    if (--session->awaited)
        return;
    if (session->peer)
        session->then(session);
    else
        session_end(session);
}

/* An effect that takes the step, once the session's other effects have run too. */
static Effect then(Session *session, Step *step)
{
    session->awaited++;
    session->then = step;
    return (Effect){on_awaited, session, NULL};
}

static void send_done(Session *session)
{
    g_autoptr(Message) done = session->pending ? g_steal_pointer(&session->pending) : message_new(MSG_DONE);

    peer_send(session->peer, done);
}

/* Submissions */

static bool begin_submission(Session *session, GError **error)
{
    int cluster = queue_reserve_cluster(session->desk->pool.queue);

    if (!cluster)
        return fail(error, "this pool has used every cluster id; start a new one in another KUNTUR_HOME");
    g_clear_pointer(&session->submission, submission_free);
    session->submission = submission_new(cluster);
    session->pending = message_new(MSG_DONE);
    ad_set_int(session->pending->head, FIELD(Cluster), cluster);
    send_done(session);
    return true;
}

static bool commit_submission(Session *session, Ad *cluster, GError **error)
{
    const Pool *pool = &session->desk->pool;
    g_autoptr(Submission) submission = g_steal_pointer(&session->submission);

    if (!submission_finish(submission, cluster, session->user, pool->config, error))
        return false;
    if (submission->jobs->len)
        queue_add_cluster(pool->queue, submission->cluster, submission->jobs);

    Effect all_counted = then(session, send_done);
    for (guint i = 0; i < submission->jobs->len; i++)
        outbox_after_job(pool->outbox, submission->jobs->pdata[i], then(session, send_done));
    effect_run(all_counted);
    return true;
}

/* Queries */

static void send_slice(Session *session)
{
    g_autoptr(GError) error = NULL;

    if (answer_send_slice(session->answer, session->peer, &error))
        return;
    g_clear_pointer(&session->answer, answer_free);
    if (error)
        refuse(session, error->message);
    else
        send_done(session);
}

static Answer *open_answer(const Pool *pool, const Message *query, GError **error)
{
    if (query->type == MSG_LIST_QUEUE)
        return answer_from_queue(pool->queue, query->head, error);
    if (query->type == MSG_LIST_HISTORY)
        return answer_from_history(pool->history, query->head, error);

    sched_set_time(pool->sched, clock_wall());
    g_autoptr(GPtrArray) ads =
        query->type == MSG_LIST_SLOTS ? fleet_describe(pool->fleet) : sched_describe_submitters(pool->sched);
    return answer_from_ads(ads, query->head, error);
}

static void answer_query(Session *session)
{
    g_autoptr(Message) query = g_steal_pointer(&session->pending);
    g_autoptr(GError) error = NULL;

    session->answer = open_answer(&session->desk->pool, query, &error);
    if (session->answer)
        send_slice(session);
    else
        refuse(session, error->message);
}

/* The history is read from the store, so the jobs that have just left the queue must get there first. */
static void answer_query_after_commit(Session *session)
{
    journal_after(session->desk->pool.journal, then(session, answer_query));
}

static void take_query(Session *session, const Message *query)
{
    session->pending = message_new(query->type);
    ad_update(session->pending->head, query->head);
    outbox_after_all(session->desk->pool.outbox, then(session, answer_query_after_commit));
}

/* Changes */

static char *reason_for(JobAction action, const Ad *request, const char *user)
{
    static const char *const usual[] = {
        [ACTION_REMOVE] = "via condor_rm",
        [ACTION_HOLD] = "via condor_hold",
        [ACTION_RELEASE] = "via condor_release",
    };

    return g_strdup_printf("%s (by user %s)", ad_get_string(request, FIELD(Message), usual[action]), user);
}

static bool act(Session *session, const Ad *request, GError **error)
{
    const Pool *pool = &session->desk->pool;
    int64_t action = ad_get_int(request, FIELD(Action), 0), selected = 0, changed = 0;
    g_auto(Selection) selection = {0};

    if (action < ACTION_REMOVE || action > ACTION_RELEASE)
        return fail(error, "the server does not know this action; restart it with this release of Kuntur");
    if (!selection_read(&selection, request, error))
        return false;

    g_autofree char *reason = reason_for(action, request, session->user);
    for (Job *job; (job = selection_next(&selection, pool->queue));) {
        if (!selection_admits(&selection, job->ad))
            continue;
        selected++;
        if (!job_allows(job->ad, action))
            continue;
        changed++;
        int64_t run = job_status(job->ad) == JOB_RUNNING ? job_run(job->ad) : 0;
        queue_act(pool->queue, job, action, reason, (int)ad_get_int(request, FIELD(Subcode), 0));
        if (run)
            fleet_stop_run(pool->fleet, run);
    }
    session->pending = message_new(MSG_DONE);
    ad_set_int(session->pending->head, FIELD(Selected), selected);
    ad_set_int(session->pending->head, FIELD(Changed), changed);
    outbox_after_all(pool->outbox, then(session, send_done));
    return true;
}

static bool set_submitter(Session *session, const Ad *request, GError **error)
{
    const Pool *pool = &session->desk->pool;
    const char *name = ad_get_string(request, FIELD(Submitter), "");
    double factor = ad_get_real(request, FIELD(Factor), NAN), floor = ad_get_real(request, FIELD(Floor), NAN);

    sched_set_time(pool->sched, clock_wall());
    if (*name && isfinite(factor) && factor > 0)
        sched_set_factor(pool->sched, name, factor);
    else if (*name && isfinite(floor) && floor >= 0)
        sched_set_floor(pool->sched, name, floor);
    else
        return fail(error, "name a submitter, and a factor above zero or a floor of zero or more");
    queue_save_usage(pool->queue);
    send_done(session);
    return true;
}

/* Connections */

static bool handle(Session *session, const Message *request, GError **error)
{
    if (session->awaited || session->answer)
        return fail(error, "a request came before the last one was answered");

    switch (request->type) {
    case MSG_NEW_CLUSTER:
        return begin_submission(session, error);
    case MSG_ADD_JOBS:
        if (!session->submission)
            break;
        return submission_add(session->submission, request->ads, session->desk->pool.config, error);
    case MSG_COMMIT:
        if (!session->submission || request->ads->len != 1)
            break;
        return commit_submission(session, request->ads->pdata[0], error);
    case MSG_LIST_QUEUE:
    case MSG_LIST_HISTORY:
    case MSG_LIST_SLOTS:
    case MSG_LIST_SUBMITTERS:
        take_query(session, request);
        return true;
    case MSG_ACT:
        return act(session, request->head, error);
    case MSG_SET_SUBMITTER:
        return set_submitter(session, request->head, error);
    case MSG_JOIN:
        fleet_join(session->desk->pool.fleet, g_steal_pointer(&session->peer), request);
        session_end(session);
        return true;
    default:
        break;
    }
    return fail(error, "the server did not expect request %d; restart it with this release of Kuntur", request->type);
}

static void on_received(void *session, const Message *request)
{
    g_autoptr(GError) error = NULL;

    if (!handle(session, request, &error))
        refuse(session, error->message);
}

static void on_closed(void *session, const char *fault)
{
    if (fault)
        refuse(session, fault);
    else
        session_end(session);
}

static void on_drained(void *owner)
{
    Session *session = owner;

    if (session->answer)
        send_slice(session);
}

void desk_admit(Desk *desk, Peer *peer, const char *user)
{
    static const LinkHandlers handlers = {on_received, on_closed, on_drained};
    Session *session = g_new(Session, 1);

    *session = (Session){.desk = desk, .peer = peer, .user = g_strdup(user)};
    g_hash_table_add(desk->sessions, session);
    peer_own(peer, &handlers, session);
}

Desk *desk_new(const Pool *pool)
{
    Desk *desk = g_new(Desk, 1);

    *desk = (Desk){*pool, g_hash_table_new_full(NULL, NULL, session_free, NULL)};
    return desk;
}

void desk_free(Desk *desk)
{
    g_hash_table_unref(desk->sessions);
    g_free(desk);
}

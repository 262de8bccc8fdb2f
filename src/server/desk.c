#include "server/desk.h"
#include "base/clock.h"
#include "server/rations.h"
#include "server/requests.h"

struct Desk {
    Parts *parts;
    GHashTable *sessions; /* a set; owns them */
    Rations *rations;
};

typedef enum { FOR_USERS, FOR_ADMINISTRATORS, FOR_WORKERS } Audience;
typedef enum { IS_BRIEF, MAY_BE_LONG, TRANSFERS_FILES } Demand;

static const struct {
    RequestHandler *handle;
    Audience audience;
    Demand demand;
} requests[] = {
    [MSG_NEW_CLUSTER] = {request_new_cluster, FOR_USERS, IS_BRIEF},
    [MSG_ADD_JOBS] = {request_add_jobs, FOR_USERS, IS_BRIEF},
    [MSG_COMMIT] = {request_commit, FOR_USERS, MAY_BE_LONG},
    [MSG_LIST_QUEUE] = {request_list, FOR_USERS, IS_BRIEF},
    [MSG_LIST_HISTORY] = {request_list, FOR_USERS, IS_BRIEF},
    [MSG_LIST_SLOTS] = {request_list, FOR_USERS, IS_BRIEF},
    [MSG_LIST_SUBMITTERS] = {request_list, FOR_USERS, IS_BRIEF},
    [MSG_LIST_REASONS] = {request_list, FOR_USERS, IS_BRIEF},
    [MSG_FOLLOW] = {request_follow, FOR_USERS, IS_BRIEF},
    [MSG_LIST_STANDINGS] = {request_list, FOR_USERS, IS_BRIEF},
    [MSG_TAIL] = {request_tail, FOR_USERS, IS_BRIEF},
    [MSG_OUTLOOK] = {request_outlook, FOR_USERS, IS_BRIEF},
    [MSG_ACT] = {request_act, FOR_USERS, MAY_BE_LONG},
    [MSG_EDIT] = {request_edit, FOR_USERS, MAY_BE_LONG},
    [MSG_SET_SUBMITTER] = {request_set_submitter, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_SET_MACHINE] = {request_set_machine, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_RECONFIG] = {request_reconfig, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_SPOOL] = {request_spool, FOR_USERS, TRANSFERS_FILES},
    [MSG_PROBE] = {request_probe, FOR_USERS, TRANSFERS_FILES},
    [MSG_FETCH] = {request_fetch, FOR_USERS, TRANSFERS_FILES},
    [MSG_ADD_GLIDEIN] = {request_add_glidein, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_REMOVE_GLIDEIN] = {request_remove_glidein, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_LIST_GLIDEINS] = {request_list, FOR_USERS, IS_BRIEF},
    [MSG_CREATE_TOKEN] = {request_create_token, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_LIST_TOKENS] = {request_list_tokens, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_REVOKE_TOKEN] = {request_revoke_token, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_WEB_ADDRESS] = {request_web_address, FOR_USERS, IS_BRIEF},
    [MSG_RENEW_WEB_TOKEN] = {request_renew_web_token, FOR_ADMINISTRATORS, IS_BRIEF},
    [MSG_JOIN] = {request_join, FOR_WORKERS, IS_BRIEF},
    [MSG_TRANSFER] = {request_transfer, FOR_WORKERS, IS_BRIEF},
};

static bool admits(const Session *session, Audience audience, GError **error)
{
    if (audience == FOR_WORKERS)
        return session->caller.may_work ||
               fail(error, "only a worker's token or the pool's own account can offer a machine");
    if (!session->caller.user)
        return fail(error, "this is a worker's token; commands need one from `kuntur token create --user NAME`");
    return audience == FOR_USERS || session_rights(session).administers ||
           fail(error,
                "permission denied: only an administrator of the pool may do this, and QUEUE_SUPER_USERS does not name "
                "%s",
                session->caller.user);
}

static bool check(const Session *session, const Message *request, GError **error)
{
    if (session->awaited || session->answer || session->follower)
        return fail(error, "a request came before the last one was answered");
    if (request->type >= G_N_ELEMENTS(requests) || !requests[request->type].handle)
        return fail(error, "the server does not know request %d; restart it with this release of Kuntur",
                    request->type);
    return admits(session, requests[request->type].audience, error);
}

static void serve(Session *session, const Message *request)
{
    g_autoptr(GError) error = NULL;
    Ration *ration = session->stake.ration;
    double start = clock_boot();

    if (!requests[request->type].handle(session, request, &error))
        session_refuse(session, error->message);
    ration_spend(ration, clock_boot() - start);
}

static void serve_postponed(Session *session)
{
    g_autoptr(Message) request = g_steal_pointer(&session->query);

    serve(session, request);
}

static void postpone(Session *session, const Message *request)
{
    session->query = message_new(request->type);
    ad_update(session->query->head, request->head);
    for (guint i = 0; i < request->ads->len; i++)
        message_add(session->query, request->ads->pdata[i]);
    ration_await_turn(session->stake.ration, session_then(session, serve_postponed));
}

static void on_received(void *owner, const Message *request)
{
    Session *session = owner;
    g_autoptr(GError) error = NULL;

    if (!check(session, request, &error)) {
        session_refuse(session, error->message);
        return;
    }
    Demand demand = requests[request->type].demand;
    if (requests[request->type].audience != FOR_WORKERS && !rations_admit(session, request, demand == TRANSFERS_FILES))
        return;
    if (demand == MAY_BE_LONG && ration_is_spent(session->stake.ration))
        postpone(session, request);
    else
        serve(session, request);
}

static void on_closed(void *session, const char *fault)
{
    if (fault)
        session_refuse(session, fault);
    else
        session_end(session);
}

static void on_drained(void *owner)
{
    Session *session = owner;

    if (session->follower)
        follower_on_drained(session->follower);
    else
        request_continue_list(session);
}

void desk_admit(Desk *desk, Peer *peer, const Caller *caller)
{
    static const LinkHandlers link_handlers = {on_received, on_closed, on_drained};
    Session *session = g_new(Session, 1);

    *session = (Session){.parts = desk->parts, .sessions = desk->sessions, .peer = peer, .caller = *caller};
    session->caller.user = g_strdup(caller->user);
    g_hash_table_add(desk->sessions, session);
    peer_own(peer, &link_handlers, session);
    rations_enter(desk->rations, session);
}

static void forget(void *session)
{
    rations_leave(session);
    session_free(session);
}

Desk *desk_new(struct event_base *loop, Parts *parts)
{
    Desk *desk = g_new(Desk, 1);

    *desk = (Desk){parts, g_hash_table_new_full(NULL, NULL, forget, NULL), rations_new(loop)};
    return desk;
}

void desk_free(Desk *desk)
{
    g_hash_table_unref(desk->sessions);
    rations_free(desk->rations);
    g_free(desk);
}

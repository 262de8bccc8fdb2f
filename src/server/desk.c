#include "server/desk.h"
#include "server/requests.h"

struct Desk {
    Parts *parts;
    GHashTable *sessions; /* a set; owns them */
};

typedef enum { FOR_USERS, FOR_ADMINISTRATORS, FOR_WORKERS } Audience;

static const struct {
    RequestHandler *handle;
    Audience audience;
} requests[] = {
    [MSG_NEW_CLUSTER] = {request_new_cluster, FOR_USERS},
    [MSG_ADD_JOBS] = {request_add_jobs, FOR_USERS},
    [MSG_COMMIT] = {request_commit, FOR_USERS},
    [MSG_LIST_QUEUE] = {request_list, FOR_USERS},
    [MSG_LIST_HISTORY] = {request_list, FOR_USERS},
    [MSG_LIST_SLOTS] = {request_list, FOR_USERS},
    [MSG_LIST_SUBMITTERS] = {request_list, FOR_USERS},
    [MSG_LIST_REASONS] = {request_list, FOR_USERS},
    [MSG_TAIL] = {request_tail, FOR_USERS},
    [MSG_ACT] = {request_act, FOR_USERS},
    [MSG_EDIT] = {request_edit, FOR_USERS},
    [MSG_SET_SUBMITTER] = {request_set_submitter, FOR_ADMINISTRATORS},
    [MSG_SET_MACHINE] = {request_set_machine, FOR_ADMINISTRATORS},
    [MSG_RECONFIG] = {request_reconfig, FOR_ADMINISTRATORS},
    [MSG_SPOOL] = {request_spool, FOR_USERS},
    [MSG_PROBE] = {request_probe, FOR_USERS},
    [MSG_FETCH] = {request_fetch, FOR_USERS},
    [MSG_ADD_GLIDEIN] = {request_add_glidein, FOR_ADMINISTRATORS},
    [MSG_REMOVE_GLIDEIN] = {request_remove_glidein, FOR_ADMINISTRATORS},
    [MSG_LIST_GLIDEINS] = {request_list, FOR_USERS},
    [MSG_CREATE_TOKEN] = {request_create_token, FOR_ADMINISTRATORS},
    [MSG_LIST_TOKENS] = {request_list_tokens, FOR_ADMINISTRATORS},
    [MSG_REVOKE_TOKEN] = {request_revoke_token, FOR_ADMINISTRATORS},
    [MSG_JOIN] = {request_join, FOR_WORKERS},
    [MSG_TRANSFER] = {request_transfer, FOR_WORKERS},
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

static bool handle(Session *session, const Message *request, GError **error)
{
    if (session->awaited || session->answer)
        return fail(error, "a request came before the last one was answered");
    if (request->type >= G_N_ELEMENTS(requests) || !requests[request->type].handle)
        return fail(error, "the server does not know request %d; restart it with this release of Kuntur",
                    request->type);
    return admits(session, requests[request->type].audience, error) &&
           requests[request->type].handle(session, request, error);
}

static void on_received(void *session, const Message *request)
{
    g_autoptr(GError) error = NULL;

    if (!handle(session, request, &error))
        session_refuse(session, error->message);
}

static void on_closed(void *session, const char *fault)
{
    if (fault)
        session_refuse(session, fault);
    else
        session_end(session);
}

static void on_drained(void *session)
{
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
}

Desk *desk_new(Parts *parts)
{
    Desk *desk = g_new(Desk, 1);

    *desk = (Desk){parts, g_hash_table_new_full(NULL, NULL, session_free, NULL)};
    return desk;
}

void desk_free(Desk *desk)
{
    g_hash_table_unref(desk->sessions);
    g_free(desk);
}

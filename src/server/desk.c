#include "server/desk.h"
#include "server/requests.h"

struct Desk {
    Parts *parts;
    GHashTable *sessions; /* a set; owns them */
};

static RequestHandler *const handlers[] = {
    [MSG_NEW_CLUSTER] = request_new_cluster,
    [MSG_ADD_JOBS] = request_add_jobs,
    [MSG_COMMIT] = request_commit,
    [MSG_LIST_QUEUE] = request_list,
    [MSG_LIST_HISTORY] = request_list,
    [MSG_LIST_SLOTS] = request_list,
    [MSG_LIST_SUBMITTERS] = request_list,
    [MSG_LIST_REASONS] = request_list,
    [MSG_TAIL] = request_tail,
    [MSG_ACT] = request_act,
    [MSG_EDIT] = request_edit,
    [MSG_SET_SUBMITTER] = request_set_submitter,
    [MSG_SET_MACHINE] = request_set_machine,
    [MSG_RECONFIG] = request_reconfig,
    [MSG_JOIN] = request_join,
    [MSG_TRANSFER] = request_transfer,
};

static bool handle(Session *session, const Message *request, GError **error)
{
    if (session->awaited || session->answer)
        return fail(error, "a request came before the last one was answered");
    if (request->type >= G_N_ELEMENTS(handlers) || !handlers[request->type])
        return fail(error, "the server does not know request %d; restart it with this release of Kuntur",
                    request->type);
    return handlers[request->type](session, request, error);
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

void desk_admit(Desk *desk, Peer *peer, const char *user)
{
    static const LinkHandlers link_handlers = {on_received, on_closed, on_drained};
    Session *session = g_new(Session, 1);

    *session = (Session){.parts = desk->parts, .sessions = desk->sessions, .peer = peer, .user = g_strdup(user)};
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

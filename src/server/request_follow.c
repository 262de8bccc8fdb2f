#include "server/requests.h"

/* A client that finds its connection closed calls again, and is told of everything afresh. */
static void send_slice(Session *session)
{
    g_autoptr(GError) error = NULL;

    if (follower_is_overrun(session->follower))
        session_end(session);
    else if (!follower_send_slice(session->follower, session->peer, session_rights(session), &error))
        session_refuse(session, error->message);
}

static void on_due(void *item, void *data G_GNUC_UNUSED)
{
    Session *session = item;

    if (!session->awaited)
        send_slice(session);
}

bool request_follow(Session *session, const Message *request, GError **error)
{
    session->follower = follower_new(session->parts, request->head, (Effect){on_due, session, NULL}, error);
    if (!session->follower)
        return false;
    journal_after(session->parts->journal, session_then(session, send_slice));
    return true;
}

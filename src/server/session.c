#include "server/session.h"

void session_free(void *item)
{
    Session *session = item;

    g_clear_pointer(&session->peer, peer_free);
    g_free((char *)session->caller.user);
    g_clear_pointer(&session->submission, submission_free);
    g_clear_pointer(&session->answer, answer_free);
    g_clear_pointer(&session->follower, follower_free);
    g_clear_pointer(&session->query, message_free);
    g_clear_pointer(&session->reply, message_free);
    g_free(session);
}

Rights session_rights(const Session *session)
{
    return rights_of(session->caller.user, session->parts->rulebook.config);
}

void session_end(Session *session)
{
    g_clear_pointer(&session->peer, peer_free);
    if (!session->awaited)
        g_hash_table_remove(session->sessions, session);
}

void session_refuse(Session *session, const char *sentence)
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

Effect session_then(Session *session, SessionStep *step)
{
    session->awaited++;
    session->then = step;
    return (Effect){on_awaited, session, NULL};
}

Message *session_reply(Session *session)
{
    if (!session->reply)
        session->reply = message_new(MSG_DONE);
    return session->reply;
}

void session_warn(Session *session, const char *warning)
{
    g_autoptr(Ad) ad = ad_new(NULL);

    ad_set_string(ad, FIELD(Message), warning);
    message_add(session_reply(session), ad);
}

void session_send_reply(Session *session)
{
    peer_send(session->peer, session_reply(session));
    g_clear_pointer(&session->reply, message_free);
}

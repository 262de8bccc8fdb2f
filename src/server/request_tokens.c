#include "base/log.h"
#include "server/requests.h"

bool request_create_token(Session *session, const Message *request, GError **error)
{
    TokenOrder order = {ad_get_string(request->head, FIELD(User), NULL),
                        .lifetime = MAX(ad_get_int(request->head, FIELD(Expires), 0), 0)};
    g_autofree char *id = NULL;
    g_autofree char *text = tokens_issue(session->parts->tokens, &order, &id, error);

    if (!text)
        return false;
    log_info("%s has issued token %s to %s", session->caller.user, id, order.user ? order.user : "workers");
    ad_set_string(session_reply(session)->head, FIELD(Data), text);
    session_send_reply(session);
    return true;
}

bool request_list_tokens(Session *session, const Message *request G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    tokens_describe(session->parts->tokens, session_reply(session)->ads);
    session_send_reply(session);
    return true;
}

bool request_revoke_token(Session *session, const Message *request, GError **error)
{
    g_autofree char *id = g_ascii_strdown(ad_get_string(request->head, FIELD(Id), ""), -1);

    if (!tokens_revoke(session->parts->tokens, id, error))
        return false;
    log_info("%s has revoked token %s", session->caller.user, id);
    session_send_reply(session);
    return true;
}

#include "base/log.h"
#include "server/requests.h"

bool request_web_address(Session *session, const Message *request G_GNUC_UNUSED, GError **error)
{
    g_autofree char *address = web_office_address(&session->parts->web, error);

    if (!address)
        return false;
    ad_set_string(session_reply(session)->head, FIELD(Data), address);
    session_send_reply(session);
    return true;
}

bool request_renew_web_token(Session *session, const Message *request, GError **error)
{
    if (!web_office_renew(&session->parts->web, error))
        return false;
    log_info("%s has renewed the web token", session->caller.user);
    return request_web_address(session, request, error);
}

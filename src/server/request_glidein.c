#include "server/requests.h"

bool request_add_glidein(Session *session, const Message *request, GError **error)
{
    GlideinOffice *office = &session->parts->office;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!glideins_add(office->glideins, request->head, builder, error))
        return false;
    if (!tokens_can_issue(office->tokens, NULL))
        g_strv_builder_add(builder, "the server has no port, so only allocations on its own machine can join; for the "
                                    "other nodes, set SERVER_LISTEN = host:port and restart the server");

    g_auto(GStrv) warnings = g_strv_builder_end(builder);
    for (char **warning = warnings; *warning; warning++)
        session_warn(session, *warning);
    session_send_reply(session);
    return true;
}

/* The reply waits for scancel, so that a `kuntur stop` right after it leaves nothing in Slurm. */
bool request_remove_glidein(Session *session, const Message *request, GError **error)
{
    GlideinOffice *office = &session->parts->office;

    if (!glideins_remove(office->glideins, ad_get_string(request->head, FIELD(Id), ""), error))
        return false;
    effects_add_or_run(office->removals, session_then(session, session_send_reply));
    return true;
}

#include "base/clock.h"
#include "job/match.h"
#include "server/requests.h"
#include "server/submitters.h"

bool request_set_submitter(Session *session, const Message *request, GError **error)
{
    Parts *parts = session->parts;
    int64_t change = ad_get_int(request->head, FIELD(Change), 0);

    if (change < CHANGE_FACTOR || change > CHANGE_DELETE)
        return fail(error, "the server does not know this change; restart it with this release of Kuntur");
    sched_set_time(parts->sched, clock_wall());
    if (!sched_change_submitter(parts->sched, ad_get_string(request->head, FIELD(Submitter), ""), change,
                                ad_get_real(request->head, FIELD(Value), 0), error))
        return false;
    submitters_save(parts->sched, journal_batch(parts->journal)); /* so that the reply waits for the commit */
    session_send_reply(session);
    return true;
}

bool request_set_machine(Session *session, const Message *request, GError **error)
{
    int64_t mode = ad_get_int(request->head, FIELD(Mode), -1);

    if (mode < MACHINE_OPEN || mode > MACHINE_FAST)
        return fail(error, "the server does not know this mode; restart it with this release of Kuntur");
    if (!fleet_set_mode(session->parts->fleet, ad_get_string(request->head, FIELD(Machine), ""), mode,
                        ad_get_bool(request->head, FIELD(Resume), false), error))
        return false;
    session_send_reply(session);
    return true;
}

bool request_reconfig(Session *session, const Message *request G_GNUC_UNUSED, GError **error)
{
    g_auto(GStrv) warnings = parts_reconfigure(session->parts, error);

    if (!warnings)
        return false;
    for (char **warning = warnings; *warning; warning++)
        session_warn(session, *warning);
    session_send_reply(session);
    return true;
}

bool request_join(Session *session, const Message *request, GError **error G_GNUC_UNUSED)
{
    fleet_join(session->parts->fleet, g_steal_pointer(&session->peer), request);
    glideins_refresh(session->parts->office.glideins);
    session_end(session);
    return true;
}

bool request_transfer(Session *session, const Message *request, GError **error)
{
    const Run *run = run_find(session->parts->runs, ad_get_int(request->head, FIELD(Run), 0));

    if (!run)
        return fail(error, "this run is void");

    const char *token = peer_token(session->peer);
    if (token && (!run->host->peer || run->stranded)) {
        session_end(session); /* only a JOIN shows whose run it is, so the worker is to try again after that */
        return true;
    }
    if (token && g_strcmp0(token, peer_token(run->host->peer)) != 0)
        return fail(error, "this run is another machine's");

    g_autoptr(Ad) job = job_as_started(run->job->ad);
    transfers_serve(session->parts->transfers, peer_detach(g_steal_pointer(&session->peer)), request, job);
    session_end(session);
    return true;
}

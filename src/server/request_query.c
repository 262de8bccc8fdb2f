#include "base/clock.h"
#include "sched/standing.h"
#include "server/requests.h"
#include "server/rows.h"
#include "server/walk.h"

static Answer *open_answer(Parts *parts, const Message *query, GError **error)
{
    if (query->type == MSG_LIST_HISTORY)
        return answer_from_history(parts->history, query->head, error);
    if (query->type == MSG_LIST_QUEUE || query->type == MSG_LIST_REASONS) {
        return answer_from_queue(queue_table(parts->queue), parts->sched, &parts->herald,
                                 query->type == MSG_LIST_QUEUE ? row_for_job : row_maker_for_reasons(query->head),
                                 query->head, error);
    }
    if (query->type == MSG_LIST_GLIDEINS) {
        g_autoptr(GPtrArray) reports = glideins_describe(parts->office.glideins);
        return answer_from_ads(reports, query->head, error);
    }
    sched_set_time(parts->sched, clock_wall());
    if (query->type == MSG_LIST_STANDINGS) {
        g_autoptr(GPtrArray) standings = sched_describe_standings(parts->sched);
        return answer_from_ads(standings, query->head, error);
    }
    g_autoptr(GPtrArray) ads =
        query->type == MSG_LIST_SLOTS ? fleet_describe(parts->fleet, true) : sched_describe_submitters(parts->sched);
    return answer_from_ads(ads, query->head, error);
}

void request_continue_list(Session *session)
{
    g_autoptr(GError) error = NULL;

    if (!session->answer || answer_send_slice(session->answer, session->peer, &error))
        return;
    g_clear_pointer(&session->answer, answer_free);
    if (error)
        session_refuse(session, error->message);
    else
        session_send_reply(session);
}

static void begin_list(Session *session)
{
    g_autoptr(Message) query = g_steal_pointer(&session->query);
    g_autoptr(GError) error = NULL;

    session->answer = open_answer(session->parts, query, &error);
    if (!session->answer) {
        session_refuse(session, error->message);
        return;
    }
    if (query->type != MSG_LIST_SLOTS && query->type != MSG_LIST_SUBMITTERS && query->type != MSG_LIST_STANDINGS)
        answer_veil(session->answer, session_rights(session));
    request_continue_list(session);
}

/* The history is read from the store, so the jobs that have just left the queue must get there first. */
static void begin_list_after_commit(Session *session)
{
    journal_after(session->parts->journal, session_then(session, begin_list));
}

bool request_list(Session *session, const Message *request, GError **error G_GNUC_UNUSED)
{
    session->query = message_new(request->type);
    ad_update(session->query->head, request->head);
    outbox_after_all(session->parts->outbox, session_then(session, begin_list_after_commit));
    return true;
}

bool request_tail(Session *session, const Message *request, GError **error)
{
    const char *id = ad_get_string(request->head, FIELD(Jobs), "");
    g_auto(Walk) walk = {0};

    if (!walk_read(&walk, request->head, error))
        return false;

    const Job *job = walk_next(&walk, queue_table(session->parts->queue));
    const Run *run = job ? run_find(session->parts->runs, job_run(job->ad)) : NULL;
    Rights rights = session_rights(session);
    if (job && !rights_cover(&rights, job->ad))
        return fail(error, "permission denied: only the owner of job %s or an administrator may read its output", id);
    if (!run)
        return fail(error, "job %s is not running", id);
    if (!run->host->peer)
        return fail(error, "the worker of job %s is away; try again when it is back", id);
    fleet_tail(run, request->head, session_reply(session), session_then(session, session_send_reply));
    return true;
}

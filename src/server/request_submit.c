/* A submission's three requests: for a cluster id, to stage jobs, and to queue them all. */
#include "base/clock.h"
#include "server/dependents.h"
#include "server/requests.h"
#include "server/spawner.h"

static bool may_submit(const char *user, GError **error)
{
    if (!spawner_is_present())
        return true;

    g_autoptr(Login) login = login_find(user, error);
    if (!login)
        g_prefix_error(error, "the system pool runs each job as its submitter, so submit from an ordinary account: ");
    return login != NULL;
}

bool request_new_cluster(Session *session, const Message *request G_GNUC_UNUSED, GError **error)
{
    if (!may_submit(session->caller.user, error))
        return false;

    int cluster = queue_reserve_cluster(session->parts->queue);
    if (!cluster)
        return fail(error, "this pool has used every cluster id; start a new one in another KUNTUR_HOME");
    g_clear_pointer(&session->submission, submission_free);
    session->submission = submission_new(cluster);
    ad_set_int(session_reply(session)->head, FIELD(Cluster), cluster);
    session_send_reply(session);
    return true;
}

bool request_add_jobs(Session *session, const Message *request, GError **error)
{
    if (!session->submission)
        return fail(error, "jobs came with no submission begun");
    return submission_add(session->submission, request->ads, session->parts->rulebook.config, error);
}

static bool admit(Session *session, Submission *submission, Ad *cluster, GError **error)
{
    Parts *parts = session->parts;
    g_auto(AdmissionNotes) notes = notes_new();

    sched_set_time(parts->sched, clock_wall());
    submission_stamp(submission, cluster, session->caller.user, parts->rulebook.config);
    if (!dependents_admit(parts->runs, cluster, error) ||
        !admission_admit(parts->rulebook.admission, cluster, submission->jobs, &notes, error) ||
        !submission_check(submission, cluster, error) || !sched_admit(parts->sched, submission->jobs, error))
        return false;
    for (guint i = 0; i < notes.warnings->len; i++)
        session_warn(session, notes.warnings->pdata[i]);
    if (submission->files)
        consignment_keep(submission->files);
    queue_add_cluster(parts->queue, submission->cluster, submission->jobs);
    return true;
}

/* The jobs are queued whatever became of their logs. */
static void reply_to_commit(Session *session)
{
    g_autoptr(Submission) submission = g_steal_pointer(&session->submission);
    g_autofree char *complaint = NULL;

    for (guint i = 0; !complaint && i < submission->jobs->len; i++)
        complaint = herald_complaint(&session->parts->herald, submission->jobs->pdata[i]);
    if (complaint)
        session_warn(session, complaint);
    session_send_reply(session);
}

bool request_commit(Session *session, const Message *request, GError **error)
{
    Submission *submission = session->submission;

    if (!submission || request->ads->len != 1)
        return fail(error, "a commit came with no submission begun");
    if (submission->jobs->len && !admit(session, submission, request->ads->pdata[0], error))
        return false;

    Effect all_counted = session_then(session, reply_to_commit);
    for (guint i = 0; i < submission->jobs->len; i++)
        herald_after_attempt(&session->parts->herald, submission->jobs->pdata[i],
                             session_then(session, reply_to_commit));
    effect_run(all_counted);
    return true;
}

#include "job/attr.h"
#include "job/match.h"
#include "sandbox/spooled.h"
#include "server/requests.h"
#include "server/walk.h"

/* The caller's own, which it has begun on another connection. NULL on error. */
static Submission *find_submission(const Session *session, const Message *request, GError **error)
{
    int64_t cluster = ad_get_int(request->head, FIELD(Cluster), 0);
    GHashTableIter sessions;

    g_hash_table_iter_init(&sessions, session->sessions);
    for (void *item; g_hash_table_iter_next(&sessions, &item, NULL);) {
        const Session *other = item;
        if (other != session && other->submission && other->submission->cluster == cluster &&
            g_str_equal(other->caller.user, session->caller.user))
            return other->submission;
    }
    fail(error, "the server no longer has this submission; submit again");
    return NULL;
}

static int detach(Session *session)
{
    return peer_detach(g_steal_pointer(&session->peer));
}

bool request_spool(Session *session, const Message *request, GError **error)
{
    Submission *submission = find_submission(session, request, error);

    if (!submission)
        return false;
    if (submission->files)
        return fail(error, "the files of this submission have been sent already");
    submission->files =
        consignment_new(session->parts->transfers, session->caller.user, submission->cluster, detach(session));
    session_end(session);
    return true;
}

/* It is answered as for a job that has no inputs. */
bool request_probe(Session *session, const Message *request, GError **error)
{
    const Submission *submission = find_submission(session, request, error);

    if (!submission)
        return false;
    g_autoptr(Ad) subject =
        spool_subject(session->caller.user, submission->cluster, ad_get_string(request->head, FIELD(File), ""));
    transfers_serve_user(session->parts->transfers, detach(session), TRANSFER_INPUTS, subject);
    session_end(session);
    return true;
}

static const Job *find_spooled_job(const Session *session, const Message *request, GError **error)
{
    Rights rights = session_rights(session);
    g_auto(Walk) walk = {0};

    if (!walk_read(&walk, request->head, error))
        return NULL;
    const Job *job = walk_next(&walk, queue_table(session->parts->queue));
    if (!job || !spooled_folder(job->ad))
        fail(error, "it has left the queue, and its files have gone with it");
    else if (!rights_cover(&rights, job->ad))
        fail(error, "permission denied: only its owner or an administrator may fetch its files");
    else
        return job;
    return NULL;
}

/* Only a job that runs in place has its inputs among its outputs. */
static Ad *outputs_of(const Ad *job)
{
    Ad *subject = job_as_started(job);

    if (!spooled_runs_in_place(job))
        ad_set_int(subject, ATTR(StageInFinish), 0);
    return subject;
}

bool request_fetch(Session *session, const Message *request, GError **error)
{
    const Job *job = find_spooled_job(session, request, error);

    if (!job)
        return false;
    bool wants_log = ad_get_bool(request->head, FIELD(Log), false);
    g_autoptr(Ad) subject = wants_log ? spooled_log_as_output(job->ad) : outputs_of(job->ad);
    if (!subject)
        return fail(error, "it has no event log");
    transfers_serve_user(session->parts->transfers, detach(session), TRANSFER_FROM_SPOOL, subject);
    session_end(session);
    return true;
}

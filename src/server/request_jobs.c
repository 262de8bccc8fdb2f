#include "base/clock.h"
#include "job/attr.h"
#include "server/dependents.h"
#include "server/requests.h"
#include "server/spawner.h"
#include "server/walk.h"

/* Submissions */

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

/* Changes */

static bool reply_with_counts(Session *session, int64_t selected, int64_t changed)
{
    ad_set_int(session_reply(session)->head, FIELD(Selected), selected);
    ad_set_int(session_reply(session)->head, FIELD(Changed), changed);
    outbox_after_all(session->parts->outbox, session_then(session, session_send_reply));
    return true;
}

static bool read_order(const Ad *request, const char *user, Order *order, GError **error)
{
    static const struct {
        const char *reason;
        ReasonCode code;
    } usual[] = {
        [ACTION_REMOVE] = {"via condor_rm", REASON_JOB_REMOVED},
        [ACTION_HOLD] = {"via condor_hold", REASON_USER_REQUEST},
        [ACTION_RELEASE] = {"via condor_release", REASON_UNSPECIFIED},
        [ACTION_FORCE_REMOVE] = {"via condor_rm -forcex", REASON_JOB_REMOVED},
        [ACTION_SUSPEND] = {"via condor_suspend", REASON_UNSPECIFIED},
        [ACTION_CONTINUE] = {"via condor_continue", REASON_UNSPECIFIED},
        [ACTION_VACATE] = {"via condor_vacate_job", REASON_USER_VACATE},
        [ACTION_VACATE_FAST] = {"via condor_vacate_job -fast", REASON_USER_VACATE},
    };
    int64_t action = ad_get_int(request, FIELD(Action), 0);

    if (action < ACTION_REMOVE || action >= (int64_t)G_N_ELEMENTS(usual))
        return fail(error, "the server does not know this action; restart it with this release of Kuntur");
    *order = (Order){
        .action = action,
        .reason =
            g_strdup_printf("%s (by user %s)", ad_get_string(request, FIELD(Message), usual[action].reason), user),
        .code = usual[action].code,
        .subcode = (int)ad_get_int(request, FIELD(Subcode), 0),
    };
    return true;
}

/* Returns whether the job's state allowed it. */
static bool carry_out(Parts *parts, Job *job, const Order *order)
{
    g_autoptr(Ad) ad = ad_ref(job->ad);
    bool forced = order->action == ACTION_FORCE_REMOVE;

    if (job->leaving ? !forced : !job_allows(ad, order->action))
        return false;
    if (!job->leaving)
        run_table_act(parts->runs, job, order);
    if (forced)
        herald_give_up(&parts->herald, ad);
    return true;
}

static void note_denial(Session *session, const Job *job)
{
    g_autoptr(Ad) denied = ad_new(NULL);

    ad_set_int(denied, ATTR(ClusterId), job->id.cluster);
    ad_set_int(denied, ATTR(ProcId), job->id.proc);
    message_add(session_reply(session), denied);
}

/* The ids of the selected jobs that the caller may change; NULL on error. The constraint is never put to another's
 * job, where it could probe what `q` hides. */
static GArray *select_for_act(Session *session, const Ad *request, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    Rights rights = session_rights(session);
    g_auto(Walk) walk = {0};

    if (!walk_read(&walk, request, error))
        return NULL;
    for (Job *job; (job = walk_next(&walk, queue_table(session->parts->queue)));) {
        bool is_allowed = rights_cover(&rights, job->ad);
        if (!is_allowed && walk_names_job(&walk) && !job->dormant)
            note_denial(session, job);
        if (is_allowed && walk_admits_job(&walk, job))
            g_array_append_val(ids, job->id);
    }
    return walk_check(&walk, error) ? g_steal_pointer(&ids) : NULL;
}

bool request_act(Session *session, const Message *request, GError **error)
{
    Parts *parts = session->parts;
    int64_t selected = 0, changed = 0;
    g_auto(Order) order = {0};
    g_autoptr(GArray) ids = NULL;

    if (!read_order(request->head, session->caller.user, &order, error) ||
        !(ids = select_for_act(session, request->head, error)))
        return false;
    for (guint i = 0; i < ids->len; i++) {
        Job *job = table_job(queue_table(parts->queue), g_array_index(ids, JobId, i));
        if (!job)
            continue; /* it was waiting for a log that an earlier job has given up */
        if (!job->dormant) {
            selected++;
            changed += carry_out(parts, job, &order);
        } else if (order.action == ACTION_REMOVE) {
            queue_act(parts->queue, job, &order);
        }
    }
    return reply_with_counts(session, selected, changed);
}

/* NULL if one of them runs into a limit. */
static Ad *values_in(const Ad *job, const Ad *expressions, GError **error)
{
    g_autoptr(Ad) values = ad_new(NULL);

    for (size_t i = 0; i < ad_size(expressions); i++) {
        const Attribute *attribute = ad_attribute(expressions, i);
        Cost cost;
        g_auto(Value) value = expr_eval_costed(attribute->expr, job, NULL, &cost);
        if (cost.limit) {
            fail(error, "the value for %s %s; simplify it", name_text(attribute->name), cost.limit);
            return NULL;
        }
        ad_set(values, attribute->name, expr_new_value(&value));
    }
    return g_steal_pointer(&values);
}

/* The job's ad as the request would have it. NULL if that is refused. An administrator's own jobs are judged like
 * anyone's, or a personal pool would have no rules at all. */
static Ad *judge_edit(const Session *session, const Job *job, const Message *request, const AdmissionNotes *notes,
                      GError **error)
{
    const Ad *given = request->ads->pdata[0];
    bool evaluate = ad_get_bool(request->head, FIELD(Evaluate), false);
    g_autoptr(Ad) values = values_in(job->ad, given, error); /* or the site's rules would meet the limit for each job */

    if (!values)
        return NULL;

    const Ad *edits = evaluate ? values : given;
    g_autoptr(Ad) edited = rights_own(&(Rights){.user = session->caller.user}, job->ad)
                               ? admission_edit(session->parts->rulebook.admission, job->ad, edits, notes, error)
                               : admission_overrule(job->ad, edits, error);

    if (edited && submission_check_size(edited, error))
        return g_steal_pointer(&edited);
    g_prefix_error(error, "job %d.%d: ", job->id.cluster, job->id.proc);
    return NULL;
}

bool request_edit(Session *session, const Message *request, GError **error)
{
    Parts *parts = session->parts;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_autoptr(GPtrArray) edited = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    g_auto(AdmissionNotes) notes = notes_new();
    g_auto(Walk) walk = {0};
    Rights rights = session_rights(session);
    int64_t shown = 0;

    if (request->ads->len != 1)
        return fail(error, "an edit came with no attributes");
    if (!walk_read(&walk, request->head, error))
        return false;
    for (Job *job; (job = walk_next(&walk, queue_table(parts->queue)));) {
        bool is_allowed = rights_cover(&rights, job->ad);
        if (!is_allowed && walk_names_job(&walk))
            return fail(error, "permission denied: only the owner of job %d.%d or an administrator may change it",
                        job->id.cluster, job->id.proc);
        if (!is_allowed || job->leaving || !walk_admits_job(&walk, job))
            continue;
        Ad *ad = judge_edit(session, job, request, &notes, error);
        if (!ad)
            return false;
        shown += !job->dormant;
        g_ptr_array_add(jobs, job);
        g_ptr_array_add(edited, ad);
    }
    if (!walk_check(&walk, error))
        return false;
    sched_set_time(parts->sched, clock_wall());
    for (guint i = 0; i < jobs->len; i++) {
        Job *job = jobs->pdata[i];
        herald_announce_edits(&parts->herald, job->ad, request->ads->pdata[0]);
        run_table_edit(parts->runs, job, edited->pdata[i]);
    }
    return reply_with_counts(session, shown, shown);
}

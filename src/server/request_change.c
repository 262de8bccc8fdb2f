/* Changes to queued jobs: actions, such as rm and hold, and edits. Each is one transaction. */
#include "base/clock.h"
#include "classad/inspect.h"
#include "job/attr.h"
#include "server/requests.h"
#include "server/walk.h"

static bool reply_with_counts(Session *session, int64_t selected, int64_t changed)
{
    ad_set_int(session_reply(session)->head, FIELD(Selected), selected);
    ad_set_int(session_reply(session)->head, FIELD(Changed), changed);
    outbox_after_all(session->parts->outbox, session_then(session, session_send_reply));
    return true;
}

/* Actions */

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

    if (!walk_read_unsliced(&walk, request, error))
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

/* Edits */

typedef struct {
    const Ad *given;
    bool evaluates; /* each job gets the values that the expressions have in it */
    Walk *walk;
} Edit;

/* A new reference to the attributes that the job is to get; NULL on error. Even expressions that are stored as they are
 * get a trial, since the site's rules would otherwise meet a costly one in every job. */
static Ad *attributes_for(const Edit *edit, const Ad *job, GError **error)
{
    g_autoptr(Ad) attributes = edit->evaluates ? ad_new(NULL) : ad_ref(edit->given);

    for (size_t i = 0; i < ad_size(edit->given); i++) {
        const Attribute *attribute = ad_attribute(edit->given, i);
        if (!edit->evaluates && expr_as_literal(attribute->expr, &(Value){0}))
            continue;
        Cost cost;
        g_auto(Value) value = expr_eval_costed(attribute->expr, job, NULL, &cost);
        const char *limit = walk_charge(edit->walk, &cost);
        if (limit) {
            fail(error, "the value for %s %s; simplify it", name_text(attribute->name), limit);
            return NULL;
        }
        if (edit->evaluates)
            ad_set(attributes, attribute->name, expr_new_value(&value));
    }
    return g_steal_pointer(&attributes);
}

/* The job's ad as the edit would have it. NULL if that is refused. An administrator's own jobs are judged like
 * anyone's, or a personal pool would have no rules at all. */
static Ad *judge_edit(const Session *session, const Job *job, const Edit *edit, const AdmissionNotes *notes,
                      GError **error)
{
    g_autoptr(Ad) attributes = attributes_for(edit, job->ad, error);

    if (!attributes)
        return NULL;

    g_autoptr(Ad) edited = rights_own(&(Rights){.user = session->caller.user}, job->ad)
                               ? admission_edit(session->parts->rulebook.admission, job->ad, attributes, notes, error)
                               : admission_overrule(job->ad, attributes, error);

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
    if (!walk_read_unsliced(&walk, request->head, error))
        return false;

    Edit edit = {request->ads->pdata[0], ad_get_bool(request->head, FIELD(Evaluate), false), &walk};
    for (Job *job; (job = walk_next(&walk, queue_table(parts->queue)));) {
        bool is_allowed = rights_cover(&rights, job->ad);
        if (!is_allowed && walk_names_job(&walk))
            return fail(error, "permission denied: only the owner of job %d.%d or an administrator may change it",
                        job->id.cluster, job->id.proc);
        if (!is_allowed || job->leaving || !walk_admits_job(&walk, job))
            continue;
        Ad *ad = judge_edit(session, job, &edit, &notes, error);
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
        herald_announce_edits(&parts->herald, job->ad, edit.given);
        run_table_edit(parts->runs, job, edited->pdata[i]);
    }
    return reply_with_counts(session, shown, shown);
}

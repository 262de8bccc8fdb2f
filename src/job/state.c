#include "job/state.h"
#include "classad/inspect.h"
#include "job/amend.h"
#include "job/attr.h"
#include "job/cron.h"
#include "job/meter.h"
#include "job/outgrown.h"

#include <math.h>

JobStatus job_status(const Ad *job)
{
    return ad_get_int(job, ATTR(JobStatus), JOB_IDLE);
}

int64_t job_run(const Ad *job)
{
    return ad_get_int(job, ATTR(KunturRunId), 0);
}

bool job_is_waiting(const Ad *job)
{
    return job_status(job) == JOB_IDLE && !job_run(job);
}

bool job_is_stopping(const Ad *job)
{
    return job_run(job) && ad_get_string(job, ATTR(VacateReason), NULL);
}

bool job_is_over(const Ad *job)
{
    JobStatus status = job_status(job);

    return (status == JOB_COMPLETED || status == JOB_REMOVED) && !job_run(job);
}

bool job_is_local(const Ad *job)
{
    int64_t universe = ad_get_int(job, ATTR(JobUniverse), 0);

    return universe == JOB_UNIVERSE_SCHEDULER || universe == JOB_UNIVERSE_LOCAL;
}

static bool is_active(const Ad *job)
{
    JobStatus status = job_status(job);

    return status == JOB_RUNNING || status == JOB_SUSPENDED;
}

static bool has_executed(const Ad *job)
{
    return ad_get_int(job, ATTR(JobCurrentStartExecutingDate), -1) >= 0;
}

void job_plan_next_start(Ad *job, int64_t now)
{
    int64_t next;

    if (cron_is_scheduled(job) && cron_next_start(job, now, &next, NULL))
        ad_set_int(job, ATTR(DeferralTime), next);
}

static void emit(const Transition *transition, JobEvent event)
{
    transition->emit(event, transition->job, transition->now, transition->data);
}

static void enter(const Transition *transition, JobStatus status)
{
    ad_set_int(transition->job, ATTR(LastJobStatus), job_status(transition->job));
    ad_set_int(transition->job, ATTR(JobStatus), status);
    ad_set_int(transition->job, ATTR(EnteredCurrentStatus), transition->now);
    if (status == JOB_IDLE)
        job_plan_next_start(transition->job, transition->now);
}

/* Orders */

bool job_allows(const Ad *job, JobAction action)
{
    JobStatus status = job_status(job);

    switch (action) {
    case ACTION_HOLD:
        return status == JOB_IDLE || is_active(job);
    case ACTION_RELEASE:
        return status == JOB_HELD;
    case ACTION_REMOVE:
        return status != JOB_REMOVED;
    case ACTION_FORCE_REMOVE:
        return status == JOB_REMOVED;
    case ACTION_SUSPEND:
        return status == JOB_RUNNING && !job_is_stopping(job);
    case ACTION_CONTINUE:
        return status == JOB_SUSPENDED && !job_is_stopping(job);
    case ACTION_VACATE:
        return is_active(job) && !job_is_stopping(job);
    case ACTION_VACATE_FAST:
        return is_active(job);
    }
    return false;
}

/* The first cause for stopping a run is the one that counts. */
static void blame_eviction(Ad *job, const char *reason, ReasonCode code, int subcode)
{
    if (ad_get_string(job, ATTR(VacateReason), NULL))
        return;
    ad_set_string(job, ATTR(VacateReason), reason);
    ad_set_int(job, ATTR(VacateReasonCode), code);
    ad_set_int(job, ATTR(VacateReasonSubCode), subcode);
}

static void hold(const Transition *transition, const Order *order)
{
    enter(transition, JOB_HELD);
    ad_set_string(transition->job, ATTR(HoldReason), order->reason);
    ad_set_int(transition->job, ATTR(HoldReasonCode), order->code);
    ad_set_int(transition->job, ATTR(HoldReasonSubCode), order->subcode);
    amend_count(transition->job, ATTR(NumHolds), ATTR(NumHoldsByReason), order->code);
    amend_unset(transition->job, ATTR(ReleaseReason));
}

static void end_hold(const Transition *transition)
{
    /* This hold is over before its run has stopped, so it is not in the log yet. */
    if (job_run(transition->job))
        emit(transition, EVENT_HELD);
    amend_move(transition->job, ATTR(HoldReason), ATTR(LastHoldReason));
    amend_move(transition->job, ATTR(HoldReasonCode), ATTR(LastHoldReasonCode));
    amend_move(transition->job, ATTR(HoldReasonSubCode), ATTR(LastHoldReasonSubCode));
}

static void remove_job(const Transition *transition, const Order *order)
{
    enter(transition, JOB_REMOVED);
    ad_set_string(transition->job, ATTR(RemoveReason), order->reason);
}

/* A hold or a removal is logged once the job has stopped, as in HTCondor. */
static void announce_if_stopped(const Transition *transition)
{
    JobStatus status = job_status(transition->job);

    if (!job_run(transition->job) && (status == JOB_HELD || status == JOB_REMOVED))
        emit(transition, status == JOB_HELD ? EVENT_HELD : EVENT_ABORTED);
}

void job_act(const Transition *transition, const Order *order)
{
    Ad *job = transition->job;

    if (job_status(job) == JOB_HELD)
        end_hold(transition);
    else if (is_active(job) && order->action != ACTION_SUSPEND && order->action != ACTION_CONTINUE)
        blame_eviction(job, order->reason, order->code, order->subcode);

    switch (order->action) {
    case ACTION_HOLD:
        hold(transition, order);
        announce_if_stopped(transition);
        break;
    case ACTION_REMOVE:
        remove_job(transition, order);
        announce_if_stopped(transition);
        break;
    case ACTION_FORCE_REMOVE:
        ad_set_bool(job, ATTR(LeaveJobInQueue), false);
        break;
    case ACTION_RELEASE:
        enter(transition, JOB_IDLE);
        ad_set_string(job, ATTR(ReleaseReason), order->reason);
        emit(transition, EVENT_RELEASED);
        break;
    case ACTION_SUSPEND:
    case ACTION_CONTINUE:
        enter(transition, order->action == ACTION_SUSPEND ? JOB_SUSPENDED : JOB_RUNNING);
        break;
    case ACTION_VACATE:
    case ACTION_VACATE_FAST:
        break;
    }
}

/* Runs */

static void fix_value(Ad *job, Name name)
{
    const Expr *expr = ad_lookup(job, name);

    if (!expr || expr_as_literal(expr, &(Value){0}))
        return;
    g_auto(Value) value = ad_eval(job, name);
    ad_set(job, name, expr_new_value(&value));
}

void job_start(const Transition *transition, int64_t run, const char *slot)
{
    Ad *job = transition->job;

    /* The express lane and backfill went by the durations as they were while the job waited, so those count. */
    fix_value(job, ATTR(AllowedExecuteDuration));
    fix_value(job, ATTR(AllowedJobDuration));
    fix_value(job, ATTR(GlobalJobId));
    fix_value(job, ATTR(JobLeaseDuration)); /* a restarted server must find the lease that the keeper has */
    enter(transition, JOB_RUNNING);
    ad_set_int(job, ATTR(KunturRunId), run);
    ad_set_string(job, ATTR(RemoteHost), slot);
    ad_set_int(job, ATTR(CurrentHosts), 1);
    ad_set_int(job, ATTR(LastMatchTime), transition->now);
    amend_add_int(job, ATTR(JobRunCount), 1);
    amend_add_int(job, ATTR(NumJobMatches), 1);
    amend_add_int(job, ATTR(NumShadowStarts), 1);
    amend_unset(job, ATTR(VacateReason));
    amend_unset(job, ATTR(VacateReasonCode));
    amend_unset(job, ATTR(VacateReasonSubCode));
    meter_begin_run(job, transition->now);
}

/* A report can be late, since a worker keeps it while the server is away, and it is by the worker's clock.
 * One from well before the run was dated before the worker had heard of a step. */
static Transition as_of(const Transition *transition, double when)
{
    Transition dated = *transition;
    double start = ad_get_real(transition->job, ATTR(JobCurrentStartDate), 0);

    if (when >= start - 1)
        dated.now = (int64_t)fmin(fmax(when, start), (double)transition->now);
    return dated;
}

bool job_execute(const Transition *transition, int64_t when)
{
    Transition dated = as_of(transition, (double)when);

    if (has_executed(dated.job))
        return false;
    ad_set_int(dated.job, ATTR(JobCurrentStartExecutingDate), dated.now);
    amend_add_int(dated.job, ATTR(NumJobStarts), 1);
    emit(&dated, EVENT_EXECUTE);
    return true;
}

bool job_measure(const Transition *transition, const RunEnd *so_far)
{
    int64_t deadline = job_deadline(transition->job);
    bool grown = meter_read(transition->job, so_far);

    if (grown)
        emit(transition, EVENT_IMAGE_SIZE);
    return grown || job_deadline(transition->job) != deadline;
}

bool job_freeze(const Transition *transition, bool frozen, int64_t processes)
{
    if (!(frozen ? meter_suspend : meter_resume)(transition->job, transition->now))
        return false;
    ad_set_int(transition->job, ATTR(NumPids), processes);
    emit(transition, frozen ? EVENT_SUSPENDED : EVENT_UNSUSPENDED);
    return true;
}

/* When a job's own rules or the pool's stop it, HTCondor logs the hold or the removal alone. */
static bool was_stopped_by_rule(const Ad *job)
{
    int64_t code = ad_get_int(job, ATTR(VacateReasonCode), 0);

    return code == REASON_JOB_POLICY || code == REASON_SYSTEM_POLICY || code == REASON_JOB_DURATION ||
           code == REASON_EXECUTE_DURATION;
}

static void evict(const Transition *transition, const char *cause, ReasonCode code, int subcode)
{
    Ad *job = transition->job;

    blame_eviction(job, cause ? cause : "the worker gave the job back", code, subcode);
    ad_set_int(job, ATTR(LastVacateTime), transition->now);
    amend_count(job, ATTR(NumVacates), ATTR(NumVacatesByReason), ad_get_int(job, ATTR(VacateReasonCode), 0));
    if (!was_stopped_by_rule(job))
        emit(transition, EVENT_EVICTED);
}

static void evict_if_executed(const Transition *transition, const RunEnd *end)
{
    if (has_executed(transition->job))
        evict(transition, end->message, end->reason, 0);
}

static void note_exit(Ad *job, RunOutcome outcome, int code)
{
    bool by_signal = outcome == RUN_KILLED;

    ad_set_bool(job, ATTR(ExitBySignal), by_signal);
    ad_set_int(job, by_signal ? ATTR(ExitSignal) : ATTR(ExitCode), code);
    amend_unset(job, by_signal ? ATTR(ExitCode) : ATTR(ExitSignal));
    if (!by_signal && ad_get_int(job, ATTR(JobUniverse), 0) == JOB_UNIVERSE_SCHEDULER)
        ad_set_int(job, ATTR(ExitStatus), code);
}

static void complete(const Transition *transition)
{
    enter(transition, JOB_COMPLETED);
    ad_set_int(transition->job, ATTR(CompletionDate), transition->now);
    emit(transition, EVENT_TERMINATED);
}

static void end_by_exit(const Transition *transition, const RunEnd *end)
{
    Ad *job = transition->job;
    g_auto(Order) order = {0};

    note_exit(job, end->outcome, end->code);
    if (end->outcome == RUN_KILLED)
        ad_set_bool(job, ATTR(JobCoreDumped), end->core_dumped);
    amend_add_int(job, ATTR(CommittedTime), ad_get_int(job, ATTR(LastRemoteWallClockTime), 0));
    amend_add_int(job, ATTR(NumJobCompletions), 1);
    if (!job_rules_on_exit(transition->rules, job, &order)) {
        complete(transition);
    } else if (order.action == ACTION_HOLD) {
        hold(transition, &order);
    } else if (order.action == ACTION_REMOVE) {
        remove_job(transition, &order);
    } else {
        enter(transition, JOB_IDLE);
        ad_set_bool(job, ATTR(TerminatedAndRequeued), true);
        evict(transition, order.reason, order.code, order.subcode);
        ad_remove(job, ATTR(TerminatedAndRequeued));
    }
}

/* A failure without a code is the server's own, and no worker has seen the job. */
static void end_by_failure(const Transition *transition, const RunEnd *end)
{
    const char *cause = end->message ? end->message : "the job could not be started";

    if (end->reason == REASON_UNSPECIFIED) {
        amend_add_int(transition->job, ATTR(NumSystemHolds), 1);
    } else {
        amend_unset(transition->job, ATTR(VacateReason));
        blame_eviction(transition->job, cause, end->reason, end->code);
        emit(transition, EVENT_REMOTE_ERROR);
        evict(transition, cause, end->reason, end->code);
    }
    if (outgrown_enlarge(transition->job, end))
        enter(transition, JOB_IDLE);
    else
        hold(transition, &(Order){ACTION_HOLD, (char *)cause, end->reason, end->code});
}

void job_end_run(const Transition *transition, const RunEnd *end)
{
    Transition dated = as_of(transition, end->time);
    Ad *job = dated.job;

    /* As in HTCondor, or a rule that releases a job until its NumJobStarts is reached would never end. */
    if (end->outcome == RUN_FAILED && end->reason == REASON_CANNOT_EXECUTE)
        job_execute(&dated, dated.now);
    if (end->program_outcome)
        note_exit(job, end->program_outcome, end->program_code);
    meter_end_run(job, end, dated.now);
    amend_unset(job, ATTR(KunturRunId));
    amend_unset(job, ATTR(KunturInstance));
    amend_move(job, ATTR(RemoteHost), ATTR(LastRemoteHost));
    ad_set_int(job, ATTR(CurrentHosts), 0);

    if (!is_active(job)) {
        evict_if_executed(&dated, end);
    } else if (end->outcome == RUN_EVICTED) {
        enter(transition, JOB_IDLE);
        evict_if_executed(&dated, end);
    } else if (end->outcome == RUN_FAILED) {
        end_by_failure(&dated, end);
    } else {
        end_by_exit(&dated, end);
    }
    announce_if_stopped(transition);
}

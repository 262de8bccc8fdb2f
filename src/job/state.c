#include "job/state.h"
#include "job/attr.h"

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

bool job_is_over(const Ad *job)
{
    JobStatus status = job_status(job);

    return (status == JOB_COMPLETED || status == JOB_REMOVED) && !job_run(job);
}

static void add_int(Ad *job, Name name, int64_t amount)
{
    int64_t sum;

    if (!__builtin_add_overflow(ad_get_int(job, name, 0), amount, &sum))
        ad_set_int(job, name, sum);
}

static void add_real(Ad *job, Name name, double amount)
{
    ad_set_real(job, name, ad_get_real(job, name, 0) + amount);
}

/* What the cluster's ad has cannot be removed for one job, only masked. */
static void unset(Ad *job, Name name)
{
    ad_remove(job, name);
    if (ad_lookup(job, name))
        ad_set(job, name, expr_new_value(&(Value){.type = VALUE_UNDEFINED}));
}

static void move(Ad *job, Name from, Name to)
{
    const Expr *expr = ad_lookup(job, from);

    if (expr)
        ad_set(job, to, expr_ref(expr));
    unset(job, from);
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
}

void job_start(const Transition *transition, int64_t run, const char *slot, const Resources *grant)
{
    Ad *job = transition->job;
    g_auto(Value) global_id = ad_eval(job, ATTR(GlobalJobId));

    enter(transition, JOB_RUNNING);
    ad_set(job, ATTR(GlobalJobId), expr_new_value(&global_id));
    ad_set_int(job, ATTR(KunturRunId), run);
    ad_set_string(job, ATTR(RemoteHost), slot);
    ad_set_int(job, ATTR(CurrentHosts), 1);
    resources_provision(grant, job);
    if (!ad_lookup(job, ATTR(JobStartDate)))
        ad_set_int(job, ATTR(JobStartDate), transition->now);
    ad_set_int(job, ATTR(JobCurrentStartDate), transition->now);
    ad_set_int(job, ATTR(LastMatchTime), transition->now);
    add_int(job, ATTR(JobRunCount), 1);
    add_int(job, ATTR(NumJobMatches), 1);
    add_int(job, ATTR(NumShadowStarts), 1);
    unset(job, ATTR(JobCurrentStartExecutingDate));
    unset(job, ATTR(VacateReason));
    unset(job, ATTR(VacateReasonCode));
    unset(job, ATTR(VacateReasonSubCode));
}

static bool has_executed(const Ad *job)
{
    return ad_get_int(job, ATTR(JobCurrentStartExecutingDate), -1) >= 0;
}

/* A report can be late, since a worker keeps it while the server is away, and it is by the worker's clock. */
static Transition as_of(const Transition *transition, double when)
{
    Transition dated = *transition;
    double start = ad_get_real(transition->job, ATTR(JobCurrentStartDate), 0);

    dated.now = (int64_t)fmin(fmax(when, start), (double)transition->now);
    return dated;
}

bool job_execute(const Transition *transition, int64_t when)
{
    Transition dated = as_of(transition, (double)when);

    if (has_executed(dated.job))
        return false;
    ad_set_int(dated.job, ATTR(JobCurrentStartExecutingDate), dated.now);
    add_int(dated.job, ATTR(NumJobStarts), 1);
    emit(&dated, EVENT_EXECUTE);
    return true;
}

static void hold(const Transition *transition, const char *reason, ReasonCode code, int subcode)
{
    enter(transition, JOB_HELD);
    ad_set_string(transition->job, ATTR(HoldReason), reason);
    ad_set_int(transition->job, ATTR(HoldReasonCode), code);
    ad_set_int(transition->job, ATTR(HoldReasonSubCode), subcode);
    add_int(transition->job, ATTR(NumHolds), 1);
    unset(transition->job, ATTR(ReleaseReason));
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

static void record_usage(const Transition *transition, const RunEnd *end)
{
    static Expr *memory_usage;
    Ad *job = transition->job;
    double seconds = fmax(0, (double)transition->now - ad_get_real(job, ATTR(JobCurrentStartDate), 0));

    ad_set_real(job, ATTR(LastRemoteWallClockTime), seconds);
    add_real(job, ATTR(RemoteWallClockTime), seconds);
    add_real(job, ATTR(CumulativeSlotTime), seconds * ad_get_real(job, ATTR(CpusProvisioned), 1));
    ad_set_real(job, ATTR(RemoteUserCpu), end->user_cpu);
    ad_set_real(job, ATTR(RemoteSysCpu), end->system_cpu);
    add_real(job, ATTR(CumulativeRemoteUserCpu), end->user_cpu);
    add_real(job, ATTR(CumulativeRemoteSysCpu), end->system_cpu);
    if (end->peak_memory <= 0)
        return;
    if (!memory_usage)
        memory_usage = expr_parse("((ResidentSetSize + 1023) / 1024)", SYNTAX_OLD, NULL);
    ad_set_int(job, ATTR(ResidentSetSize), end->peak_memory);
    ad_set_int(job, ATTR(ImageSize), MAX(end->peak_memory, ad_get_int(job, ATTR(ImageSize), 0)));
    ad_set(job, ATTR(MemoryUsage), expr_ref(memory_usage));
}

static void complete(const Transition *transition, const RunEnd *end)
{
    Ad *job = transition->job;
    bool by_signal = end->outcome == RUN_KILLED;

    enter(transition, JOB_COMPLETED);
    ad_set_bool(job, ATTR(ExitBySignal), by_signal);
    ad_set_int(job, by_signal ? ATTR(ExitSignal) : ATTR(ExitCode), end->code);
    if (by_signal)
        ad_set_bool(job, ATTR(JobCoreDumped), end->core_dumped);
    ad_set_int(job, ATTR(CompletionDate), transition->now);
    add_int(job, ATTR(CommittedTime), ad_get_int(job, ATTR(LastRemoteWallClockTime), 0));
    add_int(job, ATTR(NumJobCompletions), 1);
    emit(transition, EVENT_TERMINATED);
}

static void evict(const Transition *transition, const RunEnd *end)
{
    if (!has_executed(transition->job))
        return;
    blame_eviction(transition->job, end->message ? end->message : "the worker gave the job back", end->reason, 0);
    ad_set_int(transition->job, ATTR(LastVacateTime), transition->now);
    add_int(transition->job, ATTR(NumVacates), 1);
    emit(transition, EVENT_EVICTED);
}

/* A hold or a removal is logged once the job has stopped, as in HTCondor. */
static void announce_if_stopped(const Transition *transition)
{
    JobStatus status = job_status(transition->job);

    if (!job_run(transition->job) && (status == JOB_HELD || status == JOB_REMOVED))
        emit(transition, status == JOB_HELD ? EVENT_HELD : EVENT_ABORTED);
}

void job_end_run(const Transition *transition, const RunEnd *end)
{
    Transition dated = as_of(transition, end->time);
    Ad *job = dated.job;

    record_usage(&dated, end);
    unset(job, ATTR(KunturRunId));
    move(job, ATTR(RemoteHost), ATTR(LastRemoteHost));
    ad_set_int(job, ATTR(CurrentHosts), 0);

    if (job_status(job) != JOB_RUNNING) {
        evict(&dated, end);
    } else if (end->outcome == RUN_FAILED) {
        hold(&dated, end->message ? end->message : "the job could not be started", end->reason, end->code);
        add_int(job, ATTR(NumSystemHolds), 1);
    } else if (end->outcome == RUN_EVICTED) {
        enter(&dated, JOB_IDLE);
        evict(&dated, end);
    } else {
        complete(&dated, end);
    }
    announce_if_stopped(transition);
}

bool job_allows(const Ad *job, JobAction action)
{
    JobStatus status = job_status(job);
    bool active = status == JOB_IDLE || status == JOB_RUNNING;

    switch (action) {
    case ACTION_HOLD:
        return active;
    case ACTION_RELEASE:
        return status == JOB_HELD;
    case ACTION_REMOVE:
        return active || status == JOB_HELD;
    default:
        return false;
    }
}

static void end_hold(const Transition *transition)
{
    /* This hold is over before its run has stopped, so it is not in the log yet. */
    if (job_run(transition->job))
        emit(transition, EVENT_HELD);
    move(transition->job, ATTR(HoldReason), ATTR(LastHoldReason));
    move(transition->job, ATTR(HoldReasonCode), ATTR(LastHoldReasonCode));
    move(transition->job, ATTR(HoldReasonSubCode), ATTR(LastHoldReasonSubCode));
}

void job_act(const Transition *transition, JobAction action, const char *reason, int subcode)
{
    Ad *job = transition->job;

    if (job_status(job) == JOB_HELD)
        end_hold(transition);
    else if (job_status(job) == JOB_RUNNING)
        blame_eviction(job, reason, action == ACTION_HOLD ? REASON_USER_REQUEST : REASON_JOB_REMOVED, subcode);

    switch (action) {
    case ACTION_HOLD:
        hold(transition, reason, REASON_USER_REQUEST, subcode);
        break;
    case ACTION_RELEASE:
        enter(transition, JOB_IDLE);
        ad_set_string(job, ATTR(ReleaseReason), reason);
        emit(transition, EVENT_RELEASED);
        break;
    case ACTION_REMOVE:
        enter(transition, JOB_REMOVED);
        ad_set_string(job, ATTR(RemoveReason), reason);
        break;
    default:
        g_assert_not_reached();
    }
    announce_if_stopped(transition);
}

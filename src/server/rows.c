#include "server/rows.h"
#include "base/clock.h"
#include "job/attr.h"
#include "job/state.h"
#include "sched/estimate.h"
#include "wire/message.h"

#include <math.h>

/* Why a job that has ended is still in the queue, for the caller to free; NULL if it is just on its way out. */
static char *log_trouble(const Herald *herald, const Job *job)
{
    return job->leaving ? herald_complaint(herald, job->ad) : NULL;
}

Ad *row_for_job(Sched *sched, const Herald *herald, const Job *job)
{
    Ad *row = ad_new(ad_parent(job->ad));
    g_autofree char *trouble = log_trouble(herald, job);

    ad_update(row, job->ad);
    ad_set_int(row, ATTR(ServerTime), (int64_t)clock_wall());
    ad_set_int(row, ATTR(JobCountPriority), sched_job_count_priority(sched, job->ad));
    if (trouble)
        ad_set_string(row, ATTR(KunturLogTrouble), trouble);
    return row;
}

static void explain(Ad *row, const char *reason, const char *format, ...) G_GNUC_PRINTF(3, 4);

static void explain(Ad *row, const char *reason, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ad_set_string(row, ATTR(Reason), reason);
    ad_set_string(row, ATTR(Message), message);
}

/* For the jobs on which the scheduler has nothing to say. */
static void explain_state(Ad *row, const Ad *job)
{
    const char *slot = ad_get_string(job, ATTR(RemoteHost), "");
    JobStatus status = job_status(job);

    if (status == JOB_HELD) {
        explain(row, "held", "It is held: %s. `kuntur release` lets it wait again.",
                ad_get_string(job, ATTR(HoldReason), ""));
    } else if (job_is_stopping(job)) {
        explain(row, status == JOB_REMOVED ? "removed" : "stopping", "It is being stopped on %s: %s.", slot,
                ad_get_string(job, ATTR(VacateReason), ""));
    } else if (status == JOB_SUSPENDED) {
        explain(row, "suspended", "It is suspended on %s. `kuntur continue` lets it go on.", slot);
    } else if (status == JOB_RUNNING) {
        explain(row, "running", "It is running on %s.", slot);
    } else if (job_is_over(job)) {
        explain(row, status == JOB_REMOVED ? "removed" : "completed",
                "It has ended, and stays in the queue until its leave_in_queue is false and its log is written.");
    } else if (ad_get_real(job, ATTR(DeferralTime), 0) > clock_wall()) {
        explain(row, "deferred", "Its deferral_time has not come.");
    } else {
        explain(row, "pool_limit", "It runs beside the server once its requirements and %s allow it.",
                ad_get_int(job, ATTR(JobUniverse), 0) == JOB_UNIVERSE_LOCAL ? "START_LOCAL_UNIVERSE"
                                                                            : "START_SCHEDULER_UNIVERSE");
    }
}

static void estimate(Ad *row, Sched *sched, const SchedJob *job)
{
    static const double year_9999 = 253370764800;
    g_autoptr(GString) basis = g_string_new(NULL);
    double time = sched_estimate_start(sched, job, wait_reason_named(ad_get_string(row, ATTR(Reason), "")), basis);

    if (!isnan(time))
        ad_set_int(row, name_intern("EstimatedStart"), llround(fmin(time, year_9999)));
    ad_set_string(row, name_intern("EstimateBasis"), basis->str);
}

static bool is_with_scheduler(const Job *job)
{
    return job->scheduled && !job_run(job->ad);
}

Ad *row_without_estimate(Sched *sched, const Herald *herald, const Job *job)
{
    Ad *row = ad_new(NULL);
    g_autofree char *id = g_strdup_printf("%d.%d", job->id.cluster, job->id.proc);
    g_autofree char *trouble = log_trouble(herald, job);

    ad_set_string(row, ATTR(JobId), id);
    ad_set_int(row, ATTR(ClusterId), job->id.cluster);
    ad_set_int(row, ATTR(ProcId), job->id.proc);
    ad_set_int(row, ATTR(JobStatus), job_status(job->ad));
    ad_set_string(row, ATTR(Owner), ad_get_string(job->ad, ATTR(Owner), ""));
    ad_set_string(row, ATTR(Submitter),
                  job->scheduled ? sched_job_submitter(job->scheduled) : ad_get_string(job->ad, ATTR(User), ""));
    if (is_with_scheduler(job)) {
        SchedWhy why = sched_why(sched, job->scheduled);
        explain(row, wait_reason_word(why.reason), "%s", why.message);
    } else if (trouble) {
        explain(row, job_status(job->ad) == JOB_REMOVED ? "removed" : "completed", "It has ended, but the server %s.",
                trouble);
    } else {
        explain_state(row, job->ad);
    }
    return row;
}

Ad *row_for_reason(Sched *sched, const Herald *herald, const Job *job)
{
    Ad *row = row_without_estimate(sched, herald, job);

    if (is_with_scheduler(job))
        estimate(row, sched, job->scheduled);
    return row;
}

RowMaker *row_maker_for_reasons(const Ad *request)
{
    g_auto(Value) wanted = ad_eval(request, FIELD(Attributes));

    return wanted.type != VALUE_AD || ad_lookup(wanted.ad, name_intern("EstimatedStart")) ? row_for_reason
                                                                                          : row_without_estimate;
}

#include "job/phase.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "job/state.h"

static bool has_succeeded(const Ad *job)
{
    return !ad_get_bool(job, ATTR(ExitBySignal), false) &&
           ad_get_int(job, ATTR(ExitCode), 0) == ad_get_int(job, ATTR(JobSuccessExitCode), 0);
}

JobPhase job_phase(const Ad *job)
{
    switch (job_status(job)) {
    case JOB_IDLE:
        return PHASE_WAITING;
    case JOB_HELD:
        return PHASE_HELD;
    case JOB_COMPLETED:
        return has_succeeded(job) ? PHASE_SUCCEEDED : PHASE_FAILED;
    case JOB_REMOVED:
        return PHASE_REMOVED;
    default:
        return PHASE_RUNNING;
    }
}

#include "web/job_states.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "job/state.h"

const char *const state_words[SHOWN_COUNT] = {"waiting", "running", "held", "suspended", "done"};
const char *const outcome_words[PHASES] = {
    [PHASE_SUCCEEDED] = "succeeded", [PHASE_FAILED] = "failed", [PHASE_REMOVED] = "removed"};

ShownState shown_state_of(const Ad *job)
{
    switch (job_status(job)) {
    case JOB_IDLE:
        return SHOWN_WAITING;
    case JOB_RUNNING:
        return SHOWN_RUNNING;
    case JOB_HELD:
        return SHOWN_HELD;
    case JOB_SUSPENDED:
        return SHOWN_SUSPENDED;
    default:
        return SHOWN_DONE;
    }
}

bool job_runs_dag(const Ad *job)
{
    return ad_lookup(job, ATTR(DAG_NodesTotal)) && ad_get_int(job, ATTR(JobUniverse), 0) == JOB_UNIVERSE_SCHEDULER;
}

int32_t job_parent_dag(const Ad *job)
{
    int64_t dag = ad_get_int(job, ATTR(DAGManJobId), 0);

    return dag > 0 && dag <= INT32_MAX ? (int32_t)dag : 0;
}

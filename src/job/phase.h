/* Where a job stands, in the terms of someone who waits for it. */
#pragma once
#include "classad/ad.h"

/* The wire carries these numbers. */
typedef enum {
    PHASE_UNSEEN,
    PHASE_WAITING,
    PHASE_RUNNING, /* also while it is suspended, or removed and not yet stopped */
    PHASE_HELD,
    PHASE_SUCCEEDED,
    PHASE_FAILED, /* by a signal, or an exit code other than its success_exit_code */
    PHASE_REMOVED,
    PHASE_LOST, /* it has left the queue, and the history does not say how */
    PHASES
} JobPhase;

JobPhase job_phase(const Ad *job);

static inline bool phase_is_final(JobPhase phase)
{
    return phase >= PHASE_SUCCEEDED;
}

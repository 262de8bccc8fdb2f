/* The job state machine. A job's whole state is in its ad; these functions change the ad and say which events that
 * makes. Acting on the new state (storing it, scheduling it, stopping its run) is the caller's work.
 *
 *          start           exits
 *   IDLE --------> RUNNING ------> COMPLETED      hold:    IDLE or RUNNING -> HELD
 *     ^               | |                         release: HELD -> IDLE
 *     +--- evicted ---+ +--------> HELD           remove:  IDLE, RUNNING or HELD -> REMOVED
 *                       cannot start
 *
 * A hold or a removal changes the status at once, but the run lingers until its worker reports that no process is
 * left. Until then the job can neither start again nor leave the queue. */
#pragma once
#include "job/event.h"
#include "job/resources.h"
#include "job/run.h"

typedef struct {
    Ad *job;
    int64_t now;
    /* Called for each event, while the ad is as that event left it. */
    void (*emit)(JobEvent event, const Ad *job, int64_t when, void *data);
    void *data;
} Transition;

JobStatus job_status(const Ad *job);

/* The id of the run that the job has, lingering or not; else 0. */
int64_t job_run(const Ad *job);

/* Whether the job is waiting for a start. */
bool job_is_waiting(const Ad *job);

/* Whether nothing more can happen to the job. */
bool job_is_over(const Ad *job);

/* For a waiting job. `slot` is a name such as slot1_3@node1. */
void job_start(const Transition *transition, int64_t run, const char *slot, const Resources *grant);

/* The run's program began at `when`. Returns false, and does nothing, if that is already known. */
bool job_execute(const Transition *transition, int64_t when);

void job_end_run(const Transition *transition, const RunEnd *end);

bool job_allows(const Ad *job, JobAction action);

/* For an action that the job allows. */
void job_act(const Transition *transition, JobAction action, const char *reason, int subcode);

/* The job state machine. A job's whole state is in its ad; these functions change the ad and say which events that
 * makes. Acting on the new state (storing it, scheduling it, stopping its run) is the caller's work.
 *
 *          start           exits
 *   IDLE --------> RUNNING ------> COMPLETED      hold:     IDLE, RUNNING or SUSPENDED -> HELD
 *     ^               | |                         release:  HELD -> IDLE
 *     +--- evicted ---+ +--------> HELD           remove:   any -> REMOVED
 *        or to be run      cannot start, or       suspend:  RUNNING -> SUSPENDED, and continue back
 *        again             breaks a rule          vacate:   RUNNING or SUSPENDED, until the run ends
 *
 * A hold or a removal changes the status at once, but the run lingers until its worker reports that no process is
 * left. Until then the job can neither start again nor leave the queue. */
#pragma once
#include "job/event.h"
#include "job/rules.h"
#include "job/run.h"

typedef struct {
    Ad *job;
    int64_t now;
    const JobRules *rules;
    /* Called for each event, while the ad is as that event left it. */
    void (*emit)(JobEvent event, const Ad *job, int64_t when, void *data);
    void *data;
} Transition;

JobStatus job_status(const Ad *job);

/* The id of the run that the job has, lingering or not; else 0. */
int64_t job_run(const Ad *job);

/* Whether the job is waiting for a start. */
bool job_is_waiting(const Ad *job);

/* Whether the job has a run that is to be stopped. */
bool job_is_stopping(const Ad *job);

/* Whether the job has ended for good, and has no run. */
bool job_is_over(const Ad *job);

/* Whether it runs beside the server, on no machine of the pool: the local and scheduler universes. */
bool job_is_local(const Ad *job);

/* Sets the DeferralTime of a job that has a cron schedule. The transitions do this whenever a job comes to wait. */
void job_plan_next_start(Ad *job, int64_t now);

/* For a waiting job. `slot` is a name such as slot1_3@node1. */
void job_start(const Transition *transition, int64_t run, const char *slot);

/* What a worker reports. Each returns false if that is nothing new, or nothing that must be stored. */
bool job_execute(const Transition *transition, int64_t when);
bool job_measure(const Transition *transition, const RunEnd *so_far);
bool job_freeze(const Transition *transition, bool frozen, int64_t processes);

void job_end_run(const Transition *transition, const RunEnd *end);

bool job_allows(const Ad *job, JobAction action);

/* For an action that the job allows. */
void job_act(const Transition *transition, const Order *order);

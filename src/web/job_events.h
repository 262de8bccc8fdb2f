/* What has happened to jobs. The pool's latest events are kept in memory, and a job's ad dates the last of each kind,
 * so every job has a story, whether or not it has an event log, which is its user's file and not the server's to read.
 */
#pragma once
#include "job/id.h"
#include "web/job_states.h"

typedef struct JobEvents JobEvents;

typedef enum {
    STEP_SUBMITTED,
    STEP_STARTED,
    STEP_EVICTED,
    STEP_HELD,
    STEP_RELEASED,
    STEP_SUSPENDED,
    STEP_CONTINUED,
    STEP_COMPLETED,
    STEP_REMOVED,
    STEP_COUNT
} StepKind;

extern const char *const step_words[STEP_COUNT];

typedef struct {
    JobId job;
    int64_t time;
    StepKind kind;
    Expr *detail; /* a string: a slot or a reason, as it stood in the ad; or NULL */
} JobStep;

typedef struct {
    int64_t steps[STEP_COUNT];
    int64_t outcomes[PHASES];
} StepCounts;

JobEvents *job_events_new(void);
void job_events_free(JobEvents *events);

/* A job has changed. `before` is SHOWN_COUNT if it is new. */
void job_events_note(JobEvents *events, JobId id, ShownState before, const Ad *job);

/* Keeps the ad for a while, since the history has it only after the next commit. */
void job_events_note_leaver(JobEvents *events, JobId id, const Ad *job);

/* Borrowed; NULL unless it is one of the last to leave. */
const Ad *job_events_leaver(const JobEvents *events, JobId selector);

/* A new array of JobStep, oldest first, which borrows from both arguments. */
GArray *job_events_of_job(const JobEvents *events, const Ad *job);

const StepCounts *job_events_counts(const JobEvents *events);

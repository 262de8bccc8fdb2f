/* Whether a machine goes on running a job: PREEMPT, the retirement time and WANT_HOLD, over what the job has used. */
#pragma once
#include "job/run.h"
#include "worker/terms.h"

typedef struct {
    RunEnd use;      /* its amounts so far */
    double started;  /* since the epoch */
    double run_time; /* seconds since then, less those that it was frozen */
    bool frozen;
} Conduct;

typedef struct {
    bool retiring;      /* PREEMPT has been true, which is not taken back */
    RunOutcome outcome; /* 0 while the job may run on; else RUN_EVICTED, or RUN_FAILED for a hold */
    int subcode;
    char *message; /* the owner frees it */
} Ruling;

/* Brings up to date a ruling that began zeroed and has no outcome yet. */
void ruling_review(Ruling *ruling, const Terms *terms, const Ad *job, const Ad *slot, const Conduct *conduct);

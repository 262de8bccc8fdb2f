/* The scheduler that docs/scheduling.md describes, without classes, caches or sleep: each decision tries every job on
 * every machine and recounts everything from the rig. It takes only priorities from the real one. It knows no surplus,
 * reservations or preemption. */
#pragma once
#include "rig.h"

typedef struct {
    Job *job; /* NULL if none can start */
    Machine *machine;
    Resources grant;

    /* For the log. */
    double time;
    bool express;
    double rate;       /* its submitter's SUBMITTER_START_RATE then */
    bool pool_is_slow; /* JOB_START_DELAY was set */
} Decision;

/* `log` holds the Decision of each start so far. */
Decision naive_decide(Rig *rig, const GArray *log);

/* The reason word for a job that waits. */
const char *naive_reason(Rig *rig, const GArray *log, Job *job);

Resources naive_free(const Rig *rig, const Machine *machine);

/* Checks that the job that has just started leaves every machine, cap, quota and limit unexceeded. */
void naive_assert_within_bounds(Rig *rig, const Job *job);

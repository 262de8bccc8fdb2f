/* How many jobs wait or are held for each reason. One job answers for each run of like jobs, so a million cost what
 * one does. The work is bounded: beyond the bound runs are judged by their gates and sizes alone, and beyond a second
 * one their jobs count as WAITS_UNEXAMINED. The totals are always right. */
#pragma once
#include "sched/reason.h"
#include "sched/sched.h"

typedef struct {
    const char *submitter; /* lives as long as the scheduler; NULL for the pool */
    int64_t jobs[WAIT_REASON_COUNT];
} WaitCounts;

typedef struct {
    WaitCounts pool;
    GArray *submitters; /* of WaitCounts, for each who has such a job */
    bool is_rough;      /* a bound was reached */
} WaitCensus;

/* As of now. Take all starts first. Jobs of the local and scheduler universes are not counted. */
WaitCensus sched_count_waiting(Sched *sched);

void wait_census_clear(WaitCensus *census);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitCensus, wait_census_clear)

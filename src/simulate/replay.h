/* Drives the scheduler through a workload on a virtual clock, as the server drives it. At each instant, in this order:
 * runs end, in the order of their starts; jobs are submitted; every start is taken; every eviction is carried out, and
 * then the starts that it allows. The clock moves on to the next end, submission or time that the scheduler asks for.
 *
 * A replay always ends: it gives up on the jobs that nothing but time could start, and on those that are evicted for
 * ever. Times are the trace's own seconds. */
#pragma once
#include "simulate/scenario.h"
#include "simulate/workload.h"

enum {
    REPLAY_PATIENCE = 8 * 86400, /* seconds of asking in vain with nothing left to run or submit: over a week */
    REPLAY_MOST_EVICTIONS = 100, /* of one job, after the last submission */
};

/* One run of a job. */
typedef struct {
    guint job; /* an index of the workload's jobs */
    guint machine;
    double start, end;
    int32_t cores;
    int32_t group; /* an index of the schedule's groups */
    enum { STINT_COMPLETED, STINT_CUT_SHORT /* by its duration limit */, STINT_EVICTED } ending;
} Stint;

/* The jobs that never ran to an end, for one reason. */
typedef struct {
    const char *reason; /* "too_wide", "refused", "evicted", or a word of `kuntur why` */
    guint count;
    guint example; /* an index of the workload's jobs */
    char *message; /* about that one */
} Casualties;

typedef struct {
    const Workload *workload;
    const Scenario *scenario;
    GArray *stints;     /* in the order of their ends */
    GArray *casualties; /* in the order found */
    GPtrArray *groups;  /* their names: "<none>", then those of GROUP_NAMES */
} Schedule;

/* The result borrows the first two. After a wake-up that leads to nothing, the next is put off until `step` seconds
 * have passed; with 0, each is kept. */
Schedule *replay_workload(const Workload *workload, Scenario *scenario, double step, const Progress *progress);
void schedule_free(Schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

static inline const Stint *schedule_stint(const Schedule *schedule, guint index)
{
    return &g_array_index(schedule->stints, Stint, index);
}

/* From the job's submission to the start of this run. */
static inline double stint_wait(const Schedule *schedule, const Stint *stint)
{
    return stint->start - workload_job(schedule->workload, stint->job)->submit_time;
}

/* The jobs that are in the queue but out of the running: held, or deferred until a time. */
#pragma once
#include "sched/board.h"

struct Aside {
    Submitter *submitter;
    double until; /* INFINITY if it is held */
    GSequenceIter *place;
};

/* The jobs are kept in a GSequence, soonest first. Sets the job's state. */
void aside_add(GSequence *jobs, Board *board, SchedJob *job, double until);
void aside_remove(Board *board, SchedJob *job);

/* NULL if there is none. */
SchedJob *aside_first(GSequence *jobs);

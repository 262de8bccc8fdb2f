/* What the scheduler is told that a kind's workers are like. Until one has joined, that is a hopeful guess from this
 * machine and the kind's size; from then on it is the ad of the latest to join. */
#pragma once
#include "glidein/kind.h"
#include "sched/sched.h"

#include <event2/event.h>

typedef struct WorkerLikeness WorkerLikeness;

/* Borrows its arguments. The likeness has no prospect until likeness_guess has done its work. */
WorkerLikeness *likeness_new(struct event_base *loop, Sched *sched, const GlideinKind *kind);
void likeness_free(WorkerLikeness *likeness);

/* Runs `kuntur glidein describe` beside the loop. */
void likeness_guess(WorkerLikeness *likeness, const char *domain);
void likeness_learn(WorkerLikeness *likeness, const Ad *worker);

/* Each is borrowed, and may be NULL. The second says why the latest guess failed. */
SchedProspect *likeness_prospect(const WorkerLikeness *likeness);
const char *likeness_problem(const WorkerLikeness *likeness);

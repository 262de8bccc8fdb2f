/* Why a job waits: the scheduler's own checks of matches, gates and seats, put to one job in the order of the reasons.
 */
#pragma once
#include "sched/preempt.h"
#include "sched/reserve.h"

typedef struct Explainer Explainer;

/* Borrows them all. */
Explainer *explainer_new(Board *board, const Reservations *reservations, const Preemptor *preemptor);
void explainer_free(Explainer *explainer);

/* As sched_why. */
SchedWhy explainer_why(Explainer *explainer, const SchedJob *job);

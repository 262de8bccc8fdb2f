/* When a waiting job will start, as far as the settings and the queue's history tell. */
#pragma once
#include "sched/reason.h"
#include "sched/sched.h"

/* For a job that waits or is held for that reason; NAN if nothing supports an estimate. Either way it appends to
 * `basis` what the answer rests on. Asking about each of a million like jobs costs little more than asking once. */
double sched_estimate_start(Sched *sched, const SchedJob *job, WaitReason reason, GString *basis);

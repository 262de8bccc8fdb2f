/* For `why`: a closed gate or a refused seat in words. Each function appends sentences to `text`, and returns the
 * reason. */
#pragma once
#include "sched/gate.h"
#include "sched/preempt.h"
#include "sched/reason.h"

WaitReason obstacle_explain_gate(Board *board, Gate gate, const SchedJob *job, double weight, GString *text);

/* For a job that is beyond its group's allocation. */
WaitReason obstacle_explain_borrowing(Board *board, const Group *group, GString *text);

/* For a job that the machine or ghost matches. */
WaitReason obstacle_explain_seat(Board *board, const Preemptor *preemptor, Seat seat, const SchedJob *job,
                                 SchedMachine *machine, GString *text);

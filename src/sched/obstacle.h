/* For `why`: a closed gate or a refused seat in words. Each function appends sentences to `text`, and returns the
 * reason word. */
#pragma once
#include "sched/gate.h"
#include "sched/preempt.h"

const char *obstacle_explain_gate(Board *board, Gate gate, const SchedJob *job, double weight, GString *text);

/* For a job that is beyond its group's allocation. */
const char *obstacle_explain_borrowing(Board *board, const Group *group, GString *text);

/* For a job that the machine or ghost matches. */
const char *obstacle_explain_seat(Board *board, const Preemptor *preemptor, Seat seat, const SchedJob *job,
                                  SchedMachine *machine, GString *text);

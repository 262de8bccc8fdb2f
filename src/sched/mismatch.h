/* For `why`: what keeps a job and the machines apart. Each function appends sentences to `text`. */
#pragma once
#include "sched/board.h"
#include "sched/reason.h"

/* For a job that no machine would take even if it were empty. */
WaitReason mismatch_explain(Board *board, const SchedJob *job, GString *text);

/* For a job that these machines would take if they were empty: what they lack now. */
void mismatch_explain_shortage(Board *board, const SchedJob *job, const GPtrArray *machines, GString *text);

/* Borrowed. */
const char *machine_name(const SchedMachine *machine);

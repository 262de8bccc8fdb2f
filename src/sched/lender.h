/* A group may borrow the quota that others cannot use, but not the machines that they wait for. */
#pragma once
#include "sched/board.h"

/* Whether another group, below its allocation, has a job that would start on the machine but for outsiders' jobs. */
bool lender_awaits(Board *board, const Group *borrower, const SchedMachine *machine);

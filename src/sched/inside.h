/* For the questions that are declared outside sched.h. */
#pragma once
#include "sched/board.h"
#include "sched/sched.h"

Board *sched_board(Sched *sched);

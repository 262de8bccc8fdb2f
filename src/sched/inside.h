/* For the questions that are declared outside sched.h. */
#pragma once
#include "sched/board.h"
#include "sched/sched.h"

/* The board is a scheduler's first member. */
static inline Board *sched_board(Sched *sched)
{
    return (Board *)sched;
}

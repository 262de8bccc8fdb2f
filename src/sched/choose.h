/* Who goes next, and where. */
#pragma once
#include "sched/seat.h"

typedef struct {
    SchedJob *job;
    Turn turn;
    Claim *claim; /* a draft, for the caller to open or free */
} Choice;

/* False if no job can start; the caller checks the pool's gates. Starts nothing, but parks each queue and puts to sleep
 * each class that it finds blocked. */
bool choose_next(Board *board, Choice *choice);

/* Starts the job, and counts the start against its submitter and the rates. */
void choice_carry_out(Board *board, const Choice *choice);

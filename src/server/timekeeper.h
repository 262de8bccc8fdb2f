/* The pool's time. It follows a step of the machine's clock only between two turns of the loop, and the dates from
 * which durations are counted move with it: those of running jobs, and the scheduler's. */
#pragma once
#include "server/runs.h"

/* Takes up the time where the last server left it, unless the machine has booted since, so that a step made meanwhile
 * is followed like any other. It must precede every use of the clock. */
bool timekeeper_resume(Store *store, Journal *journal, GError **error);

void timekeeper_follow(Journal *journal, RunTable *runs, Sched *sched);

/* Who goes next, and where. */
#pragma once
#include "sched/backlog.h"

typedef struct {
    SchedJob *job;
    SchedMachine *machine;
    Resources grant;
} Choice;

/* False if no job can start. Starts nothing, but puts to sleep each class that it finds blocked. */
bool choose_next(Classes *classes, const Ledger *ledger, Choice *choice);

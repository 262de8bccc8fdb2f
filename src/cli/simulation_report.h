/* The report of `kuntur simulate`, as tables on standard output. */
#pragma once
#include "simulate/figures.h"

enum { MOST_POLICIES = 2 };

/* Takes an array of Figures: one for each policy, and all of one workload. */
void simulation_report_print(const GPtrArray *all);

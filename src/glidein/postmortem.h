/* The logs of the allocations' workers, and what they tell of one that failed. */
#pragma once
#include "glidein/planner.h"

/* In the home. The caller frees each. */
char *postmortem_folder(void);
char *postmortem_log(const Allocation *allocation);

/* Keeps the log as the kind's latest failure, and returns a new sentence with its last words. */
char *postmortem_examine(const Allocation *allocation);

/* For one that did not fail. */
void postmortem_discard(const Allocation *allocation);

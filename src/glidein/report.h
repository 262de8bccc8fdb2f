/* How a kind of glide-in stands, for people. */
#pragma once
#include "glidein/planner.h"

/* A new ad: the kind's, with how many allocations are Pending, Starting, Running and Ending, their SlurmJobs, and if
 * there is any such thing Slurm's PendingReason, a Problem, the Failures in a row and the seconds until a retry,
 * RetryIn. `problem` may be NULL, and comes before any that the planner knows. */
Ad *report_squad(const Planner *planner, const Squad *squad, const char *problem, double now);

/* The same as sentences for `why`. The caller frees them. */
char *report_in_words(const Ad *report);

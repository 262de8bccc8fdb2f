/* Holds the clusters whose own expressions have run into a limit of evaluation (classad/curb.h). A cluster goes whole,
 * because its jobs share those expressions, and to try each job would cost the limit again. */
#pragma once
#include "server/runs.h"

/* Returns whether it held a job. */
bool runaways_hold(Queue *queue, RunTable *runs);

/* How a followed job ended, in the words that `run`, `watch` and `wait` share. */
#pragma once
#include "job/phase.h"

/* What follows "job 1.0", such as "exited with status 3". It takes a final phase and its row (client/roster.h). */
void job_end_append(GString *out, JobPhase phase, const Ad *row);

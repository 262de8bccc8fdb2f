/* What a job's ad asks of the process that runs it: how to start it and how to stop it.
 * `slot` is the dynamic slot's ad, chained to the machine's. */
#pragma once
#include "classad/eval.h"
#include "proc/spawn.h"

/* The result names `scratch` but does not create it. NULL if the ad cannot be run. */
Program *program_for_job(const Ad *job, const Ad *slot, const char *scratch, GError **error);

/* The signal for a JobAction; for any other value, the job's KillSig. */
int program_stop_signal(const Ad *job, int action);

/* The seconds from that signal to SIGKILL. */
double program_vacate_time(const Ad *job, const Ad *slot);

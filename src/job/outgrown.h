/* A job that was stopped for using more memory or disk than it asked for, and may run again with more. */
#pragma once
#include "job/run.h"

/* Whether a machine stopped the job for outgrowing its slot, and if so which request was too small. */
bool outgrown_request(const RunEnd *end, Name *request);

/* Sets the next of the larger requests that retry_request_memory or retry_request_disk allow, for such a job.
 * False if it is no such job, or there is none. */
bool outgrown_enlarge(Ad *job, const RunEnd *end);

/* What a job has used, as HTCondor's attributes count it: for the run at hand, and over all runs. */
#pragma once
#include "job/run.h"

void meter_begin_run(Ad *job, int64_t now);

/* Takes in the amounts so far. Returns whether the job's memory has grown enough to tell its log. */
bool meter_read(Ad *job, const RunEnd *so_far);

/* Each returns false, and does nothing, if the job is already so. */
bool meter_suspend(Ad *job, int64_t now);
bool meter_resume(Ad *job, int64_t now);

void meter_end_run(Ad *job, const RunEnd *end, int64_t now);

/* The job with the totals that it would have if its run, if any, ended now. The caller releases it. */
Ad *meter_as_of(const Ad *job, int64_t now);

/* Moves the dates from which the current run is timed. */
void meter_step_time(Ad *job, int64_t seconds);

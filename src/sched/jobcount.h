/* JobCountPriority. A job's serial is the number of jobs that its submitter had submitted before it. With the times of
 * the submissions it gives the priority at any moment, so no job is ever updated. */
#pragma once
#include "sched/submitter.h"

/* Stamps a job that shares its parent with the rest of its submission. The first job's stamp goes into that parent,
 * where it serves all that follow from the same submitter. */
void job_stamp_serial(Ad *job, int64_t serial);

/* 0 if the job has no stamp. */
int64_t job_serial(const Ad *job);

/* How many of the jobs before this serial are within the window. */
int64_t job_count_before(const Ledger *ledger, Submitter *submitter, int64_t serial);

int64_t job_count_priority(const Ledger *ledger, Submitter *submitter, int64_t serial);

/* The last serial that the throttle lets pass now. */
int64_t job_count_last_unthrottled(const Ledger *ledger, Submitter *submitter);

/* When the throttle will let a serial pass that it now holds back. INFINITY if never. */
double job_count_release_time(const Ledger *ledger, Submitter *submitter, int64_t serial);

/* When one of the submitter's submissions next leaves the window; INFINITY if none is in it. */
double job_count_next_change(const Ledger *ledger, Submitter *submitter);

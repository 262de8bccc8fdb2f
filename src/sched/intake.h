/* Submissions: the counts of queued jobs by which one is refused, and the record of those that were admitted. */
#pragma once
#include "sched/board.h"

typedef struct Intake Intake;

/* Borrows the board. */
Intake *intake_new(Board *board);
void intake_free(Intake *intake);

/* Counts a job of any state into the queue (1) or out of it (-1). */
void intake_count_job(Intake *intake, const Ad *job, int jobs);

/* As sched_count_local_job, sched_admit and sched_take_submissions. */
void intake_count_local_job(Intake *intake, const void *owner, const Ad *ad, bool is_queued);
bool intake_admit(Intake *intake, const GPtrArray *jobs, GError **error);
GArray *intake_take_submissions(Intake *intake);

/* Some of the queue's jobs, such as one user's: how many are in each state, and where to look for them. It keeps only
 * which stretches of ids have any, so a cluster of a million jobs costs it a few thousand entries. */
#pragma once
#include "job/id.h"
#include "web/job_states.h"

enum { STRETCH_SIZE = 256 };

/* A zeroed one is empty, and an empty one owns nothing. */
typedef struct {
    int64_t jobs[SHOWN_COUNT];
    int64_t failed;
    GTree *stretches[SHOWN_COUNT];
} JobSubset;

/* `jobs` is 1 or -1. */
void subset_count(JobSubset *subset, JobId id, ShownState state, bool has_failed, int jobs);
void subset_clear(JobSubset *subset);

/* In the next two, SHOWN_COUNT stands for any state. */
int64_t subset_size(const JobSubset *subset, ShownState state);

/* Moves the id forward to the first stretch that has such a job, unless it is in one. False if there is none. */
bool subset_seek(const JobSubset *subset, ShownState state, JobId *id);

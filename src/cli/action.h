/* The commands that change the state of jobs. They differ in their flags and in these words. */
#pragma once
#include "cli/args.h"
#include "job/status.h"

typedef struct {
    JobAction action;
    const char *verb;    /* "Couldn't find/remove all jobs" */
    const char *done;    /* "Job 1.0 marked for removal" */
    const char *refused; /* "Job 1.0 already marked for removal" */
} Action;

/* The flags of all these commands; a command may add the last two of these. */
extern const Flag action_flags[];
enum { ACTION_FLAG_ALL = 1, ACTION_FLAG_CONSTRAINT, ACTION_FLAG_REASON, ACTION_FLAG_SUBCODE, ACTION_FLAG_HELD };

#define ACTION_USAGE "[FLAGS] [CLUSTER[.PROC] | OWNER]..."

/* Returns HTCondor's exit status: 1 if none of the jobs named by id changed, or none of the others. */
int action_run(const Action *action, Args *args, GError **error);

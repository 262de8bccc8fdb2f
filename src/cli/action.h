/* The commands that change the state of jobs. They differ in their flags and in these words. */
#pragma once
#include "cli/this_pool.h"
#include "job/status.h"

typedef struct Action Action;

struct Action {
    JobAction action;
    const char *verb;     /* "Couldn't find/remove all jobs" */
    const char *done;     /* "Job 1.0 marked for removal" */
    const char *refused;  /* "Job 1.0 already marked for removal" */
    const Action *forced; /* what ACTION_FLAG_FORCE makes of it */
};

/* The flags of all these commands, which have the first two ids. A command may add the others. */
extern const Flag action_flags[];
enum {
    ACTION_FLAG_ALL = 1,
    ACTION_FLAG_CONSTRAINT,
    ACTION_FLAG_REASON,
    ACTION_FLAG_SUBCODE,
    ACTION_FLAG_HELD,
    ACTION_FLAG_FORCE
};

#define ACTION_REASON_FLAG                                                         \
    {                                                                              \
        ACTION_FLAG_REASON, "r|eason", "TEXT", "why, for the job's ad and its log" \
    }
#define ACTION_USAGE "[FLAGS] [CLUSTER[.PROC] | OWNER]..."

/* Returns HTCondor's exit status: 1 if none of the jobs named by id changed, or none of the others. */
int action_run(const Action *action, Args *args, GError **error);

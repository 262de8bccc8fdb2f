/* Removes the jobs that `kuntur run` gives up, and tries again if the server cannot be asked just now. */
#pragma once
#include "base/error.h"
#include "job/id.h"

typedef struct {
    GArray *ids;        /* of JobId: those that are still to go */
    const char *reason; /* of the latest */
    int failures;       /* in a row */
    double next_try;
} RunRemoval;

RunRemoval run_removal_new(void);
void run_removal_clear(RunRemoval *removal);

/* Borrows the reason, which follows "was removed: ". */
void run_removal_add(RunRemoval *removal, JobId id, const char *reason);

/* Asks the server, if there is cause and it is time. Fails only after several tries. */
bool run_removal_proceed(RunRemoval *removal, GError **error);

static inline bool run_removal_is_done(const RunRemoval *removal)
{
    return !removal->ids->len;
}

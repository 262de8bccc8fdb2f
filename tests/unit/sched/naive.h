/* The policy done the obvious way: every waiting job against every machine, whole expressions, nothing remembered.
 * It takes each submitter's Priority and Floor from the scheduler, and all else from the rig. */
#pragma once
#include "rig.h"

typedef struct {
    Job *job; /* NULL if none can start */
    Machine *machine;
    Resources grant;
} Decision;

/* `started` has the job of each start so far, in order. */
Decision naive_decide(Rig *rig, const GPtrArray *started);

/* The machine's total less what the rig has seen granted. */
Resources naive_free(const Rig *rig, const Machine *machine);

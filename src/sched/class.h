/* The classes of waiting jobs. A class that has no job that could start is put to sleep on what blocked it, and costs
 * a decision nothing until that changes. */
#pragma once
#include "sched/line.h"
#include "sched/match.h"

typedef enum {
    CLASS_AWAKE,
    CLASS_AWAITS_ROOM,          /* a change in what some machine has free */
    CLASS_AWAITS_ROOM_OR_CLOCK, /* that, or the next second */
    CLASS_AWAITS_MACHINE,       /* no machine of the pool can ever match */
    CLASS_RETIRED,              /* it has no job, and is kept for its verdicts */
    CLASS_STATE_COUNT,
} ClassState;

typedef struct {
    Signature signature;
    Verdicts verdicts;
    Place *queues;        /* a line of ClassQueue: one for each submitter, unless it is parked */
    unsigned queue_count; /* the parked ones included */
    ClassState state;
    GList link; /* among the classes in that state */

    /* What the latest search found in its way. In a sleeping class, each job requests at least one of the shortages. */
    GArray *shortages;    /* of Resources: requests for which no matching machine had room */
    bool refused_for_now; /* by a term that reads the clock or the dice */
} JobClass;

typedef struct {
    Matcher *matcher;
    const Pool *pool;
    GHashTable *by_signature;
    GQueue in_state[CLASS_STATE_COUNT];
} Classes;

/* Borrows both. */
Classes *classes_new(Matcher *matcher, const Pool *pool);

/* No job may be left. */
void classes_free(Classes *classes);

/* Makes the class if it is new, and then empties the caller's signature. */
JobClass *classes_find(Classes *classes, Signature *signature);

/* For a class that has lost its last job. In a pool that keeps up, the next job is likely to be of the same. */
void classes_retire(Classes *classes, JobClass *class);

/* Verdicts rest on the policy, so call this before it changes. */
void classes_drop_retired(Classes *classes);

static inline bool classes_have_jobs(const Classes *classes)
{
    return g_hash_table_size(classes->by_signature) > classes->in_state[CLASS_RETIRED].length;
}

/* Searching a class: begin, ask for room, and if nothing can start put it to sleep. */
void class_begin_search(JobClass *class);

/* A matching machine with room for the request. If there is none, the class notes the shortage. */
const SchedMachine *classes_find_room(Classes *classes, JobClass *class, const Resources *request);
void classes_put_to_sleep(Classes *classes, JobClass *class);

/* False if no machine of the pool can match, whatever the time and whatever it has free. */
bool classes_may_match(Classes *classes, JobClass *class);

/* The events that wake classes. */
void classes_on_new_job(Classes *classes, JobClass *class);
void classes_on_new_second(Classes *classes);
void classes_on_new_machine(Classes *classes, SchedMachine *machine);
void classes_on_machine_change(Classes *classes, SchedMachine *machine);

/* Drops the verdicts on a class of machines that is about to be freed. */
void classes_forget_machines(Classes *classes, const MachineClass *machines);

/* One machine: what it has free, the ads that say so, and ghosts of it. The pool makes and owns it. */
#pragma once
#include "sched/sched.h"
#include "sched/signature.h"
#include "sched/stock.h"

typedef struct {
    Signature signature;
    GArray *stock; /* only its names hold for the whole class */
    unsigned machines;
    GList link; /* in the pool's class_list */
} MachineClass;

/* What a job is given. */
typedef struct {
    Resources amounts;
    GArray *portions; /* of custom resources */
} Grant;

void grant_clear(Grant *grant);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grant, grant_clear)

/* The place in the order of the job for which a machine is reserved; see seat_holder_awaits. */
typedef struct {
    uint64_t era; /* the board's, in which this holds; 0 if it is unknown */
    struct Submitter *submitter;
    int64_t priority;
    JobId id;
} Hold;

struct SchedMachine {
    /* What a search for a seat reads of each machine that it passes. */
    Resources free;
    MachineClass *class;
    const SchedJob *reserved_for;
    Hold hold;

    Resources total;
    GArray *stock;
    uint64_t serial; /* in order of arrival */
    void *owner;
    Ad *ad;
    Ad *current;          /* see machine_current_ad */
    GArray *departures;   /* see machine_free_time; NULL after each change */
    GQueue jobs;          /* of SchedJob: those running here */
    GList link;           /* in the pool's machines */
    guint index;          /* there */
    uint64_t last_change; /* its number among the pool's changes */
    double weight;
    bool weighs_cores;   /* a job's weight here is just its cores */
    SchedMachine *empty; /* see machine_when_empty */

    /* Kept by claims and preemption. */
    GHashTable *kinds; /* a kind of job (see job_kind) -> how many run here */
    unsigned leaving;  /* how many of its jobs are being stopped */
    GQueue promised;   /* of Claim: what newcomers will hold once those have left */
};

/* The machine's ad with what is free now as its Cpus, Memory, Disk and custom resources. Borrowed until that changes.
 */
const Ad *machine_current_ad(SchedMachine *machine);

/* A new child of the machine's ad, which may be NULL, for a slot that holds the grant. */
Ad *machine_slot_ad(const SchedMachine *machine, const Grant *grant);

/* A ghost is a machine in no pool, on which to try out what would fit if jobs came or went. It shares all else with the
 * real one, which must not change meanwhile. */
typedef SchedMachine Ghost;

Ghost *ghost_new(const SchedMachine *machine);
void ghost_free(Ghost *ghost);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ghost, ghost_free)

void ghost_take(Ghost *ghost, const Grant *grant);
void ghost_give_back(Ghost *ghost, const Grant *grant);

/* A ghost with everything free, borrowed. */
Ghost *machine_when_empty(SchedMachine *machine);

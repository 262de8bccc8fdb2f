/* The pool of machines: what each has free, its class, and an index that finds the tightest fit for a request. */
#pragma once
#include "sched/fault.h"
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

struct SchedMachine {
    Resources free, total;
    GArray *stock;
    uint64_t serial; /* in order of arrival */
    MachineClass *class;
    void *owner;
    Ad *ad;
    Ad *current;          /* see machine_current_ad */
    GArray *departures;   /* see seat_free_time; NULL after each change */
    GQueue jobs;          /* of SchedJob: those running here */
    GList link;           /* in the pool's machines */
    guint index;          /* there */
    uint64_t last_change; /* its number among the pool's changes */
    double weight;
    bool weighs_cores;   /* a job's weight here is just its cores */
    SchedMachine *empty; /* see machine_when_empty */

    /* Kept by claims, reservations and preemption. */
    GHashTable *kinds; /* a kind of job (see job_kind) -> how many run here */
    const SchedJob *reserved_for;
    unsigned leaving; /* how many of its jobs are being stopped */
    GQueue promised;  /* of Claim: what newcomers will hold once those have left */
};

/* How many of its latest changes a pool remembers. */
enum { POOL_MEMORY = 8192 };

typedef struct {
    const Policy *policy;
    const World *world;
    Faults *faults;
    Signer *signer;
    GQueue machines;     /* in order of arrival */
    GQueue models;       /* see pool_add_model */
    GTree *with_room;    /* those with some of everything free, tightest first */
    GHashTable *classes; /* Signature -> MachineClass */
    GQueue class_list;
    GPtrArray *emptied; /* classes that lost their last machine; removing them frees them */
    unsigned ranking;   /* how many machines have a Rank other than 0 */
    uint64_t arrivals;
    double weight, cores;
    unsigned custom_weights; /* how many machines do not weigh jobs by their cores */
    Resources largest;       /* the most of each resource on any machine */
    Resources least_free;    /* no machine has less */

    /* The machine of change number n is at n % POOL_MEMORY. It may have left the pool since. */
    uint64_t changes;
    SchedMachine *changed[POOL_MEMORY];
} Pool;

/* Borrows them all. */
Pool *pool_new(const Policy *policy, const World *world, Faults *faults, Signer *signer);
void pool_free(Pool *pool);

SchedMachine *pool_add(Pool *pool, const Ad *ad, void *owner);
void pool_remove(Pool *pool, SchedMachine *machine);

/* Removes that many of the last to arrive. */
void pool_remove_latest(Pool *pool, guint count);

/* A model has a class and a weight, so it can be matched, but it takes no job and counts in no total. */
SchedMachine *pool_add_model(Pool *pool, const Ad *ad);
void pool_remove_model(Pool *pool, SchedMachine *model);

/* Signs every machine again. One whose signature is unchanged keeps its class, and so its verdicts. */
void pool_reclassify(Pool *pool);

/* Weighs every machine again. */
void pool_follow_policy(Pool *pool);

/* The weight of a grant. The machine and the job may be NULL. */
double pool_weigh(const Pool *pool, const SchedMachine *machine, const Grant *grant, const Ad *job);

/* Call it after a change in what a machine is reserved for. The next two call it themselves. */
void pool_note_change(Pool *pool, SchedMachine *machine);

void pool_take(Pool *pool, SchedMachine *machine, const Grant *grant);
void pool_give_back(Pool *pool, SchedMachine *machine, const Grant *grant);

/* Visits the machines with room for a request, tightest fit first: fewest free cores, then memory, then disk, then
 * the first to arrive. The pool must not change meanwhile. */
typedef struct {
    GTree *tree;
    GTreeNode *next;
    Resources request;
} FitIter;

FitIter pool_fits(const Pool *pool, const Resources *request);
SchedMachine *fit_iter_next(FitIter *iter);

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

/* The pool of machines: their classes and totals, and an index that finds the tightest fit for a request. */
#pragma once
#include "sched/fault.h"
#include "sched/machine.h"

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

/* Call it after a change in what a machine is reserved for, or in its departures. The next two call it themselves. */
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

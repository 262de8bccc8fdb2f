/* The pool of machines: what each has free, its class, and an index that finds the tightest fit for a request. */
#pragma once
#include "sched/sched.h"
#include "sched/signature.h"

typedef struct {
    Signature signature;
    unsigned machines;
    GList link; /* in the pool's class_list */
} MachineClass;

struct SchedMachine {
    Resources free;
    uint64_t serial; /* in order of arrival */
    MachineClass *class;
    void *owner;
    Ad *ad;
    Ad *current; /* see machine_current_ad */
    GQueue jobs; /* of SchedJob: those running here */
    GList link;  /* in the pool's machines */
};

typedef struct {
    Signer *signer;
    GQueue machines;     /* in order of arrival */
    GTree *with_room;    /* those with some of everything free, tightest first */
    GHashTable *classes; /* Signature -> MachineClass */
    GQueue class_list;
    GPtrArray *emptied; /* classes that lost their last machine; removing them frees them */
    unsigned ranking;   /* how many machines have a Rank other than 0 */
    uint64_t arrivals;
} Pool;

/* Borrows the signer. */
Pool *pool_new(Signer *signer);
void pool_free(Pool *pool);

SchedMachine *pool_add(Pool *pool, const Ad *ad, void *owner);
void pool_remove(Pool *pool, SchedMachine *machine);

/* Signs every machine again. One whose signature is unchanged keeps its class, and so its verdicts. */
void pool_reclassify(Pool *pool);

void pool_take(Pool *pool, SchedMachine *machine, const Resources *grant);
void pool_give_back(Pool *pool, SchedMachine *machine, const Resources *grant);

/* Visits the machines with room for a request, tightest fit first: fewest free cores, then memory, then disk, then
 * the first to arrive. The pool must not change meanwhile. */
typedef struct {
    GTree *tree;
    GTreeNode *next;
    Resources request;
} FitIter;

FitIter pool_fits(const Pool *pool, const Resources *request);
SchedMachine *fit_iter_next(FitIter *iter);

/* The machine's ad with what is free now as its Cpus, Memory and Disk. Borrowed until that changes. */
const Ad *machine_current_ad(SchedMachine *machine);

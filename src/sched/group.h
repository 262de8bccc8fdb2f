/* The tree of accounting groups and their quotas. The root is <none>, which has the whole pool.
 *
 * Each group stands for two things: its subtree, and the jobs of the submitters who are directly in it. The latter have
 * as their own quota what the children's leave. */
#pragma once
#include "sched/policy.h"

/* Weights are reals, and a tenth of 30 must still be room for 3. */
#define WEIGHT_TOLERANCE 1e-9

typedef struct Group Group;

struct Group {
    const GroupPolicy *policy;
    Group *parent;
    GPtrArray *children;
    double subtree_quota, quota;
    bool is_scaled_down; /* its quota and its siblings' add up to too much */
    double subtree_in_use, in_use;
    unsigned subtree_jobs;

    /* Its own jobs: what they use or wait for, and what quota and surplus give them of that. */
    double demand, allocated;
    double unmet; /* scratch: the subtree's demand that would take surplus */

    /* Kept by the ledger, the backlog and the order of turns. */
    GPtrArray *submitters;
    int64_t last_start_serial;
    GQueue parked;
    double key;
    uint64_t key_version; /* 0 if the key is out of date */
    bool key_failed;
};

/* An array of Group that owns them: the root, then those of the policy in its order. Borrows the policy. */
GPtrArray *groups_new(const Policy *policy);

void groups_assign_quotas(GPtrArray *groups, bool oversubscribes, double pool_weight);

/* Sets what is allocated to each from the demands. */
void groups_allocate(GPtrArray *groups);

/* `jobs` is 1 or -1. */
void group_count_job(Group *group, int jobs, double weight);

/* Of the group and its ancestors that take no surplus, the one with the least room left, which no lending can widen.
 * NULL if all take surplus. */
Group *group_tightest_cap(Group *group);

static inline double group_room(const Group *cap)
{
    return cap->subtree_quota - cap->subtree_in_use;
}

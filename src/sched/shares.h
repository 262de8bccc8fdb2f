/* How the pool is shared out now: what submitters, groups and limits have, against what they are due. It costs a pass
 * over those, and none over the jobs. */
#pragma once
#include "sched/sched.h"

typedef struct {
    const char *name; /* lives as long as the scheduler */
    guint group;      /* an index into the groups; 0 for none */
    double in_use;
    /* What it would have if its group's part of the machines that are there were dealt out afresh: its floor, and
     * beyond that shares in inverse proportion to priority, but no more than it asks for or its ceiling allows. */
    double fair_share;
    double priority, real_priority, factor;
    double floor, ceiling; /* 0 and INFINITY for none */
    double weight_seconds;
} SubmitterShare;

/* The amounts cover the subtree. */
typedef struct {
    char *name;
    guint parent;
    double quota, in_use, demand;
    bool accepts_surplus;
} GroupShare;

typedef struct {
    char *name;
    double in_use, most;
} LimitShare;

typedef struct {
    GArray *submitters; /* of SubmitterShare */
    GArray *groups;     /* of GroupShare, parents first; the first is the root, whose quota is the pool */
    GArray *limits;     /* of LimitShare: those that jobs name, fullest first */
    double capacity;    /* the weight of the machines that are there; the root's quota also counts prospects */
} Shares;

Shares sched_shares(Sched *sched);
void shares_clear(Shares *shares);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shares, shares_clear)

/* The submitter of any job, queued or not. The name lives as long as the scheduler. */
const char *sched_submitter_of(Sched *sched, const Ad *job);

/* Whom a waiting job may evict from one machine, and the fewest of them that will make room. */
#pragma once
#include "sched/seat.h"

typedef struct {
    SchedJob *job;
    bool by_rank; /* the machine prefers the newcomer; else it is by priority */
    double rank;  /* PREEMPTION_RANK */
} Victim;

typedef struct {
    Claim *claim;    /* a draft of the newcomer's */
    GArray *victims; /* empty if jobs that are leaving anyway make the room */
    Match match;
} Ouster;

/* NULL if no eviction that is allowed makes room there. */
Ouster *ouster_plan(Board *board, const Contender *newcomer, SchedMachine *machine);
void ouster_free(Ouster *ouster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ouster, ouster_free)

/* When the jobs that the newcomer could evict there, but for MaxJobRetirementTime, will have retired. -INFINITY if
 * there are none. */
double ouster_retirement_end(Board *board, const Contender *newcomer, SchedMachine *machine);

/* By the fewest victims, the newcomer's ranks of the machine, rank before priority, and then PREEMPTION_RANK. */
bool ouster_is_better(const Ouster *ouster, const Ouster *other);

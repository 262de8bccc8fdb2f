/* What every decision reads: the waiting jobs, the machines and the accounts. */
#pragma once
#include "sched/backlog.h"
#include "sched/rule.h"

#include <math.h>

typedef struct {
    Policy *policy; /* all parts borrow it, so a new one is moved into it */
    World world;
    double clock; /* the driver's, which unlike the ledger's may step back */
    Signer *signer;
    Faults *faults;
    Ledger *ledger;
    Rules *rules;
    Limits *limits;
    Pool *pool;
    Matcher *matcher;
    Classes *classes;
    Backlog *backlog;

    unsigned running, reserved_machines, promises;
    int closed_machines;         /* connected, but draining or off, and so not in the pool */
    unsigned running_with_end;   /* those that have a duration limit */
    GQueue unplaced;             /* the running jobs that are on no machine */
    GQueue parked_by_kind;       /* the queues that max_per_machine keeps off every machine with room */
    Tally starts;                /* for JOB_START_DELAY */
    uint64_t allocation_version; /* the ledger's, when the groups' allocations were last worked out */
    uint64_t era;                /* rises when machines come or go, the policy changes, or the backlog is filed anew */
    double recheck_time;         /* when something that the latest search ran into may pass */
    GQueue prospects;
    double foresight; /* in a rehearsal, a rate holds a job back only if it does for longer than this */
} Board;

/* Takes over the policy. No job may be left at the end. */
void board_init(Board *board, Policy *policy, double now);
void board_clear(Board *board);

void board_set_policy(Board *board, Policy *policy);
void board_set_time(Board *board, double now);

SchedMachine *board_add_machine(Board *board, const Ad *ad, void *owner);

/* Call the first after adding a job to the backlog, and the second after adding or removing a machine. */
void board_update_classes(Board *board);
void board_follow_pool(Board *board);

static inline double board_next_second(const Board *board)
{
    return (double)board->world.now + 1;
}

static inline void board_recheck_at(Board *board, double time)
{
    board->recheck_time = fmin(board->recheck_time, time);
}

/* The least that a request can weigh on any machine. */
static inline double board_least_weight(const Board *board, const Resources *request)
{
    return board->pool->custom_weights ? 1000 * WEIGHT_TOLERANCE : (double)request->amount[RESOURCE_CPUS];
}

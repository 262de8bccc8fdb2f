/* The machines that a waiting job could have, and what keeps it off them now. `why` puts this in words, and the census
 * counts it. */
#pragma once
#include "sched/seat.h"

typedef struct {
    GPtrArray *machines;  /* that would take the job if they were empty, or do now */
    GPtrArray *prospects; /* likewise */
    double weight;        /* the least that it would have on one of them */
} Scope;

Scope scope_empty(void);
void scope_clear(Scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

/* Looks at every machine. */
void scope_survey(Scope *scope, Board *board, const SchedJob *job);

static inline bool scope_is_empty(const Scope *scope)
{
    return scope->machines->len + scope->prospects->len == 0;
}

/* A machine's refusal. One that has no room may have a second reason to refuse, which would outlast the first. */
typedef struct {
    Seat seat;
    SchedMachine *machine;
    bool has_room;
} Refusal;

/* For a job whose gates are open. Fills in the best of its bids. */
Refusal scope_refusal(const Scope *scope, Board *board, const SchedJob *job, Bid *bid);

/* Whether it is the claims of other groups that keep such a bid waiting, rather than the size of the pool. */
bool bid_yields_to_groups(Board *board, const Bid *bid);

/* Prospects: the kinds of machine that can be had on demand. Quotas and `why` reckon with all that could be up. */
#pragma once
#include "sched/board.h"

struct SchedProspect {
    SchedMachine *model; /* in no pool */
    unsigned most, present;
    char *news;
};

/* As sched_add_prospect and sched_remove_prospect. */
SchedProspect *prospect_add(Board *board, const Ad *ad, unsigned most);
void prospect_remove(Board *board, SchedProspect *prospect);

/* Counts a machine into (1) or out of (-1) its prospect, if it has one. */
void prospects_count_machine(Board *board, const SchedMachine *machine, int machines);

static inline unsigned prospect_absent(const SchedProspect *prospect)
{
    return prospect->most - MIN(prospect->present, prospect->most);
}

/* The weight of the pool with every machine up that could be. */
double prospects_full_weight(const Board *board);

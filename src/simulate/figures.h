/* What a schedule comes to: for the whole pool, for each user and for each group. */
#pragma once
#include "simulate/replay.h"

/* A job's wait lasts until its last start, so it includes the runs that were evicted. So do the core-seconds. */
typedef struct {
    const char *name; /* borrowed from the schedule */
    guint index;      /* of the user or the group */
    guint jobs;       /* that ran to an end; the waits are 0 if there were none */
    double core_seconds, share;
    double median_wait, high_wait /* the 95th percentile, by nearest rank */, longest_wait;
} PartyFigures;

typedef struct {
    const Schedule *schedule;
    PartyFigures all;
    GArray *users, *groups; /* of PartyFigures, in the workload's and the schedule's order */
    double begin, end;      /* the first submission of a job that ran, and the last end */
    double utilisation;     /* of the cores, between those times */
    guint too_wide, refused, unfinished /* all other casualties */;
    guint cut_short, evictions;
    double lost_core_seconds; /* to evictions */
} Figures;

/* Borrows the schedule. */
Figures *figures_new(const Schedule *schedule);
void figures_free(Figures *figures);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Figures, figures_free)

/* A new array of pointers to the same figures: the largest share first, then by name. */
GPtrArray *figures_by_share(const GArray *parties);

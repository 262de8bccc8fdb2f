/* What the groups get of the pool as things stand, and their order. */
#pragma once
#include "sched/board.h"

/* What the submitter's waiting jobs would weigh, of those that some machine could run; it stops counting at the pool.
 */
double quota_waiting_weight(Board *board, const Submitter *submitter);

/* What the group's quota and the surplus give its own jobs, of what they use or wait for. */
double quota_allocated(Board *board, const Group *group);

/* Whether the group's own jobs have the quota or the surplus for this much more. */
bool quota_covers(Board *board, const Group *group, double weight);

/* The smallest goes first. */
double quota_sort_key(Board *board, Group *group);

/* By key, then by the latest start, then by the oldest waiting job. <none> is last. */
bool quota_group_precedes(Board *board, Group *group, Group *other);

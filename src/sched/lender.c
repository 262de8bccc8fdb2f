#include "sched/lender.h"
#include "sched/gate.h"
#include "sched/quota.h"
#include "sched/seat.h"

typedef struct {
    Board *board;
    Bid bid;
    Ghost *machine;
} Trial;

static bool would_start(const Need *need, void *data)
{
    Trial *trial = data;
    Match match;

    return bid_covers(trial->board, &trial->bid, need) &&
           seat_suits(trial->board, &trial->bid, need, trial->machine, &match) == SEAT_FREE;
}

static bool queue_would_start(Board *board, const ClassQueue *queue, Ghost *machine)
{
    const Need *least = &queue->place.need;
    Bid bids[MOST_BIDS];

    if (gate_check(board, queue, least, board_least_weight(board, &least->request)) != GATE_OPEN)
        return false;
    for (guint i = 0, count = bids_of_queue(board, queue, bids); i < count; i++) {
        Trial trial = {board, bids[i], machine};
        if (bids[i].turn.stage == STAGE_ALLOCATED && line_first(queue->batches, would_start, &trial))
            return true;
    }
    return false;
}

/* Whether a job of the group could start there within its allocation, were it not for the jobs of other groups. */
static bool group_awaits(Board *board, const Group *group, const SchedMachine *machine)
{
    g_autoptr(Ghost) ghost = ghost_new(machine);

    for (GList *link = machine->jobs.head; link; link = link->next) {
        const Claim *claim = job_of_link(link)->claim;
        if (claim->submitter->group != group)
            ghost_give_back(ghost, &claim->grant);
    }
    for (guint i = 0; i < group->submitters->len; i++) {
        const Submitter *submitter = group->submitters->pdata[i];
        for (const GList *link = submitter->queues.head; link; link = link->next) {
            if (queue_would_start(board, link->data, ghost))
                return true;
        }
    }
    return false;
}

bool lender_awaits(Board *board, const Group *borrower, const SchedMachine *machine)
{
    const GPtrArray *groups = board->ledger->groups;

    for (guint i = 1; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        if (group != borrower && group->in_use + WEIGHT_TOLERANCE < quota_allocated(board, group) &&
            group_awaits(board, group, machine))
            return true;
    }
    return false;
}

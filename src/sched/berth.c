#include "sched/berth.h"

typedef struct {
    SchedMachine *machine;
    double time;      /* when it is sure to have room */
    double readiness; /* how much of the request is free, by the scarcest part */
} Berth;

static Berth survey(const Board *board, SchedMachine *machine, const Resources *request)
{
    Berth berth = {machine, board->running_with_end > 0 ? seat_free_time(machine, request) : INFINITY, 1};

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        berth.readiness =
            MIN(berth.readiness, (double)machine->free.amount[resource] / (double)request->amount[resource]);
    return berth;
}

static bool is_better(const Berth *berth, const Berth *other)
{
    if (berth->time != other->time)
        return berth->time < other->time;
    if (berth->readiness != other->readiness)
        return berth->readiness > other->readiness;
    return berth->machine->serial < other->machine->serial;
}

static void consider(Board *board, const Contender *contender, SchedMachine *machine, Berth *best)
{
    const Need *need = &contender->job->batch->place.need;
    Match match;

    if (machine->reserved_for)
        return;

    Berth berth = survey(board, machine, &need->request);
    if ((!best->machine || is_better(&berth, best)) &&
        seat_suits(board, &contender->bid, need, machine_when_empty(machine), &match) == SEAT_FREE)
        *best = berth;
}

/* Where no job has a duration limit, any machine with room is better than all the full ones, and those are all alike
 * unless they are overfilled. */
SchedMachine *berth_choose(Board *board, const Contender *contender)
{
    bool times_differ = board->running_with_end > 0;
    Berth best = {.readiness = -INFINITY};

    for (GTreeNode *node = g_tree_node_first(board->pool->with_room); node && !times_differ;
         node = g_tree_node_next(node))
        consider(board, contender, g_tree_node_value(node), &best);
    for (const GList *link = board->pool->machines.head; link && (times_differ || best.readiness < 0);
         link = link->next)
        consider(board, contender, link->data, &best);
    return best.machine;
}

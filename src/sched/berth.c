#include "sched/berth.h"
#include "sched/departure.h"

enum { MOST_RANKINGS = 16 };

typedef struct {
    double time;      /* when the machine is sure to have room */
    double readiness; /* how much of the request is free, by the scarcest part */
    uint64_t serial;
    SchedMachine *machine;
} Berth;

/* Worse than any machine. */
static const Berth no_berth = {INFINITY, -INFINITY, 0, NULL};

/* A knock-out tournament. Of n machines, each stands at n plus its index, and place i has the better of 2i and 2i+1. */
typedef struct {
    Resources request;
    uint64_t changes; /* the pool's, when it was last brought up to date */
    Berth places[];
} Ranking;

struct Berths {
    Board *board;
    GQueue rankings;   /* the latest used first */
    uint64_t arrivals; /* the pool's, and the number of its machines, when these were made */
    guint machines;
};

Berths *berths_new(Board *board)
{
    Berths *berths = g_new0(Berths, 1);

    berths->board = board;
    return berths;
}

void berths_free(Berths *berths)
{
    g_queue_clear_full(&berths->rankings, g_free);
    g_free(berths);
}

static Berth survey(const Board *board, SchedMachine *machine, const Resources *request)
{
    if (machine->reserved_for)
        return no_berth;

    double time = board->running_with_end > 0 ? machine_free_time(machine, request) : INFINITY;
    Berth berth = {time, 1, machine->serial, machine};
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
    return berth->serial < other->serial;
}

static size_t winner_below(const Ranking *ranking, size_t place)
{
    return 2 * place + is_better(&ranking->places[2 * place + 1], &ranking->places[2 * place]);
}

static void rank_all(const Berths *berths, Ranking *ranking)
{
    for (const GList *link = berths->board->pool->machines.head; link; link = link->next) {
        SchedMachine *machine = link->data;
        ranking->places[berths->machines + machine->index] = survey(berths->board, machine, &ranking->request);
    }
    for (size_t place = berths->machines - 1; place > 0; place--)
        ranking->places[place] = ranking->places[winner_below(ranking, place)];
    ranking->changes = berths->board->pool->changes;
}

static Ranking *ranking_new(const Berths *berths, const Resources *request)
{
    Ranking *ranking = g_malloc(sizeof(Ranking) + 2 * sizeof(Berth) * berths->machines);

    ranking->request = *request;
    rank_all(berths, ranking);
    return ranking;
}

static void rank_again(const Berths *berths, Ranking *ranking, SchedMachine *machine)
{
    size_t place = berths->machines + machine->index;

    ranking->places[place] = survey(berths->board, machine, &ranking->request);
    while ((place /= 2) > 0) {
        const Berth *winner = &ranking->places[winner_below(ranking, place)];
        if (winner->machine != machine && winner->machine == ranking->places[place].machine)
            return;
        ranking->places[place] = *winner;
    }
}

static void catch_up(const Berths *berths, Ranking *ranking)
{
    const Pool *pool = berths->board->pool;

    if (pool->changes - ranking->changes > POOL_MEMORY)
        rank_all(berths, ranking);
    for (; ranking->changes < pool->changes; ranking->changes++) {
        SchedMachine *machine = pool->changed[ranking->changes % POOL_MEMORY];
        if (machine->last_change == ranking->changes)
            rank_again(berths, ranking, machine);
    }
}

static int compare_requests(const void *ranking, const void *request)
{
    return memcmp(&((const Ranking *)ranking)->request, request, sizeof(Resources));
}

/* What every machine has free decides nothing, so requests that differ only in that share a ranking. */
static const Ranking *find_ranking(Berths *berths, Resources request)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (request.amount[resource] <= berths->board->pool->least_free.amount[resource])
            request.amount[resource] = 1;
    }

    GList *link = g_queue_find_custom(&berths->rankings, &request, compare_requests);
    if (link) {
        g_queue_unlink(&berths->rankings, link);
        g_queue_push_head_link(&berths->rankings, link);
        catch_up(berths, link->data);
        return link->data;
    }
    if (berths->rankings.length == MOST_RANKINGS)
        g_free(g_queue_pop_tail(&berths->rankings));
    g_queue_push_head(&berths->rankings, ranking_new(berths, &request));
    return berths->rankings.head->data;
}

static void search(const Berths *berths, const Ranking *ranking, size_t place, const Contender *contender, Berth *best)
{
    const Berth *berth = &ranking->places[place];
    Match match;

    if (!is_better(berth, best))
        return;
    if (place < berths->machines) {
        size_t winner = winner_below(ranking, place);
        search(berths, ranking, winner, contender, best);
        search(berths, ranking, winner ^ 1, contender, best);
    } else if (seat_suits(berths->board, &contender->bid, &contender->job->batch->place.need,
                          machine_when_empty(berth->machine), &match) == SEAT_FREE) {
        *best = *berth;
    }
}

SchedMachine *berths_choose(Berths *berths, const Contender *contender)
{
    const Pool *pool = berths->board->pool;
    Berth best = no_berth;

    if (berths->arrivals != pool->arrivals || berths->machines != pool->machines.length)
        g_queue_clear_full(&berths->rankings, g_free);
    berths->arrivals = pool->arrivals;
    berths->machines = pool->machines.length;
    if (berths->machines > 0)
        search(berths, find_ranking(berths, contender->job->batch->place.need.request), 1, contender, &best);
    return best.machine;
}

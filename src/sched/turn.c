#include "sched/turn.h"
#include "sched/gate.h"
#include "sched/jobcount.h"
#include "sched/quota.h"

#include <float.h>

/* A busy submitter's bucket is nearly always empty, so with no grace their wide jobs could never keep a machine. */
static const double rate_grace_seconds = 1;

/* Serving the smallest (in use + 0.5) * priority is Webster's apportionment: shares come out inverse to priority. */
static void work_out_default_key(const Board *board, Submitter *submitter)
{
    double half_life = board->policy->half_life, weight = submitter->usage.weight;
    double priority = usage_priority_at(&submitter->usage, board->ledger->now, half_life);
    bool stays_lowest = priority <= LOWEST_REAL_PRIORITY && weight <= LOWEST_REAL_PRIORITY;

    submitter->key = (weight + 0.5) * (priority * submitter->factor);
    submitter->key_speed =
        stays_lowest ? 0 : (weight - priority) * G_LN2 / half_life * submitter->factor * (weight + 0.5);
}

double submitter_key(Board *board, Submitter *submitter, int64_t serial)
{
    const Ledger *ledger = board->ledger;

    if (board->policy->shares_by_job_count)
        return (double)-job_count_priority(ledger, submitter, serial);
    if (submitter->key_time == ledger->now)
        return submitter->key;
    if (board->policy->rules[SUBMITTER_SORT_EXPR])
        submitter->key = rules_apply(board->rules, submitter, SUBMITTER_SORT_EXPR)->value;
    else
        work_out_default_key(board, submitter);
    submitter->key_time = ledger->now;
    return submitter->key;
}

bool submitter_wins_tie(Submitter *submitter, Submitter *other)
{
    if (submitter->last_start_serial != other->last_start_serial)
        return submitter->last_start_serial < other->last_start_serial;
    return job_id_compare(backlog_oldest_job(submitter), backlog_oldest_job(other)) < 0;
}

static int precedence(const Turn *turn)
{
    bool below_floor = turn->submitter->usage.weight < turn->submitter->floor;

    return !turn->express << 3 | !below_floor << 2 | (int)turn->stage;
}

static Group *group_of(const Board *board, const Turn *turn)
{
    bool as_group = turn->stage == STAGE_ALLOCATED || turn->stage == STAGE_BORROWING;

    return as_group ? turn->submitter->group : ledger_root(board->ledger);
}

bool turns_share_group(const Board *board, const Turn *turn, const Turn *other)
{
    return precedence(turn) == precedence(other) && group_of(board, turn) == group_of(board, other);
}

bool turn_precedes(Board *board, const Turn *turn, const Turn *other)
{
    if (precedence(turn) != precedence(other))
        return precedence(turn) < precedence(other);
    if (group_of(board, turn) != group_of(board, other))
        return quota_group_precedes(board, group_of(board, turn), group_of(board, other));
    if (turn->submitter == other->submitter)
        return turn->priority != other->priority ? turn->priority > other->priority
                                                 : job_id_compare(turn->id, other->id) < 0;

    double key = submitter_key(board, turn->submitter, turn->serial);
    double other_key = submitter_key(board, other->submitter, other->serial);
    return key != other_key ? key < other_key : submitter_wins_tie(turn->submitter, other->submitter);
}

static bool is_at_rest(const Submitter *submitter)
{
    return submitter->usage.weight == 0 && submitter->key_speed == 0;
}

/* The smaller key cannot pass the other before this. Rounding alone can swap two that are all but equal. */
static double time_of_passing(Board *board, Submitter *smaller, Submitter *larger)
{
    double gap = submitter_key(board, larger, 0) * (1 - 1e-9) - submitter_key(board, smaller, 0);

    if (gap <= 0)
        return is_at_rest(smaller) && is_at_rest(larger) ? INFINITY : board->clock;
    return board->clock + gap / (MAX(smaller->key_speed, 0) + MAX(-larger->key_speed, 0) + DBL_MIN);
}

static double time_of_key_change(Board *board, Submitter *submitter, Submitter *later)
{
    if (board->policy->shares_by_job_count)
        return fmin(job_count_next_change(board->ledger, submitter), job_count_next_change(board->ledger, later));
    if (board->policy->rules[SUBMITTER_SORT_EXPR])
        return rules_drift(board->rules, SUBMITTER_SORT_EXPR) ? board->clock : INFINITY;
    return time_of_passing(board, submitter, later);
}

static double time_of_express_change(Board *board, Submitter *submitter, Submitter *other)
{
    if (submitter->started_express.total == 0 && other->started_express.total == 0)
        return INFINITY;
    return fmin(gate_express_time(board, submitter), gate_express_time(board, other));
}

static double time_of_reordering(Board *board, const Turn *turn, const Turn *later)
{
    double time = time_of_express_change(board, turn->submitter, later->submitter);

    if (gates_drift(board) || board->policy->group_sort)
        return board->clock;
    if (turn->submitter == later->submitter || !turns_share_group(board, turn, later))
        return time;

    double passing = time_of_key_change(board, turn->submitter, later->submitter);
    return MIN(time, passing);
}

void turns_watch_order(Board *board, const Turn *turn, const Turn *later)
{
    double next_second = board_next_second(board);

    if (board->recheck_time <= next_second)
        return;

    double time = time_of_reordering(board, turn, later);
    if (time < board->recheck_time + 1)
        board_recheck_at(board, fmax(floor(time), next_second));
}

static Stage stage_without_group(Board *board)
{
    const Group *root = ledger_root(board->ledger);

    return root->children->len == 0 || quota_covers(board, root, 2 * WEIGHT_TOLERANCE) ? STAGE_NO_GROUP
                                                                                       : STAGE_LEFTOVERS;
}

static Stage stage_beyond_allocation(Board *board, const Group *group)
{
    return !group->parent || group->policy->regroups ? stage_without_group(board) : STAGE_BORROWING;
}

static Stage earliest_stage(Board *board, const ClassQueue *queue)
{
    const Group *group = queue->submitter->group;

    if (group->parent && quota_covers(board, group, board_least_weight(board, &queue->place.need.request)))
        return STAGE_ALLOCATED;
    return stage_beyond_allocation(board, group);
}

Turn turn_at_best(Board *board, const ClassQueue *queue)
{
    return (Turn){
        .express = queue->place.need.duration <= board->policy->express_duration &&
                   gate_is_express(board, queue->submitter, queue->place.need.duration),
        .stage = earliest_stage(board, queue),
        .submitter = queue->submitter,
        .serial = queue->place.need.serial,
        .priority = queue->first_priority,
        .id = queue->batches->oldest,
    };
}

void turn_take_job(Turn *turn, const SchedJob *job)
{
    turn->serial = job_need(job).serial;
    turn->priority = job->batch->place.priority;
    turn->id = job->id;
}

/* Most queues fit their group's own quota, which spares working out the surplus. */
static double room_in_allocation(Board *board, const ClassQueue *queue)
{
    const Group *group = queue->submitter->group;
    double room = group->quota - group->in_use;
    bool weighs_cores = !board->pool->custom_weights && !queue->class->signature.request_varies[RESOURCE_CPUS];

    if (weighs_cores && (double)queue->place.largest.amount[RESOURCE_CPUS] <= room)
        return room;
    return fmax(room, quota_allocated(board, group) - group->in_use);
}

static guint bid_by_stage(Board *board, Bid bid, Bid *bids)
{
    Group *group = bid.queue->submitter->group;

    bids[0] = bid;
    if (!group->parent)
        return 1;

    const Group *cap = group_tightest_cap(group);
    double capped = cap ? fmin(bid.most_weight, group_room(cap) + WEIGHT_TOLERANCE) : bid.most_weight;
    bids[0].turn.stage = STAGE_ALLOCATED;
    bids[0].most_weight = fmin(capped, room_in_allocation(board, bid.queue) + WEIGHT_TOLERANCE);
    bids[1] = bid;
    bids[1].turn.stage = stage_beyond_allocation(board, group);
    bids[1].most_weight = group->policy->regroups ? bid.most_weight : capped;
    return bids[1].most_weight > bids[0].most_weight ? 2 : 1;
}

guint bids_of_queue(Board *board, const ClassQueue *queue, Bid bids[MOST_BIDS])
{
    Submitter *submitter = queue->submitter;
    Bid bid = {
        .queue = queue,
        .turn = turn_at_best(board, queue),
        .most_weight = gate_room(board, submitter),
        .last_serial = INT64_MAX,
        .longest = board->policy->express_duration,
    };
    guint count = bid.turn.express ? bid_by_stage(board, bid, bids) : 0;

    bid.turn.express = false;
    bid.last_serial = job_count_last_unthrottled(board->ledger, submitter);
    bid.longest = UNLIMITED_DURATION;
    return count + bid_by_stage(board, bid, bids + count);
}

static bool may_keep_room(Board *board, const ClassQueue *queue, const Need *need)
{
    return gate_check_caps(board, queue, need, board_least_weight(board, &need->request)) == GATE_OPEN &&
           gate_submitter_ready_time(board, queue->submitter) <= board->clock + rate_grace_seconds;
}

bool queue_has_plain_turns(const Board *board, const ClassQueue *queue)
{
    const Policy *policy = board->policy;

    return board->ledger->groups->len == 1 && !policy->shares_by_job_count &&
           queue->place.need.duration > policy->express_duration && gates_are_absent(board, queue);
}

static bool find_bid(Board *board, const SchedJob *job, Bid *bid)
{
    const ClassQueue *queue = job->batch->queue;
    Need need = job_need(job);
    Bid bids[MOST_BIDS];

    if (!may_keep_room(board, queue, &need))
        return false;
    for (guint i = 0, count = bids_of_queue(board, queue, bids); i < count; i++) {
        if (!bid_covers(board, &bids[i], &need))
            continue;
        *bid = bids[i];
        turn_take_job(&bid->turn, job);
        return true;
    }
    return false;
}

bool bid_for_job(Board *board, const SchedJob *job, Bid *bid)
{
    const ClassQueue *queue = job->batch->queue;

    if (!queue_has_plain_turns(board, queue))
        return find_bid(board, job, bid);

    Turn turn = turn_plain(queue->submitter, job->batch->place.priority, job->id);
    *bid = (Bid){queue, turn, .most_weight = INFINITY, .last_serial = INT64_MAX, .longest = UNLIMITED_DURATION};
    return true;
}

bool submitter_bids_alike(Board *board, const Submitter *submitter)
{
    Bid bids[MOST_BIDS];
    Stage stage = STAGE_NO_GROUP;

    for (const GList *link = submitter->queues.head; link; link = link->next) {
        const ClassQueue *queue = link->data;
        if (queue_has_plain_turns(board, queue))
            continue;
        Need most = {queue->place.largest, INT64_MAX, UNLIMITED_DURATION};
        if (!may_keep_room(board, queue, &most) || bids_of_queue(board, queue, bids) == 0 ||
            !bid_covers(board, &bids[0], &most) || (link->prev && bids[0].turn.stage != stage))
            return false;
        stage = bids[0].turn.stage;
    }
    return true;
}

static int compare_contenders(const void *a, const void *b, void *board)
{
    const Turn *turn = &((const Contender *)a)->bid.turn, *other = &((const Contender *)b)->bid.turn;

    return turn_precedes(board, turn, other) ? -1 : turn_precedes(board, other, turn);
}

void contenders_sort(Board *board, GArray *contenders)
{
    g_array_sort_with_data(contenders, compare_contenders, board);
}

#include "sched/gate.h"
#include "sched/jobcount.h"

static double rule_value(Board *board, Submitter *submitter, SubmitterRule rule)
{
    return rules_apply(board->rules, submitter, rule)->value;
}

double gate_ceiling(Board *board, Submitter *submitter)
{
    return submitter->ceiling >= 0 ? submitter->ceiling : rule_value(board, submitter, SUBMITTER_CEILING);
}

double gate_room(Board *board, Submitter *submitter)
{
    return gate_ceiling(board, submitter) - submitter->usage.weight + WEIGHT_TOLERANCE;
}

/* When the oldest of the latest `most` events leaves the window; -INFINITY if it holds fewer. */
static double time_below(Tally *tally, int64_t most, double now, double window)
{
    if (tally_recent(tally, now, window) < most)
        return -INFINITY;
    return most > 0 ? tally_time_of(tally, tally->total - most) + window : INFINITY;
}

double gate_pool_ready_time(Board *board)
{
    return time_below(&board->starts, board->policy->start_count, board->clock, board->policy->start_delay);
}

static double express_ready_time(Board *board, Submitter *submitter)
{
    const Policy *policy = board->policy;

    return time_below(&submitter->started_express, policy->express_jobs, board->ledger->now, policy->express_window);
}

bool gate_is_express(Board *board, Submitter *submitter, int64_t duration)
{
    return duration <= board->policy->express_duration && express_ready_time(board, submitter) < 0;
}

int64_t gate_express_left(Board *board, Submitter *submitter)
{
    const Policy *policy = board->policy;

    return policy->express_jobs - tally_recent(&submitter->started_express, board->ledger->now, policy->express_window);
}

double gate_burst(Board *board, Submitter *submitter)
{
    double burst = rule_value(board, submitter, SUBMITTER_START_BURST);

    return fmax(isfinite(burst) ? burst : rule_value(board, submitter, SUBMITTER_START_RATE), 1);
}

/* The bucket is kept as the tokens missing from it at some time, so a new submitter's is full whatever its size. */
double gate_submitter_ready_time(Board *board, Submitter *submitter)
{
    const RuleValue *rate = rules_apply(board->rules, submitter, SUBMITTER_START_RATE);

    if (rate->value == INFINITY)
        return -INFINITY;
    if (rate->failed || rules_apply(board->rules, submitter, SUBMITTER_START_BURST)->failed)
        return INFINITY;

    double lacking = submitter->spent_tokens + 1 - gate_burst(board, submitter);
    if (lacking <= WEIGHT_TOLERANCE)
        return -INFINITY;
    submitter->spent_time = fmin(submitter->spent_time, board->clock); /* the clock may have stepped back */
    return rate->value > 0 ? submitter->spent_time + lacking / rate->value : INFINITY;
}

static double tokens_missing(const Board *board, const Submitter *submitter, double rate)
{
    return fmax(submitter->spent_tokens - fmax(rate, 0) * fmax(board->clock - submitter->spent_time, 0), 0);
}

double gate_starts_left(Board *board, Submitter *submitter)
{
    double rate = rule_value(board, submitter, SUBMITTER_START_RATE);

    if (rate == INFINITY)
        return INFINITY;
    return floor(gate_burst(board, submitter) - tokens_missing(board, submitter, rate) + WEIGHT_TOLERANCE);
}

void gate_note_start(Board *board, Submitter *submitter)
{
    double rate = rule_value(board, submitter, SUBMITTER_START_RATE);

    if (board->policy->start_delay > 0)
        tally_add(&board->starts, board->clock, 1, 0);
    if (rate == INFINITY)
        return;
    submitter->spent_tokens = tokens_missing(board, submitter, rate) + 1;
    submitter->spent_time = board->clock;
}

Gate gate_check_pool(Board *board)
{
    if (board->running >= board->policy->most_running)
        return GATE_POOL_LIMIT;
    return gate_pool_ready_time(board) > board->clock + board->foresight ? GATE_POOL_RATE : GATE_OPEN;
}

static Gate check_submitter_caps(Board *board, Submitter *submitter, double weight)
{
    if (weight > gate_room(board, submitter))
        return GATE_CEILING;
    return submitter->usage.jobs + 1 > rule_value(board, submitter, SUBMITTER_MAX_RUNNING) ? GATE_MAX_RUNNING
                                                                                           : GATE_OPEN;
}

static Gate check_job_caps(Board *board, const ClassQueue *queue, const Need *need, double weight)
{
    Submitter *submitter = queue->submitter;
    const Group *cap = submitter->group->policy->regroups ? NULL : group_tightest_cap(submitter->group);

    if (need->serial > job_count_last_unthrottled(board->ledger, submitter) &&
        !gate_is_express(board, submitter, need->duration))
        return GATE_THROTTLE;
    if (cap && weight > group_room(cap) + WEIGHT_TOLERANCE)
        return GATE_QUOTA;
    return limit_set_shortage(queue->limits) ? GATE_LIMIT : GATE_OPEN;
}

Gate gate_check_caps(Board *board, const ClassQueue *queue, const Need *need, double weight)
{
    Gate gate = check_submitter_caps(board, queue->submitter, weight);

    if (gate != GATE_OPEN)
        return gate;
    return board->running >= board->policy->most_running ? GATE_POOL_LIMIT : check_job_caps(board, queue, need, weight);
}

Gate gate_check_own(Board *board, const ClassQueue *queue, const Need *need, double weight)
{
    Gate gate = check_submitter_caps(board, queue->submitter, weight);

    if (gate != GATE_OPEN)
        return gate;
    if (gate_submitter_ready_time(board, queue->submitter) > board->clock + board->foresight)
        return GATE_START_RATE;
    return check_job_caps(board, queue, need, weight);
}

Gate gate_check(Board *board, const ClassQueue *queue, const Need *need, double weight)
{
    Gate own = gate_check_own(board, queue, need, weight);

    if (own != GATE_OPEN && own < GATE_POOL_LIMIT)
        return own;

    Gate pool = gate_check_pool(board);
    return pool != GATE_OPEN ? pool : own;
}

double gate_express_time(Board *board, Submitter *submitter)
{
    double time = express_ready_time(board, submitter);

    return time < 0 ? INFINITY : time;
}

static double throttle_change_time(Board *board, Submitter *submitter)
{
    int64_t last = job_count_last_unthrottled(board->ledger, submitter);

    if (last == INT64_MAX)
        return INFINITY;
    return fmin(job_count_release_time(board->ledger, submitter, last + 1), gate_express_time(board, submitter));
}

bool gates_drift(const Board *board)
{
    for (SubmitterRule rule = SUBMITTER_CEILING; rule <= SUBMITTER_START_BURST; rule++) {
        if (board->policy->rules[rule] && rules_drift(board->rules, rule))
            return true;
    }
    return false;
}

double gate_next_change(Board *board, Submitter *submitter)
{
    double ready = gate_submitter_ready_time(board, submitter);
    double time = fmin(ready > board->clock ? ready : INFINITY, throttle_change_time(board, submitter));

    return gates_drift(board) ? fmin(time, board_next_second(board)) : time;
}

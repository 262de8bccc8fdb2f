/* What holds a job back whatever the machines have free: caps, rates, the throttle, quotas and limits. Decisions and
 * `why` both ask here. */
#pragma once
#include "sched/board.h"

/* In the order in which `why` reports them. */
typedef enum {
    GATE_OPEN,
    GATE_CEILING,
    GATE_MAX_RUNNING,
    GATE_POOL_LIMIT,
    GATE_POOL_RATE,
    GATE_START_RATE,
    GATE_THROTTLE,
    GATE_QUOTA,
    GATE_LIMIT,
} Gate;

/* The first gate that is closed to a job of the queue with this need and weight. */
Gate gate_check(Board *board, const ClassQueue *queue, const Need *need, double weight);

/* The same without the rates, which only say when. */
Gate gate_check_caps(Board *board, const ClassQueue *queue, const Need *need, double weight);

/* All gates but the pool's two, and just those. */
Gate gate_check_own(Board *board, const ClassQueue *queue, const Need *need, double weight);
Gate gate_check_pool(Board *board);

/* When each rate next allows a start: now or earlier if it does now, INFINITY if never. */
double gate_pool_ready_time(Board *board);
double gate_submitter_ready_time(Board *board, Submitter *submitter);

/* The next time at which one of the submitter's own gates could open without any event. */
double gate_next_change(Board *board, Submitter *submitter);

/* Whether time alone can close a gate, since a cap or a rate reads the clock or a priority. */
bool gates_drift(const Board *board);

/* When the express lane, which the submitter has used up, opens again; else INFINITY. */
double gate_express_time(Board *board, Submitter *submitter);

/* The weight that the submitter may use, and what is left of it. */
double gate_ceiling(Board *board, Submitter *submitter);
double gate_room(Board *board, Submitter *submitter);

/* The size of the submitter's bucket of starts. */
double gate_burst(Board *board, Submitter *submitter);

/* How many starts the bucket holds now; INFINITY if the submitter has no rate. */
double gate_starts_left(Board *board, Submitter *submitter);

/* Whether a job of this duration may take the express lane now. */
bool gate_is_express(Board *board, Submitter *submitter, int64_t duration);

/* How many more of the submitter's jobs may take it now. */
int64_t gate_express_left(Board *board, Submitter *submitter);

/* Counts a start against the rates. */
void gate_note_start(Board *board, Submitter *submitter);

/* The part of the next that can change under one policy. */
static inline bool gates_stay_absent(const Board *board, const Submitter *submitter)
{
    return board->running < board->policy->most_running && submitter->ceiling < 0;
}

/* True if no cap, rate, throttle or limit is set that could hold the queue back now. It does not ask about groups. */
static inline bool gates_are_absent(const Board *board, const ClassQueue *queue)
{
    const Policy *policy = board->policy;

    return !policy->rules[SUBMITTER_CEILING] && !policy->rules[SUBMITTER_MAX_RUNNING] &&
           !policy->rules[SUBMITTER_START_RATE] && policy->job_count_throttle == -INFINITY && !queue->limits &&
           gates_stay_absent(board, queue->submitter);
}

/* The order in which jobs start, and the terms on which each place in it is held. */
#pragma once
#include "sched/board.h"

typedef enum {
    STAGE_ALLOCATED, /* within the group's quota and its share of the surplus */
    STAGE_NO_GROUP,  /* <none> within its own, and the jobs that regroup */
    STAGE_BORROWING, /* with quota that another group has jobs for, but cannot use */
    STAGE_LEFTOVERS, /* <none> beyond its own */
} Stage;

/* A job's place in the order. It holds until the next event. */
typedef struct {
    bool express;
    Stage stage;
    Submitter *submitter;
    int64_t serial, priority;
    JobId id;
} Turn;

bool turn_precedes(Board *board, const Turn *turn, const Turn *other);

/* Whether nothing but their submitters' keys and ties parts them. */
bool turns_share_group(const Board *board, const Turn *turn, const Turn *other);

/* The usual case, for which there are short cuts: no gate, group, express lane or job count bears on the queue's jobs.
 */
bool queue_has_plain_turns(const Board *board, const ClassQueue *queue);

/* That of a job in such a queue. Only the order by job count reads the serial. */
static inline Turn turn_plain(Submitter *submitter, int64_t priority, JobId id)
{
    return (Turn){.stage = STAGE_NO_GROUP, .submitter = submitter, .priority = priority, .id = id};
}

/* No job of the queue has an earlier turn. */
Turn turn_at_best(Board *board, const ClassQueue *queue);

/* Narrows a queue's turn to that of one of its jobs. */
void turn_take_job(Turn *turn, const SchedJob *job);

/* The smallest goes first. The serial is that of the submitter's next job. */
double submitter_key(Board *board, Submitter *submitter, int64_t serial);

/* A quick test for most of the queues that a decision passes over: true if a larger key alone puts all its jobs behind
 * the turn. False says nothing. */
static inline bool queue_plainly_follows(Board *board, const ClassQueue *queue, const Turn *turn)
{
    Submitter *submitter = queue->submitter;
    double now = board->ledger->now;

    if (board->ledger->groups->len > 1 || board->policy->shares_by_job_count || submitter->floor > 0 ||
        queue->place.need.duration <= board->policy->express_duration)
        return false;
    return (submitter->key_time == now ? submitter->key : submitter_key(board, submitter, 0)) >
           (turn->submitter->key_time == now ? turn->submitter->key : submitter_key(board, turn->submitter, 0));
}

/* The first turn precedes the second. Has the board look again by the first whole second at which time alone could
 * have changed that, or blocked the first. */
void turns_watch_order(Board *board, const Turn *turn, const Turn *later);

/* For equal keys: by the latest start, then by the oldest waiting job. */
bool submitter_wins_tie(Submitter *submitter, Submitter *other);

/* A turn that a queue's jobs can take if they keep within its bounds. */
typedef struct {
    const ClassQueue *queue;
    Turn turn;
    double most_weight;
    int64_t last_serial, longest;
} Bid;

/* Express or not, and within the allocation or not. */
enum { MOST_BIDS = 4 };

/* Fills in the queue's bids, earliest first, and returns how many there are. */
guint bids_of_queue(Board *board, const ClassQueue *queue, Bid bids[MOST_BIDS]);

static inline bool bid_covers(const Board *board, const Bid *bid, const Need *need)
{
    return need->serial <= bid->last_serial && need->duration <= bid->longest &&
           board_least_weight(board, &need->request) <= bid->most_weight;
}

/* The earliest bid that covers a waiting job, with that job's own turn. False if a cap holds the job back, or its
 * submitter's rate will for more than a moment: no room is kept for such a job. */
bool bid_for_job(Board *board, const SchedJob *job, Bid *bid);

/* True if each of the submitter's waiting jobs has a bid, and nothing but priority and age orders them. */
bool submitter_bids_alike(Board *board, const Submitter *submitter);

/* A waiting job with its bid. */
typedef struct {
    SchedJob *job;
    Bid bid;
} Contender;

/* Sorts an array of Contender by their turns. */
void contenders_sort(Board *board, GArray *contenders);

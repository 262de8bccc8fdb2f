#include "sched/choose.h"
#include "sched/gate.h"

/* A batch whose first job could start, and on what terms. */
typedef struct {
    const JobBatch *batch;
    Bid bid;
} Pick;

typedef struct {
    ClassQueue *queue;
    Gate gate; /* open if it is by max_per_machine */
} Blocked;

typedef struct {
    Board *board;

    /* The best so far. Where a submitter's key is that of its next job, a better job from another of its queues can
     * worsen the key. So each submitter with several queues keeps a pick of its own, after the first, which all others
     * share. */
    GArray *picks;

    /* Of the class being searched. */
    JobClass *class;
    Resources known_room; /* what one matching machine has free */
    bool lacks_room;      /* that alone has stopped every job so far */
    GArray *blocked;      /* the queues to park */
    SeatHints *seats;
} Search;

static bool look_for_room(Search *search, const Resources *request)
{
    const SchedMachine *machine = classes_find_room(search->board->classes, search->class, request);

    if (machine)
        search->known_room = machine->free;
    return machine != NULL;
}

/* One machine with room usually answers for a whole class, so most of these cost three comparisons. */
static inline bool has_room(Search *search, const Resources *request)
{
    return resources_fit(request, &search->known_room) || look_for_room(search, request);
}

static bool can_start(Search *search, Bid *bid, const Need *need)
{
    Board *board = search->board;

    if (!has_room(search, &need->request))
        return false;
    bid->turn.serial = need->serial;
    if (bid_covers(board, bid, need) && seat_exists(board, search->seats, bid, need))
        return true;
    search->lacks_room = false;
    return false;
}

/* The bid's turn moves along with the search, so that a reservation that stops one batch stops all later ones at once.
 */
static const JobBatch *first_that_can_start(Search *search, Bid *bid, const Place *batches)
{
    if (!batches || !can_start(search, bid, &batches->least))
        return NULL;

    const JobBatch *earlier = first_that_can_start(search, bid, batches->before);
    if (earlier)
        return earlier;
    bid->turn.priority = batches->priority;
    bid->turn.id = batches->id;
    if (can_start(search, bid, &batches->need))
        return (const JobBatch *)batches;
    return first_that_can_start(search, bid, batches->after);
}

/* The pick that a job of this submitter must beat. It has no batch if there is none. */
static Pick *rival_of(const Search *search, Submitter *submitter)
{
    GArray *picks = search->picks;

    if (!search->board->policy->shares_by_job_count || submitter->queues.length == 1)
        return &g_array_index(picks, Pick, 0);
    if (submitter->pick >= picks->len || g_array_index(picks, Pick, submitter->pick).bid.turn.submitter != submitter) {
        submitter->pick = picks->len;
        g_array_append_vals(picks, &(Pick){.bid.turn.submitter = submitter}, 1);
    }
    return &g_array_index(picks, Pick, submitter->pick);
}

/* What is behind is not looked into, so its class cannot be called blocked. */
static bool is_behind(Search *search, const Turn *turn)
{
    const Pick *rival = rival_of(search, turn->submitter);

    if (!rival->batch || turn_precedes(search->board, turn, &rival->bid.turn))
        return false;
    search->lacks_room = false;
    return true;
}

/* A start is now sure, and the driver asks again after each, so the rest of the search need not work out when to. */
static void offer(Search *search, const Pick *pick)
{
    board_recheck_at(search->board, search->board->clock);
    if (!is_behind(search, &pick->bid.turn))
        *rival_of(search, pick->bid.turn.submitter) = *pick;
    search->lacks_room = false;
}

static bool has_machine_below_most(Board *board, const ClassQueue *queue)
{
    FitIter fits = pool_fits(board->pool, &queue->place.need.request);

    for (const SchedMachine *machine; (machine = fit_iter_next(&fits));) {
        if (queue_may_add_to(board, queue, machine))
            return true;
    }
    return false;
}

static Gate check_gates(Board *board, const ClassQueue *queue)
{
    return gate_check(board, queue, &queue->place.need, board_least_weight(board, &queue->place.need.request));
}

static void search_queue(Search *search, ClassQueue *queue)
{
    Board *board = search->board;
    Blocked blocked = {queue, check_gates(board, queue)};
    Bid bids[MOST_BIDS];

    if (blocked.gate != GATE_OPEN || (queue->kind && !has_machine_below_most(board, queue))) {
        g_array_append_val(search->blocked, blocked);
        return;
    }
    for (guint i = 0, count = bids_of_queue(board, queue, bids); i < count && !is_behind(search, &bids[i].turn); i++) {
        const JobBatch *batch = first_that_can_start(search, &bids[i], queue->batches);
        if (batch) {
            offer(search, &(Pick){batch, bids[i]});
            return;
        }
    }
    if (!search->lacks_room)
        board_recheck_at(board, gate_next_change(board, queue->submitter));
}

static inline bool is_wholly_behind(Search *search, const ClassQueue *queue)
{
    const Pick *shared = &g_array_index(search->picks, Pick, 0);

    if (shared->batch && queue_plainly_follows(search->board, queue, &shared->bid.turn)) {
        search->lacks_room = false;
        return true;
    }

    Turn turn = turn_at_best(search->board, queue);
    return is_behind(search, &turn);
}

/* Comparing turns is cheaper than looking for room, unless one look can pass over many queues. */
static void search_queues(Search *search, Place *queues)
{
    for (; queues; queues = queues->after) {
        if ((queues->before || queues->after) && !has_room(search, &queues->least.request))
            return;
        search_queues(search, queues->before);
        if (!is_wholly_behind(search, (ClassQueue *)queues) && has_room(search, &queues->need.request))
            search_queue(search, (ClassQueue *)queues);
    }
}

static void park(Board *board, const Blocked *blocked)
{
    ClassQueue *queue = blocked->queue;

    if (blocked->gate == GATE_OPEN)
        backlog_park(board->backlog, queue, &board->parked_by_kind, INFINITY);
    else if (blocked->gate == GATE_QUOTA)
        backlog_park(board->backlog, queue, &group_tightest_cap(queue->submitter->group)->parked, INFINITY);
    else if (blocked->gate == GATE_LIMIT)
        backlog_park(board->backlog, queue, &limit_set_shortage(queue->limits)->limit->parked, INFINITY);
    else
        backlog_park(board->backlog, queue, &queue->submitter->parked, gate_next_change(board, queue->submitter));
}

static void enter_class(Search *search, JobClass *class)
{
    search->class = class;
    search->known_room = (Resources){0};
    search->lacks_room = true;
    search->seats->free = NULL;
    search->seats->barrier_count = 0;
    class_begin_search(class);
}

static void search_class(Search *search, JobClass *class)
{
    Board *board = search->board;

    enter_class(search, class);
    search_queues(search, class->queues);
    for (; search->blocked->len > 0; g_array_set_size(search->blocked, search->blocked->len - 1))
        park(board, &g_array_index(search->blocked, Blocked, search->blocked->len - 1));
    if (search->lacks_room)
        classes_put_to_sleep(board->classes, class);
    else if (class->refused_for_now)
        board_recheck_at(board, board_next_second(board));
}

/* Machines come tightest first, so among equal ranks the first is the best. */
static Choice place(Board *board, const Pick *pick)
{
    const Need *need = &pick->batch->place.need;
    bool ranks_vary = matcher_ranks_vary(board->matcher, &pick->bid.queue->class->signature, board->pool);
    FitIter fits = pool_fits(board->pool, &need->request);
    SchedMachine *chosen = NULL;
    Match best = {0}, match;

    for (SchedMachine *machine; (!chosen || ranks_vary) && (machine = fit_iter_next(&fits));) {
        if (seat_check(board, &pick->bid, need, machine, &match) == SEAT_FREE &&
            (!chosen || match_outranks(&match, &best))) {
            chosen = machine;
            best = match;
        }
    }
    g_assert(chosen);
    return (Choice){job_of_link(pick->batch->jobs.head), pick->bid.turn,
                    claim_draft(board, pick->bid.queue, need, &best, chosen)};
}

/* The contest for limits. The turn of a job that names a limit goes to whoever of its group holds the least of it. */

typedef struct {
    Search *search;
    Choice holder; /* whose turn it was */
    Choice best;   /* of the challengers; without a job until one wins */
} Contest;

static double limit_key(const LimitSet *limits, const Submitter *submitter)
{
    return (limit_set_most_held(limits, submitter) + 0.5) * submitter->factor;
}

static bool takes_the_lead(const Contest *contest, const LimitSet *limits, const Turn *turn)
{
    const Choice *leader = contest->best.job ? &contest->best : &contest->holder;

    if (!limit_sets_overlap(limits, contest->holder.claim->limits))
        return false;

    double key = limit_key(limits, turn->submitter), to_beat = limit_key(leader->claim->limits, leader->turn.submitter);
    if (key != to_beat)
        return key < to_beat;
    if (turn->submitter == leader->turn.submitter)
        return turn_precedes(contest->search->board, turn, &leader->turn);
    return submitter_wins_tie(turn->submitter, leader->turn.submitter);
}

static void challenge_with(Contest *contest, Bid *bid)
{
    const JobBatch *batch = first_that_can_start(contest->search, bid, bid->queue->batches);

    if (!batch)
        return;

    Choice challenger = place(contest->search->board, &(Pick){batch, *bid});
    if (takes_the_lead(contest, challenger.claim->limits, &challenger.turn)) {
        g_clear_pointer(&contest->best.claim, claim_free);
        contest->best = challenger;
    } else {
        claim_free(challenger.claim);
    }
}

static bool may_challenge(const Contest *contest, const ClassQueue *queue)
{
    Board *board = contest->search->board;
    const Turn *held = &contest->holder.turn;

    if (queue->submitter == held->submitter ||
        (held->stage == STAGE_ALLOCATED && queue->submitter->group != held->submitter->group))
        return false;

    Turn turn = turn_at_best(board, queue);
    return (!queue->limits || takes_the_lead(contest, queue->limits, &turn)) && check_gates(board, queue) == GATE_OPEN;
}

static void challenge(Contest *contest, const Place *queues)
{
    Board *board = contest->search->board;
    Bid bids[MOST_BIDS];

    for (; queues; queues = queues->after) {
        const ClassQueue *queue = (const ClassQueue *)queues;
        challenge(contest, queues->before);
        for (guint i = may_challenge(contest, queue) ? bids_of_queue(board, queue, bids) : 0; i-- > 0;) {
            if (turns_share_group(board, &bids[i].turn, &contest->holder.turn))
                challenge_with(contest, &bids[i]);
        }
    }
}

/* The winner may name a further limit, for which it is challenged in turn. The key falls each time, so this ends. */
static Choice hold_contest(Search *search, Choice holder)
{
    Contest contest = {.search = search, .holder = holder};

    for (GList *link = search->board->classes->in_state[CLASS_AWAKE].head; link; link = link->next) {
        JobClass *class = link->data;
        const ClassQueue *any = (const ClassQueue *)class->queues;
        if (any && (class->signature.limits_vary || limit_sets_overlap(any->limits, holder.claim->limits))) {
            enter_class(search, class);
            challenge(&contest, class->queues);
        }
    }
    if (!contest.best.job)
        return holder;
    claim_free(holder.claim);
    return hold_contest(search, contest.best);
}

static const Pick *best_pick(const Search *search)
{
    const Pick *best = NULL;

    for (guint i = 0; i < search->picks->len; i++) {
        const Pick *pick = &g_array_index(search->picks, Pick, i);
        if (pick->batch && (!best || turn_precedes(search->board, &pick->bid.turn, &best->bid.turn)))
            best = pick;
    }
    return best;
}

bool choose_next(Board *board, Choice *choice)
{
    if (!board->classes->in_state[CLASS_AWAKE].head)
        return false;

    g_autoptr(GArray) picks = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Pick)), 1);
    g_autoptr(GArray) blocked = g_array_new(FALSE, FALSE, sizeof(Blocked));
    SeatHints seats;
    Search search = {.board = board, .picks = picks, .blocked = blocked, .seats = &seats};
    const Policy *policy = board->policy;

    for (GList *link = board->classes->in_state[CLASS_AWAKE].head, *next; link; link = next) {
        next = link->next;
        search_class(&search, link->data);
    }

    const Pick *best = best_pick(&search);
    if (!best)
        return false;
    *choice = place(board, best);
    if (choice->claim->limits && !policy->shares_by_job_count && !policy->rules[SUBMITTER_SORT_EXPR])
        *choice = hold_contest(&search, *choice);
    return true;
}

void choice_carry_out(Board *board, const Choice *choice)
{
    gate_note_start(board, choice->claim->submitter);
    backlog_remove(board->backlog, choice->job);
    ledger_note_start(board->ledger, choice->claim->submitter, choice->turn.express);
    claim_open(board, choice->job, choice->claim);
}

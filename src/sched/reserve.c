#include "sched/reserve.h"
#include "sched/berth.h"
#include "sched/gate.h"
#include "sched/overtake.h"

/* An overtaken job is first fresh, then due a machine, and then served. */
typedef struct {
    SchedJob *job;
    Submitter *submitter;
    int64_t priority;
    double since;
    bool is_due;
    SchedMachine *machine; /* NULL unless it is served */
    GList link;            /* among the fresh or the served */
} Overtaken;

struct Reservations {
    Board *board;
    Berths *berths;
    GHashTable *by_job;
    GQueue fresh;          /* longest overtaken first */
    GQueue due_submitters; /* those that have due_jobs */
    GQueue served;
    double next_review;
    uint64_t settled_version; /* the ledger's, when a review last found nothing to do now or later */
};

Reservations *reservations_new(Board *board)
{
    Reservations *reservations = g_new(Reservations, 1);

    *reservations = (Reservations){board, berths_new(board), .by_job = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return reservations;
}

void reservations_free(Reservations *reservations)
{
    berths_free(reservations->berths);
    g_hash_table_unref(reservations->by_job);
    g_free(reservations);
}

void reservations_step_time(Reservations *reservations, double seconds)
{
    GHashTableIter each;

    reservations->next_review += seconds;
    g_hash_table_iter_init(&each, reservations->by_job);
    for (Overtaken *overtaken; g_hash_table_iter_next(&each, NULL, (void **)&overtaken);)
        overtaken->since += seconds;
}

static int64_t most_reserved(const Board *board)
{
    int64_t set = board->policy->reserve_machines;

    return set >= 0 ? set : MAX(board->pool->machines.length / 50, 1);
}

/* Stages */

static int compare_due(const void *a, const void *b)
{
    const Overtaken *one = a, *other = b;

    if (one->priority != other->priority)
        return one->priority > other->priority ? -1 : 1;
    return job_id_compare(one->job->id, other->job->id);
}

static void make_due(Reservations *reservations, Overtaken *overtaken)
{
    Submitter *submitter = overtaken->submitter;

    if (!submitter->due_jobs) {
        submitter->due_jobs = g_tree_new(compare_due);
        submitter->due_link.data = submitter;
        g_queue_push_tail_link(&reservations->due_submitters, &submitter->due_link);
    }
    overtaken->is_due = true;
    g_tree_insert(submitter->due_jobs, overtaken, overtaken);
}

static void leave_due(Reservations *reservations, Overtaken *overtaken)
{
    Submitter *submitter = overtaken->submitter;

    overtaken->is_due = false;
    g_tree_remove(submitter->due_jobs, overtaken);
    if (g_tree_nnodes(submitter->due_jobs) > 0)
        return;
    g_clear_pointer(&submitter->due_jobs, g_tree_unref);
    g_queue_unlink(&reservations->due_submitters, &submitter->due_link);
}

static void make_fresh(Reservations *reservations, Overtaken *overtaken)
{
    overtaken->submitter = overtaken->job->batch->queue->submitter;
    overtaken->submitter->overtaken_jobs++;
    overtaken->priority = overtaken->job->batch->place.priority;
    g_queue_push_tail_link(&reservations->fresh, &overtaken->link);
}

/* Takes the job out of whatever stage it is in. */
static void withdraw(Reservations *reservations, Overtaken *overtaken)
{
    if (overtaken->machine)
        reservations_release(reservations, overtaken->machine);
    if (overtaken->is_due)
        leave_due(reservations, overtaken);
    else
        g_queue_unlink(&reservations->fresh, &overtaken->link);
    overtaken->submitter->overtaken_jobs--;
}

void reservations_note_start(Reservations *reservations, const Turn *turn, const SchedMachine *machine)
{
    Board *board = reservations->board;
    g_autoptr(GPtrArray) jobs = overtake_mark(board, turn, machine, most_reserved(board));

    for (guint i = 0; jobs && i < jobs->len; i++) {
        Overtaken *overtaken = g_new(Overtaken, 1);
        *overtaken = (Overtaken){.job = jobs->pdata[i], .since = board->ledger->now, .link.data = overtaken};
        g_hash_table_insert(reservations->by_job, overtaken->job, overtaken);
        make_fresh(reservations, overtaken);
    }
}

/* Reviews */

static void reserve(Reservations *reservations, const SchedJob *job, SchedMachine *machine)
{
    Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, job);

    leave_due(reservations, overtaken);
    g_queue_push_tail_link(&reservations->served, &overtaken->link);
    overtaken->machine = machine;
    machine->reserved_for = job;
    machine->hold = (Hold){0};
    pool_note_change(reservations->board->pool, machine);
    reservations->board->reserved_machines++;
    reservations->board->ledger->version++;
}

static double first_fresh_due_time(const Reservations *reservations)
{
    const GList *first = reservations->fresh.head;

    return first ? ((const Overtaken *)first->data)->since + reservations->board->policy->reserve_after : INFINITY;
}

typedef struct {
    Contender contender;
    bool has_followers; /* its submitter's later due jobs have not been entered */
} Applicant;

typedef struct {
    Reservations *reservations;
    GArray *applicants;
    bool awaits_time; /* a rate puts one of the due jobs off */
} Review;

/* A job that a cap now holds back is no longer waiting only for room, so its time starts afresh. A rate only puts
 * it off. */
static void enter(Review *review, const Overtaken *overtaken, bool has_followers)
{
    Board *board = review->reservations->board;
    Applicant applicant = {{.job = overtaken->job}, has_followers};

    if (bid_for_job(board, overtaken->job, &applicant.contender.bid)) {
        g_array_append_val(review->applicants, applicant);
        return;
    }

    double ready = gate_submitter_ready_time(board, overtaken->submitter);
    if (isfinite(ready) && ready > board->clock) {
        review->awaits_time = true;
        return;
    }

    SchedJob *job = overtaken->job;
    reservations_forget_job(review->reservations, job);
    overtake_unmark(job);
}

static gboolean list_value(void *key G_GNUC_UNUSED, void *value, void *list)
{
    g_ptr_array_add(list, value);
    return FALSE;
}

/* There may be a great many due jobs and one machine to give, so where a submitter's first can stand for all, it does.
 */
static void enter_submitter(Review *review, const Submitter *submitter)
{
    if (submitter_bids_alike(review->reservations->board, submitter)) {
        enter(review, g_tree_node_value(g_tree_node_first(submitter->due_jobs)), true);
        return;
    }

    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_tree_foreach(submitter->due_jobs, list_value, all);
    for (guint i = 0; i < all->len; i++)
        enter(review, all->pdata[i], false);
}

static Applicant take_first(Review *review)
{
    const Applicant *all = (const Applicant *)review->applicants->data;
    guint first = 0;

    for (guint i = 1; i < review->applicants->len; i++) {
        if (turn_precedes(review->reservations->board, &all[i].contender.bid.turn, &all[first].contender.bid.turn))
            first = i;
    }

    Applicant applicant = all[first];
    g_array_remove_index_fast(review->applicants, first);
    return applicant;
}

static void serve_first(Review *review)
{
    Reservations *reservations = review->reservations;
    Applicant first = take_first(review);
    const Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, first.contender.job);
    GTreeNode *follower = first.has_followers ? g_tree_upper_bound(overtaken->submitter->due_jobs, overtaken) : NULL;
    SchedMachine *machine = berths_choose(reservations->berths, &first.contender);

    if (follower)
        enter(review, g_tree_node_value(follower), true);
    if (machine)
        reserve(reservations, first.contender.job, machine);
}

/* A new array of the machines that are reserved for jobs that could not start there now. */
static GPtrArray *list_kept_in_vain(const Reservations *reservations)
{
    GPtrArray *machines = g_ptr_array_new();
    Turn turn;

    for (const GList *link = reservations->served.head; link; link = link->next) {
        SchedMachine *machine = ((const Overtaken *)link->data)->machine;
        if (!seat_holder_awaits(reservations->board, machine, &turn))
            g_ptr_array_add(machines, machine);
    }
    return machines;
}

/* A holder that is blocked may be so only for a moment, so it loses its machine only when another job is due one.
 * Returns whether there is nothing more to do before the next event. */
static bool serve_due(Reservations *reservations)
{
    Board *board = reservations->board;
    g_autoptr(GPtrArray) in_vain = list_kept_in_vain(reservations);

    if (in_vain->len == 0 && board->reserved_machines >= most_reserved(board))
        return true;

    g_autoptr(GArray) applicants =
        g_array_sized_new(FALSE, FALSE, sizeof(Applicant), reservations->due_submitters.length);
    Review review = {reservations, applicants, false};
    for (const GList *link = reservations->due_submitters.head, *next; link; link = next) {
        next = link->next;
        enter_submitter(&review, link->data);
    }

    bool releases = applicants->len > 0 && in_vain->len > 0;
    for (guint i = 0; releases && i < in_vain->len; i++)
        reservations_release(reservations, in_vain->pdata[i]);
    while (applicants->len > 0 && board->reserved_machines < most_reserved(board))
        serve_first(&review);
    return !releases && !review.awaits_time;
}

static double review_time(const Reservations *reservations, bool counts_due)
{
    if (most_reserved(reservations->board) == 0)
        return INFINITY;
    return fmax(counts_due && reservations->due_submitters.head ? -INFINITY : first_fresh_due_time(reservations),
                reservations->next_review);
}

double reservations_due_time(const Reservations *reservations)
{
    return review_time(reservations, reservations->settled_version != reservations->board->ledger->version);
}

void reservations_review(Reservations *reservations)
{
    Board *board = reservations->board;
    double now = board->ledger->now;

    if (now < review_time(reservations, true))
        return;
    while (first_fresh_due_time(reservations) <= now)
        make_due(reservations, g_queue_pop_head_link(&reservations->fresh)->data);
    reservations->settled_version = serve_due(reservations) && !gates_drift(board) ? board->ledger->version : 0;
    if (reservations->due_submitters.head)
        reservations->next_review = now + 1;
}

/* Events */

void reservations_release(Reservations *reservations, SchedMachine *machine)
{
    if (!machine->reserved_for)
        return;

    Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, g_steal_pointer(&machine->reserved_for));
    overtaken->machine = NULL;
    pool_note_change(reservations->board->pool, machine);
    g_queue_unlink(&reservations->served, &overtaken->link);
    make_due(reservations, overtaken);
    reservations->board->reserved_machines--;
    reservations->next_review = 0;
}

void reservations_forget_job(Reservations *reservations, const SchedJob *job)
{
    Overtaken *overtaken = job->was_overtaken ? g_hash_table_lookup(reservations->by_job, job) : NULL;

    if (!overtaken)
        return;
    withdraw(reservations, overtaken);
    g_hash_table_remove(reservations->by_job, job);
}

static int compare_times(const void *a, const void *b)
{
    double since = ((const Overtaken *)a)->since, other = ((const Overtaken *)b)->since;

    return (since > other) - (since < other);
}

void reservations_follow_policy(Reservations *reservations)
{
    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(reservations->by_job), compare_times);

    for (const GList *link = all; link; link = link->next) {
        withdraw(reservations, link->data);
        make_fresh(reservations, link->data);
    }
}

const SchedMachine *reservations_machine_of(const Reservations *reservations, const SchedJob *job)
{
    const Overtaken *overtaken = g_hash_table_lookup(reservations->by_job, job);

    return overtaken ? overtaken->machine : NULL;
}

#include "sched/rehearsal.h"
#include "sched/choose.h"
#include "sched/gate.h"
#include "sched/prospect.h"

/* A machine takes a while to come, so the starts that the rates allow within these seconds count as possible. */
static const double foresight = 60;

typedef struct {
    SchedJob *job;
    SchedMachine *reserved; /* for it, or NULL */
} Understudy;

/* A submitter before its first start. It owns the tallies of starts. */
typedef struct {
    Submitter submitter;
    int64_t group_start_serial;
} Keepsake;

struct Rehearsal {
    Board *board;
    const Reservations *reservations;
    GArray *started;       /* of Understudy */
    GHashTable *keepsakes; /* Submitter -> Keepsake */
    guint machines;        /* how many were added */
    double most_starts;    /* by the pool's rate */

    /* As they were. */
    Tally pool_starts;
    int64_t start_serial;
    guint changed_submitters;
    double recheck_time;
};

static void keep_submitter(Rehearsal *rehearsal, Submitter *submitter)
{
    if (g_hash_table_contains(rehearsal->keepsakes, submitter))
        return;

    Keepsake keepsake = {*submitter, submitter->group->last_start_serial};
    keepsake.submitter.started = tally_copy(&submitter->started);
    keepsake.submitter.started_express = tally_copy(&submitter->started_express);
    g_hash_table_insert(rehearsal->keepsakes, submitter, g_memdup2(&keepsake, sizeof keepsake));
}

static void restore_submitter(void *key, void *value, void *ledger)
{
    Submitter *submitter = key;
    const Keepsake *keepsake = value;
    const Submitter *former = &keepsake->submitter;

    tally_clear(&submitter->started);
    tally_clear(&submitter->started_express);
    submitter->started = former->started;
    submitter->started_express = former->started_express;
    submitter->usage = former->usage;
    submitter->last_start_time = former->last_start_time;
    submitter->last_start_serial = former->last_start_serial;
    submitter->spent_tokens = former->spent_tokens;
    submitter->spent_time = former->spent_time;
    submitter->changed = former->changed;
    submitter->listed = former->listed;
    /* The group's first keepsake has the true serial, and they only rise. */
    submitter->group->last_start_serial = MIN(submitter->group->last_start_serial, keepsake->group_start_serial);
    ledger_note_change(ledger, submitter);
}

static void start_all(Rehearsal *rehearsal)
{
    Board *board = rehearsal->board;
    Choice choice;

    while (rehearsal->started->len < rehearsal->most_starts && gate_check_pool(board) == GATE_OPEN &&
           g_tree_nnodes(board->pool->with_room) > 0 && choose_next(board, &choice)) {
        Understudy understudy = {choice.job,
                                 (SchedMachine *)reservations_machine_of(rehearsal->reservations, choice.job)};
        if (understudy.reserved)
            understudy.reserved->reserved_for = NULL;
        g_array_append_val(rehearsal->started, understudy);
        keep_submitter(rehearsal, choice.claim->submitter);
        choice_carry_out(board, &choice);
    }
}

static double most_starts(const Policy *policy)
{
    return policy->start_delay > 0 ? (double)policy->start_count * ceil(foresight / policy->start_delay) : INFINITY;
}

Rehearsal *rehearsal_begin(Board *board, const Reservations *reservations)
{
    Rehearsal *rehearsal = g_new(Rehearsal, 1);

    *rehearsal = (Rehearsal){
        .board = board,
        .reservations = reservations,
        .started = g_array_new(FALSE, FALSE, sizeof(Understudy)),
        .keepsakes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .most_starts = most_starts(board->policy),
        .pool_starts = tally_copy(&board->starts),
        .start_serial = board->ledger->starts,
        .changed_submitters = board->ledger->changed->len,
        .recheck_time = board->recheck_time,
    };
    board->foresight = foresight;
    board_follow_pool(board);
    start_all(rehearsal);
    return rehearsal;
}

bool rehearsal_try_machine(Rehearsal *rehearsal, const Ad *ad)
{
    const SchedMachine *machine = board_add_machine(rehearsal->board, ad, NULL);

    rehearsal->machines++;
    start_all(rehearsal);
    return machine->jobs.length > 0;
}

static int compare_ids(const void *a, const void *b)
{
    return job_id_compare(((const Understudy *)a)->job->id, ((const Understudy *)b)->job->id);
}

/* In order of id, so that the jobs of a cluster share a batch again. */
static void take_back_starts(Rehearsal *rehearsal)
{
    Board *board = rehearsal->board;

    g_array_sort(rehearsal->started, compare_ids);
    for (guint i = 0; i < rehearsal->started->len; i++) {
        const Understudy *understudy = &g_array_index(rehearsal->started, Understudy, i);
        claim_free(claim_close(board, understudy->job));
        backlog_add(board->backlog, understudy->job);
        if (understudy->reserved)
            understudy->reserved->reserved_for = understudy->job;
    }
}

void rehearsal_end(Rehearsal *rehearsal)
{
    Board *board = rehearsal->board;
    const GList *added = board->pool->machines.tail;

    take_back_starts(rehearsal);
    g_hash_table_foreach(rehearsal->keepsakes, restore_submitter, board->ledger);
    g_ptr_array_set_size(board->ledger->changed, (gint)rehearsal->changed_submitters);
    for (guint i = 0; i < rehearsal->machines; i++, added = added->prev)
        prospects_count_machine(board, added->data, -1);
    pool_remove_latest(board->pool, rehearsal->machines);
    tally_clear(&board->starts);
    board->starts = rehearsal->pool_starts;
    board->ledger->starts = rehearsal->start_serial;
    board->recheck_time = rehearsal->recheck_time;
    board->foresight = 0;
    board_follow_pool(board);
    g_hash_table_unref(rehearsal->keepsakes);
    g_array_unref(rehearsal->started);
    g_free(rehearsal);
}

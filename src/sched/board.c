#include "sched/board.h"
#include "sched/claim.h"
#include "sched/prospect.h"

void board_init(Board *board, Policy *policy, double now)
{
    *board = (Board){
        .policy = policy,
        .world = {.now = (int64_t)floor(now), .random = g_rand_new_with_seed(0)},
        .clock = now,
        .signer = signer_new(policy),
        .faults = faults_new(),
        .ledger = ledger_new(policy, now),
        .limits = limits_new(policy),
        .recheck_time = INFINITY,
        .era = 1,
    };
    board->rules = rules_new(board->ledger, &board->world, board->faults);
    board->pool = pool_new(policy, &board->world, board->faults, board->signer);
    board->matcher = matcher_new(policy, &board->world, board->faults);
    board->classes = classes_new(board->matcher, board->pool);
    board->backlog = backlog_new(board->classes, board->signer, board->ledger, board->limits, &board->world);
}

void board_clear(Board *board)
{
    while (board->prospects.head)
        prospect_remove(board, board->prospects.head->data);
    backlog_free(board->backlog);
    classes_free(board->classes);
    matcher_free(board->matcher);
    pool_free(board->pool);
    rules_free(board->rules);
    limits_free(board->limits);
    ledger_free(board->ledger);
    faults_free(board->faults);
    tally_clear(&board->starts);
    g_rand_free(board->world.random);
    signer_free(board->signer);
    policy_free(board->policy);
}

static void refill_backlog(Board *board, GQueue jobs)
{
    board->era++;
    while (jobs.head)
        backlog_add(board->backlog, job_of_link(g_queue_pop_head_link(&jobs)));
}

/* A newcomer may read an attribute that nobody did, which may refer back to another of the newcomer's own side, and
 * so on. This ends, because what is read only grows. */
void board_update_classes(Board *board)
{
    GPtrArray *emptied = board->pool->emptied;

    for (;;) {
        if (signer_take_outdated(board->signer, SIDE_MACHINE))
            pool_reclassify(board->pool);
        else if (signer_take_outdated(board->signer, SIDE_JOB))
            refill_backlog(board, backlog_take_all(board->backlog));
        else
            break;
    }
    while (emptied->len > 0) {
        classes_forget_machines(board->classes, emptied->pdata[emptied->len - 1]);
        g_ptr_array_remove_index(emptied, emptied->len - 1);
    }
}

/* Quotas follow the pool's weight, and what a job weighs follows its machines. */
void board_follow_pool(Board *board)
{
    GPtrArray *groups = board->ledger->groups;

    board_update_classes(board);
    groups_assign_quotas(groups, board->policy->oversubscribes, prospects_full_weight(board));
    for (guint i = 0; i < groups->len; i++)
        backlog_wake(board->backlog, &((Group *)groups->pdata[i])->parked);
    backlog_wake(board->backlog, &board->parked_by_kind);
    backlog_ring_alarms(board->backlog, INFINITY);
    board->ledger->version++;
    board->era++;
}

SchedMachine *board_add_machine(Board *board, const Ad *ad, void *owner)
{
    SchedMachine *machine = pool_add(board->pool, ad, owner);

    prospects_count_machine(board, machine, 1);
    board_follow_pool(board);
    classes_on_new_machine(board->classes, machine);
    return machine;
}

static void adopt_policy(Board *board, Policy *policy)
{
    Policy former = *board->policy;

    for (guint i = 0; i < board->ledger->submitters->len; i++) {
        Submitter *submitter = board->ledger->submitters->pdata[i];
        if (submitter->listed && policy->half_life != former.half_life)
            ledger_touch(board->ledger, submitter);
    }
    classes_drop_retired(board->classes);
    *board->policy = *policy;
    *policy = former;
    ledger_follow_policy(board->ledger);
    rules_follow_policy(board->rules);
    limits_follow_policy(board->limits);
    faults_forget(board->faults);
    pool_follow_policy(board->pool);
    signer_reset(board->signer);
    board_follow_pool(board);
    policy_free(policy);
}

/* The groups and the classes are made anew, so every job steps out while the policy changes. */
void board_set_policy(Board *board, Policy *policy)
{
    GQueue waiting = backlog_take_all(board->backlog);
    g_autoptr(GPtrArray) running = claims_running_jobs(board);
    g_autoptr(GPtrArray) claims = g_ptr_array_sized_new(running->len);

    for (guint i = 0; i < running->len; i++)
        g_ptr_array_add(claims, claim_close(board, running->pdata[i]));
    adopt_policy(board, policy);
    for (guint i = 0; i < running->len; i++)
        claim_open(board, running->pdata[i], claims->pdata[i]);
    refill_backlog(board, waiting);
    board_update_classes(board);
}

void board_set_time(Board *board, double now)
{
    int64_t second = (int64_t)floor(now);
    bool steps_back = now < board->clock;

    if (second != board->world.now)
        classes_on_new_second(board->classes);
    if (steps_back)
        tally_clear(&board->starts);
    board->ledger->version += now != board->clock;
    board->world.now = second;
    board->clock = now;
    board->ledger->now = fmax(board->ledger->now, now);
    backlog_ring_alarms(board->backlog, steps_back ? INFINITY : now);
}

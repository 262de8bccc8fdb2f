#include "sched/claim.h"
#include "classad/inspect.h"
#include "job/attr.h"

/* What a concurrency_limits_expr gave on the job's machine. */
static const char limits_held[] = "KunturLimitsHeld";

static LimitSet *limits_on(Board *board, const ClassQueue *queue, SchedMachine *machine)
{
    const Signature *job = &queue->class->signature;

    if (!job->limits_vary)
        return limit_set_ref(queue->limits);
    g_auto(Value) value =
        expr_eval(ad_lookup(job->ad, ATTR(ConcurrencyLimits)), job->ad, machine_current_ad(machine), &board->world);
    return limits_parse(board->limits, &value);
}

Claim *claim_draft(Board *board, const ClassQueue *queue, const Need *need, const Match *match, SchedMachine *machine)
{
    const Ad *job = queue->class->signature.ad;
    Resources request = need->request;
    Claim *claim = g_new(Claim, 1);

    resources_raise_to(&request, &match->needs);
    *claim = (Claim){
        .submitter = queue->submitter,
        .machine = machine,
        .grant.amounts = resources_grant(&request, &machine->free),
        .limits = limits_on(board, queue, machine),
        .kind = queue->kind ? g_ref_string_acquire(queue->kind) : NULL,
        .start_time = board->clock,
    };
    if (machine->stock)
        claim->grant.portions = stock_offer(machine->stock, job, machine_current_ad(machine), &board->world);
    claim->weight = pool_weigh(board->pool, machine, &claim->grant, job);
    return claim;
}

static bool has_limits_expr(const Ad *job)
{
    const Expr *expr = ad_lookup(job, ATTR(ConcurrencyLimits));
    Value value;

    return expr && !expr_as_literal(expr, &value);
}

void claim_provision(const Claim *claim, Ad *job)
{
    portions_provision(claim->grant.portions, job);
    if (has_limits_expr(job))
        ad_set_string(job, name_intern(limits_held), claim->limits ? claim->limits->text : "");
}

Claim *claim_from_ad(Board *board, const Ad *job, const Resources *amounts)
{
    g_auto(Value) limits = ad_eval(job, has_limits_expr(job) ? name_intern(limits_held) : ATTR(ConcurrencyLimits));
    Submitter *submitter = ledger_find_for_job(board->ledger, job);
    Claim *claim = g_new(Claim, 1);

    *claim = (Claim){
        .submitter = submitter,
        .grant = {*amounts, portions_provisioned(job)},
        .limits = limits_parse(board->limits, &limits),
        .kind = job_kind(job, submitter),
        .start_time = ad_get_real(job, ATTR(JobCurrentStartDate), board->clock),
    };
    return claim;
}

void claim_free(Claim *claim)
{
    grant_clear(&claim->grant);
    limit_set_unref(claim->limits);
    g_clear_pointer(&claim->kind, g_ref_string_release);
    g_free(claim);
}

static void count_kind(GHashTable *kinds, char *kind, int jobs)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(kinds, kind)) + jobs;

    if (count > 0)
        g_hash_table_insert(kinds, kind, GINT_TO_POINTER(count));
    else
        g_hash_table_remove(kinds, kind);
}

void claim_count(Board *board, const Claim *claim, int jobs)
{
    Submitter *submitter = claim->submitter;

    usage_advance(&submitter->usage, board->ledger->now, board->policy->half_life);
    if (jobs > 0)
        usage_add_job(&submitter->usage, claim->weight);
    else
        usage_remove_job(&submitter->usage, claim->weight);
    ledger_note_change(board->ledger, submitter);
    group_count_job(submitter->group, jobs, claim->weight);
    limit_set_count_job(claim->limits, submitter, jobs);
    if (claim->machine && claim->kind)
        count_kind(claim->machine->kinds, claim->kind, jobs);
    board->running += jobs;
}

static GQueue *neighbours(Board *board, const Claim *claim)
{
    return claim->machine ? &claim->machine->jobs : &board->unplaced;
}

/* Sleeping classes hear of this too: a clause such as `Cpus < 4` comes true as a machine fills. */
void claim_open(Board *board, SchedJob *job, Claim *claim)
{
    int64_t bound = job_run_bound(job->ad);

    job->state = SCHED_JOB_RUNS;
    job->claim = claim;
    claim->end_time = bound == UNLIMITED_DURATION ? INFINITY : claim->start_time + (double)bound;
    board->running_with_end += claim->end_time < INFINITY;
    claim->weight = pool_weigh(board->pool, claim->machine, &claim->grant, job->ad);
    ledger_touch(board->ledger, claim->submitter);
    claim_count(board, claim, 1);
    backlog_note_change(board->backlog, claim->submitter);
    g_queue_push_tail_link(neighbours(board, claim), &job->link);
    if (claim->machine) {
        claim->machine->leaving += claim->leaving;
        pool_take(board->pool, claim->machine, &claim->grant);
        classes_on_machine_change(board->classes, claim->machine);
    }
}

bool queue_is_below_most(const ClassQueue *queue, const SchedMachine *machine)
{
    return !queue->kind || GPOINTER_TO_INT(g_hash_table_lookup(machine->kinds, queue->kind)) < queue->most_per_machine;
}

bool queue_may_add_to(Board *board, const ClassQueue *queue, const SchedMachine *machine)
{
    return queue_is_below_most(queue, machine) &&
           matcher_may_match(board->matcher, &queue->class->verdicts, machine->class);
}

static void wake_kinds(Board *board, const SchedMachine *machine)
{
    for (GList *link = board->parked_by_kind.head, *next; link; link = next) {
        next = link->next;
        if (queue_may_add_to(board, link->data, machine))
            backlog_unpark(board->backlog, link->data);
    }
}

static void wake_waiters(Backlog *backlog, const Claim *claim)
{
    backlog_note_change(backlog, claim->submitter);
    for (Group *group = claim->submitter->group; group; group = group->parent)
        backlog_wake(backlog, &group->parked);
    for (guint i = 0; claim->limits && i < claim->limits->count; i++)
        backlog_wake(backlog, &claim->limits->uses[i].limit->parked);
}

Claim *claim_close(Board *board, SchedJob *job)
{
    Claim *claim = g_steal_pointer(&job->claim);

    board->running_with_end -= claim->end_time < INFINITY;
    ledger_touch(board->ledger, claim->submitter);
    claim_count(board, claim, -1);
    wake_waiters(board->backlog, claim);
    g_queue_unlink(neighbours(board, claim), &job->link);
    if (claim->machine) {
        claim->machine->leaving -= claim->leaving;
        pool_give_back(board->pool, claim->machine, &claim->grant);
        wake_kinds(board, claim->machine);
        classes_on_machine_change(board->classes, claim->machine);
    }
    return claim;
}

void claim_mark_leaving(Claim *claim)
{
    claim->machine->leaving += !claim->leaving;
    claim->leaving = true;
}

static void add_jobs(GPtrArray *all, const GQueue *jobs)
{
    for (GList *link = jobs->head; link; link = link->next)
        g_ptr_array_add(all, job_of_link(link));
}

GPtrArray *claims_running_jobs(const Board *board)
{
    GPtrArray *all = g_ptr_array_sized_new(board->running);

    add_jobs(all, &board->unplaced);
    for (const GList *link = board->pool->machines.head; link; link = link->next)
        add_jobs(all, &((const SchedMachine *)link->data)->jobs);
    return all;
}

Ghost *claims_foresee(const SchedMachine *machine)
{
    Ghost *future = ghost_new(machine);

    for (GList *link = machine->jobs.head; link && machine->leaving; link = link->next) {
        if (job_of_link(link)->claim->leaving)
            ghost_give_back(future, &job_of_link(link)->claim->grant);
    }
    for (const GList *link = machine->promised.head; link; link = link->next)
        ghost_take(future, &((const Claim *)link->data)->grant);
    return future;
}

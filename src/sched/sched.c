/* The scheduler's events. Waiting jobs are in the backlog; this file keeps the running ones and joins the parts. */
#include "sched/sched.h"
#include "job/attr.h"
#include "sched/choose.h"
#include "sched/record.h"

#include <math.h>

/* What a running job holds. */
struct Claim {
    Submitter *submitter;
    SchedMachine *machine; /* NULL if it is on none */
    Resources grant;
    double weight;
};

struct Sched {
    Policy *policy;
    World world;
    Signer *signer;
    Matcher *matcher;
    Pool *pool;
    Classes *classes;
    Ledger *ledger;
    Backlog *backlog;
    GQueue unplaced; /* the running jobs that are on no machine */
};

Sched *sched_new(Policy *policy, double now)
{
    Sched *sched = g_new0(Sched, 1);

    sched->policy = policy;
    sched->world = (World){.now = (int64_t)floor(now), .random = g_rand_new_with_seed(0)};
    sched->signer = signer_new(policy);
    sched->matcher = matcher_new(policy, &sched->world);
    sched->pool = pool_new(sched->signer);
    sched->classes = classes_new(sched->matcher, sched->pool);
    sched->ledger = ledger_new(policy, now);
    sched->backlog = backlog_new(sched->classes, sched->signer, sched->ledger, &sched->world);
    return sched;
}

static SchedJob *new_job(JobId id, const Ad *ad, void *owner)
{
    SchedJob *job = g_new(SchedJob, 1);

    *job = (SchedJob){.link.data = owner, .id = id, .ad = ad_ref(ad)};
    return job;
}

static void free_job(SchedJob *job)
{
    ad_unref(job->ad);
    g_free(job->claim);
    g_free(job);
}

static void free_jobs(GQueue *jobs)
{
    while (jobs->head)
        free_job(job_of_link(g_queue_pop_head_link(jobs)));
}

void sched_free(Sched *sched)
{
    GQueue waiting = backlog_take_all(sched->backlog);

    free_jobs(&waiting);
    free_jobs(&sched->unplaced);
    for (GList *link = sched->pool->machines.head; link; link = link->next)
        free_jobs(&((SchedMachine *)link->data)->jobs);
    backlog_free(sched->backlog);
    ledger_free(sched->ledger);
    classes_free(sched->classes);
    pool_free(sched->pool);
    matcher_free(sched->matcher);
    signer_free(sched->signer);
    g_rand_free(sched->world.random);
    policy_free(sched->policy);
    g_free(sched);
}

void sched_set_time(Sched *sched, double now)
{
    int64_t second = (int64_t)floor(now);

    if (second != sched->world.now)
        classes_on_new_second(sched->classes);
    sched->world.now = second;
    sched->ledger->now = MAX(sched->ledger->now, now);
}

static void reclassify_backlog(Sched *sched)
{
    GQueue jobs = backlog_take_all(sched->backlog);

    while (jobs.head)
        backlog_add(sched->backlog, job_of_link(g_queue_pop_head_link(&jobs)));
}

/* A newcomer may read an attribute that nobody did, which may refer back to another of the newcomer's own side, and
 * so on. This ends, because what is read only grows. */
static void update_classes(Sched *sched)
{
    GPtrArray *emptied = sched->pool->emptied;

    for (;;) {
        if (signer_take_outdated(sched->signer, SIDE_MACHINE))
            pool_reclassify(sched->pool);
        else if (signer_take_outdated(sched->signer, SIDE_JOB))
            reclassify_backlog(sched);
        else
            break;
    }
    while (emptied->len > 0) {
        classes_forget_machines(sched->classes, emptied->pdata[emptied->len - 1]);
        g_ptr_array_remove_index(emptied, emptied->len - 1);
    }
}

SchedMachine *sched_add_machine(Sched *sched, const Ad *ad, void *owner)
{
    SchedMachine *machine = pool_add(sched->pool, ad, owner);

    update_classes(sched);
    classes_on_new_machine(sched->classes, machine);
    return machine;
}

void sched_remove_machine(Sched *sched, SchedMachine *machine)
{
    for (GList *link; (link = g_queue_pop_head_link(&machine->jobs));) {
        job_of_link(link)->claim->machine = NULL;
        g_queue_push_tail_link(&sched->unplaced, link);
    }
    pool_remove(sched->pool, machine);
    update_classes(sched);
}

SchedJob *sched_add_job(Sched *sched, JobId id, const Ad *ad, void *owner)
{
    SchedJob *job = new_job(id, ad, owner);

    backlog_add(sched->backlog, job);
    update_classes(sched);
    return job;
}

static bool evaluate_weight(const Sched *sched, const Expr *expr, const Ad *slot, const Ad *job, double *weight)
{
    if (!expr)
        return false;
    g_auto(Value) value = expr_eval(expr, slot, job, &sched->world);
    return value_to_real(&value, weight) && isfinite(*weight) && *weight >= 0;
}

static double weigh(const Sched *sched, const SchedJob *job)
{
    const Claim *claim = job->claim;
    g_autoptr(Ad) slot = ad_new(claim->machine ? claim->machine->ad : NULL);
    double weight;

    resources_publish(&claim->grant, slot);
    if (evaluate_weight(sched, ad_lookup(slot, ATTR(SlotWeight)), slot, job->ad, &weight) ||
        evaluate_weight(sched, sched->policy->slot_weight, slot, job->ad, &weight))
        return weight;
    return (double)claim->grant.amount[RESOURCE_CPUS];
}

static GQueue *neighbours(Sched *sched, const Claim *claim)
{
    return claim->machine ? &claim->machine->jobs : &sched->unplaced;
}

/* Sleeping classes hear of this too: a clause such as `Cpus < 4` comes true as a machine fills. */
static void open_claim(Sched *sched, SchedJob *job, Claim terms)
{
    Claim *claim = job->claim = g_memdup2(&terms, sizeof terms);

    claim->weight = weigh(sched, job);
    ledger_touch(sched->ledger, claim->submitter);
    usage_add_job(&claim->submitter->usage, claim->weight);
    g_queue_push_tail_link(neighbours(sched, claim), &job->link);
    if (claim->machine) {
        pool_take(sched->pool, claim->machine, &claim->grant);
        classes_on_machine_change(sched->classes, claim->machine);
    }
}

static void close_claim(Sched *sched, SchedJob *job)
{
    g_autofree Claim *claim = g_steal_pointer(&job->claim);

    ledger_touch(sched->ledger, claim->submitter);
    usage_remove_job(&claim->submitter->usage, claim->weight);
    g_queue_unlink(neighbours(sched, claim), &job->link);
    if (claim->machine) {
        pool_give_back(sched->pool, claim->machine, &claim->grant);
        classes_on_machine_change(sched->classes, claim->machine);
    }
}

SchedJob *sched_add_running_job(Sched *sched, JobId id, const Ad *ad, const Resources *grant, void *owner)
{
    SchedJob *job = new_job(id, ad, owner);

    open_claim(sched, job, (Claim){.submitter = ledger_find_for_job(sched->ledger, ad), .grant = *grant});
    return job;
}

void sched_place_job(Sched *sched, SchedJob *job, SchedMachine *machine)
{
    Claim terms = *job->claim;

    terms.machine = machine;
    close_claim(sched, job);
    open_claim(sched, job, terms);
}

void sched_remove_job(Sched *sched, SchedJob *job)
{
    if (job->claim)
        close_claim(sched, job);
    else
        backlog_remove(sched->backlog, job);
    free_job(job);
}

bool sched_next_start(Sched *sched, SchedStart *start)
{
    Choice choice;

    if (!choose_next(sched->classes, sched->ledger, &choice))
        return false;

    Submitter *submitter = choice.job->batch->queue->submitter;
    backlog_remove(sched->backlog, choice.job);
    ledger_note_start(sched->ledger, submitter);
    matcher_shake_dice(sched->matcher);
    open_claim(sched, choice.job, (Claim){.submitter = submitter, .machine = choice.machine, .grant = choice.grant});
    *start = (SchedStart){choice.job->link.data, choice.machine->owner, choice.grant};
    return true;
}

double sched_wake_time(const Sched *sched)
{
    return sched->classes->in_state[CLASS_AWAITS_ROOM_OR_CLOCK].head ? (double)sched->world.now + 1 : INFINITY;
}

Resources sched_machine_free(const SchedMachine *machine)
{
    return machine->free;
}

const char *sched_job_submitter(const SchedJob *job)
{
    return (job->claim ? job->claim->submitter : job->batch->queue->submitter)->name;
}

void sched_set_factor(Sched *sched, const char *submitter, double factor)
{
    Submitter *found = ledger_find(sched->ledger, submitter);

    ledger_touch(sched->ledger, found);
    found->factor = factor;
    found->factor_was_set = true;
}

void sched_set_floor(Sched *sched, const char *submitter, double floor)
{
    Submitter *found = ledger_find(sched->ledger, submitter);

    ledger_touch(sched->ledger, found);
    found->floor = floor;
}

GPtrArray *sched_describe_submitters(Sched *sched)
{
    return ledger_describe(sched->ledger);
}

GPtrArray *sched_take_changed_submitters(Sched *sched)
{
    return ledger_take_changed(sched->ledger);
}

void sched_restore_submitter(Sched *sched, const Ad *record)
{
    ledger_restore(sched->ledger, record);
}

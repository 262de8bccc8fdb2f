#include "naive.h"
#include "job/attr.h"

#include <math.h>

/* Lists of numbers, of which the smallest goes first. */
enum { KEY_LENGTH = 7 };
typedef struct {
    double part[KEY_LENGTH];
} Key;

static bool key_precedes(const Key *key, const Key *other)
{
    for (int i = 0; i < KEY_LENGTH; i++) {
        if (key->part[i] != other->part[i])
            return key->part[i] < other->part[i];
    }
    return false;
}

static double number(const Rig *rig, const Expr *expr, const Ad *my, const Ad *target, double fallback)
{
    if (!expr)
        return fallback;

    g_auto(Value) value = expr_eval(expr, my, target, &(World){.now = (int64_t)rig->now});
    double result;
    return value_to_real(&value, &result) ? result : fallback;
}

static double attribute(const Rig *rig, const char *name, const Ad *my, const Ad *target, double fallback)
{
    return number(rig, ad_lookup(my, name_intern(name)), my, target, fallback);
}

static Ad *new_slot(const Machine *machine, Resources resources)
{
    Ad *slot = ad_new(machine->ad);

    resources_publish(&resources, slot);
    return slot;
}

Resources naive_free(const Rig *rig, const Machine *machine)
{
    Resources free = resources_of_slot(machine->ad);

    for (guint i = 0; i < rig->jobs->len; i++) {
        const Job *job = rig->jobs->pdata[i];
        if (job->machine == machine)
            resources_subtract(&free, &job->grant);
    }
    return free;
}

static bool can_grant(const Rig *rig, const Job *job, const Ad *slot, Resources *grant)
{
    static const char *const requests[] = {"RequestCpus", "RequestMemory", "RequestDisk"};
    static const double steps[] = {1, 128, 1024};
    Resources free = resources_of_slot(slot);

    for (int i = 0; i < RESOURCE_COUNT; i++) {
        double request = fmax(attribute(rig, requests[i], job->ad, slot, INFINITY), 1);
        if (request > (double)free.amount[i])
            return false;
        grant->amount[i] = (int64_t)fmin(ceil(request / steps[i]) * steps[i], (double)free.amount[i]);
    }
    return attribute(rig, "Requirements", job->ad, slot, 0) != 0 &&
           attribute(rig, "Requirements", slot, job->ad, 0) != 0;
}

static Key machine_key(const Rig *rig, const Job *job, const Ad *slot)
{
    const Expr *pre = config_expr(rig->config, "NEGOTIATOR_PRE_JOB_RANK");

    return (Key){{
        -number(rig, pre ? pre : ad_lookup(slot, ATTR(Rank)), slot, job->ad, 0),
        -attribute(rig, "Rank", job->ad, slot, 0),
        -number(rig, config_expr(rig->config, "NEGOTIATOR_POST_JOB_RANK"), slot, job->ad, 0),
        ad_get_real(slot, ATTR(Cpus), 0),
        ad_get_real(slot, ATTR(Memory), 0),
        ad_get_real(slot, ATTR(Disk), 0),
    }};
}

static Decision place(const Rig *rig, Job *job)
{
    Decision best = {0};
    Key best_key;

    for (guint i = 0; i < rig->machines->len; i++) {
        Decision decision = {.job = job, .machine = rig->machines->pdata[i]};
        if (!decision.machine->handle)
            continue;
        g_autoptr(Ad) slot = new_slot(decision.machine, naive_free(rig, decision.machine));
        if (!can_grant(rig, job, slot, &decision.grant))
            continue;
        Key key = machine_key(rig, job, slot);
        if (!best.job || key_precedes(&key, &best_key)) {
            best = decision;
            best_key = key;
        }
    }
    return best;
}

static const char *user_of(const Job *job)
{
    return ad_get_string(job->ad, ATTR(AccountingGroup), ad_get_string(job->ad, ATTR(Owner), NULL));
}

static Key job_key(Rig *rig, const Job *job, const GPtrArray *started)
{
    const char *user = user_of(job);
    double in_use = 0, oldest = INFINITY, last_start = -1;

    for (guint i = 0; i < rig->jobs->len; i++) {
        const Job *other = rig->jobs->pdata[i];
        if (other->state == RUNNING && g_str_equal(user_of(other), user))
            in_use += (double)other->grant.amount[RESOURCE_CPUS];
        if (other->state == WAITING && g_str_equal(user_of(other), user))
            oldest = fmin(oldest, i);
    }
    for (guint i = 0; i < started->len; i++) {
        if (g_str_equal(user_of(started->pdata[i]), user))
            last_start = i;
    }
    return (Key){{in_use >= rig_number(rig, user, "Floor"), (in_use + 0.5) * rig_number(rig, user, "Priority"),
                  last_start, oldest, -attribute(rig, "JobPrio", job->ad, NULL, 0), job->id.cluster, job->id.proc}};
}

Decision naive_decide(Rig *rig, const GPtrArray *started)
{
    Decision best = {0};
    Key best_key;

    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        Decision decision = job->state == WAITING ? place(rig, job) : (Decision){0};
        if (!decision.job)
            continue;
        Key key = job_key(rig, job, started);
        if (!best.job || key_precedes(&key, &best_key)) {
            best = decision;
            best_key = key;
        }
    }
    return best;
}

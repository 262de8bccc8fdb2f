#include "web/overview.h"
#include "job/attr.h"
#include "web/cpu_budget.h"

const char *const duty_words[DUTY_COUNT] = {"busy", "idle", "draining"};

Supply overview_supply(const Ad *machine, SupplyKind kind)
{
    Name name = kind == SUPPLY_CORES ? ATTR(Cpus) : kind == SUPPLY_MEMORY ? ATTR(Memory) : name_intern("GPUs");
    int64_t total = CLAMP(ad_get_int(ad_parent(machine), name, 0), 0, INT32_MAX);

    return (Supply){total, total - CLAMP(ad_get_int(machine, name, 0), 0, total)};
}

MachineDuty overview_duty(const Ad *machine)
{
    if (ad_get_bool(machine, ATTR(Draining), false))
        return DUTY_DRAINING;
    return ad_get_int(machine, ATTR(NumDynamicSlots), 0) ? DUTY_BUSY : DUTY_IDLE;
}

const JobSubset *overview_jobs(const QueueIndex *index, const char *user)
{
    static const JobSubset none;
    const UserJobs *jobs = queue_index_user(index, user);

    return jobs ? &jobs->queued : &none;
}

static int busiest_first(const void *a, const void *b, void *index)
{
    const SubmitterShare *one = a, *other = b;

    if (one->in_use != other->in_use)
        return one->in_use > other->in_use ? -1 : 1;

    int64_t lead =
        overview_jobs(index, one->name)->jobs[SHOWN_WAITING] - overview_jobs(index, other->name)->jobs[SHOWN_WAITING];
    return lead ? (lead < 0) - (lead > 0) : strcmp(one->name, other->name);
}

static void add_machine(Overview *overview, const Ad *machine)
{
    overview->duties[overview_duty(machine)]++;
    for (SupplyKind kind = 0; kind < SUPPLY_COUNT; kind++) {
        Supply supply = overview_supply(machine, kind);
        overview->supplies[kind].total += supply.total;
        overview->supplies[kind].used += supply.used;
    }
}

void overview_refresh(Overview *overview, const WebSource *source, const QueueIndex *index)
{
    if (clock_boot() < overview->expiry)
        return;

    double began = budget_clock();
    g_auto(WaitCensus) census = sched_count_waiting(source->sched);
    overview_clear(overview);
    overview->shares = sched_shares(source->sched);
    overview->machines = source->list_machines(source->owner);
    overview->glideins = source->list_glideins(source->owner);
    memcpy(overview->waiting, census.pool.jobs, sizeof overview->waiting);
    g_array_sort_with_data(overview->shares.submitters, busiest_first, (void *)index);
    for (guint i = 0; i < overview->machines->len; i++)
        add_machine(overview, overview->machines->pdata[i]);
    overview->expiry = budget_expiry(began);
}

void overview_clear(Overview *overview)
{
    shares_clear(&overview->shares);
    g_clear_pointer(&overview->machines, g_ptr_array_unref);
    g_clear_pointer(&overview->glideins, g_ptr_array_unref);
    *overview = (Overview){0};
}

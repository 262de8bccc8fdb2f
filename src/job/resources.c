#include "job/resources.h"
#include "job/attr.h"

#include <math.h>

/* Far above any machine, and low enough that sums cannot overflow and reals convert exactly. */
static const int64_t largest_amount = INT64_C(1) << 50;

static const struct {
    const Name *name, *request, *provisioned;
    int64_t step;
} kinds[RESOURCE_COUNT] = {
    [RESOURCE_CPUS] = {&ATTR(Cpus), &ATTR(RequestCpus), &ATTR(CpusProvisioned), 1},
    [RESOURCE_MEMORY] = {&ATTR(Memory), &ATTR(RequestMemory), &ATTR(MemoryProvisioned), 128},
    [RESOURCE_DISK] = {&ATTR(Disk), &ATTR(RequestDisk), &ATTR(DiskProvisioned), 1024},
};

Name resource_name(Resource resource)
{
    return *kinds[resource].name;
}

Name resource_request_name(Resource resource)
{
    return *kinds[resource].request;
}

static int64_t read_amount(const Ad *ad, Name name)
{
    int64_t amount = ad_get_int(ad, name, 0);

    return CLAMP(amount, 0, largest_amount);
}

void resources_publish(const Resources *resources, Ad *slot)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        ad_set_int(slot, *kinds[resource].name, resources->amount[resource]);
}

Resources resources_of_slot(const Ad *slot)
{
    Resources resources;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        resources.amount[resource] = read_amount(slot, *kinds[resource].name);
    return resources;
}

void resources_provision(const Resources *resources, Ad *job)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        ad_set_int(job, *kinds[resource].provisioned, resources->amount[resource]);
}

Resources resources_provisioned(const Ad *job)
{
    Resources resources;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        resources.amount[resource] = read_amount(job, *kinds[resource].provisioned);
    return resources;
}

int64_t resource_needed(const Value *request)
{
    double amount;

    if (!value_to_real(request, &amount) || isnan(amount) || amount > (double)largest_amount)
        return RESOURCE_UNMEETABLE;
    return amount < 1 ? 1 : (int64_t)ceil(amount);
}

Resources resources_grant(const Resources *request, const Resources *free)
{
    Resources grant;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        int64_t step = kinds[resource].step;
        grant.amount[resource] = (request->amount[resource] + step - 1) / step * step;
    }
    resources_lower_to(&grant, free);
    return grant;
}

void resources_add(Resources *resources, const Resources *more)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        resources->amount[resource] += more->amount[resource];
}

void resources_subtract(Resources *resources, const Resources *less)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        resources->amount[resource] -= less->amount[resource];
}

void resources_lower_to(Resources *resources, const Resources *other)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        resources->amount[resource] = MIN(resources->amount[resource], other->amount[resource]);
}

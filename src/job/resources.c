#include "job/resources.h"
#include "job/attr.h"

#include <math.h>

/* Far above any machine, and low enough that sums cannot overflow and reals convert exactly. */
static const int64_t largest_amount = INT64_C(1) << 50;

/* Each resource has an attribute for what a slot has, what a job asks for and what it was given. */
typedef enum { IN_SLOT, REQUESTED, PROVISIONED, ROLE_COUNT } Role;

static const struct {
    const Name *names[ROLE_COUNT];
    int64_t step;
} kinds[RESOURCE_COUNT] = {
    [RESOURCE_CPUS] = {{&ATTR(Cpus), &ATTR(RequestCpus), &ATTR(CpusProvisioned)}, 1},
    [RESOURCE_MEMORY] = {{&ATTR(Memory), &ATTR(RequestMemory), &ATTR(MemoryProvisioned)}, 128},
    [RESOURCE_DISK] = {{&ATTR(Disk), &ATTR(RequestDisk), &ATTR(DiskProvisioned)}, 1024},
};

Name resource_name(Resource resource)
{
    return *kinds[resource].names[IN_SLOT];
}

Name resource_request_name(Resource resource)
{
    return *kinds[resource].names[REQUESTED];
}

static void write_amounts(const Resources *resources, Ad *ad, Role role)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        ad_set_int(ad, *kinds[resource].names[role], resources->amount[resource]);
}

static Resources read_amounts(const Ad *ad, Role role)
{
    Resources resources;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        int64_t amount = ad_get_int(ad, *kinds[resource].names[role], 0);
        resources.amount[resource] = CLAMP(amount, 0, largest_amount);
    }
    return resources;
}

void resources_publish(const Resources *resources, Ad *slot)
{
    write_amounts(resources, slot, IN_SLOT);
}

Resources resources_of_slot(const Ad *slot)
{
    return read_amounts(slot, IN_SLOT);
}

void resources_provision(const Resources *resources, Ad *job)
{
    write_amounts(resources, job, PROVISIONED);
}

Resources resources_provisioned(const Ad *job)
{
    return read_amounts(job, PROVISIONED);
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

void resources_raise_to(Resources *resources, const Resources *other)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        resources->amount[resource] = MAX(resources->amount[resource], other->amount[resource]);
}

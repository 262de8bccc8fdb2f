/* What a machine has and a job takes, as integers that are compared without evaluating anything. */
#pragma once
#include "classad/eval.h"

typedef enum { RESOURCE_CPUS, RESOURCE_MEMORY /* MiB */, RESOURCE_DISK /* KiB */, RESOURCE_COUNT } Resource;

typedef struct {
    int64_t amount[RESOURCE_COUNT];
} Resources;

/* Sets Cpus, Memory and Disk in a slot's ad. */
void resources_publish(const Resources *resources, Ad *slot);

/* Sets and reads CpusProvisioned, MemoryProvisioned and DiskProvisioned in a job's ad. */
void resources_provision(const Resources *resources, Ad *job);
Resources resources_provisioned(const Ad *job);

/* More than any machine has. */
#define RESOURCE_UNMEETABLE INT64_MAX

/* Memory, and RequestMemory. */
Name resource_name(Resource resource);
Name resource_request_name(Resource resource);

/* A slot's Cpus, Memory and Disk. What is missing is 0. */
Resources resources_of_slot(const Ad *slot);

/* What must be free to meet a request, by HTCondor's rules: the number rounded up, and at least 1.
 * A request that is no number is RESOURCE_UNMEETABLE. */
int64_t resource_needed(const Value *request);

/* What a request that fits is given: memory in steps of 128 MiB and disk in steps of 1024 KiB, or else all that is
 * left, so that rounding never keeps a job from starting. */
Resources resources_grant(const Resources *request, const Resources *free);

void resources_add(Resources *resources, const Resources *more);
void resources_subtract(Resources *resources, const Resources *less);

/* Lowers each amount that is above the other's, or raises each that is below. */
void resources_lower_to(Resources *resources, const Resources *other);
void resources_raise_to(Resources *resources, const Resources *other);

static inline bool resources_fit(const Resources *request, const Resources *free)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (request->amount[resource] > free->amount[resource])
            return false;
    }
    return true;
}

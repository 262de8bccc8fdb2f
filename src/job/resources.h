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

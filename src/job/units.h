/* The properties of a custom resource's named units, as HTCondor publishes those of GPUs. A machine describes the unit
 * GPU-1f in a nested ad, GPUs_GPU_1f, and lists those that are free in AvailableGPUs. A job chooses by RequireGPUs. */
#pragma once
#include "classad/eval.h"

/* The attribute that describes a unit. */
Name units_ad_name(Name resource, const char *unit);

/* Sets AvailableX to these units, which end with NULL or are NULL. */
void units_publish(Ad *slot, Name resource, char *const *units);

/* Those of the units that satisfy the job's RequireX, in their order. The array borrows the names. */
GPtrArray *units_suiting(Name resource, const GPtrArray *units, const Ad *job, const Ad *machine, const World *world);

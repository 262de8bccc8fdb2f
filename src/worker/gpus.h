/* Which of the machine's GPUs a worker offers, and what its ad says of them.
 *
 * A GPU that was detected goes by one name, made from its UUID, however the configuration names it. So the server knows
 * it for the same after any reconfig or restart, and gives it to one job. */
#pragma once
#include "config/config.h"
#include "worker/nvml.h"

typedef struct GpuRack GpuRack;

/* Takes over the array of Gpu. `visible` is the worker's own CUDA_VISIBLE_DEVICES, or NULL. */
GpuRack *gpus_new(GPtrArray *detected, const char *visible);
void gpus_free(GpuRack *rack);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuRack, gpus_free)

/* A rack of so many GPUs that nobody has seen. Each meets any RequireGPUs, and any lower bound in Requirements. */
GpuRack *gpus_imagine(unsigned count);

/* Whether STARTD_DETECT_GPUS asks for a search. */
bool gpus_are_sought(const Config *config);

bool gpus_were_detected(const GpuRack *rack);

/* The names of the GPUs to offer: those that are `named`, or with no names the first `most` of those detected. It
 * leaves out any that is not visible or that another worker on this host has, and keeps the rest from other workers
 * until the rack is freed. The caller frees the list. */
GStrv gpus_claim(GpuRack *rack, char *const *named, double most);

/* Sets the properties of those of the machine's AssignedGPUs that were detected. */
void gpus_describe(const GpuRack *rack, Ad *machine);

/* A slot's GPUs, with commas between them, for the caller to free: as CUDA names them, or in full for an engine. */
char *gpus_devices(const Ad *slot, bool in_full);

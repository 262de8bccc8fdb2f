/* NVIDIA's GPUs, as its management library reports them. The library comes with the driver, and is loaded only for as
 * long as it takes to ask. */
#pragma once
#include "classad/ad.h"

typedef struct {
    char *uuid;     /* GPU-..., or MIG-... for a part of a GPU */
    unsigned index; /* of the whole GPU, among those that this process may use */
    Ad *properties; /* by HTCondor's names */
} Gpu;

void gpu_free(void *data);

/* A new array of Gpu, empty where there is no library. A GPU that is divided by MIG is replaced by its parts. What goes
 * wrong is logged. */
GPtrArray *nvml_find_gpus(void);

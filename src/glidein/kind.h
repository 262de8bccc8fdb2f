/* A kind of glide-in, as `kuntur glidein add` defines it. It travels and is stored as an ad with Name, Cpus, Memory
 * (MiB), TimeLimit and IdleTime (seconds), Max, and Arguments for sbatch. */
#pragma once
#include "base/error.h"
#include "classad/eval.h"

typedef struct {
    char *name;
    int64_t cpus, memory, time, idle, most;
    GStrv arguments;
} GlideinKind;

/* Checks every part. NULL on error. */
GlideinKind *glidein_kind_read(const Ad *ad, GError **error);
void glidein_kind_free(GlideinKind *kind);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GlideinKind, glidein_kind_free)

Ad *glidein_kind_write(const GlideinKind *kind);

/* A new ad for a worker of the kind that has just come, from the ad of any of its workers. */
Ad *glidein_kind_model(const GlideinKind *kind, const Ad *worker);

/* The ad with which a worker offers its machine: an empty partitionable slot, as HTCondor describes one. */
#pragma once
#include "classad/ad.h"
#include "worker/folder.h"
#include "worker/gpus.h"
#include "worker/runtimes.h"

/* What is found once, at the start. Later the disk is partly filled by jobs that have been charged for it. */
typedef struct {
    const char *name; /* borrowed */
    int64_t since;
    int64_t free_disk; /* KiB */
    int64_t total_disk;
    char *cgroup;  /* holds the jobs' cgroups; NULL if none is delegated */
    GpuRack *gpus; /* these two are NULL for the server's own worker, whose jobs get neither */
    Runtimes *runtimes;
} MachineSurvey;

void machine_survey_clear(MachineSurvey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MachineSurvey, machine_survey_clear)

/* Disk is measured where `scratch_root` is. */
bool machine_survey(const char *name, const char *scratch_root, MachineSurvey *survey, GError **error);

/* Adds what a worker takes for itself: a cgroup, GPUs and container runtimes. */
void machine_equip(MachineSurvey *survey, const Config *config, const WorkerFolder *folder);

/* The survey of a node that nobody has seen: ample disk, every runtime that is not switched off, and the best of GPUs.
 * Hope costs an allocation, whose worker then tells the truth; doubt would keep a job waiting for ever. */
MachineSurvey machine_imagine(const Config *config);

/* Kills what the cgroups and the engine still have of this worker's jobs, after it or its keeper has crashed. */
void machine_clear_leftovers(const MachineSurvey *survey);

/* The same arguments give the same ad. NULL on error. */
Ad *machine_describe(const Config *config, const MachineSurvey *survey, GError **error);

/* A copy of the ad that has the present LoadAvg. */
Ad *machine_with_load(const Ad *machine);

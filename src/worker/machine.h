/* The ad with which a worker offers its machine: an empty partitionable slot, as HTCondor describes one. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"

/* What is found once, at the start. Later the disk is partly filled by jobs that have been charged for it. */
typedef struct {
    const char *name; /* borrowed */
    int64_t since;
    int64_t free_disk; /* KiB */
    int64_t total_disk;
} MachineSurvey;

/* Disk is measured where `scratch_root` is. */
bool machine_survey(const char *name, const char *scratch_root, MachineSurvey *survey, GError **error);

/* The same arguments give the same ad. NULL on error. */
Ad *machine_describe(const Config *config, const MachineSurvey *survey, GError **error);

/* A copy of the ad that has the present LoadAvg. */
Ad *machine_with_load(const Ad *machine);

/* The ad with which a worker offers its machine: an empty partitionable slot, as HTCondor describes one. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"

/* Disk is measured where `scratch_root` is. NULL on error. */
Ad *machine_describe(const Config *config, const char *name, const char *scratch_root, GError **error);

/* A machine as HTCondor shows it: one partitionable slot with what is free, and a dynamic slot for each run. */
#pragma once
#include "server/table.h"

/* "slot1_3@node1". The caller frees it. */
char *slot_name(const Ad *machine, guint number);

/* The reverse; `machine` points into the name. */
bool slot_name_parse(const char *name, const char **machine, guint *number);

/* New ads whose parent is the machine's. A machine that takes no jobs has nothing in the scheduler, and is drained;
 * only then are its dynamic slots read. */
Ad *slot_partitionable(const Ad *machine, guint runs, const SchedMachine *scheduled, const GPtrArray *dynamic_slots);
Ad *slot_dynamic(const Ad *machine, guint number, const Job *job);

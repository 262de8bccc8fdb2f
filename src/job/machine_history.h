/* Chosen attributes of the machines on which a job's latest runs started. */
#pragma once
#include "classad/ad.h"

enum { MACHINE_HISTORY_LIMIT = 1000 }; /* of the attributes, and of the runs */

/* Records MachineAttr<X>0 in the job's own ad, and moves the earlier values up to <X>1 and on, for each name in the
 * job's JobMachineAttrs and in `names`, a NULL-terminated list. The longer of `history_length` and the job's
 * JobMachineAttrsHistoryLength counts. */
void job_record_machine(Ad *job, const Ad *slot, const char *const *names, int history_length);

/* What a job learns of the machine on which it is about to start: the values of its $$() references, and a history
 * of chosen attributes of its machines. */
#pragma once
#include "classad/ad.h"

enum { MACHINE_HISTORY_LIMIT = 1000 }; /* of the attributes, and of the runs */

/* Records MachineAttr<X>0 in the job's own ad, and moves the earlier values up to <X>1 and on, for each name in the
 * job's JobMachineAttrs and in `names`, a NULL-terminated list. The longer of `history_length` and the job's
 * JobMachineAttrsHistoryLength counts. */
void job_record_machine(Ad *job, const Ad *slot, const char *const *names, int history_length);

/* Returns a flat copy of the job, for the worker, in which $$(X), $$(X:default), $$([expression]) and
 * $$(DOLLARDOLLAR) are expanded, and records MATCH_X and MATCH_EXP_<attribute> in the job's own ad. On error it
 * returns NULL and leaves the job as it was; the message is the reason for which HTCondor holds such a job. */
Ad *job_expand_for_slot(Ad *job, const Ad *slot, GError **error);

/* A new ad: the job as its worker has it, with each $$() replaced by what it stood for at the start. */
Ad *job_as_started(const Ad *job);

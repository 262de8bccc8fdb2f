/* A job's $$() references, which get their values from the machine on which it is about to start. */
#pragma once
#include "classad/ad.h"

/* Returns a flat copy of the job, for the worker, in which $$(X), $$(X:default), $$([expression]) and
 * $$(DOLLARDOLLAR) are expanded, and records MATCH_X and MATCH_EXP_<attribute> in the job's own ad. On error it
 * returns NULL and leaves the job as it was; the message is the reason for which HTCondor holds such a job. */
Ad *job_expand_for_slot(Ad *job, const Ad *slot, GError **error);

/* A new ad: the job as its worker has it, with each $$() replaced by what it stood for at the start. */
Ad *job_as_started(const Ad *job);

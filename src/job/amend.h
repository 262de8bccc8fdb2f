/* Small changes to a job's ad, whose parent is shared with the rest of its cluster. */
#pragma once
#include "classad/ad.h"
#include "job/status.h"

/* A missing attribute counts as 0. */
void amend_add_int(Ad *job, Name name, int64_t amount);
void amend_add_real(Ad *job, Name name, double amount);

/* Adds one to `total`, and to the reason's count in the nested ad `by_reason`, under HTCondor's name for it. */
void amend_count(Ad *job, Name total, Name by_reason, ReasonCode reason);

/* What the cluster's ad has cannot be removed for one job, so it is masked with undefined. */
void amend_unset(Ad *job, Name name);
void amend_move(Ad *job, Name from, Name to);

/* Small changes to a job's ad, whose parent is shared with the rest of its cluster. */
#pragma once
#include "classad/ad.h"

/* A missing attribute counts as 0. */
void amend_add_int(Ad *job, Name name, int64_t amount);
void amend_add_real(Ad *job, Name name, double amount);

/* What the cluster's ad has cannot be removed for one job, so it is masked with undefined. */
void amend_unset(Ad *job, Name name);
void amend_move(Ad *job, Name from, Name to);

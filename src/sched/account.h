/* What `userprio` shows of submitters and groups, and what it changes. */
#pragma once
#include "sched/board.h"

/* As sched_describe_submitters and sched_change_submitter. */
GPtrArray *accounts_describe(Board *board);
bool accounts_change(Board *board, const char *name, SubmitterChange change, double value, GError **error);

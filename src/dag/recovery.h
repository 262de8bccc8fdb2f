/* What the server knows of the nodes that an earlier process had submitted, or was about to. */
#pragma once
#include "dag/own_job.h"

/* Turns each record at STAGE_SUBMITTING into one of a node that is queued or ready. Returns an array of NodeEvent: the
 * ends of the queued nodes' jobs that are in the history, to be told after the nodes log in case that has lost them.
 * NULL on error. */
GArray *recovery_settle(OwnJob *own, const Dag *dag, const char *nodes_log, NodeRecord *records, GError **error);

/* For -DoRecovery with no logbook: records that have each node queued with the last cluster that the nodes log shows
 * for it. The caller frees them. NULL on error. */
NodeRecord *recovery_read_log(const Dag *dag, const char *nodes_log, GError **error);

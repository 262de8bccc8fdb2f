/* Jobs that depend on another one, as a DAG's nodes do on its condor_dagman. */
#pragma once
#include "server/runs.h"

/* Removes the jobs that the OtherJobRemoveRequirements of each newly removed job selects among its owner's, and so on
 * from those. It must precede each commit, so that no crash can come between a removal and what follows from it. */
void dependents_remove(Queue *queue, RunTable *runs);

/* Refuses a cluster whose DAGManRunId names a run that is over. A dead process's last submission may still be in its
 * socket when its successor asks what is queued, and the answer must stay true. */
bool dependents_admit(const RunTable *runs, const Ad *cluster, GError **error);

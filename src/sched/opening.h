/* When the running jobs should make room for a submitter's waiting ones. A running job is expected to take its
 * submitter's mean run time, and no more than its duration limit. */
#pragma once
#include "sched/board.h"
#include "sched/reason.h"

/* NAN if none of their jobs has ended. */
double submitter_mean_run_time(const Submitter *submitter);

/* Whether some machine is large enough for one of the queue's jobs, and could ever match it. */
bool queue_has_hope(const Board *board, const ClassQueue *queue);

/* The submitter's part, by priority, among those of their group who wait with hope. Counts the others in *rivals. */
double submitter_fraction(const Board *board, const Submitter *submitter, guint *rivals);

/* The places that jobs like this one can expect within their submitter's share. Borrowed until the next call.
 * NULL in a large pool, if too many unlike jobs of theirs have been asked about within this second. */
const Openings *openings_for(Board *board, const SchedJob *job, WaitReason reason);

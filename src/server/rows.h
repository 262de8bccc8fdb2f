/* What a query shows of a job in the queue. Each returns a new ad. */
#pragma once
#include "server/herald.h"
#include "server/table.h"

typedef Ad *RowMaker(Sched *sched, const Herald *herald, const Job *job);

/* The job's ad, with what is computed only on demand: ServerTime, JobCountPriority, and KunturLogTrouble if it has
 * ended and waits for a log that cannot be written. */
RowMaker row_for_job;

/* Why the job is not running, as TABLE_REASONS of client/client.h has it. */
RowMaker row_for_reason;

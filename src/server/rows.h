/* What a query shows of a job in the queue. Each returns a new ad. */
#pragma once
#include "server/herald.h"
#include "server/table.h"

typedef Ad *RowMaker(Sched *sched, const Herald *herald, const Job *job);

/* The job's ad, with what is computed only on demand: ServerTime, JobCountPriority, and KunturLogTrouble if it has
 * ended and waits for a log that cannot be written. */
RowMaker row_for_job;

/* Why the job is not running, as TABLE_REASONS of client/client.h has it. One that waits for the
 * scheduler also has EstimateBasis and, if that allows one, EstimatedStart: see sched/estimate.h. */
RowMaker row_for_reason;

/* The same without those two, which cost a look at the running jobs. */
RowMaker row_without_estimate;

/* The latter if the request's Attributes leave out EstimatedStart, else the former. */
RowMaker *row_maker_for_reasons(const Ad *request);

/* A job as the API shows it. These are the only functions that put a job's attributes into an answer, and they name
 * each one, so what they do not name, above all the environment, stays unseen. Each returns a new reference. */
#pragma once
#include "web/api_request.h"

json_t *job_json_brief(const PoolView *known, const Ad *job);
json_t *job_json_full(const PoolView *known, const Ad *job);

/* The answer of `why`, and just its word. The latter is null unless the job waits or is held. */
json_t *job_json_why(const PoolView *known, const Ad *job);
json_t *job_json_reason(const PoolView *known, const Ad *job);

/* The node counts of the job that runs a DAG; null for NULL, and for any other job. */
json_t *job_json_nodes(const Ad *job);

/* Why jobs wait, in the scheduler's own words: the answer of `why` and of `q -analyze`. */
#pragma once
#include "cli/filter.h"

typedef enum { EXPLAIN_PLAINLY, EXPLAIN_WITH_ESTIMATES, EXPLAIN_AS_JSON } ExplainForm;

/* Tells of each job that the filter names by id, and of those that have left the queue. With no id, sums up the
 * waiting jobs that pass the filter. Sets *unknown if some id belongs to no job at all. */
bool explain_jobs(Client *client, Filter *filter, ExplainForm form, bool *unknown, GError **error);

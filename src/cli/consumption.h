/* What jobs took from the pool, summed up by user or by group. Its memory follows the number of those, not of jobs. */
#pragma once
#include "classad/ad.h"

typedef struct Consumption Consumption;

/* For the period between two times. */
Consumption *consumption_new(bool by_group, double since, double now);
void consumption_free(Consumption *consumption);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Consumption, consumption_free)

/* A new array of Reference: all that is read here of a job. */
GArray *consumption_attributes(void);

/* RowHandlers whose data is the consumption. The submitters come first, since only the server knows how a name parts
 * into group and user. A job counts if it ran within the period. */
void consumption_add_submitter(const Ad *submitter, void *data);
void consumption_add_job(const Ad *job, void *data);

/* A new array that owns an ad for each user or group, as docs/answers.md lists it, with the most core-hours first. */
GPtrArray *consumption_rows(const Consumption *consumption);

/* A new such ad for all of them. */
Ad *consumption_total(const Consumption *consumption);

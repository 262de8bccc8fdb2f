/* A replay's results for other programs. A function that takes `all` takes an array of Figures: one for each policy,
 * and all of one workload. */
#pragma once
#include "simulate/figures.h"

#include <jansson.h>
#include <stdio.h>

/* A new object with every figure. */
json_t *export_json(const GPtrArray *all);

/* CSV: the last run of each job that ran to an end, in the order of submission. */
void export_jobs(const Schedule *schedule, FILE *out);

/* One HTML page that needs no other file. */
void export_page(const GPtrArray *all, FILE *out);

/* Reals have just the digits that a report can stand behind. */
#define EXPORT_JSON_FLAGS JSON_REAL_PRECISION(13)

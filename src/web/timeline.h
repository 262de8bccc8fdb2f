/* Who has had how many cores lately, in a fixed amount of memory: the further back, the fewer the samples. */
#pragma once
#include "sched/shares.h"

#include <jansson.h>

enum { TIMELINE_INTERVAL = 2, TIMELINE_LONGEST_SPAN = 86400 }; /* seconds */

typedef struct Timeline Timeline;

Timeline *timeline_new(void);
void timeline_free(Timeline *timeline);

/* To be called at each interval. It reorders the shares' submitters. */
void timeline_add(Timeline *timeline, int64_t time, Shares *shares);

/* The samples from that time on, as docs/api.md has them, for one user or, with NULL, for the busiest. */
json_t *timeline_show(const Timeline *timeline, int64_t since, const char *user);

/* The table of `userprio`. */
#pragma once
#include "classad/ad.h"

/* Sets of columns, to be combined. */
typedef enum {
    PRIORITIES_MOST = 1 << 0,
    PRIORITIES_PRIORITY = 1 << 1,
    PRIORITIES_USAGE = 1 << 2,
    PRIORITIES_QUOTAS = 1 << 3,
    PRIORITIES_JOBS = 1 << 4,
    PRIORITIES_SURPLUS = 1 << 5,
    PRIORITIES_SORT_KEY = 1 << 6,
    PRIORITIES_ALL = PRIORITIES_MOST | PRIORITIES_PRIORITY | PRIORITIES_USAGE | PRIORITIES_QUOTAS | PRIORITIES_JOBS,
} PrioritiesView;

typedef enum {
    ARRANGE_UNDER_GROUPS, /* each group, then its submitters, indented */
    ARRANGE_FLAT,         /* by priority, with each group before its first submitter */
    ARRANGE_GROUPS_FIRST,
} Arrangement;

typedef struct {
    unsigned views;
    Arrangement arrangement;
    bool rolls_up; /* a group's sums include those of the groups below it */
    int line_width;
} PrioritiesLayout;

/* `ads` are those of groups and submitters, each kind in its order. */
void priorities_print(const GPtrArray *ads, const PrioritiesLayout *layout);

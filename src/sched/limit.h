/* Concurrency limits: pool-wide counters, and the sets of them that jobs name. Both live while something names them. */
#pragma once
#include "sched/policy.h"

typedef struct Submitter Submitter;

typedef struct {
    char *name; /* in lower case */
    double most, in_use;
    GHashTable *held; /* Submitter -> double */
    unsigned sets;
    GQueue parked; /* kept by the backlog */
} Limit;

typedef struct {
    Limit *limit;
    double units;
} LimitUse;

typedef struct Limits Limits;

typedef struct {
    Limits *table;
    char *text;
    unsigned references;
    guint count;
    LimitUse uses[];
} LimitSet;

/* Borrows the policy. No set may be left at the end. */
Limits *limits_new(const Policy *policy);
void limits_free(Limits *limits);
void limits_follow_policy(Limits *limits);

/* A new list of each Limit, borrowed. */
GList *limits_list(const Limits *limits);

/* A reference to the set that a value such as "license:2, db" names; NULL if it names none. As in HTCondor, a count
 * that is no number above zero is 1. A value that is neither a string nor undefined gives the faulty set, which is
 * always short. */
LimitSet *limits_parse(Limits *limits, const Value *value);
bool limits_are_faulty(const Limits *limits, const LimitSet *set);

/* From here on a set may be NULL. */
LimitSet *limit_set_ref(LimitSet *set);
void limit_set_unref(LimitSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LimitSet, limit_set_unref)

/* The first use for which too few units are free; NULL if there is none. */
const LimitUse *limit_set_shortage(const LimitSet *set);

/* `jobs` is 1 or -1. */
void limit_set_count_job(const LimitSet *set, const Submitter *submitter, int jobs);

bool limit_sets_overlap(const LimitSet *set, const LimitSet *other);

double limit_held_by(const Limit *limit, const Submitter *submitter);

/* The most units that the submitter holds of any limit in the set. */
double limit_set_most_held(const LimitSet *set, const Submitter *submitter);

/* The name of the setting that sizes the limit, for the caller to free. */
char *limit_setting(const Limits *limits, const Limit *limit);

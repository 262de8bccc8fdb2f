/* What the server lends to the dashboard. */
#pragma once
#include "sched/sched.h"
#include "store/history.h"

typedef struct {
    Sched *sched;
    History *history;
    void *owner;
    /* The ad of a job in the queue, borrowed; NULL if there is none. With WHOLE_CLUSTER, of the cluster's first. */
    const Ad *(*find_job)(void *owner, JobId id);
    /* For a job that is in the queue: a new ad with the Reason and the Message of `why`. Only a thorough one has the
     * estimate of its start. */
    Ad *(*explain_job)(void *owner, JobId id, bool is_thorough);
    /* An array that owns a new ad for each connected machine, by name. Each has NumDynamicSlots, Draining and what is
     * free, and its parent is the ad of the empty machine. */
    GPtrArray *(*list_machines)(void *owner);
    /* As glideins_describe. */
    GPtrArray *(*list_glideins)(void *owner);
    int64_t (*count_commits)(void *owner);
} WebSource;

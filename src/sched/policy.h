/* The settings that steer the scheduler, parsed. */
#pragma once
#include "config/config.h"

typedef struct Policy {
    char *uid_domain;
    double half_life; /* seconds */
    double default_factor;
    double nice_factor;
    Expr *slot_weight;   /* NULL: the cores */
    Expr *pre_job_rank;  /* NULL: the machine's Rank */
    Expr *post_job_rank; /* NULL: the tightest fit alone */
} Policy;

/* Keeps nothing borrowed from the configuration. */
Policy *policy_new(const Config *config);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

typedef struct {
    bool is_error; /* else a warning */
    char *message; /* "file:line: a sentence" */
} PolicyFinding;

/* The contradictions in a configuration that was read for the server. `pool_weight` is that of all machines, or 0 if it
 * is unknown. The caller owns the array of PolicyFinding, which owns the messages. */
GArray *policy_check(const Config *config, double pool_weight);

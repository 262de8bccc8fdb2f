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

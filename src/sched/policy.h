/* The settings that steer the scheduler, parsed. */
#pragma once
#include "config/config.h"

/* The settings that are expressions over a submitter's ad. */
typedef enum {
    SUBMITTER_CEILING,
    SUBMITTER_MAX_RUNNING,
    SUBMITTER_START_RATE,
    SUBMITTER_START_BURST,
    SUBMITTER_MAX_JOBS,
    SUBMITTER_SORT_EXPR,
    SUBMITTER_RULE_COUNT,
} SubmitterRule;

const char *submitter_rule_name(SubmitterRule rule);

typedef struct {
    char *name;
    double quota; /* a weight, or if dynamic a fraction */
    bool is_dynamic;
    bool accepts_surplus;
    bool regroups;
    double factor; /* 0 if it is not set */
} GroupPolicy;

/* Times are in seconds. A most that is not set is INFINITY, and an expression that is not set is NULL. */
typedef struct Policy {
    char *uid_domain;
    double half_life;
    double default_factor;
    double nice_factor;
    double start_charge;
    Expr *slot_weight;   /* NULL: the cores */
    Expr *pre_job_rank;  /* NULL: the machine's Rank */
    Expr *post_job_rank; /* NULL: the tightest fit alone */
    Expr *rules[SUBMITTER_RULE_COUNT];

    bool shares_by_job_count; /* and no SUBMITTER_SORT_EXPR replaces that */
    double job_count_step, job_count_window;
    double job_count_throttle; /* -INFINITY if it is off */
    int64_t express_duration;  /* 0 if there is no express lane */
    int64_t express_jobs;
    double express_window;

    double most_running, most_queued, most_per_owner, most_per_submission;
    int64_t start_count;
    double start_delay;

    GArray *groups; /* of GroupPolicy, each after its parent */
    Expr *group_sort;
    bool oversubscribes;

    GHashTable *limits, *set_limits; /* lower-case name -> double */
    double default_limit;

    bool preempts;
    Expr *preemption_requirements, *preemption_rank;
    double reserve_after;
    int64_t reserve_machines; /* negative: it follows the size of the pool */
} Policy;

/* Keeps nothing borrowed from the configuration. */
Policy *policy_new(const Config *config);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

/* The group with the longest name that ends before a dot of `name`, in any case; -1 if there is none. */
int policy_enclosing_group(const Policy *policy, const char *name);

typedef struct {
    bool is_error; /* else a warning */
    char *message; /* "file:line: a sentence" */
} PolicyFinding;

/* The contradictions in a configuration that was read for the server. `pool_weight` is that of all machines, or 0 if it
 * is unknown. The caller owns the array of PolicyFinding, which owns the messages. */
GArray *policy_check(const Config *config, double pool_weight);

#include "sched/policy.h"

static Expr *keep_expr(const Config *config, const char *name)
{
    const Expr *expr = config_expr(config, name);

    return expr ? expr_ref(expr) : NULL;
}

Policy *policy_new(const Config *config)
{
    const char *domain = config_string(config, "UID_DOMAIN");
    Policy *policy = g_new(Policy, 1);

    *policy = (Policy){
        .uid_domain = g_strdup(domain ? domain : ""),
        .half_life = config_real(config, "PRIORITY_HALFLIFE"),
        .default_factor = config_real(config, "DEFAULT_PRIO_FACTOR"),
        .nice_factor = config_real(config, "NICE_USER_PRIO_FACTOR"),
        .slot_weight = keep_expr(config, "SLOT_WEIGHT"),
        .pre_job_rank = keep_expr(config, "NEGOTIATOR_PRE_JOB_RANK"),
        .post_job_rank = keep_expr(config, "NEGOTIATOR_POST_JOB_RANK"),
    };
    return policy;
}

void policy_free(Policy *policy)
{
    g_clear_pointer(&policy->slot_weight, expr_unref);
    g_clear_pointer(&policy->pre_job_rank, expr_unref);
    g_clear_pointer(&policy->post_job_rank, expr_unref);
    g_free(policy->uid_domain);
    g_free(policy);
}

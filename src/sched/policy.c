#include "sched/policy.h"

#include <math.h>

const char *submitter_rule_name(SubmitterRule rule)
{
    static const char *const names[SUBMITTER_RULE_COUNT] = {
        [SUBMITTER_CEILING] = "SUBMITTER_CEILING",       [SUBMITTER_MAX_RUNNING] = "SUBMITTER_MAX_RUNNING",
        [SUBMITTER_START_RATE] = "SUBMITTER_START_RATE", [SUBMITTER_START_BURST] = "SUBMITTER_START_BURST",
        [SUBMITTER_MAX_JOBS] = "SUBMITTER_MAX_JOBS",     [SUBMITTER_SORT_EXPR] = "SUBMITTER_SORT_EXPR",
    };

    return names[rule];
}

static Expr *keep_expr(const Config *config, const char *name)
{
    const Expr *expr = config_expr(config, name);

    return expr ? expr_ref(expr) : NULL;
}

static double read_most(const Config *config, const char *name)
{
    return config_is_set(config, name) ? (double)config_int(config, name) : INFINITY;
}

static void read_shares(Policy *policy, const Config *config)
{
    const char *domain = config_string(config, "UID_DOMAIN");

    policy->uid_domain = g_strdup(domain ? domain : "");
    policy->half_life = config_real(config, "PRIORITY_HALFLIFE");
    policy->default_factor = config_real(config, "DEFAULT_PRIO_FACTOR");
    policy->nice_factor = config_real(config, "NICE_USER_PRIO_FACTOR");
    policy->slot_weight = keep_expr(config, "SLOT_WEIGHT");
    policy->pre_job_rank = keep_expr(config, "NEGOTIATOR_PRE_JOB_RANK");
    policy->post_job_rank = keep_expr(config, "NEGOTIATOR_POST_JOB_RANK");
    for (SubmitterRule rule = 0; rule < SUBMITTER_RULE_COUNT; rule++)
        policy->rules[rule] = keep_expr(config, submitter_rule_name(rule));
    policy->shares_by_job_count =
        !policy->rules[SUBMITTER_SORT_EXPR] && g_str_equal(config_string(config, "SHARE_POLICY"), "job_count");
}

static void read_floods(Policy *policy, const Config *config)
{
    policy->start_charge = config_real(config, "JOB_START_CHARGE");
    policy->job_count_step = config_real(config, "JOB_COUNT_STEP");
    policy->job_count_window = config_real(config, "JOB_COUNT_WINDOW");
    policy->job_count_throttle =
        config_is_set(config, "JOB_COUNT_THROTTLE") ? config_real(config, "JOB_COUNT_THROTTLE") : -INFINITY;
    policy->express_duration = (int64_t)fmin(config_real(config, "EXPRESS_MAX_DURATION"), 1e15);
    policy->express_jobs = config_int(config, "EXPRESS_JOBS");
    policy->express_window = config_real(config, "EXPRESS_WINDOW");
    policy->start_count = config_int(config, "JOB_START_COUNT");
    policy->start_delay = config_real(config, "JOB_START_DELAY");
}

static GHashTable *read_family(const Config *config, const char *prefix, const char *suffix)
{
    g_autofree char *family = g_strconcat(prefix, "*", suffix, NULL);
    g_auto(GStrv) members = config_members(config, family);
    GHashTable *values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (char **member = members; *member; member++) {
        g_autofree char *name = g_strconcat(prefix, *member, suffix, NULL);
        double value = config_real(config, name);
        g_hash_table_insert(values, g_ascii_strdown(*member, -1), g_memdup2(&value, sizeof value));
    }
    return values;
}

static void read_limits(Policy *policy, const Config *config)
{
    policy->most_running = read_most(config, "MAX_JOBS_RUNNING");
    policy->most_queued = read_most(config, "MAX_JOBS_SUBMITTED");
    policy->most_per_owner = read_most(config, "MAX_JOBS_PER_OWNER");
    policy->most_per_submission = (double)config_int(config, "MAX_JOBS_PER_SUBMISSION");
    policy->limits = read_family(config, "", "_LIMIT");
    policy->set_limits = read_family(config, "CONCURRENCY_LIMIT_DEFAULT_", "");
    policy->default_limit = config_real(config, "CONCURRENCY_LIMIT_DEFAULT");
}

/* As in HTCondor, a static quota hides a dynamic one. */
static GroupPolicy read_group(const Config *config, const char *name)
{
    g_autofree char *quota = g_strconcat("GROUP_QUOTA_", name, NULL);
    g_autofree char *fraction = g_strconcat("GROUP_QUOTA_DYNAMIC_", name, NULL);
    g_autofree char *surplus = g_strconcat("GROUP_ACCEPT_SURPLUS_", name, NULL);
    g_autofree char *regroup = g_strconcat("GROUP_AUTOREGROUP_", name, NULL);
    g_autofree char *factor = g_strconcat("GROUP_PRIO_FACTOR_", name, NULL);
    bool is_dynamic = !config_is_set(config, quota) && config_is_set(config, fraction);

    return (GroupPolicy){
        .name = g_strdup(name),
        .quota = config_real(config, is_dynamic ? fraction : quota),
        .is_dynamic = is_dynamic,
        .accepts_surplus = config_bool(config, surplus),
        .regroups = config_bool(config, regroup),
        .factor = config_real(config, factor),
    };
}

static int compare_names(const void *a, const void *b)
{
    return g_ascii_strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static void clear_group(void *group)
{
    g_free(((GroupPolicy *)group)->name);
}

static void read_groups(Policy *policy, const Config *config)
{
    g_auto(GStrv) names = g_strdupv((char **)config_list(config, "GROUP_NAMES"));

    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    policy->groups = g_array_new(FALSE, FALSE, sizeof(GroupPolicy));
    g_array_set_clear_func(policy->groups, clear_group);
    for (char **name = names; *name; name++) {
        if (name > names && compare_names(name, name - 1) == 0)
            continue;
        GroupPolicy group = read_group(config, *name);
        g_array_append_val(policy->groups, group);
    }
    policy->group_sort = keep_expr(config, "GROUP_SORT_EXPR");
    policy->oversubscribes = config_bool(config, "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION");
}

static void read_making_room(Policy *policy, const Config *config)
{
    policy->preempts = config_bool(config, "NEGOTIATOR_CONSIDER_PREEMPTION");
    policy->preemption_requirements = keep_expr(config, "PREEMPTION_REQUIREMENTS");
    policy->preemption_rank = keep_expr(config, "PREEMPTION_RANK");
    policy->reserve_after = config_real(config, "RESERVE_AFTER");
    policy->reserve_machines = config_is_set(config, "RESERVE_MACHINES") ? config_int(config, "RESERVE_MACHINES") : -1;
}

Policy *policy_new(const Config *config)
{
    Policy *policy = g_new0(Policy, 1);

    read_shares(policy, config);
    read_floods(policy, config);
    read_limits(policy, config);
    read_groups(policy, config);
    read_making_room(policy, config);
    return policy;
}

void policy_free(Policy *policy)
{
    for (SubmitterRule rule = 0; rule < SUBMITTER_RULE_COUNT; rule++)
        g_clear_pointer(&policy->rules[rule], expr_unref);
    g_clear_pointer(&policy->slot_weight, expr_unref);
    g_clear_pointer(&policy->pre_job_rank, expr_unref);
    g_clear_pointer(&policy->post_job_rank, expr_unref);
    g_clear_pointer(&policy->group_sort, expr_unref);
    g_clear_pointer(&policy->preemption_requirements, expr_unref);
    g_clear_pointer(&policy->preemption_rank, expr_unref);
    g_hash_table_unref(policy->limits);
    g_hash_table_unref(policy->set_limits);
    g_array_unref(policy->groups);
    g_free(policy->uid_domain);
    g_free(policy);
}

/* The groups are sorted by name, so the last that encloses it is the longest. */
int policy_enclosing_group(const Policy *policy, const char *name)
{
    for (guint i = policy->groups->len; i-- > 0;) {
        const char *group = g_array_index(policy->groups, GroupPolicy, i).name;
        size_t length = strlen(group);
        if (g_ascii_strncasecmp(name, group, length) == 0 && name[length] == '.')
            return (int)i;
    }
    return -1;
}

/* The contradictions in a policy, for `kuntur check`. An error is a setting that cannot do what it says; a warning is
 * one that works, but hardly as meant. */
#include "classad/inspect.h"
#include "sched/group.h"
#include "sched/rule.h"

typedef struct {
    const Config *config;
    const Policy *policy;
    double pool_weight;
    GArray *findings;
} Audit;

typedef enum { FINDING_WARNING, FINDING_ERROR } Severity;

G_GNUC_PRINTF(4, 5)
static void report(const Audit *audit, Severity severity, const char *setting, const char *format, ...)
{
    Origin origin = config_origin(audit->config, setting);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    PolicyFinding finding = {severity == FINDING_ERROR, sentence_at(&origin, "%s", sentence)};
    g_array_append_val(audit->findings, finding);
}

static bool is_group(const Policy *policy, const char *name)
{
    for (guint i = 0; i < policy->groups->len; i++) {
        if (g_ascii_strcasecmp(g_array_index(policy->groups, GroupPolicy, i).name, name) == 0)
            return true;
    }
    return false;
}

static char *quota_setting(const GroupPolicy *group)
{
    return g_strconcat("GROUP_QUOTA_", group->is_dynamic ? "DYNAMIC_" : "", group->name, NULL);
}

static void check_group(const Audit *audit, const GroupPolicy *group)
{
    const char *dot = strrchr(group->name, '.');
    g_autofree char *parent = dot ? g_strndup(group->name, dot - group->name) : NULL;
    g_autofree char *fraction = g_strconcat("GROUP_QUOTA_DYNAMIC_", group->name, NULL);

    if (parent && !is_group(audit->policy, parent))
        report(audit, FINDING_ERROR, "GROUP_NAMES", "GROUP_NAMES has %s but not its parent; add %s", group->name,
               parent);
    if (!group->is_dynamic && config_is_set(audit->config, fraction))
        report(audit, FINDING_WARNING, fraction,
               "%s has no effect, because GROUP_QUOTA_%s is set too; remove one of them", fraction, group->name);
    if (group->quota == 0 && !group->accepts_surplus && !group->regroups)
        report(audit, FINDING_WARNING, "GROUP_NAMES",
               "group %s has no quota and takes no surplus, so its jobs never start; set GROUP_QUOTA_%s", group->name,
               group->name);
}

static bool has_known_quota(const Audit *audit, const Group *group)
{
    if (audit->pool_weight > 0)
        return true;
    return group->parent && !group->policy->is_dynamic;
}

/* Reports at the child whose quota passes the bound. */
static void check_sum(const Audit *audit, const Group *group, bool dynamic)
{
    double bound = dynamic ? 1 : group->subtree_quota, sum = 0;
    g_autofree char *setting = NULL;

    for (guint i = 0; i < group->children->len; i++) {
        const GroupPolicy *child = ((const Group *)group->children->pdata[i])->policy;
        sum += child->is_dynamic == dynamic ? child->quota : 0;
        if (!setting && sum > bound + WEIGHT_TOLERANCE)
            setting = quota_setting(child);
    }
    if (!setting)
        return;

    const char *whole = group->parent ? group->policy->name : "the pool";
    bool is_meant =
        audit->policy->oversubscribes && config_is_set(audit->config, "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION");
    if (dynamic)
        report(audit, FINDING_ERROR, setting, "with %s the dynamic quotas in %s add up to %g; make that 1 at most",
               setting, whole, sum);
    else if (!is_meant)
        report(audit, group->parent ? FINDING_ERROR : FINDING_WARNING, setting,
               "with %s the quotas in %s add up to %g, but it has %g; %s", setting, whole, sum, bound,
               audit->policy->oversubscribes
                   ? "lower them, or set NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION = false to have them scaled down"
                   : "they are scaled down to fit, unless you lower them");
}

static void check_groups(const Audit *audit)
{
    g_autoptr(GPtrArray) groups = groups_new(audit->policy);

    groups_assign_quotas(groups, true, audit->pool_weight);
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        if (group->parent)
            check_group(audit, group->policy);
        check_sum(audit, group, true);
        if (has_known_quota(audit, group))
            check_sum(audit, group, false);
    }
}

/* Only a rule that reads nothing can be judged without a submitter. */
static void check_constant(const Audit *audit, SubmitterRule rule, const Expr *expr)
{
    const char *setting = submitter_rule_name(rule);
    g_auto(Value) value = expr_eval(expr, NULL, NULL, &(World){0});
    double number;

    if (value_is_faulty(&value))
        report(audit, FINDING_ERROR, setting, "%s is an error for every submitter; make it a number", setting);
    else if (rule != SUBMITTER_SORT_EXPR && rule != SUBMITTER_START_BURST && value_to_real(&value, &number) &&
             number <= 0)
        report(audit, FINDING_WARNING, setting, "%s is %g, which stops every submitter; for no limit, leave it unset",
               setting, number);
}

static void check_rule(const Audit *audit, SubmitterRule rule)
{
    const Expr *expr = audit->policy->rules[rule];
    const char *setting = submitter_rule_name(rule);
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));

    if (expr && !expr_references(expr, references) && references->len == 0)
        check_constant(audit, rule, expr);
    for (guint i = 0; i < references->len; i++) {
        Name name = g_array_index(references, Reference, i).name;
        if (!submitter_has_attribute(name) && !name_equal(name, name_intern("CurrentTime"))) {
            report(audit, FINDING_WARNING, setting,
                   "%s reads %s, which a submitter's ad lacks; `kuntur userprio -long` shows what it has", setting,
                   name_text(name));
            return;
        }
    }
}

static void check_needs(const Audit *audit, const char *setting, bool is_met, const char *need)
{
    if (config_is_set(audit->config, setting) && !is_met)
        report(audit, FINDING_WARNING, setting, "%s has no effect %s", setting, need);
}

static void check_throttles(const Audit *audit)
{
    const Policy *policy = audit->policy;

    if (policy->job_count_throttle > 10000)
        report(audit, FINDING_ERROR, "JOB_COUNT_THROTTLE",
               "JOB_COUNT_THROTTLE is %g, and JobCountPriority is never above 10000, so no job can pass; lower it",
               policy->job_count_throttle);
    if (policy->most_running == 0)
        report(audit, FINDING_WARNING, "MAX_JOBS_RUNNING", "MAX_JOBS_RUNNING is 0, so no job starts");
    check_needs(audit, "JOB_COUNT_THROTTLE", policy->job_count_step > 0, "while JOB_COUNT_STEP is 0");
    check_needs(audit, "JOB_START_COUNT", policy->start_delay > 0, "without JOB_START_DELAY");
    check_needs(audit, "SUBMITTER_START_BURST", policy->rules[SUBMITTER_START_RATE], "without SUBMITTER_START_RATE");
    check_needs(audit, "EXPRESS_JOBS", policy->express_duration > 0, "without EXPRESS_MAX_DURATION");
    check_needs(audit, "EXPRESS_WINDOW", policy->express_duration > 0, "without EXPRESS_MAX_DURATION");
    check_needs(audit, "SHARE_POLICY", !policy->rules[SUBMITTER_SORT_EXPR], "while SUBMITTER_SORT_EXPR replaces it");
    check_needs(audit, "GROUP_SORT_EXPR", policy->groups->len > 0, "without GROUP_NAMES");
    check_needs(audit, "PREEMPTION_REQUIREMENTS", policy->preempts, "while NEGOTIATOR_CONSIDER_PREEMPTION is false");
}

static void clear_finding(void *finding)
{
    g_free(((PolicyFinding *)finding)->message);
}

GArray *policy_check(const Config *config, double pool_weight)
{
    g_autoptr(Policy) policy = policy_new(config);
    Audit audit = {config, policy, pool_weight, g_array_new(FALSE, FALSE, sizeof(PolicyFinding))};

    g_array_set_clear_func(audit.findings, clear_finding);
    check_groups(&audit);
    for (SubmitterRule rule = 0; rule < SUBMITTER_RULE_COUNT; rule++)
        check_rule(&audit, rule);
    check_throttles(&audit);
    return audit.findings;
}

#include "sched/group.h"

#include <math.h>

static char root_name[] = "<none>";
static const GroupPolicy root_policy = {.name = root_name};

static void free_group(void *data)
{
    Group *group = data;

    g_ptr_array_unref(group->children);
    g_ptr_array_unref(group->submitters);
    g_free(group);
}

static void add_group(GPtrArray *groups, const GroupPolicy *policy, Group *parent)
{
    Group *group = g_new(Group, 1);

    *group =
        (Group){.policy = policy, .parent = parent, .children = g_ptr_array_new(), .submitters = g_ptr_array_new()};
    g_ptr_array_add(groups, group);
    if (parent)
        g_ptr_array_add(parent->children, group);
}

GPtrArray *groups_new(const Policy *policy)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(free_group);

    add_group(groups, &root_policy, NULL);
    for (guint i = 0; i < policy->groups->len; i++) {
        const GroupPolicy *group = &g_array_index(policy->groups, GroupPolicy, i);
        add_group(groups, group, groups->pdata[policy_enclosing_group(policy, group->name) + 1]);
    }
    return groups;
}

/* As in HTCondor: static quotas come first, and dynamic ones are fractions of the rest. */
static void divide_quota(Group *group, bool oversubscribes)
{
    double fixed = 0, fractions = 0;

    for (guint i = 0; i < group->children->len; i++) {
        const GroupPolicy *child = ((Group *)group->children->pdata[i])->policy;
        *(child->is_dynamic ? &fractions : &fixed) += child->quota;
    }
    double fixed_scale = oversubscribes || fixed <= group->subtree_quota ? 1 : group->subtree_quota / fixed;
    double dynamic_scale = fmax(group->subtree_quota - fixed, 0) / fmax(fractions, 1);

    group->quota = group->subtree_quota;
    for (guint i = 0; i < group->children->len; i++) {
        Group *child = group->children->pdata[i];
        child->subtree_quota = child->policy->quota * (child->policy->is_dynamic ? dynamic_scale : fixed_scale);
        child->is_scaled_down = child->policy->quota > 0 &&
                                (child->policy->is_dynamic ? fractions > 1 + WEIGHT_TOLERANCE : fixed_scale < 1);
        group->quota -= child->subtree_quota;
    }
    if (group->quota < WEIGHT_TOLERANCE)
        group->quota = 0;
    group->key_version = 0;
}

void groups_assign_quotas(GPtrArray *groups, bool oversubscribes, double pool_weight)
{
    ((Group *)groups->pdata[0])->subtree_quota = pool_weight;
    for (guint i = 0; i < groups->len; i++)
        divide_quota(groups->pdata[i], oversubscribes);
}

static bool wants_surplus(const Group *group)
{
    return group->policy->accepts_surplus && group->unmet > WEIGHT_TOLERANCE;
}

static double take_surplus(Group *group, double surplus);

/* Shares by quota; those without any share equally what the others leave. Returns how much was taken. */
static double offer_to_children(Group *group, double surplus)
{
    double quotas = 0, takers = 0, taken = 0;

    for (guint i = 0; i < group->children->len; i++) {
        const Group *child = group->children->pdata[i];
        quotas += wants_surplus(child) ? child->subtree_quota : 0;
        takers += wants_surplus(child);
    }
    for (guint i = 0; i < group->children->len; i++) {
        Group *child = group->children->pdata[i];
        if (wants_surplus(child))
            taken += take_surplus(child, quotas > 0 ? surplus * child->subtree_quota / quotas : surplus / takers);
    }
    return taken;
}

/* The children come before the group's own jobs. Each round satisfies a child or leaves nothing. */
static double take_surplus(Group *group, double surplus)
{
    double left = surplus;

    for (guint round = 0; round < group->children->len && left > WEIGHT_TOLERANCE; round++) {
        double taken = offer_to_children(group, left);
        left -= taken;
        if (taken <= 0)
            break;
    }
    double own = fmax(fmin(left, group->demand - group->allocated), 0);
    group->allocated += own;
    left -= own;
    group->unmet -= surplus - left;
    return surplus - left;
}

/* Returns the surplus that goes up a level. */
static double allocate_subtree(Group *group)
{
    group->allocated = fmin(group->demand, group->quota);
    group->unmet = group->demand - group->allocated;

    double surplus = group->quota - group->allocated;
    for (guint i = 0; i < group->children->len; i++) {
        Group *child = group->children->pdata[i];
        surplus += allocate_subtree(child);
        group->unmet += wants_surplus(child) ? child->unmet : 0;
    }
    return surplus - take_surplus(group, surplus);
}

void groups_allocate(GPtrArray *groups)
{
    allocate_subtree(groups->pdata[0]);
}

void group_count_job(Group *group, int jobs, double weight)
{
    group->in_use += jobs * weight;
    group->key_version = 0;
    for (; group; group = group->parent) {
        group->subtree_jobs += jobs;
        group->subtree_in_use += jobs * weight;
        /* Fractional weights leave rounding errors, which must not outlive the last job. */
        if (group->subtree_jobs == 0)
            group->subtree_in_use = group->in_use = 0;
    }
}

Group *group_tightest_cap(Group *group)
{
    Group *tightest = NULL;

    for (; group->parent; group = group->parent) {
        if (!group->policy->accepts_surplus && (!tightest || group_room(group) < group_room(tightest)))
            tightest = group;
    }
    return tightest;
}

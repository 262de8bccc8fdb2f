#include "sched/account.h"
#include "job/attr.h"
#include "sched/gate.h"
#include "sched/quota.h"
#include "sched/record.h"

static Usage usage_now(const Ledger *ledger, const Submitter *submitter)
{
    Usage usage = submitter->usage;

    usage_advance(&usage, ledger->now, ledger->policy->half_life);
    return usage;
}

static Ad *new_account_ad(const Usage *usage, const Group *enclosing, bool is_group)
{
    Ad *ad = ad_new(NULL);

    ad_set_string(ad, ATTR(MyType), "Accounting");
    ad_set_bool(ad, ATTR(IsAccountingGroup), is_group);
    ad_set_string(ad, ATTR(AccountingGroup), enclosing->policy->name);
    ad_set_int(ad, ATTR(LastUpdate), (int64_t)usage->time);
    usage_publish(usage, ad);
    return ad;
}

/* HTCondor's floors and ceilings are integers, and scripts expect to see them so. */
static void set_bound(Ad *ad, Name name, double weight)
{
    if (weight == trunc(weight) && fabs(weight) <= INT32_MAX)
        ad_set_int(ad, name, (int64_t)weight);
    else
        ad_set_real(ad, name, weight);
}

static Ad *describe_submitter(Board *board, Submitter *submitter)
{
    Usage usage = usage_now(board->ledger, submitter);
    Ad *ad = new_account_ad(&usage, submitter->group, false);
    double ceiling = gate_ceiling(board, submitter);

    submitter_publish(board->ledger, submitter, ad);
    if (submitter->floor > 0)
        set_bound(ad, ATTR(Floor), submitter->floor);
    if (isfinite(ceiling))
        set_bound(ad, ATTR(Ceiling), ceiling);
    return ad;
}

/* The sum of its own submitters' usage. */
static Usage usage_of_group(const Ledger *ledger, const Group *group)
{
    Usage sum = {.time = ledger->now, .real_priority = LOWEST_REAL_PRIORITY, .weight = group->in_use};

    for (guint i = 0; i < group->submitters->len; i++) {
        Usage usage = usage_now(ledger, group->submitters->pdata[i]);
        sum.real_priority += usage.real_priority - LOWEST_REAL_PRIORITY;
        sum.jobs += usage.jobs;
        sum.job_seconds += usage.job_seconds;
        sum.weight_seconds += usage.weight_seconds;
        sum.last_used = fmax(sum.last_used, usage.last_used);
        if (usage.first_used > 0 && (sum.first_used == 0 || usage.first_used < sum.first_used))
            sum.first_used = usage.first_used;
    }
    return sum;
}

static const char *surplus_policy(const Group *group)
{
    if (group->policy->regroups)
        return "regroup";
    return group->policy->accepts_surplus || !group->parent ? "byquota" : "no";
}

static Ad *describe_group(Board *board, Group *group)
{
    Usage usage = usage_of_group(board->ledger, group);
    Ad *ad = new_account_ad(&usage, group->parent ? group->parent : group, true);
    double factor = group->policy->factor > 0 ? group->policy->factor : board->policy->default_factor;

    ad_set_string(ad, ATTR(Name), group->policy->name);
    ad_set_real(ad, ATTR(PriorityFactor), factor);
    ad_set_real(ad, ATTR(Priority), usage.real_priority * factor);
    ad_set_real(ad, ATTR(ResourcesInUse), group->in_use);
    ad_set_real(ad, name_intern("HierWeightedResourcesUsed"), group->subtree_in_use);
    ad_set_real(ad, name_intern("ConfigQuota"), group->policy->quota);
    ad_set_real(ad, name_intern("EffectiveQuota"), group->quota);
    ad_set_real(ad, name_intern("SubtreeQuota"), group->subtree_quota);
    ad_set_real(ad, name_intern("GroupResourcesAllocated"), quota_allocated(board, group));
    ad_set_real(ad, name_intern("Requested"), group->demand);
    ad_set_real(ad, name_intern("GroupSortKey"), quota_sort_key(board, group));
    ad_set_string(ad, name_intern("SurplusPolicy"), surplus_policy(group));
    return ad;
}

static int compare_groups(const void *a, const void *b, void *board)
{
    Group *group = *(Group *const *)a, *other = *(Group *const *)b;

    return quota_group_precedes(board, group, other) ? -1 : quota_group_precedes(board, other, group);
}

static int compare_submitters(const void *a, const void *b, void *ledger)
{
    const Submitter *submitter = *(Submitter *const *)a, *other = *(Submitter *const *)b;
    double priority = ledger_priority(ledger, submitter), other_priority = ledger_priority(ledger, other);

    if (priority != other_priority)
        return priority < other_priority ? -1 : 1;
    return strcmp(submitter->name, other->name);
}

static GPtrArray *sorted_copy(GPtrArray *items, GCompareDataFunc compare, void *data)
{
    GPtrArray *copy = g_ptr_array_sized_new(items->len);

    g_ptr_array_extend(copy, items, NULL, NULL);
    g_ptr_array_sort_with_data(copy, compare, data);
    return copy;
}

GPtrArray *accounts_describe(Board *board)
{
    g_autoptr(GPtrArray) groups = sorted_copy(board->ledger->groups, compare_groups, board);
    g_autoptr(GPtrArray) submitters = sorted_copy(board->ledger->submitters, compare_submitters, board->ledger);
    GPtrArray *ads = ad_array_new();

    for (guint i = 0; groups->len > 1 && i < groups->len; i++)
        g_ptr_array_add(ads, describe_group(board, groups->pdata[i]));
    for (guint i = 0; i < submitters->len; i++) {
        if (((const Submitter *)submitters->pdata[i])->listed)
            g_ptr_array_add(ads, describe_submitter(board, submitters->pdata[i]));
    }
    return ads;
}

static bool check_value(SubmitterChange change, double value, GError **error)
{
    switch (change) {
    case CHANGE_FACTOR:
    case CHANGE_PRIORITY:
        return (isfinite(value) && value > 0) ||
               fail(error, "a priority%s must be a number above 0", change == CHANGE_FACTOR ? " factor" : "");
    case CHANGE_FLOOR:
    case CHANGE_CEILING:
        return isfinite(value) || fail(error, "a floor or a ceiling must be a finite number; -1 lifts it");
    case CHANGE_RESET_USAGE:
    case CHANGE_RESET_ALL:
    case CHANGE_DELETE:
        return true;
    }
    return fail(error, "this server knows no change number %d to a submitter", (int)change);
}

static void apply(Board *board, Submitter *submitter, SubmitterChange change, double value)
{
    bool forgets = change == CHANGE_RESET_USAGE || change == CHANGE_RESET_ALL || change == CHANGE_DELETE;

    if (forgets && !submitter->listed)
        return;
    ledger_touch(board->ledger, submitter);
    if (change == CHANGE_FACTOR) {
        submitter->factor = value;
        submitter->factor_was_set = true;
    } else if (change == CHANGE_FLOOR) {
        submitter->floor = fmax(value, 0);
    } else if (change == CHANGE_CEILING) {
        submitter->ceiling = value;
    } else if (change == CHANGE_PRIORITY) {
        submitter->usage.real_priority = fmax(value, LOWEST_REAL_PRIORITY);
    } else if (change == CHANGE_DELETE) {
        ledger_delete(board->ledger, submitter);
    } else {
        usage_reset(&submitter->usage);
    }
    backlog_note_change(board->backlog, submitter);
}

bool accounts_change(Board *board, const char *name, SubmitterChange change, double value, GError **error)
{
    if (!check_value(change, value, error))
        return false;
    if (change == CHANGE_RESET_ALL) {
        for (guint i = 0; i < board->ledger->submitters->len; i++)
            apply(board, board->ledger->submitters->pdata[i], change, value);
        return true;
    }
    if (!name || !*name)
        return fail(error, "the change needs the name of a submitter");
    apply(board, ledger_find(board->ledger, name), change, value);
    return true;
}

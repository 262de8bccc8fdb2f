#include "sched/shares.h"
#include "sched/gate.h"
#include "sched/inside.h"
#include "sched/quota.h"

/* Halving the level this often leaves an error far below a core. */
enum { ROUNDS = 48 };

/* That of a group without quota, and of <none>: they get only what the others leave. */
static const double last_priority = 1e30;

/* A submitter or a group that has or asks for something. */
typedef struct {
    double *share;
    double priority, least, most;
} Claimant;

static double share_at(const Claimant *claimant, double level)
{
    return CLAMP(level / claimant->priority, claimant->least, claimant->most);
}

/* Raises a level, of which each gets the inverse of their priority, until the amount is given out. Priorities span many
 * orders of magnitude, so the search is over the level's logarithm. */
static void deal_out(const GArray *claimants, double amount)
{
    const Claimant *all = (const Claimant *)claimants->data;
    double low = -200, high = 200;

    for (int round = 0; round < ROUNDS; round++) {
        double middle = (low + high) / 2, level = exp(middle), given = 0;
        for (guint i = 0; i < claimants->len; i++)
            given += share_at(&all[i], level);
        *(given < amount ? &low : &high) = middle;
    }
    for (guint i = 0; i < claimants->len; i++)
        *all[i].share = share_at(&all[i], exp(high));
}

static SubmitterShare describe_submitter(Board *board, Submitter *submitter, guint group)
{
    Usage usage = submitter->usage;

    usage_advance(&usage, board->ledger->now, board->policy->half_life);
    return (SubmitterShare){
        .name = submitter->name,
        .group = group,
        .in_use = usage.weight,
        .priority = ledger_priority(board->ledger, submitter),
        .real_priority = usage.real_priority,
        .factor = submitter->factor,
        .floor = submitter->floor,
        .ceiling = gate_ceiling(board, submitter),
        .weight_seconds = usage.weight_seconds,
    };
}

/* A new array with each group's part of the machines that are there. Allocations can add up to more, since quotas count
 * the prospects; the groups then take turns in proportion to their quotas. */
static double *share_among_groups(Board *board)
{
    const GPtrArray *groups = board->ledger->groups;
    g_autoptr(GArray) claimants = g_array_new(FALSE, FALSE, sizeof(Claimant));
    double *parts = g_new(double, groups->len), total = 0;

    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        double priority = group->parent && group->quota > 0 ? 1 / group->quota : last_priority;
        total += parts[i] = quota_allocated(board, group);
        g_array_append_vals(claimants, &(Claimant){&parts[i], priority, 0, parts[i]}, 1);
    }
    if (total > board->pool->weight + WEIGHT_TOLERANCE)
        deal_out(claimants, board->pool->weight);
    return parts;
}

/* The array must have room for them, so that it does not move. */
static void add_submitters(Board *board, guint index, double part, GArray *shares)
{
    const Group *group = board->ledger->groups->pdata[index];
    g_autoptr(GArray) claimants = g_array_new(FALSE, FALSE, sizeof(Claimant));

    for (guint i = 0; i < group->submitters->len; i++) {
        Submitter *submitter = group->submitters->pdata[i];
        if (!submitter->listed)
            continue;
        SubmitterShare share = describe_submitter(board, submitter, index);
        double most = fmin(share.in_use + quota_waiting_weight(board, submitter), share.ceiling);
        g_array_append_val(shares, share);
        Claimant claimant = {&g_array_index(shares, SubmitterShare, shares->len - 1).fair_share, share.priority,
                             fmin(share.floor, most), most};
        if (most > 0)
            g_array_append_val(claimants, claimant);
    }
    deal_out(claimants, part);
}

static void clear_group(void *group)
{
    g_free(((GroupShare *)group)->name);
}

/* Their demands must be up to date. */
static GArray *describe_groups(GPtrArray *groups)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(GroupShare));

    g_array_set_clear_func(shares, clear_group);
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        GroupShare share = {g_strdup(group->policy->name), .quota = group->subtree_quota,
                            .in_use = group->subtree_in_use, .demand = group->demand,
                            .accepts_surplus = group->policy->accepts_surplus};
        g_ptr_array_find(groups, group->parent, &share.parent);
        g_array_append_val(shares, share);
    }
    GroupShare *all = (GroupShare *)shares->data;
    for (guint i = shares->len - 1; i > 0; i--)
        all[all[i].parent].demand += all[i].demand;
    return shares;
}

static void clear_limit(void *limit)
{
    g_free(((LimitShare *)limit)->name);
}

static double fullness(const LimitShare *limit)
{
    return limit->most > 0 ? limit->in_use / limit->most : 1;
}

static int fullest_first(const void *a, const void *b)
{
    const LimitShare *one = a, *other = b;

    if (fullness(one) != fullness(other))
        return fullness(one) > fullness(other) ? -1 : 1;
    return strcmp(one->name, other->name);
}

static GArray *describe_limits(const Limits *limits)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(LimitShare));
    g_autoptr(GList) all = limits_list(limits);

    g_array_set_clear_func(shares, clear_limit);
    for (const GList *link = all; link; link = link->next) {
        const Limit *limit = link->data;
        g_array_append_vals(shares, &(LimitShare){g_strdup(limit->name), limit->in_use, limit->most}, 1);
    }
    g_array_sort(shares, fullest_first);
    return shares;
}

Shares sched_shares(Sched *sched)
{
    Board *board = sched_board(sched);
    GArray *submitters = g_array_sized_new(FALSE, FALSE, sizeof(SubmitterShare), board->ledger->submitters->len);
    g_autofree double *parts = share_among_groups(board);

    for (guint i = 0; i < board->ledger->groups->len; i++)
        add_submitters(board, i, parts[i], submitters);
    return (Shares){submitters, describe_groups(board->ledger->groups), describe_limits(board->limits),
                    board->pool->weight};
}

void shares_clear(Shares *shares)
{
    g_clear_pointer(&shares->submitters, g_array_unref);
    g_clear_pointer(&shares->groups, g_array_unref);
    g_clear_pointer(&shares->limits, g_array_unref);
}

const char *sched_submitter_of(Sched *sched, const Ad *job)
{
    return ledger_find_for_job(sched_board(sched)->ledger, job)->name;
}

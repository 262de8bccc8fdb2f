#include "sched/standing.h"
#include "classad/print.h"
#include "job/attr.h"
#include "sched/gate.h"
#include "sched/inside.h"
#include "sched/jobcount.h"
#include "sched/record.h"
#include "sched/shares.h"

static void set_if_finite(Ad *ad, const char *name, double value)
{
    if (isfinite(value))
        ad_set_real(ad, name_intern(name), value);
}

static void describe_usage(const Ledger *ledger, const Submitter *submitter, Ad *ad)
{
    g_autofree char *source = submitter_factor_source(submitter);
    Usage usage = submitter->usage;

    usage_advance(&usage, ledger->now, ledger->policy->half_life);
    usage_publish(&usage, ad);
    ad_set_string(ad, name_intern("FactorSource"), source);
    set_if_finite(ad, "HalfLife", ledger->policy->half_life);
    set_if_finite(ad, "StartCharge", ledger->policy->start_charge);
    set_if_finite(ad, "PriorityPerStart", ledger->policy->start_charge * G_LN2 / ledger->policy->half_life);
}

static void describe_caps(Board *board, Submitter *submitter, Ad *ad)
{
    set_if_finite(ad, "Floor", submitter->floor > 0 ? submitter->floor : NAN);
    set_if_finite(ad, "Ceiling", gate_ceiling(board, submitter));
    set_if_finite(ad, "MaxRunning", rules_apply(board->rules, submitter, SUBMITTER_MAX_RUNNING)->value);
    set_if_finite(ad, "StartRate", rules_apply(board->rules, submitter, SUBMITTER_START_RATE)->value);
    if (isfinite(gate_ceiling(board, submitter)))
        ad_set_string(ad, name_intern("CeilingSource"),
                      submitter->ceiling >= 0 ? "userprio -setceiling" : "SUBMITTER_CEILING");
}

static const char *share_policy(const Policy *policy)
{
    if (policy->rules[SUBMITTER_SORT_EXPR])
        return "SUBMITTER_SORT_EXPR";
    return policy->shares_by_job_count ? "job_count" : "usage";
}

static void describe_share(const Board *board, const Group *group, double fair_share, Ad *ad)
{
    ad_set_string(ad, name_intern("SharePolicy"), share_policy(board->policy));
    set_if_finite(ad, "PoolWeight", board->pool->weight);
    if (g_str_equal(share_policy(board->policy), "usage"))
        set_if_finite(ad, "FairShare", fair_share);
    if (group->parent) {
        set_if_finite(ad, "GroupQuota", group->subtree_quota);
        set_if_finite(ad, "GroupResourcesInUse", group->subtree_in_use);
    }
}

/* Of the job that they would submit next. */
static void describe_job_count(Board *board, Submitter *submitter, Ad *ad)
{
    const Ledger *ledger = board->ledger;
    const Policy *policy = board->policy;
    int64_t next = submitter->submitted.total, priority = job_count_priority(ledger, submitter, next);

    ad_set_int(ad, ATTR(JobCountPriority), priority);
    set_if_finite(ad, "JobCountStep", policy->job_count_step);
    set_if_finite(ad, "JobCountWindow", policy->job_count_window);
    set_if_finite(ad, "JobCountThrottle", policy->job_count_throttle);
    if ((double)priority < policy->job_count_throttle)
        set_if_finite(ad, "ThrottledFor", job_count_release_time(ledger, submitter, next) - ledger->now);
}

static void describe_outlook(const Ledger *ledger, const Submitter *submitter, Ad *ad)
{
    static const double half_lives[] = {0.25, 1, 2, 4, 7};
    double half_life = ledger->policy->half_life;
    Usage steady = submitter->usage;
    g_autoptr(GString) points = g_string_new("{");

    usage_advance(&steady, ledger->now, half_life);
    Usage stopped = {.time = steady.time, .real_priority = steady.real_priority};
    for (size_t i = 0; i < G_N_ELEMENTS(half_lives); i++) {
        g_autoptr(Ad) point = ad_new(NULL);
        double time = steady.time + half_lives[i] * half_life;
        set_if_finite(point, "After", half_lives[i] * half_life);
        set_if_finite(point, "IfStopped", usage_priority_at(&stopped, time, half_life) * submitter->factor);
        set_if_finite(point, "IfSteady", usage_priority_at(&steady, time, half_life) * submitter->factor);
        value_print(g_string_append(points, i ? "," : ""), &(Value){.type = VALUE_AD, .ad = point}, SYNTAX_NEW);
    }
    ad_set(ad, name_intern("Outlook"), expr_parse(g_string_append_c(points, '}')->str, SYNTAX_NEW, NULL));
    set_if_finite(ad, "BestPriority", LOWEST_REAL_PRIORITY * submitter->factor);
    set_if_finite(ad, "RecoveryTime", half_life * fmax(log2(steady.real_priority / LOWEST_REAL_PRIORITY), 0));
}

static Ad *describe(Board *board, const SubmitterShare *share)
{
    Submitter *submitter = ledger_find(board->ledger, share->name);
    Ad *ad = ad_new(NULL);

    describe_usage(board->ledger, submitter, ad);
    submitter_publish(board->ledger, submitter, ad);
    describe_caps(board, submitter, ad);
    describe_share(board, submitter->group, share->fair_share, ad);
    describe_job_count(board, submitter, ad);
    describe_outlook(board->ledger, submitter, ad);
    return ad;
}

GPtrArray *sched_describe_standings(Sched *sched)
{
    g_auto(Shares) shares = sched_shares(sched);
    GPtrArray *ads = ad_array_new();

    for (guint i = 0; i < shares.submitters->len; i++)
        g_ptr_array_add(ads, describe(sched_board(sched), &g_array_index(shares.submitters, SubmitterShare, i)));
    return ads;
}

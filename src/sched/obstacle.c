#include "sched/obstacle.h"
#include "sched/jobcount.h"
#include "sched/mismatch.h"
#include "sched/quota.h"

/* Says so if the rule is an error for the submitter. */
static bool explain_fault(Board *board, Submitter *submitter, SubmitterRule rule, GString *text)
{
    bool failed = rules_apply(board->rules, submitter, rule)->failed;

    if (failed)
        g_string_append_printf(text,
                               "%s evaluates to an error for %s, whose jobs wait until an administrator mends it.",
                               submitter_rule_name(rule), submitter->name);
    return failed;
}

static void explain_ceiling(Board *board, Submitter *submitter, double weight, GString *text)
{
    double ceiling = gate_ceiling(board, submitter);
    bool was_set = submitter->ceiling >= 0;

    if (!was_set && explain_fault(board, submitter, SUBMITTER_CEILING, text))
        return;
    g_string_append_printf(text, "%s uses a weight of %g, this job needs %g, and the ceiling %s is %g. %s",
                           submitter->name, submitter->usage.weight, weight,
                           was_set ? "set by `userprio -setceiling`" : "SUBMITTER_CEILING", ceiling,
                           weight > ceiling ? "It can start only if the ceiling is raised."
                                            : "It can start when enough of their jobs end, or the ceiling is raised.");
}

static const char *remedy_for_running(double most)
{
    return most < 1 ? "No job can start until the setting is raised."
                    : "Another can start when one of those ends, or the setting is raised.";
}

static void explain_max_running(Board *board, Submitter *submitter, GString *text)
{
    if (explain_fault(board, submitter, SUBMITTER_MAX_RUNNING, text))
        return;

    double most = rules_apply(board->rules, submitter, SUBMITTER_MAX_RUNNING)->value;
    g_string_append_printf(text, "SUBMITTER_MAX_RUNNING is %g for %s, who has %u running. %s", most, submitter->name,
                           submitter->usage.jobs, remedy_for_running(most));
}

static void append_wait(const Board *board, const char *what, double time, GString *text)
{
    if (isfinite(time))
        g_string_append_printf(text, "%s in %.1f s.", what, fmax(time - board->clock, 0.1));
    else
        g_string_append_printf(text, "%s only if the setting is changed.", what);
}

static void explain_start_rate(Board *board, Submitter *submitter, GString *text)
{
    if (explain_fault(board, submitter, SUBMITTER_START_RATE, text) ||
        explain_fault(board, submitter, SUBMITTER_START_BURST, text))
        return;
    g_string_append_printf(text,
                           "SUBMITTER_START_RATE gives %s %g starts a second, and the %g that may be saved up "
                           "(SUBMITTER_START_BURST) are spent. ",
                           submitter->name, rules_apply(board->rules, submitter, SUBMITTER_START_RATE)->value,
                           gate_burst(board, submitter));
    append_wait(board, "Their next job can start", gate_submitter_ready_time(board, submitter), text);
}

static void explain_throttle(Board *board, Submitter *submitter, int64_t serial, GString *text)
{
    const Policy *policy = board->policy;

    g_string_append_printf(text,
                           "The job's JobCountPriority is %" G_GINT64_FORMAT ", below the JOB_COUNT_THROTTLE of %g, "
                           "because %s submitted %" G_GINT64_FORMAT " jobs before it within the last %g s "
                           "(JOB_COUNT_WINDOW). ",
                           job_count_priority(board->ledger, submitter, serial), policy->job_count_throttle,
                           submitter->name, job_count_before(board->ledger, submitter, serial),
                           policy->job_count_window);
    append_wait(board, "It will pass", job_count_release_time(board->ledger, submitter, serial), text);
}

/* Else the quota that is shown would not be the one that the setting gives. */
static void append_scaling(const Group *group, GString *text)
{
    if (group->is_scaled_down)
        g_string_append_printf(
            text,
            " The quota was scaled down from the %g that is set, because the quotas in %s add up to more than it has.",
            group->policy->quota, group->parent->parent ? group->parent->policy->name : "the pool");
}

static void explain_quota(const Group *cap, double weight, GString *text)
{
    const char *name = cap->policy->name;

    g_string_append_printf(
        text,
        "Group %s uses %g of its quota of %g (GROUP_QUOTA_%s%s), and this job needs %g. It can start %s"
        "if the quota is raised or GROUP_ACCEPT_SURPLUS_%s is set.",
        name, cap->subtree_in_use, cap->subtree_quota, cap->policy->is_dynamic ? "DYNAMIC_" : "", name, weight,
        weight > cap->subtree_quota ? "only " : "when enough of the group's jobs end, or ", name);
    append_scaling(cap, text);
}

static void explain_limit(const Board *board, const LimitSet *limits, const Submitter *submitter, GString *text)
{
    if (limits_are_faulty(board->limits, limits)) {
        g_string_append(text, "The job's ConcurrencyLimits (concurrency_limits_expr) evaluates to an error, or to "
                              "something else that is no string of limits. Mend it with `kuntur qedit`.");
        return;
    }

    const LimitUse *use = limit_set_shortage(limits);
    const Limit *limit = use->limit;
    g_autofree char *setting = limit_setting(board->limits, limit);

    g_string_append_printf(
        text, "The job needs %g of the concurrency limit %s. %s is %g, and %g are in use, %g of them by %s. %s",
        use->units, limit->name, setting, limit->most, limit->in_use, limit_held_by(limit, submitter), submitter->name,
        use->units > limit->most ? "It can start only if the limit is raised."
                                 : "It can start when enough are given back, or the limit is raised.");
}

static void explain_pool_gate(Board *board, Gate gate, GString *text)
{
    const Policy *policy = board->policy;

    if (gate == GATE_POOL_LIMIT) {
        g_string_append_printf(text, "MAX_JOBS_RUNNING is %.15g, and the pool has %u running. %s", policy->most_running,
                               board->running, remedy_for_running(policy->most_running));
        return;
    }
    g_string_append_printf(text,
                           "The pool starts at most %" G_GINT64_FORMAT " (JOB_START_COUNT) in %g s (JOB_START_DELAY). ",
                           policy->start_count, policy->start_delay);
    append_wait(board, "Its next job can start", gate_pool_ready_time(board), text);
}

WaitReason obstacle_explain_gate(Board *board, Gate gate, const SchedJob *job, double weight, GString *text)
{
    const ClassQueue *queue = job->batch->queue;

    switch (gate) {
    case GATE_CEILING:
        explain_ceiling(board, queue->submitter, weight, text);
        return WAITS_SUBMITTER_LIMIT;
    case GATE_MAX_RUNNING:
        explain_max_running(board, queue->submitter, text);
        return WAITS_SUBMITTER_LIMIT;
    case GATE_START_RATE:
        explain_start_rate(board, queue->submitter, text);
        return WAITS_START_RATE;
    case GATE_THROTTLE:
        explain_throttle(board, queue->submitter, job_need(job).serial, text);
        return WAITS_THROTTLED;
    case GATE_QUOTA:
        explain_quota(group_tightest_cap(queue->submitter->group), weight, text);
        return WAITS_GROUP_QUOTA;
    case GATE_LIMIT:
        explain_limit(board, queue->limits, queue->submitter, text);
        return WAITS_CONCURRENCY_LIMIT;
    default:
        explain_pool_gate(board, gate, text);
        return gate == GATE_POOL_LIMIT ? WAITS_POOL_LIMIT : WAITS_START_RATE;
    }
}

WaitReason obstacle_explain_borrowing(Board *board, const Group *group, GString *text)
{
    g_string_append_printf(
        text,
        "Group %s uses %g; its quota of %g (GROUP_QUOTA_%s%s) and its share of the surplus come to %g. "
        "The job can start when the group's jobs end, or other groups need less.",
        group->policy->name, group->in_use, group->quota, group->policy->is_dynamic ? "DYNAMIC_" : "",
        group->policy->name, fmax(group->quota, quota_allocated(board, group)));
    append_scaling(group, text);
    return WAITS_GROUP_QUOTA;
}

/* For a weight or for limits that depend on the machine. */
static WaitReason explain_draft(Board *board, Seat seat, const SchedJob *job, SchedMachine *machine, GString *text)
{
    const ClassQueue *queue = job->batch->queue;
    Need need = job_need(job);
    Match match = matcher_match(board->matcher, &queue->class->verdicts, machine);
    g_autoptr(Claim) draft = claim_draft(board, queue, &need, &match, machine);

    if (seat == SEAT_OVER_LIMIT) {
        explain_limit(board, draft->limits, queue->submitter, text);
        return WAITS_CONCURRENCY_LIMIT;
    }

    Gate gate = gate_check_caps(board, queue, &need, draft->weight);
    return gate == GATE_OPEN ? obstacle_explain_borrowing(board, queue->submitter->group, text)
                             : obstacle_explain_gate(board, gate, job, draft->weight, text);
}

static void explain_max_per_machine(const SchedJob *job, GString *text)
{
    const ClassQueue *queue = job->batch->queue;
    const char *key = strchr(queue->kind, '\n') + 1;

    g_string_append_printf(text,
                           "The job sets max_per_machine = %" G_GINT64_FORMAT ", and each machine with room "
                           "already runs that many such jobs of %s%s%s. It can start when one of them ends, or another "
                           "machine has room.",
                           queue->most_per_machine, queue->submitter->name,
                           *key ? " with the max_per_machine_key " : "", key);
}

static void explain_kept(const SchedMachine *machine, const SchedJob *holder, const char *cause, GString *text)
{
    g_string_append_printf(text, "%s is reserved for job %d.%d of %s, %s. This job can start there when that one has.",
                           machine_name(machine), holder->id.cluster, holder->id.proc,
                           holder->batch->queue->submitter->name, cause);
}

WaitReason obstacle_explain_seat(Board *board, const Preemptor *preemptor, Seat seat, const SchedJob *job,
                                 SchedMachine *machine, GString *text)
{
    switch (seat) {
    case SEAT_AWAITED:
        return obstacle_explain_borrowing(board, job->batch->queue->submitter->group, text);
    case SEAT_MAX_PER_MACHINE:
        explain_max_per_machine(job, text);
        return WAITS_MAX_PER_MACHINE;
    case SEAT_RESERVED:
        explain_kept(machine, machine->reserved_for,
                     "which is ahead in the order and was overtaken by smaller jobs for RESERVE_AFTER", text);
        return WAITS_RESERVED;
    case SEAT_PROMISED:
        explain_kept(machine, preemptor_newcomer_on(preemptor, machine), "for which other jobs are making room", text);
        return WAITS_RESERVED;
    default:
        return explain_draft(board, seat, job, machine, text);
    }
}

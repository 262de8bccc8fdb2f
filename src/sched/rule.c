#include "sched/rule.h"
#include "classad/inspect.h"
#include "job/attr.h"

#include <math.h>

typedef enum {
    FACT_NAME,
    FACT_USER_NAME,
    FACT_GROUP_NAME,
    FACT_FACTOR,
    FACT_IN_USE,
    FACT_RUNNING,
    FACT_IDLE,
    FACT_HELD,
    FACT_MEAN_RUN_TIME,
    FACT_LAST_START,
    FACT_PRIORITY, /* this and the rest change with time alone */
    FACT_REAL_PRIORITY,
    FACT_RECENT_JOBS,
    FACT_RECENT_STARTS,
    FACT_COUNT,
} SubmitterFact;

enum { ALL_FACTS = (1 << FACT_COUNT) - 1 };

static const Name *const fact_names[FACT_COUNT] = {
    [FACT_NAME] = &ATTR(Name),
    [FACT_USER_NAME] = &ATTR(UserName),
    [FACT_GROUP_NAME] = &ATTR(GroupName),
    [FACT_FACTOR] = &ATTR(PriorityFactor),
    [FACT_IN_USE] = &ATTR(ResourcesInUse),
    [FACT_RUNNING] = &ATTR(RunningJobs),
    [FACT_IDLE] = &ATTR(IdleJobs),
    [FACT_HELD] = &ATTR(HeldJobs),
    [FACT_MEAN_RUN_TIME] = &ATTR(MeanRunTime),
    [FACT_LAST_START] = &ATTR(LastStartTime),
    [FACT_PRIORITY] = &ATTR(Priority),
    [FACT_REAL_PRIORITY] = &ATTR(RealPriority),
    [FACT_RECENT_JOBS] = &ATTR(RecentJobs),
    [FACT_RECENT_STARTS] = &ATTR(RecentStarts),
};

struct Rules {
    const Ledger *ledger;
    const World *world;
    Faults *faults;
    unsigned facts[SUBMITTER_RULE_COUNT]; /* those that each rule reads, as bits */
    bool drifts[SUBMITTER_RULE_COUNT];
};

static Expr *user_name_of(const Submitter *submitter)
{
    g_autofree char *name = submitter_user_name(submitter);

    return expr_new_string(name);
}

/* NULL if it is undefined. */
static Expr *state_fact(const Ledger *ledger, Submitter *submitter, SubmitterFact fact)
{
    switch (fact) {
    case FACT_NAME:
        return expr_new_string(submitter->name);
    case FACT_USER_NAME:
        return user_name_of(submitter);
    case FACT_GROUP_NAME:
        return expr_new_string(submitter->group->policy->name);
    case FACT_FACTOR:
        return expr_new_real(submitter->factor);
    case FACT_IN_USE:
        return expr_new_real(submitter->usage.weight);
    case FACT_RUNNING:
        return expr_new_int(submitter->usage.jobs);
    case FACT_IDLE:
        return expr_new_int(submitter->idle_jobs);
    case FACT_HELD:
        return expr_new_int(submitter->held_jobs);
    case FACT_MEAN_RUN_TIME:
        return submitter->ended_jobs ? expr_new_real(submitter->run_time / (double)submitter->ended_jobs) : NULL;
    case FACT_LAST_START:
        return expr_new_int((int64_t)submitter->last_start_time);
    case FACT_PRIORITY:
        return expr_new_real(ledger_priority(ledger, submitter));
    case FACT_REAL_PRIORITY:
        return expr_new_real(usage_priority_at(&submitter->usage, ledger->now, ledger->policy->half_life));
    case FACT_RECENT_JOBS:
        return expr_new_int(tally_recent(&submitter->submitted, ledger->now, ledger->policy->job_count_window));
    default:
        return expr_new_int(ledger_recent_starts(ledger, submitter));
    }
}

static void publish_facts(const Ledger *ledger, Submitter *submitter, unsigned facts, Ad *ad)
{
    for (SubmitterFact fact = 0; fact < FACT_COUNT; fact++) {
        Expr *expr = facts & 1U << fact ? state_fact(ledger, submitter, fact) : NULL;
        if (expr)
            ad_set(ad, *fact_names[fact], expr);
    }
}

void submitter_publish(const Ledger *ledger, Submitter *submitter, Ad *ad)
{
    publish_facts(ledger, submitter, ALL_FACTS, ad);
}

Rules *rules_new(const Ledger *ledger, const World *world, Faults *faults)
{
    Rules *rules = g_new(Rules, 1);

    *rules = (Rules){.ledger = ledger, .world = world, .faults = faults};
    rules_follow_policy(rules);
    return rules;
}

void rules_free(Rules *rules)
{
    g_free(rules);
}

/* Its bit, or 0. */
static unsigned fact_named(Name name)
{
    for (SubmitterFact fact = 0; fact < FACT_COUNT; fact++) {
        if (name_equal(name, *fact_names[fact]))
            return 1U << fact;
    }
    return 0;
}

bool submitter_has_attribute(Name name)
{
    return fact_named(name) != 0;
}

static unsigned facts_named(const GArray *references)
{
    unsigned facts = 0;

    for (guint i = 0; i < references->len; i++)
        facts |= fact_named(g_array_index(references, Reference, i).name);
    return facts;
}

void rules_follow_policy(Rules *rules)
{
    for (SubmitterRule rule = 0; rule < SUBMITTER_RULE_COUNT; rule++) {
        g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
        const Expr *expr = rules->ledger->policy->rules[rule];
        Reads reads = expr ? expr_references(expr, references) : 0;
        rules->facts[rule] = reads & READS_UNNAMED ? ALL_FACTS : facts_named(references);
        rules->drifts[rule] = reads || rules->facts[rule] >> FACT_PRIORITY;
    }
}

static const char *outcome_of_fault(SubmitterRule rule)
{
    if (rule == SUBMITTER_SORT_EXPR)
        return "that submitter goes last";
    return rule == SUBMITTER_MAX_JOBS ? "that submitter's jobs are refused" : "that submitter's jobs wait";
}

static RuleValue evaluate(Rules *rules, Submitter *submitter, SubmitterRule rule)
{
    const Ledger *ledger = rules->ledger;
    RuleValue ruling = {.value = INFINITY, .good_until = rules->drifts[rule] ? ledger->now : INFINITY};
    g_autoptr(Ad) ad = ad_new(NULL);

    publish_facts(ledger, submitter, rules->facts[rule], ad);

    g_auto(Value) value = expr_eval(ledger->policy->rules[rule], ad, NULL, rules->world);
    ruling.failed = value_is_faulty(&value);
    if (ruling.failed) {
        faults_note(rules->faults, submitter_rule_name(rule), submitter->name, outcome_of_fault(rule));
        ruling.value = rule == SUBMITTER_SORT_EXPR ? INFINITY : 0;
    } else if (value.type != VALUE_UNDEFINED) {
        value_to_real(&value, &ruling.value);
    }
    return ruling;
}

const RuleValue *rules_apply(Rules *rules, Submitter *submitter, SubmitterRule rule)
{
    static const RuleValue unset = {.value = INFINITY};
    RuleValue *ruling = &submitter->rulings[rule];

    if (!rules->ledger->policy->rules[rule])
        return &unset;
    if (ruling->good_until < rules->ledger->now)
        *ruling = evaluate(rules, submitter, rule);
    return ruling;
}

bool rules_drift(const Rules *rules, SubmitterRule rule)
{
    return rules->drifts[rule];
}

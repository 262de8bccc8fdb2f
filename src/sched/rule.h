/* A submitter's ad, and the SUBMITTER_ settings that are evaluated over it. */
#pragma once
#include "sched/fault.h"
#include "sched/submitter.h"

/* Sets every attribute that a rule can read. */
void submitter_publish(const Ledger *ledger, Submitter *submitter, Ad *ad);
bool submitter_has_attribute(Name name);

typedef struct Rules Rules;

/* Borrows them all. */
Rules *rules_new(const Ledger *ledger, const World *world, Faults *faults);
void rules_free(Rules *rules);
void rules_follow_policy(Rules *rules);

/* A rule that is unset or undefined gives INFINITY. One that fails gives 0, and as a sort key INFINITY, so that it
 * holds back that submitter alone. */
const RuleValue *rules_apply(Rules *rules, Submitter *submitter, SubmitterRule rule);

/* Whether the rule can change with time alone. */
bool rules_drift(const Rules *rules, SubmitterRule rule);

/* One evaluation in progress, as the built-in functions see it; private to this folder. */
#pragma once
#include "classad/eval.h"
#include "classad/node.h"

/* Where names are looked up: in an ad, then in the ads around it, then in the other party's. It lasts until the
 * evaluation ends. */
struct AdContext {
    const Ad *ad; /* may be NULL */
    const AdContext *outer;
    const AdContext *fallback; /* as in HTCondor, a nested ad has none */
};

typedef struct Visit Visit;

typedef struct {
    AdContext my;
    AdContext target;
    const World *world;
    int64_t steps_left;   /* negative once any limit is passed */
    const char *limit;    /* the words for it, unless it is that on steps */
    bool is_answered_for; /* a signed expression passed it */
    int depth;
    int signature;       /* of the signed expression being evaluated; see curb.h */
    unsigned names_mark; /* taken before eval() first parsed; else 0 */
    const Visit *visit;  /* the innermost attribute being evaluated */
    GHashTable *nested;  /* owns the contexts of nested ads; made when the first is needed */
} Evaluation;

Value evaluation_run(Evaluation *evaluation, const Expr *expr, const AdContext *context);

/* Evaluates what was found for a name in the context; NULL means that nothing was. */
Value evaluation_attribute(Evaluation *evaluation, Name name, const Expr *expr, const AdContext *context);

/* Evaluates the branch that the first of three operands picks. */
Value evaluation_choose(Evaluation *evaluation, const Node *node, const AdContext *context);

/* The condition for a loop over a list, which must also end when the budget does. */
bool evaluation_has_item(const Evaluation *evaluation, const Value *list, size_t index);

/* Evaluates one item of a list where the list was written. */
Value evaluation_item(Evaluation *evaluation, const Value *list, size_t index);

/* operator_apply, paying for the strings that it compares. */
Value evaluation_apply(Evaluation *evaluation, Operator op, const Value *left, const Value *right);

/* These return false once the evaluation has cost too much. Its result is then error, whatever the caller returns. */
bool evaluation_spend(Evaluation *evaluation, size_t steps);
bool evaluation_spend_bytes(Evaluation *evaluation, size_t bytes);
bool evaluation_spend_on(Evaluation *evaluation, const Expr *expr); /* to copy or print it */

/* For a limit other than that on steps. The words complete "The expression ...". */
void evaluation_abandon(Evaluation *evaluation, const char *limit);
const char *evaluation_limit(const Evaluation *evaluation);

/* expr_new_value, paying for a copy. */
Expr *evaluation_freeze(Evaluation *evaluation, const Value *value);

int64_t evaluation_now(const Evaluation *evaluation);

const AdContext *evaluation_enter(Evaluation *evaluation, const Ad *ad, const AdContext *outer,
                                  const AdContext *fallback);

/* The other party's context; NULL if there is no such ad. */
const AdContext *evaluation_target(Evaluation *evaluation, const AdContext *context);

/* The expression that a name stands for, unevaluated; NULL if there is none, or if `reference` is no name. */
const Expr *evaluation_resolve(Evaluation *evaluation, const Expr *reference, const AdContext *context);

/* Builds a list: items_add takes over a value, and value_of_items shares the array's (see operands_new). */
void items_add(Evaluation *evaluation, GArray *items, Value value);
Value value_of_items(const GArray *items);

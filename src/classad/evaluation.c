#include "classad/evaluation.h"
#include "base/clock.h"
#include "classad/curb.h"
#include "classad/function.h"

static const char too_deep[] = "goes deeper than the limit of " G_STRINGIFY(EVAL_DEPTH_LIMIT) " levels";

/* An attribute whose value is being worked out. To meet it again in the same context is to have found a cycle. */
struct Visit {
    Name name;
    const AdContext *context;
    const Visit *outer;
};

bool evaluation_spend(Evaluation *evaluation, size_t steps)
{
    evaluation->steps_left = MAX(evaluation->steps_left - (int64_t)steps, -1);
    return evaluation->steps_left >= 0;
}

bool evaluation_spend_bytes(Evaluation *evaluation, size_t bytes)
{
    return evaluation_spend(evaluation, bytes / EVAL_STEP_BYTES);
}

bool evaluation_spend_on(Evaluation *evaluation, const Expr *expr)
{
    ExprSize size = expr_size(expr);

    return evaluation_spend_bytes(evaluation, size.parts * sizeof(Node) + size.bytes);
}

int64_t evaluation_now(const Evaluation *evaluation)
{
    /* time() reads a coarser clock, which can lag behind the one that stamps jobs. */
    return evaluation->world ? evaluation->world->now : (int64_t)clock_wall();
}

void evaluation_abandon(Evaluation *evaluation, const char *limit)
{
    if (evaluation->steps_left >= 0)
        evaluation->limit = limit;
    evaluation->steps_left = -1;
}

const char *evaluation_limit(const Evaluation *evaluation)
{
    return evaluation->limit ? evaluation->limit : "takes more steps than the limit of " G_STRINGIFY(EVAL_STEP_LIMIT);
}

Expr *evaluation_freeze(Evaluation *evaluation, const Value *value)
{
    Expr *expr = expr_new_value(value);

    evaluation_spend_on(evaluation, expr);
    if (expr->kind == EXPR_LITERAL && expr->type != value->type) /* it was too large or too deep */
        evaluation_abandon(evaluation, "makes a list or an ad past the limits on an expression's depth and parts");
    return expr;
}

void items_add(Evaluation *evaluation, GArray *items, Value value)
{
    operands_add(items, OP_NONE, evaluation_freeze(evaluation, &value));
    value_clear(&value);
}

Value value_of_items(const GArray *items)
{
    return (Value){.type = VALUE_LIST, .owner = &node_new(EXPR_LIST, (Operand *)items->data, items->len)->head};
}

static guint hash_context(const void *key)
{
    const AdContext *context = key;

    return g_direct_hash(context->ad) * 31 + g_direct_hash(context->outer);
}

static gboolean contexts_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(AdContext)) == 0;
}

static void free_context(void *context)
{
    ad_unref((Ad *)((AdContext *)context)->ad);
    g_free(context);
}

/* Equal contexts are one object, or a cycle through a nested ad would never be seen to close. */
const AdContext *evaluation_enter(Evaluation *evaluation, const Ad *ad, const AdContext *outer,
                                  const AdContext *fallback)
{
    AdContext wanted = {ad, outer, fallback};

    if (!evaluation->nested)
        evaluation->nested = g_hash_table_new_full(hash_context, contexts_equal, free_context, NULL);

    AdContext *context = g_hash_table_lookup(evaluation->nested, &wanted);
    if (context)
        return context;
    context = g_memdup2(&wanted, sizeof wanted);
    ad_ref(ad);
    g_hash_table_add(evaluation->nested, context);
    evaluation_spend_bytes(evaluation, 2 * sizeof wanted);
    return context;
}

static const AdContext *outermost(Evaluation *evaluation, const AdContext *context)
{
    for (; context->outer; context = context->outer)
        evaluation_spend(evaluation, 1);
    return context;
}

const AdContext *evaluation_target(Evaluation *evaluation, const AdContext *context)
{
    const AdContext *target = outermost(evaluation, context)->fallback;

    return target && target->ad ? target : NULL;
}

/* Looks in the context and those around it, and leaves *context at the one that has the name. */
static const Expr *look_outwards(Evaluation *evaluation, const AdContext **context, Name name)
{
    for (const AdContext *around = *context; around; around = around->outer) {
        const Expr *expr = ad_lookup(around->ad, name);
        if (expr) {
            *context = around;
            return expr;
        }
        evaluation_spend(evaluation, 1);
    }
    return NULL;
}

/* Finds what a name means, and moves *context to where that is. It is NULL for TARGET when there is no target. */
static const Expr *resolve(Evaluation *evaluation, const Node *reference, const AdContext **context)
{
    if (reference->head.kind == EXPR_ROOT_NAME)
        *context = outermost(evaluation, *context);
    else if (reference->head.kind == EXPR_SCOPED_NAME && name_reserved(reference->prefix) == RESERVED_TARGET)
        *context = evaluation_target(evaluation, *context);

    const Expr *expr = look_outwards(evaluation, context, reference->name);
    if (expr || reference->head.kind != EXPR_NAME || name_reserved(reference->name) != RESERVED_NONE)
        return expr;
    *context = (*context)->fallback;
    return look_outwards(evaluation, context, reference->name);
}

const Expr *evaluation_resolve(Evaluation *evaluation, const Expr *reference, const AdContext *context)
{
    bool is_name = reference->kind == EXPR_NAME || reference->kind == EXPR_SCOPED_NAME;

    return is_name ? resolve(evaluation, node_of(reference), &context) : NULL;
}

static Value value_of_context(const AdContext *context)
{
    if (!context)
        return UNDEFINED_VALUE;
    return (Value){.type = VALUE_AD, .ad = context->ad ? ad_ref(context->ad) : ad_new(NULL), .context = context};
}

static Value evaluate_reserved(Evaluation *evaluation, Name name, const AdContext *context)
{
    switch (context ? name_reserved(name) : RESERVED_NONE) {
    case RESERVED_MY:
        return value_of_context(context);
    case RESERVED_TARGET:
        return value_of_context(evaluation_target(evaluation, context));
    case RESERVED_PARENT:
        return value_of_context(context->outer);
    case RESERVED_ROOT:
        return value_of_context(outermost(evaluation, context));
    case RESERVED_TIME:
        return value_of_int(evaluation_now(evaluation));
    default:
        return UNDEFINED_VALUE;
    }
}

Value evaluation_attribute(Evaluation *evaluation, Name name, const Expr *expr, const AdContext *context)
{
    if (!expr)
        return evaluate_reserved(evaluation, name, context);
    if (expr->kind == EXPR_LITERAL)
        return evaluation_run(evaluation, expr, context);

    Visit visit = {name, context, evaluation->visit};
    evaluation_spend(evaluation, evaluation->depth / 16); /* for the search, which is long in a deep evaluation */
    for (const Visit *earlier = visit.outer; earlier; earlier = earlier->outer) {
        if (name_equal(earlier->name, name) && earlier->context == context)
            return UNDEFINED_VALUE;
    }
    evaluation->visit = &visit;

    Value value = evaluation_run(evaluation, expr, context);
    evaluation->visit = visit.outer;
    return value;
}

static Value evaluate_name(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    const Expr *expr = resolve(evaluation, node, &context);

    return evaluation_attribute(evaluation, node->name, expr, context);
}

bool evaluation_has_item(const Evaluation *evaluation, const Value *list, size_t index)
{
    return index < value_list_size(list) && evaluation->steps_left >= 0;
}

Value evaluation_item(Evaluation *evaluation, const Value *list, size_t index)
{
    return evaluation_run(evaluation, value_list_item(list, index), list->context ? list->context : &evaluation->my);
}

static Value select_from(Evaluation *evaluation, const Value *base, Name name);

static Value select_from_each(Evaluation *evaluation, const Value *list, Name name)
{
    g_autoptr(GArray) items = operands_new();

    if (++evaluation->depth > EVAL_DEPTH_LIMIT) /* a list can hold itself */
        evaluation_abandon(evaluation, too_deep);
    for (size_t i = 0; evaluation_has_item(evaluation, list, i); i++) {
        g_auto(Value) item = evaluation_item(evaluation, list, i);
        items_add(evaluation, items, select_from(evaluation, &item, name));
    }
    evaluation->depth--;
    return value_of_items(items);
}

static Value select_from(Evaluation *evaluation, const Value *base, Name name)
{
    const AdContext *context = base->context;

    if (base->type == VALUE_LIST)
        return select_from_each(evaluation, base, name);
    if (base->type != VALUE_AD)
        return base->type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;

    const Expr *expr = look_outwards(evaluation, &context, name);
    return evaluation_attribute(evaluation, name, expr, context);
}

static Value evaluate_select(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    g_auto(Value) base = evaluation_run(evaluation, node->operands[0].expr, context);

    return select_from(evaluation, &base, node->name);
}

/* Compares spellings, so that a computed name need not be interned. */
static Value subscript_ad(Evaluation *evaluation, const Value *base, const char *name)
{
    size_t cost = 1 + strlen(name) / EVAL_STEP_BYTES;

    for (const Ad *ad = base->ad; ad; ad = ad_parent(ad)) {
        for (size_t i = 0; i < ad_size(ad) && evaluation_spend(evaluation, cost); i++) {
            const Attribute *attribute = ad_attribute(ad, i);
            if (g_ascii_strcasecmp(name_text(attribute->name), name) == 0)
                return evaluation_attribute(evaluation, attribute->name, attribute->expr, base->context);
        }
    }
    evaluation_spend(evaluation, cost);
    return UNDEFINED_VALUE;
}

static Value evaluate_subscript(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    g_auto(Value) base = evaluation_run(evaluation, node->operands[0].expr, context);
    g_auto(Value) index = evaluation_run(evaluation, node->operands[1].expr, context);

    if (base.type == VALUE_ERROR || index.type == VALUE_ERROR)
        return ERROR_VALUE;
    if (base.type == VALUE_UNDEFINED || index.type == VALUE_UNDEFINED)
        return UNDEFINED_VALUE;
    if (base.type == VALUE_AD && index.type == VALUE_STRING)
        return subscript_ad(evaluation, &base, index.string);
    if (base.type == VALUE_LIST && index.type == VALUE_INT && (uint64_t)index.integer < value_list_size(&base))
        return evaluation_item(evaluation, &base, index.integer);
    return ERROR_VALUE;
}

static Value evaluate_unary(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    g_auto(Value) operand = evaluation_run(evaluation, node->operands[0].expr, context);

    return operator_apply_unary(node->operands[0].op, &operand);
}

Value evaluation_apply(Evaluation *evaluation, Operator op, const Value *left, const Value *right)
{
    if (left->type == VALUE_STRING && right->type == VALUE_STRING)
        evaluation_spend_bytes(evaluation, strlen(right->string));
    return operator_apply(op, left, right);
}

static Value evaluate_chain(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    Value result = evaluation_run(evaluation, node->operands[0].expr, context);

    for (size_t i = 1; i < node->count && evaluation->steps_left >= 0; i++) {
        Operator op = node->operands[i].op;
        g_auto(Value) left = result;
        bool truth;
        if ((op == OP_OR || op == OP_AND) && value_to_bool(&left, &truth) && truth == (op == OP_OR))
            return value_of_bool(truth);

        g_auto(Value) right = evaluation_run(evaluation, node->operands[i].expr, context);
        result = evaluation_apply(evaluation, op, &left, &right);
    }
    return result;
}

static Value evaluate_default(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    Value value = evaluation_run(evaluation, node->operands[0].expr, context);

    return value.type == VALUE_UNDEFINED ? evaluation_run(evaluation, node->operands[1].expr, context) : value;
}

Value evaluation_choose(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    g_auto(Value) condition = evaluation_run(evaluation, node->operands[0].expr, context);
    bool truth;

    if (value_to_bool(&condition, &truth))
        return evaluation_run(evaluation, node->operands[truth ? 1 : 2].expr, context);
    return condition.type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;
}

static Value evaluate_parentheses(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    return evaluation_run(evaluation, node->operands[0].expr, context);
}

static Value evaluate_list(G_GNUC_UNUSED Evaluation *evaluation, const Node *node, const AdContext *context)
{
    return (Value){.type = VALUE_LIST, .owner = expr_ref(&node->head), .context = context};
}

static Value evaluate_ad(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    return value_of_context(evaluation_enter(evaluation, node->ad, context, NULL));
}

static Value (*const evaluators[])(Evaluation *, const Node *, const AdContext *) = {
    [EXPR_NAME] = evaluate_name,
    [EXPR_SCOPED_NAME] = evaluate_name,
    [EXPR_ROOT_NAME] = evaluate_name,
    [EXPR_SELECT] = evaluate_select,
    [EXPR_SUBSCRIPT] = evaluate_subscript,
    [EXPR_PARENTHESES] = evaluate_parentheses,
    [EXPR_UNARY] = evaluate_unary,
    [EXPR_CHAIN] = evaluate_chain,
    [EXPR_DEFAULT] = evaluate_default,
    [EXPR_CONDITIONAL] = evaluation_choose,
    [EXPR_CALL] = function_call,
    [EXPR_LIST] = evaluate_list,
    [EXPR_AD] = evaluate_ad,
};

/* Another user's query must not get a number curbed, by using up the limits first or by supplying a nested ad. */
static bool has_fair_chance(const Evaluation *evaluation, const AdContext *context)
{
    return evaluation->steps_left > EVAL_STEP_LIMIT / 2 && evaluation->depth < EVAL_DEPTH_LIMIT / 2 &&
           (context == &evaluation->my || context == &evaluation->target);
}

static Value evaluate_signed(Evaluation *evaluation, const Node *node, const AdContext *context)
{
    bool is_answerable = has_fair_chance(evaluation, context);
    int64_t before = evaluation->steps_left;
    int64_t withheld = curb_is_imposed(node->signature) ? MAX(evaluation->steps_left - CURB_ALLOWED_STEPS, 0) : 0;

    evaluation->steps_left -= withheld;
    evaluation->signature = node->signature;

    Value value = evaluators[node->head.kind](evaluation, node, context);
    evaluation->signature = 0;
    if (evaluation->steps_left >= 0) {
        evaluation->steps_left += withheld;
        if (is_answerable && before - evaluation->steps_left > CURB_HEAVY_STEPS)
            curb_charge(node->signature, before - evaluation->steps_left);
    } else if (is_answerable) {
        curb_report(node->signature, evaluation_limit(evaluation));
        evaluation->is_answered_for = true;
    }
    return value;
}

Value evaluation_run(Evaluation *evaluation, const Expr *expr, const AdContext *context)
{
    Value value;

    if (evaluation->depth > EVAL_DEPTH_LIMIT)
        evaluation_abandon(evaluation, too_deep);
    if (!evaluation_spend(evaluation, 1))
        return ERROR_VALUE;
    if (expr->kind == EXPR_LITERAL) {
        value = literal_value(expr);
        value.owner = value.type == VALUE_STRING ? expr_ref(expr) : NULL;
        return value;
    }
    evaluation->depth++;
    if (node_of(expr)->signature && !evaluation->signature)
        value = evaluate_signed(evaluation, node_of(expr), context);
    else
        value = evaluators[expr->kind](evaluation, node_of(expr), context);
    evaluation->depth--;
    return value;
}

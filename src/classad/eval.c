#include "classad/eval.h"
#include "classad/evaluation.h"
#include "classad/inspect.h"
#include "classad/node.h"

static void begin(Evaluation *evaluation, const Ad *my, const Ad *target, const World *world)
{
    *evaluation = (Evaluation){
        .my = {.ad = my, .fallback = &evaluation->target},
        .target = {.ad = target, .fallback = &evaluation->my},
        .world = world,
        .steps_left = EVAL_STEP_LIMIT,
    };
}

static Value finish(Evaluation *evaluation, Value value)
{
    g_clear_pointer(&evaluation->nested, g_hash_table_unref);
    if (evaluation->names_mark)
        names_collect(evaluation->names_mark);
    value.context = NULL;
    if (evaluation->steps_left >= 0)
        return value;
    value_clear(&value);
    return ERROR_VALUE;
}

Value expr_eval(const Expr *expr, const Ad *my, const Ad *target, const World *world)
{
    Evaluation evaluation;

    begin(&evaluation, my, target, world);
    return finish(&evaluation, evaluation_run(&evaluation, expr, &evaluation.my));
}

Value expr_eval_costed(const Expr *expr, const Ad *my, const Ad *target, Cost *cost)
{
    Evaluation evaluation;

    begin(&evaluation, my, target, NULL);

    Value value = finish(&evaluation, evaluation_run(&evaluation, expr, &evaluation.my));
    cost->steps = EVAL_STEP_LIMIT - MAX(evaluation.steps_left, 0);
    cost->limit = evaluation.steps_left < 0 && !evaluation.is_answered_for ? evaluation_limit(&evaluation) : NULL;
    return value;
}

Value text_eval(const char *text)
{
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_OLD, NULL);

    return expr ? expr_eval(expr, NULL, NULL, NULL) : ERROR_VALUE;
}

bool expr_holds(const Expr *expr, const Ad *my, const Ad *target, const World *world)
{
    g_auto(Value) value = expr_eval(expr, my, target, world);
    bool truth;

    return value_to_bool(&value, &truth) && truth;
}

Value ad_eval(const Ad *ad, Name name)
{
    const Expr *expr = ad_lookup(ad, name);
    Evaluation evaluation;

    if (!expr)
        return UNDEFINED_VALUE;
    if (expr->kind == EXPR_LITERAL && expr->type != VALUE_STRING) /* most are, and need no evaluation */
        return literal_value(expr);
    begin(&evaluation, ad, NULL, NULL);
    return finish(&evaluation, evaluation_attribute(&evaluation, name, expr, &evaluation.my));
}

bool ad_get_bool(const Ad *ad, Name name, bool fallback)
{
    g_auto(Value) value = ad_eval(ad, name);
    bool result;

    return value_to_bool(&value, &result) ? result : fallback;
}

int64_t ad_get_int(const Ad *ad, Name name, int64_t fallback)
{
    g_auto(Value) value = ad_eval(ad, name);
    int64_t result;

    return value_to_int(&value, &result) ? result : fallback;
}

double ad_get_real(const Ad *ad, Name name, double fallback)
{
    g_auto(Value) value = ad_eval(ad, name);
    double result;

    return value_to_real(&value, &result) ? result : fallback;
}

const char *ad_get_string(const Ad *ad, Name name, const char *fallback)
{
    const Expr *expr = ad_lookup(ad, name);
    Value value;

    return expr && expr_as_literal(expr, &value) && value.type == VALUE_STRING ? value.string : fallback;
}

char *ad_eval_string(const Ad *ad, Name name)
{
    g_auto(Value) value = ad_eval(ad, name);

    return value.type == VALUE_STRING ? g_strdup(value.string) : NULL;
}

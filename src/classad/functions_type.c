/* Functions that test a value's type, convert it, or choose between values. */
#include "classad/function.h"
#include "classad/times.h"

static Value has_type(const Call *call)
{
    return value_of_bool((int)call->args[0].type == call->variant);
}

static Value if_then_else(const Call *call)
{
    return evaluation_choose(call->evaluation, call->node, call->context);
}

static Value first_argument(const Call *call)
{
    return value_copy(&call->args[0]);
}

Value convert_to_real(const Value *value)
{
    double real;
    char *rest;

    if (value_is_time(value))
        return value_of_real(time_seconds(value));
    if (value->type != VALUE_STRING)
        return value_to_real(value, &real) ? value_of_real(real) : ERROR_VALUE;
    real = g_ascii_strtod(value->string, &rest);
    return rest == value->string ? ERROR_VALUE : value_of_real(real);
}

static Value to_real(const Call *call)
{
    return call->args[0].type == VALUE_UNDEFINED ? UNDEFINED_VALUE : convert_to_real(&call->args[0]);
}

static Value to_int(const Call *call)
{
    const Value *value = &call->args[0];
    Value real = convert_to_real(value);
    int64_t integer;

    if (value->type == VALUE_INT || value->type == VALUE_UNDEFINED)
        return *value;
    /* A real would round the last digits of a long integer. */
    if (value->type == VALUE_STRING &&
        g_ascii_string_to_signed(value->string, 10, INT64_MIN, INT64_MAX, &integer, NULL))
        return value_of_int(integer);
    return value_to_int(&real, &integer) ? value_of_int(integer) : ERROR_VALUE;
}

static Value to_bool(const Call *call)
{
    const Value *value = &call->args[0];
    Value real = to_real(call);

    if (value->type == VALUE_ABSTIME)
        return ERROR_VALUE;
    if (value->type != VALUE_STRING)
        return real.type == VALUE_REAL ? value_of_bool(real.real != 0) : real;
    if (g_ascii_strcasecmp(value->string, "true") == 0)
        return value_of_bool(true);
    return g_ascii_strcasecmp(value->string, "false") == 0 ? value_of_bool(false) : UNDEFINED_VALUE;
}

const Function type_functions[] = {
    {"isUndefined", "v", .body = has_type, .variant = VALUE_UNDEFINED},
    {"isError", "v", .body = has_type, .variant = VALUE_ERROR},
    {"isBoolean", "v", .body = has_type, .variant = VALUE_BOOL},
    {"isInteger", "v", .body = has_type, .variant = VALUE_INT},
    {"isReal", "v", .body = has_type, .variant = VALUE_REAL},
    {"isString", "v", .body = has_type, .variant = VALUE_STRING},
    {"isList", "v", .body = has_type, .variant = VALUE_LIST},
    {"isClassAd", "v", .body = has_type, .variant = VALUE_AD},
    {"isAbstime", "v", .body = has_type, .variant = VALUE_ABSTIME},
    {"isReltime", "v", .body = has_type, .variant = VALUE_RELTIME},
    {"ifThenElse", "eee", .body = if_then_else},
    {"debug", "v", .body = first_argument},
    {"int", "v", .body = to_int},
    {"real", "v", .body = to_real},
    {"bool", "v", .body = to_bool},
    {"string", "t", UNDEFINED_SPREADS, .body = first_argument},
    {0},
};

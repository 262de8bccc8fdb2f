#include "classad/value.h"
#include "classad/node.h"

#include <math.h>

void value_clear(Value *value)
{
    if (value->type == VALUE_AD)
        ad_unref((Ad *)value->ad);
    else if (value->owner)
        expr_unref(value->owner);
    *value = UNDEFINED_VALUE;
}

Value value_copy(const Value *value)
{
    if (value->type == VALUE_AD)
        ad_ref(value->ad);
    else if (value->owner)
        expr_ref(value->owner);
    else if (value->type == VALUE_STRING)
        return value_of_string(value->string);
    return *value;
}

Value value_of_text(const char *text, size_t length)
{
    Expr *literal = literal_new_text(text, length);
    Value value = literal_value(literal);

    value.owner = literal;
    return value;
}

Value value_of_string(const char *text)
{
    return value_of_text(text, strlen(text));
}

bool value_to_real(const Value *value, double *result)
{
    if (value->type == VALUE_REAL)
        *result = value->real;
    else if (value->type == VALUE_INT)
        *result = (double)value->integer;
    else if (value->type == VALUE_BOOL)
        *result = value->boolean;
    else
        return false;
    return true;
}

bool value_to_bool(const Value *value, bool *result)
{
    double real;

    if (!value_to_real(value, &real))
        return false;
    *result = real != 0;
    return true;
}

bool value_to_int(const Value *value, int64_t *result)
{
    double real;

    if (!value_to_real(value, &real) || isnan(real))
        return false;
    if (value->type == VALUE_INT)
        *result = value->integer;
    else if (fabs(real) < 0x1p63)
        *result = (int64_t)real;
    else
        *result = real > 0 ? INT64_MAX : INT64_MIN;
    return true;
}

size_t value_list_size(const Value *list)
{
    return expr_child_count(list->owner);
}

const Expr *value_list_item(const Value *list, size_t index)
{
    return expr_child(list->owner, index);
}

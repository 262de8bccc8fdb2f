#include "classad/operator.h"
#include "classad/times.h"

#include <math.h>

static const struct {
    const char *text;
    int precedence;
} operators[OP_COUNT] = {
    [OP_NONE] = {"", 0},
    [OP_OR] = {"||", 1},
    [OP_AND] = {"&&", 2},
    [OP_BIT_OR] = {"|", 3},
    [OP_BIT_XOR] = {"^", 4},
    [OP_BIT_AND] = {"&", 5},
    [OP_EQUAL] = {"==", 6},
    [OP_NOT_EQUAL] = {"!=", 6},
    [OP_IS] = {"=?=", 6},
    [OP_ISNT] = {"=!=", 6},
    [OP_LESS] = {"<", 7},
    [OP_AT_MOST] = {"<=", 7},
    [OP_GREATER] = {">", 7},
    [OP_AT_LEAST] = {">=", 7},
    [OP_SHIFT_LEFT] = {"<<", 8},
    [OP_SHIFT_RIGHT] = {">>", 8},
    [OP_SHIFT_UNSIGNED] = {">>>", 8},
    [OP_ADD] = {"+", 9},
    [OP_SUBTRACT] = {"-", 9},
    [OP_MULTIPLY] = {"*", 10},
    [OP_DIVIDE] = {"/", 10},
    [OP_REMAINDER] = {"%", 10},
    [OP_NOT] = {"!", 0},
    [OP_BIT_NOT] = {"~", 0},
};

const char *operator_text(Operator op, Syntax syntax)
{
    if (syntax == SYNTAX_NEW && (op == OP_IS || op == OP_ISNT))
        return op == OP_IS ? "is" : "isnt";
    return operators[op].text;
}

Operator operator_at(const char *text)
{
    Operator longest = OP_NONE;

    for (Operator op = OP_OR; op < OP_COUNT; op++) {
        const char *symbols = operators[op].text;
        size_t length = *symbols == *text ? strlen(symbols) : 0;
        if (length && length > strlen(operators[longest].text) && strncmp(text, symbols, length) == 0)
            longest = op;
    }
    return longest;
}

int operator_precedence(Operator op)
{
    return operators[op].precedence;
}

static bool is_whole(const Value *value)
{
    return value->type == VALUE_INT || value->type == VALUE_BOOL;
}

static int64_t whole(const Value *value)
{
    return value->type == VALUE_BOOL ? value->boolean : value->integer;
}

/* The left operand comes first: undefined && false is false, but error && false is error. */
static Value apply_logic(bool deciding, const Value *left, const Value *right)
{
    const Value *operands[] = {left, right};
    Value result = value_of_bool(!deciding);

    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        bool truth;
        if (operands[i]->type == VALUE_UNDEFINED)
            result = UNDEFINED_VALUE;
        else if (!value_to_bool(operands[i], &truth))
            return ERROR_VALUE;
        else if (truth == deciding)
            return value_of_bool(deciding);
    }
    return result;
}

static Value apply_identity(bool wanted, const Value *left, const Value *right)
{
    if (left->type != right->type)
        return value_of_bool(!wanted);
    switch (left->type) {
    case VALUE_UNDEFINED:
    case VALUE_ERROR:
        return value_of_bool(wanted);
    case VALUE_REAL:
        return value_of_bool((left->real == right->real) == wanted);
    case VALUE_STRING:
        return value_of_bool((strcmp(left->string, right->string) == 0) == wanted);
    case VALUE_LIST:
    case VALUE_AD:
        return ERROR_VALUE;
    default:
        return value_of_bool((whole(left) == whole(right) && left->zone == right->zone) == wanted);
    }
}

/* Where a NaN is compared, none of the three holds. */
static Value judge_order(Operator op, bool less, bool equal, bool greater)
{
    switch (op) {
    case OP_EQUAL:
        return value_of_bool(equal);
    case OP_NOT_EQUAL:
        return value_of_bool(!equal);
    case OP_LESS:
        return value_of_bool(less);
    case OP_AT_MOST:
        return value_of_bool(less || equal);
    case OP_GREATER:
        return value_of_bool(greater);
    default:
        return value_of_bool(greater || equal);
    }
}

static Value apply_comparison(Operator op, const Value *left, const Value *right)
{
    double a;
    double b;

    if (left->type == VALUE_STRING && right->type == VALUE_STRING) {
        int order = g_ascii_strcasecmp(left->string, right->string);
        return judge_order(op, 0 > order, 0 == order, 0 < order);
    }
    if ((is_whole(left) && is_whole(right)) || (value_is_time(left) && left->type == right->type))
        return judge_order(op, whole(left) < whole(right), whole(left) == whole(right), whole(right) < whole(left));
    if (value_to_real(left, &a) && value_to_real(right, &b))
        return judge_order(op, a < b, a == b, b < a);
    return ERROR_VALUE;
}

static Value apply_bitwise(Operator op, int64_t a, int64_t b)
{
    unsigned places = (uint64_t)b % 64;

    switch (op) {
    case OP_BIT_OR:
        return value_of_int(a | b);
    case OP_BIT_XOR:
        return value_of_int(a ^ b);
    case OP_BIT_AND:
        return value_of_int(a & b);
    case OP_SHIFT_LEFT:
        return value_of_int((int64_t)((uint64_t)a << places));
    case OP_SHIFT_RIGHT:
        return value_of_int(a < 0 && b >= 64 ? -1 : a >> places);
    default:
        return value_of_int((int64_t)((uint64_t)a >> places));
    }
}

static Value apply_integer(Operator op, int64_t a, int64_t b)
{
    if (op == OP_ADD)
        return value_of_int((int64_t)((uint64_t)a + (uint64_t)b));
    if (op == OP_SUBTRACT)
        return value_of_int((int64_t)((uint64_t)a - (uint64_t)b));
    if (op == OP_MULTIPLY)
        return value_of_int((int64_t)((uint64_t)a * (uint64_t)b));
    if (b == 0)
        return ERROR_VALUE;
    if (a == INT64_MIN && b == -1) /* the processor would trap */
        return value_of_int(op == OP_DIVIDE ? INT64_MAX : 0);
    return value_of_int(op == OP_DIVIDE ? a / b : a % b);
}

static Value apply_real(Operator op, double a, double b)
{
    double result = op == OP_ADD ? a + b : op == OP_SUBTRACT ? a - b : op == OP_MULTIPLY ? a * b : a / b;

    /* HTCondor lets negative infinity and NaN through. */
    return op == OP_REMAINDER || result == INFINITY ? ERROR_VALUE : value_of_real(result);
}

static Value apply_time(Operator op, const Value *left, const Value *right)
{
    int sign = op == OP_ADD ? 1 : -1;
    double factor;

    if (left->type != VALUE_RELTIME && op == OP_MULTIPLY && right->type == VALUE_RELTIME)
        return apply_time(op, right, left);
    if (left->type == VALUE_RELTIME && right->type == VALUE_ABSTIME && op == OP_ADD)
        return apply_time(op, right, left);
    if (op == OP_MULTIPLY || op == OP_DIVIDE) {
        if (left->type != VALUE_RELTIME || right->type == VALUE_BOOL || !value_to_real(right, &factor))
            return ERROR_VALUE;
        return value_of_reltime(op == OP_MULTIPLY ? time_seconds(left) * factor : time_seconds(left) / factor);
    }
    if (op == OP_REMAINDER || !value_is_time(left) || !value_is_time(right))
        return ERROR_VALUE;
    if (left->type == VALUE_ABSTIME && right->type == VALUE_RELTIME)
        return value_of_abstime(time_seconds(left) + sign * trunc(time_seconds(right)), left->zone);
    if (right->type == VALUE_RELTIME || (left->type == VALUE_ABSTIME && op == OP_SUBTRACT))
        return value_of_reltime(time_seconds(left) + sign * time_seconds(right));
    return ERROR_VALUE;
}

static Value apply_arithmetic(Operator op, const Value *left, const Value *right)
{
    double a;
    double b;

    if (is_whole(left) && is_whole(right))
        return apply_integer(op, whole(left), whole(right));
    if (value_to_real(left, &a) && value_to_real(right, &b))
        return apply_real(op, a, b);
    return apply_time(op, left, right);
}

Value operator_apply(Operator op, const Value *left, const Value *right)
{
    if (op == OP_OR || op == OP_AND)
        return apply_logic(op == OP_OR, left, right);
    if (op == OP_IS || op == OP_ISNT)
        return apply_identity(op == OP_IS, left, right);
    if (left->type == VALUE_ERROR || right->type == VALUE_ERROR)
        return ERROR_VALUE;
    if (left->type == VALUE_UNDEFINED || right->type == VALUE_UNDEFINED)
        return UNDEFINED_VALUE;
    if (operator_compares(op))
        return apply_comparison(op, left, right);
    if (op >= OP_ADD)
        return apply_arithmetic(op, left, right);
    if (left->type != VALUE_INT || right->type != VALUE_INT)
        return ERROR_VALUE;
    return apply_bitwise(op, left->integer, right->integer);
}

static Value negate(const Value *operand)
{
    if (operand->type == VALUE_INT)
        return apply_integer(OP_SUBTRACT, 0, operand->integer);
    if (operand->type == VALUE_REAL)
        return value_of_real(-operand->real);
    return operand->type == VALUE_RELTIME ? value_of_reltime(-time_seconds(operand)) : ERROR_VALUE;
}

Value operator_apply_unary(Operator op, const Value *operand)
{
    bool truth;

    if (operand->type == VALUE_UNDEFINED)
        return UNDEFINED_VALUE;
    if (op == OP_NOT)
        return value_to_bool(operand, &truth) ? value_of_bool(!truth) : ERROR_VALUE;
    if (op == OP_BIT_NOT)
        return operand->type == VALUE_INT ? value_of_int(~operand->integer) : ERROR_VALUE;
    if (op == OP_SUBTRACT)
        return negate(operand);
    return operand->type == VALUE_INT || operand->type == VALUE_REAL || operand->type == VALUE_RELTIME ? *operand
                                                                                                       : ERROR_VALUE;
}

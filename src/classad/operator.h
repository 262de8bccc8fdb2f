/* The operators: how each is written, how tightly it binds, and what it makes of values. */
#pragma once
#include "classad/expr.h"

typedef enum {
    OP_NONE,
    OP_OR,
    OP_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_BIT_AND,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_IS,
    OP_ISNT,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_UNSIGNED,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_NOT,
    OP_BIT_NOT,
    OP_COUNT,
} Operator;

const char *operator_text(Operator op, Syntax syntax);

/* The longest operator in symbols that the text starts with, or OP_NONE. */
Operator operator_at(const char *text);

/* From 1, for ||, upwards; 0 for what is not a binary operator. */
int operator_precedence(Operator op);

static inline bool operator_compares(Operator op)
{
    return op >= OP_EQUAL && op <= OP_AT_LEAST;
}

/* The results own nothing. Integers wrap around. */
Value operator_apply(Operator op, const Value *left, const Value *right);
Value operator_apply_unary(Operator op, const Value *operand);

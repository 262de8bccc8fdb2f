/* What an expression evaluates to. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct Ad Ad;
typedef struct Expr Expr;

typedef enum {
    VALUE_UNDEFINED,
    VALUE_ERROR,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_REAL,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_AD,
} ValueType;

/* A value keeps alive whatever it points to, until it is cleared:  g_auto(Value) value = expr_eval(...); */
typedef struct {
    ValueType type;
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *string;
    };
} Value;

void value_clear(Value *value);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Value, value_clear)

/* Booleans, integers and reals convert to one another as in HTCondor; for any other value these return false. */
bool value_to_bool(const Value *value, bool *result);
bool value_to_int(const Value *value, int64_t *result);
bool value_to_real(const Value *value, double *result);

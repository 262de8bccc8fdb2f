/* What an expression evaluates to. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct Ad Ad;
typedef struct AdContext AdContext;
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
    VALUE_ABSTIME, /* `integer` is seconds since the epoch */
    VALUE_RELTIME, /* `integer` is milliseconds */
} ValueType;

/* A value keeps alive whatever it points to, until it is cleared:  g_auto(Value) value = expr_eval(...); */
typedef struct {
    ValueType type;
    int32_t zone; /* of an absolute time, in seconds east of Greenwich */
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *string;
        const Ad *ad;
    };
    Expr *owner;              /* private: the literal that holds a string, or the list itself */
    const AdContext *context; /* private: where the names in a list or an ad are looked up */
} Value;

void value_clear(Value *value);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Value, value_clear)

/* Booleans, integers and reals convert to one another as in HTCondor; for any other value these return false. */
bool value_to_bool(const Value *value, bool *result);
bool value_to_int(const Value *value, int64_t *result);
bool value_to_real(const Value *value, double *result);

#define UNDEFINED_VALUE ((Value){.type = VALUE_UNDEFINED})
#define ERROR_VALUE ((Value){.type = VALUE_ERROR})

static inline Value value_of_bool(bool boolean)
{
    return (Value){.type = VALUE_BOOL, .boolean = boolean};
}

static inline Value value_of_int(int64_t integer)
{
    return (Value){.type = VALUE_INT, .integer = integer};
}

static inline Value value_of_real(double real)
{
    return (Value){.type = VALUE_REAL, .real = real};
}

/* These copy the text. */
Value value_of_string(const char *text);
Value value_of_text(const char *text, size_t length);

Value value_copy(const Value *value);

/* A list's items, borrowed. As in HTCondor, they are evaluated only when they are used. */
size_t value_list_size(const Value *list);
const Expr *value_list_item(const Value *list, size_t index);

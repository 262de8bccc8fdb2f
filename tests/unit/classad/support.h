/* Shorthand for tests that go from text to text. */
#pragma once
#include "classad/eval.h"
#include "classad/parse.h"
#include "classad/print.h"

typedef struct {
    const char *input;
    const char *expected;
} Case;

/* These fail the test if the text, in the new syntax, is not valid. */
Expr *must_parse(const char *text);
Ad *must_parse_ad(const char *text);

char *printed(const Expr *expr, Syntax syntax);

/* The ads may be NULL. Values are expected in the old syntax, where reals are short, and it is 1700000000 o'clock. */
void check_value(const char *input, const Ad *my, const Ad *target, const char *expected);
void check_values(const Case *cases, size_t count, const char *my, const char *target);
#define CHECK_VALUES(cases, my, target) check_values(cases, G_N_ELEMENTS(cases), my, target)

/* Fails the test unless the error's message holds the text; clears the error. */
void check_error(GError **error, const char *text);

/* `count` times `before`, then `middle`, then `count` times `after`. */
char *nest(const char *before, const char *middle, const char *after, size_t count);

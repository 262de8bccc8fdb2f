/* Expressions, values and ads as text, in HTCondor's forms. Each function appends to `out`. */
#pragma once
#include "classad/ad.h"

/* The new syntax reads back as an equal expression. So does the old, but for two strings that it cannot express: one
 * with a line break, which is shown as \n or \r, and one that ends in a backslash and is not the last token. */
void expr_print(GString *out, const Expr *expr, Syntax syntax);

/* As a literal: a string is quoted. Reals are rounded to 16 digits, as HTCondor shows them. */
void value_print(GString *out, const Value *value, Syntax syntax);

/* As -autoformat shows it: like value_print, but a string is bare. */
void value_print_bare(GString *out, const Value *value);

/* A `Name = expression` line in the old syntax for each visible attribute, sorted by name. */
void ad_print_long(GString *out, const Ad *ad);

/* One JSON object of the visible attributes, with no last newline. */
void ad_print_json(GString *out, const Ad *ad);

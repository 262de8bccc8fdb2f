/* Recognises the tests that an index can answer. Both functions look through parentheses. */
#pragma once
#include "classad/ad.h"

/* Appends the operands of the top-level ||, borrowed, from left to right; or the expression itself. */
void expr_split_or(const Expr *expr, GPtrArray *alternatives);

/* Recognises `name == a`, `name =?= a`, either the other way round, and `member(name, {a, b})`, where the name is of
 * the ad itself. If so, appends what the name is compared with, borrowed. */
bool expr_as_choice(const Expr *expr, Name name, GPtrArray *options);

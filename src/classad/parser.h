/* The parser's entry for text that holds more than an expression; private to this folder. */
#pragma once
#include "classad/expr.h"

/* Reads the expression at the start of the text. *stop is where the next token, or the mistake, starts. */
Expr *expr_parse_prefix(const char *text, Syntax syntax, const char **stop, GError **error);

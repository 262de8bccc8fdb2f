/* An expression and the printf-like format that shows it: one value of -format or -autoformat.
 *
 * Beside C's conversions for numbers and %s there are HTCondor's: %v (any value, a string bare), %V (a string
 * quoted), %r and %R (the expression unevaluated), %T (a duration) and %Y (a date). */
#pragma once
#include "classad/ad.h"

typedef struct Field Field;

/* The format has at most one conversion, and C's backslash escapes. NULL on error. */
Field *field_new(const char *format, const char *expression, GError **error);
void field_free(Field *field);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Field, field_free)

const Expr *field_expression(const Field *field);

/* If the value does not suit the conversion, appends only blanks of the conversion's width. */
void field_print(GString *out, const Field *field, const Ad *ad);

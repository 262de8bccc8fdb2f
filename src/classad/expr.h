/* A ClassAd expression: parsed once, immutable, and shared by reference count within one thread. */
#pragma once
#include "classad/value.h"

/* The syntaxes differ in strings: the old one, which submit files, configuration and `Name = value` lines use,
 * escapes only the double quote. */
typedef enum { SYNTAX_OLD, SYNTAX_NEW } Syntax;

enum {
    EXPR_DEPTH_LIMIT = 2000,  /* a chain such as a || b || c is one level, however long */
    EXPR_PART_LIMIT = 1000000 /* literals, names, calls, brackets and chains */
};

/* NULL on error. The message says what was expected and where; the caller adds the file and the line. */
Expr *expr_parse(const char *text, Syntax syntax, GError **error);

Expr *expr_new_bool(bool value);
Expr *expr_new_int(int64_t value);
Expr *expr_new_real(double value);
Expr *expr_new_string(const char *value);
/* A list or an ad past the limits above becomes `error`, since it could not be read back. */
Expr *expr_new_value(const Value *value);

Expr *expr_ref(const Expr *expr);
void expr_unref(Expr *expr);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Expr, expr_unref)

typedef struct {
    size_t parts;
    size_t bytes; /* of strings and names */
} ExprSize;

ExprSize expr_size(const Expr *expr);

/* Whether two expressions have the same structure and literals; the case of names is ignored. */
bool expr_equal(const Expr *a, const Expr *b);
guint expr_hash(const Expr *expr);

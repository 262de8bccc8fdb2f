/* What an expression reads and how it is put together, for callers that cache or explain its value.
 * Every function looks through parentheses. */
#pragma once
#include "classad/ad.h"

typedef enum { SCOPE_ANY, SCOPE_MY, SCOPE_TARGET } Scope;

/* `Memory`, `MY.Memory` or `TARGET.Memory`. The name is kept, so it may outlive the expression. */
typedef struct {
    Scope scope;
    Name name;
} Reference;

typedef enum {
    READS_CLOCK = 1 << 0,   /* time(), CurrentTime and the like */
    READS_RANDOM = 1 << 1,  /* random() */
    READS_UNNAMED = 1 << 2, /* attributes that only evaluation can name, as eval() and TARGET[name] do */
} Reads;

/* Appends each Reference written in the expression, without following any, and returns what else it reads.
 * READS_UNNAMED may hide the other two. `Gpu.Memory` counts as Gpu, MY.Memory and TARGET.Memory. */
Reads expr_references(const Expr *expr, GArray *references);

/* Appends the operands of the top-level &&, borrowed, from left to right; or the expression itself. */
void expr_split_and(const Expr *expr, GPtrArray *clauses);

bool expr_as_reference(const Expr *expr, Reference *reference);

/* Recognises `larger >= smaller` and `smaller <= larger`. The operands are borrowed. */
bool expr_as_at_least(const Expr *expr, const Expr **larger, const Expr **smaller);

/* The value of an undefined, error, boolean, number or string literal, borrowed from the expression: do not clear it.
 */
bool expr_as_literal(const Expr *expr, Value *value);

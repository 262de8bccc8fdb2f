#include "classad/inspect.h"
#include "classad/function.h"

static void add_reference(GArray *references, Scope scope, Name name)
{
    name_keep(name);
    g_array_append_vals(references, &(Reference){scope, name}, 1);
}

static Reads reads_of_name(Name name)
{
    Reserved reserved = name_reserved(name);

    if (reserved == RESERVED_NONE)
        return 0;
    return reserved == RESERVED_TIME ? READS_CLOCK : READS_UNNAMED;
}

/* What the expression reads apart from its operands. */
static Reads own_references(const Expr *expr, GArray *references)
{
    Reference reference;

    if (expr->kind == EXPR_CALL)
        return function_reads(node_of(expr));
    if (expr->kind == EXPR_SELECT) {
        /* A name that a nested ad lacks is taken from the ad around it, which may be either. */
        add_reference(references, SCOPE_MY, node_of(expr)->name);
        add_reference(references, SCOPE_TARGET, node_of(expr)->name);
        return reads_of_name(node_of(expr)->name);
    }
    if (expr->kind == EXPR_PARENTHESES || !expr_as_reference(expr, &reference))
        return 0;
    g_array_append_val(references, reference);
    return reads_of_name(reference.name);
}

Reads expr_references(const Expr *expr, GArray *references)
{
    Reads reads = 0;

    for (size_t i = 0; i < expr_child_count(expr); i++)
        reads |= expr_references(expr_child(expr, i), references);
    return reads | own_references(expr, references);
}

void expr_split_and(const Expr *expr, GPtrArray *clauses)
{
    const Expr *bare = expr_without_parentheses(expr);

    if (bare->kind != EXPR_CHAIN || node_of(bare)->operands[1].op != OP_AND) {
        g_ptr_array_add(clauses, (Expr *)bare);
        return;
    }
    for (size_t i = 0; i < expr_child_count(bare); i++)
        expr_split_and(expr_child(bare, i), clauses);
}

bool expr_as_reference(const Expr *expr, Reference *reference)
{
    expr = expr_without_parentheses(expr);
    if (expr->kind == EXPR_NAME)
        reference->scope = SCOPE_ANY;
    else if (expr->kind == EXPR_ROOT_NAME)
        reference->scope = SCOPE_MY;
    else if (expr->kind == EXPR_SCOPED_NAME)
        reference->scope = name_reserved(node_of(expr)->prefix) == RESERVED_MY ? SCOPE_MY : SCOPE_TARGET;
    else
        return false;
    reference->name = node_of(expr)->name;
    name_keep(reference->name);
    return true;
}

bool expr_as_at_least(const Expr *expr, const Expr **larger, const Expr **smaller)
{
    expr = expr_without_parentheses(expr);
    if (expr->kind != EXPR_CHAIN || expr_child_count(expr) != 2)
        return false;

    Operator op = node_of(expr)->operands[1].op;
    if (op != OP_AT_LEAST && op != OP_AT_MOST)
        return false;
    *larger = expr_without_parentheses(expr_child(expr, op == OP_AT_MOST));
    *smaller = expr_without_parentheses(expr_child(expr, op == OP_AT_LEAST));
    return true;
}

bool expr_as_literal(const Expr *expr, Value *value)
{
    expr = expr_without_parentheses(expr);
    if (expr->kind != EXPR_LITERAL || expr->type == VALUE_ABSTIME || expr->type == VALUE_RELTIME)
        return false;
    *value = literal_value(expr);
    return true;
}

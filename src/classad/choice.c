#include "classad/choice.h"
#include "classad/node.h"

void expr_split_or(const Expr *expr, GPtrArray *alternatives)
{
    const Expr *bare = expr_without_parentheses(expr);

    if (bare->kind != EXPR_CHAIN || node_of(bare)->operands[1].op != OP_OR) {
        g_ptr_array_add(alternatives, (Expr *)bare);
        return;
    }
    for (size_t i = 0; i < expr_child_count(bare); i++)
        expr_split_or(expr_child(bare, i), alternatives);
}

static bool is_own_attribute(const Expr *expr, Name name)
{
    expr = expr_without_parentheses(expr);
    if (expr->kind == EXPR_SCOPED_NAME ? name_reserved(node_of(expr)->prefix) != RESERVED_MY : expr->kind != EXPR_NAME)
        return false;
    return name_equal(node_of(expr)->name, name);
}

static bool as_equation(const Expr *chain, Name name, GPtrArray *options)
{
    Operator op = node_of(chain)->operands[1].op;
    bool name_is_first = is_own_attribute(expr_child(chain, 0), name);

    if ((op != OP_EQUAL && op != OP_IS) || !(name_is_first || is_own_attribute(expr_child(chain, 1), name)))
        return false;
    g_ptr_array_add(options, (Expr *)expr_child(chain, name_is_first));
    return true;
}

static bool as_membership(const Expr *call, Name name, GPtrArray *options)
{
    const Expr *list = expr_without_parentheses(expr_child(call, 1));

    if (!name_equal(node_of(call)->name, name_intern("member")) || !is_own_attribute(expr_child(call, 0), name) ||
        list->kind != EXPR_LIST)
        return false;
    for (size_t i = 0; i < expr_child_count(list); i++)
        g_ptr_array_add(options, (Expr *)expr_child(list, i));
    return true;
}

bool expr_as_choice(const Expr *expr, Name name, GPtrArray *options)
{
    expr = expr_without_parentheses(expr);
    if (expr_child_count(expr) != 2)
        return false;
    if (expr->kind == EXPR_CHAIN)
        return as_equation(expr, name, options);
    return expr->kind == EXPR_CALL && as_membership(expr, name, options);
}

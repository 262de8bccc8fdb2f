/* How expressions are laid out in memory; private to this folder. Literals are kept small, because each of a
 * million jobs holds a few. */
#pragma once
#include "classad/ad.h"
#include "classad/operator.h"

typedef struct Function Function;

typedef enum {
    EXPR_LITERAL,
    EXPR_NAME,        /* name */
    EXPR_SCOPED_NAME, /* prefix.name, where the prefix is MY or TARGET */
    EXPR_ROOT_NAME,   /* .name */
    EXPR_SELECT,      /* a.name */
    EXPR_SUBSCRIPT,   /* a[b] */
    EXPR_PARENTHESES, /* (a) */
    EXPR_UNARY,       /* op a */
    EXPR_CHAIN,       /* a op b op c, all of one precedence: flat, so that its length costs no stack */
    EXPR_DEFAULT,     /* a ?: b */
    EXPR_CONDITIONAL, /* a ? b : c */
    EXPR_CALL,        /* name(a, b) */
    EXPR_LIST,        /* {a, b} */
    EXPR_AD,          /* [name = a] */
} ExprKind;

struct Expr {
    uint32_t references;
    uint8_t kind;   /* ExprKind */
    uint8_t type;   /* a literal's ValueType */
    uint16_t depth; /* 0 for an expression without operands */
};

typedef struct {
    Operator op; /* the one before the operand, in a chain or a unary expression */
    Expr *expr;
} Operand;

/* Every kind of expression but a literal. */
typedef struct {
    Expr head;
    Name name; /* held */
    union {
        Name prefix;              /* kept */
        const Function *function; /* NULL if there is none of that name */
        Ad *ad;
    };
    uint32_t count;
    int signature; /* see curb.h; 0 if it has none */
    Operand operands[];
} Node;

static inline const Node *node_of(const Expr *expr)
{
    return (const Node *)expr;
}

/* Takes references of its own to the operands. */
Node *node_new(ExprKind kind, const Operand *operands, size_t count);

/* The ad must have no parent, and must not change afterwards. */
Expr *node_new_ad(const Ad *ad);

/* An array of Operand that owns its expressions, and the way to hand it one. */
GArray *operands_new(void);
void operands_add(GArray *operands, Operator op, Expr *expr);

/* The operands, items or attributes of an expression of any kind. */
size_t expr_child_count(const Expr *expr);
const Expr *expr_child(const Expr *expr, size_t index);

const Expr *expr_without_parentheses(const Expr *expr);

/* Borrowed from the literal. */
Value literal_value(const Expr *literal);
Expr *literal_new_text(const char *text, size_t length);

/* The names that mean something where no attribute has them. */
typedef enum { RESERVED_NONE, RESERVED_MY, RESERVED_TARGET, RESERVED_PARENT, RESERVED_ROOT, RESERVED_TIME } Reserved;

Reserved name_reserved(Name name);

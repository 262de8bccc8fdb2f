#include "classad/expr.h"
#include "classad/cell.h"
#include "classad/node.h"

#include <math.h>

typedef struct {
    Expr head;
    int64_t bits;   /* of a boolean, an integer, a real or a time */
    int32_t zone[]; /* one, for an absolute time */
} ScalarLiteral;

typedef struct {
    Expr head;
    char text[];
} StringLiteral;

static size_t scalar_size(ValueType type)
{
    return sizeof(ScalarLiteral) + (type == VALUE_ABSTIME ? sizeof(int32_t) : 0);
}

static size_t literal_size(const Expr *literal)
{
    if (literal->type == VALUE_STRING)
        return sizeof(StringLiteral) + strlen(((const StringLiteral *)literal)->text) + 1;
    return scalar_size(literal->type);
}

Expr *literal_new_text(const char *text, size_t length)
{
    length = strnlen(text, length);

    StringLiteral *literal = cell_new(sizeof *literal + length + 1);
    literal->head = (Expr){.references = 1, .kind = EXPR_LITERAL, .type = VALUE_STRING};
    memcpy(literal->text, text, length);
    literal->text[length] = '\0';
    return &literal->head;
}

static Expr *new_scalar(Value value)
{
    ScalarLiteral *literal = cell_new(scalar_size(value.type));

    if (value.type == VALUE_REAL && isnan(value.real))
        value.real = NAN; /* there are many, and text can tell none from another */
    literal->head = (Expr){.references = 1, .kind = EXPR_LITERAL, .type = value.type};
    if (value.type == VALUE_ABSTIME)
        *literal->zone = value.zone;
    literal->bits = value.type == VALUE_BOOL ? value.boolean : value.integer;
    return &literal->head;
}

Value literal_value(const Expr *literal)
{
    if (literal->type == VALUE_STRING)
        return (Value){.type = VALUE_STRING, .string = ((const StringLiteral *)literal)->text};

    const ScalarLiteral *scalar = (const ScalarLiteral *)literal;
    if (literal->type == VALUE_BOOL)
        return value_of_bool(scalar->bits);
    return (Value){
        .type = literal->type, .zone = literal->type == VALUE_ABSTIME ? *scalar->zone : 0, .integer = scalar->bits};
}

Expr *expr_new_bool(bool value)
{
    return new_scalar(value_of_bool(value));
}

Expr *expr_new_int(int64_t value)
{
    return new_scalar(value_of_int(value));
}

Expr *expr_new_real(double value)
{
    return new_scalar(value_of_real(value));
}

Expr *expr_new_string(const char *value)
{
    return literal_new_text(value, strlen(value));
}

static Expr *if_within_limits(const Expr *expr)
{
    if (expr->depth > EXPR_DEPTH_LIMIT || expr_size(expr).parts > EXPR_PART_LIMIT)
        return new_scalar(ERROR_VALUE);
    return expr_ref(expr);
}

static Expr *new_snapshot(const Ad *ad)
{
    g_autoptr(Ad) snapshot = ad_flatten(ad);
    g_autoptr(Expr) expr = node_new_ad(snapshot);

    return if_within_limits(expr);
}

Expr *expr_new_value(const Value *value)
{
    switch (value->type) {
    case VALUE_UNDEFINED:
    case VALUE_ERROR:
        return new_scalar((Value){.type = value->type});
    case VALUE_STRING:
        return value->owner ? expr_ref(value->owner) : expr_new_string(value->string);
    case VALUE_LIST:
        return if_within_limits(value->owner);
    case VALUE_AD:
        return new_snapshot(value->ad);
    default:
        return new_scalar(*value);
    }
}

static void measure_depth(Expr *expr)
{
    for (size_t i = 0; i < expr_child_count(expr); i++)
        expr->depth = MAX(expr->depth, expr_child(expr, i)->depth + 1);
}

Node *node_new(ExprKind kind, const Operand *operands, size_t count)
{
    Node *node = g_malloc0(sizeof *node + count * sizeof *operands);

    node->head = (Expr){.references = 1, .kind = kind};
    node->count = count;
    for (size_t i = 0; i < count; i++)
        node->operands[i] = (Operand){operands[i].op, expr_ref(operands[i].expr)};
    measure_depth(&node->head);
    return node;
}

Expr *node_new_ad(const Ad *ad)
{
    Node *node = g_new0(Node, 1);

    node->head = (Expr){.references = 1, .kind = EXPR_AD};
    node->ad = ad_ref(ad);
    measure_depth(&node->head);
    return &node->head;
}

static void clear_operand(void *operand)
{
    expr_unref(((Operand *)operand)->expr);
}

GArray *operands_new(void)
{
    GArray *operands = g_array_new(FALSE, FALSE, sizeof(Operand));

    g_array_set_clear_func(operands, clear_operand);
    return operands;
}

void operands_add(GArray *operands, Operator op, Expr *expr)
{
    g_array_append_vals(operands, &(Operand){op, expr}, 1);
}

Expr *expr_ref(const Expr *expr)
{
    Expr *shared = (Expr *)expr;

    shared->references++;
    return shared;
}

void expr_unref(Expr *expr)
{
    if (!expr || --expr->references)
        return;
    if (expr->kind == EXPR_LITERAL) {
        cell_free(expr, literal_size(expr));
        return;
    }
    if (expr->kind == EXPR_AD) {
        ad_unref(node_of(expr)->ad);
    } else {
        for (size_t i = 0; i < node_of(expr)->count; i++)
            expr_unref(node_of(expr)->operands[i].expr);
        if (node_of(expr)->name.key)
            name_release(node_of(expr)->name);
    }
    g_free(expr);
}

size_t expr_child_count(const Expr *expr)
{
    if (expr->kind == EXPR_LITERAL)
        return 0;
    return expr->kind == EXPR_AD ? ad_size(node_of(expr)->ad) : node_of(expr)->count;
}

const Expr *expr_child(const Expr *expr, size_t index)
{
    const Node *node = node_of(expr);

    return expr->kind == EXPR_AD ? ad_attribute(node->ad, index)->expr : node->operands[index].expr;
}

const Expr *expr_without_parentheses(const Expr *expr)
{
    while (expr->kind == EXPR_PARENTHESES)
        expr = expr_child(expr, 0);
    return expr;
}

ExprSize expr_size(const Expr *expr)
{
    ExprSize size = {.parts = 1};

    if (expr->kind == EXPR_AD)
        return ad_measure(node_of(expr)->ad);
    if (expr->kind == EXPR_LITERAL && expr->type == VALUE_STRING)
        size.bytes = strlen(literal_value(expr).string);
    else if (expr->kind != EXPR_LITERAL && node_of(expr)->name.key)
        size.bytes = strlen(name_text(node_of(expr)->name));
    for (size_t i = 0; i < expr_child_count(expr); i++) {
        ExprSize child = expr_size(expr_child(expr, i));
        size.parts += child.parts;
        size.bytes += child.bytes;
    }
    return size;
}

/* What tells a child's place apart: its name in an ad, or else the operator before it. */
static uint32_t child_label(const Expr *expr, size_t index)
{
    const Node *node = node_of(expr);

    return expr->kind == EXPR_AD ? ad_attribute(node->ad, index)->name.key : node->operands[index].op;
}

static bool literals_equal(Value a, Value b)
{
    if (a.type != b.type)
        return false;
    if (a.type == VALUE_STRING)
        return g_str_equal(a.string, b.string);
    return a.type == VALUE_BOOL ? a.boolean == b.boolean : a.integer == b.integer && a.zone == b.zone;
}

bool expr_equal(const Expr *a, const Expr *b)
{
    if (a == b)
        return true;
    if (a->kind != b->kind || expr_child_count(a) != expr_child_count(b))
        return false;
    if (a->kind == EXPR_LITERAL)
        return literals_equal(literal_value(a), literal_value(b));
    if (!name_equal(node_of(a)->name, node_of(b)->name))
        return false;
    if (a->kind == EXPR_SCOPED_NAME)
        return name_equal(node_of(a)->prefix, node_of(b)->prefix);
    for (size_t i = 0; i < expr_child_count(a); i++) {
        if (child_label(a, i) != child_label(b, i) || !expr_equal(expr_child(a, i), expr_child(b, i)))
            return false;
    }
    return true;
}

static guint mix(guint hash, guint more)
{
    return (hash ^ more) * 16777619U;
}

guint expr_hash(const Expr *expr)
{
    if (expr->kind == EXPR_LITERAL && expr->type == VALUE_STRING)
        return g_str_hash(literal_value(expr).string);
    if (expr->kind == EXPR_LITERAL) {
        uint64_t bits = ((const ScalarLiteral *)expr)->bits;
        return mix(mix(expr->type, bits >> 32), bits);
    }
    guint hash = mix(mix(0, expr->kind), node_of(expr)->name.key);
    for (size_t i = 0; i < expr_child_count(expr); i++)
        hash = mix(mix(hash, child_label(expr, i)), expr_hash(expr_child(expr, i)));
    return hash;
}

Reserved name_reserved(Name name)
{
    static struct {
        const char *text;
        Reserved meaning;
        Name name;
    } names[] = {
        {"my", RESERVED_MY, {0}},         {"target", RESERVED_TARGET, {0}},    {"self", RESERVED_MY, {0}},
        {"other", RESERVED_TARGET, {0}},  {"parent", RESERVED_PARENT, {0}},    {"root", RESERVED_ROOT, {0}},
        {"toplevel", RESERVED_ROOT, {0}}, {"currenttime", RESERVED_TIME, {0}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (!names[i].name.key)
            names[i].name = name_intern(names[i].text);
        if (name_equal(names[i].name, name))
            return names[i].meaning;
    }
    return RESERVED_NONE;
}

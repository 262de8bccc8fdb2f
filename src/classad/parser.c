/* Recursive descent, with precedence climbing for the binary operators. From loosest to tightest:
 *
 *     a ? b : c      the binary operators      - + ! ~      a ?: b      a.name a[b]
 *
 * A function that fails sets the error and returns NULL or false. */
#include "classad/parser.h"
#include "classad/function.h"
#include "classad/lexer.h"
#include "classad/times.h"

enum { LEVEL_CONDITIONAL = 0, LEVEL_UNARY = 100, EXCERPT_LENGTH = 24 };

typedef struct {
    Lexer lexer;
    const char *text;
    int depth;
    size_t parts;
    GError **error;
} Parser;

static Expr *parse_nested(Parser *parser, int level);

static bool complain(Parser *parser, const char *complaint)
{
    const char *start = parser->lexer.start;
    size_t length = strcspn(start, "\r\n");
    g_autofree char *excerpt = g_utf8_make_valid(start, MIN(length, EXCERPT_LENGTH));

    if (!*start)
        return fail(parser->error, "%s at the end of the expression", complaint);
    return fail(parser->error, "%s, at character %td (`%s%s`)", complaint, start - parser->text + 1, excerpt,
                length > EXCERPT_LENGTH ? "..." : "");
}

static bool expected(Parser *parser, const char *what)
{
    g_autofree char *complaint = g_strconcat("expected ", what, NULL);

    return complain(parser, parser->lexer.kind == TOKEN_BAD ? parser->lexer.fault : complaint);
}

static bool accept(Parser *parser, int kind)
{
    if (parser->lexer.kind != kind)
        return false;
    lexer_next(&parser->lexer);
    return true;
}

static bool expect(Parser *parser, int kind, const char *what)
{
    return accept(parser, kind) || expected(parser, what);
}

static bool expect_name(Parser *parser, Name *name)
{
    if (parser->lexer.kind == TOKEN_NAME)
        *name = name_borrow(parser->lexer.text->str);
    return expect(parser, TOKEN_NAME, "an attribute's name");
}

static bool within_depth(Parser *parser, int depth)
{
    return depth <= EXPR_DEPTH_LIMIT ||
           fail(parser->error, "the expression is nested more than %d deep; flatten it, or split it into attributes",
                EXPR_DEPTH_LIMIT);
}

/* Every new part passes through here, to be counted against the limits. */
static Expr *admit(Parser *parser, Expr *part)
{
    g_autoptr(Expr) expr = part;

    if (++parser->parts > EXPR_PART_LIMIT) {
        fail(parser->error, "the expression has more than %d parts; shorten it", EXPR_PART_LIMIT);
        return NULL;
    }
    return within_depth(parser, expr->depth) ? g_steal_pointer(&expr) : NULL;
}

static Expr *build(Parser *parser, ExprKind kind, const Operand *operands, size_t count)
{
    return admit(parser, &node_new(kind, operands, count)->head);
}

static Expr *build_pair(Parser *parser, ExprKind kind, Expr *first, Expr *second)
{
    return second ? build(parser, kind, (Operand[]){{.expr = first}, {.expr = second}}, 2) : NULL;
}

static Expr *build_named(Parser *parser, ExprKind kind, Name name, const Operand *operands, size_t count)
{
    Node *node = node_new(kind, operands, count);

    node->name = name;
    name_hold(name);
    if (kind == EXPR_CALL)
        node->function = function_find(name);
    return admit(parser, &node->head);
}

/* Makes a literal of the current token. */
static Expr *take_literal(Parser *parser, Value value)
{
    Expr *literal = expr_new_value(&value);

    lexer_next(&parser->lexer);
    return admit(parser, literal);
}

static Expr *parse_number(Parser *parser, bool negative)
{
    Value value = parser->lexer.value;

    if (value.type == VALUE_INT && value.integer == INT64_MIN && !negative) {
        complain(parser, "an integer must fit in 64 bits; write it as a real");
        return NULL;
    }
    return take_literal(parser, negative ? operator_apply_unary(OP_SUBTRACT, &value) : value);
}

/* Reads expressions with commas between them, and the closing bracket. */
static GArray *parse_items(Parser *parser, char closing)
{
    g_autoptr(GArray) items = operands_new();

    while (!accept(parser, closing)) {
        if (items->len && !expect(parser, ',', closing == ')' ? "a comma or )" : "a comma or }"))
            return NULL;

        Expr *item = parse_nested(parser, LEVEL_CONDITIONAL);
        if (!item)
            return NULL;
        operands_add(items, OP_NONE, item);
    }
    return g_steal_pointer(&items);
}

/* Times and infinities have no literals of their own. They print as calls, which must read back as literals. */
static Value spelt_as_call(const char *function, const char *text)
{
    if (g_ascii_strcasecmp(function, "absTime") == 0)
        return abstime_parse(text);
    if (g_ascii_strcasecmp(function, "relTime") == 0)
        return reltime_parse(text);
    if (g_str_equal(function, "real") && g_strv_contains((const char *[]){"INF", "-INF", "NaN", NULL}, text))
        return value_of_real(g_ascii_strtod(text, NULL));
    return ERROR_VALUE;
}

static Expr *parse_call(Parser *parser, Name name)
{
    if (parser->lexer.kind == TOKEN_STRING && *parser->lexer.at == ')') {
        Value value = spelt_as_call(name_text(name), parser->lexer.text->str);
        if (value.type != VALUE_ERROR && accept(parser, TOKEN_STRING))
            return take_literal(parser, value);
    }
    g_autoptr(GArray) arguments = parse_items(parser, ')');
    return arguments ? build_named(parser, EXPR_CALL, name, (Operand *)arguments->data, arguments->len) : NULL;
}

static Expr *parse_scoped_name(Parser *parser, Name prefix)
{
    Name name;

    if (!expect_name(parser, &name))
        return NULL;

    Node *node = node_new(EXPR_SCOPED_NAME, NULL, 0);
    node->prefix = prefix;
    name_keep(prefix);
    node->name = name;
    name_hold(name);
    return admit(parser, &node->head);
}

static Expr *parse_name(Parser *parser)
{
    Name name = name_borrow(parser->lexer.text->str);
    Reserved reserved = name_reserved(name);

    lexer_next(&parser->lexer);
    if (accept(parser, '('))
        return parse_call(parser, name);
    if ((reserved == RESERVED_MY || reserved == RESERVED_TARGET) && accept(parser, '.'))
        return parse_scoped_name(parser, name);
    return build_named(parser, EXPR_NAME, name, NULL, 0);
}

static Expr *parse_list(Parser *parser)
{
    g_autoptr(GArray) items = parse_items(parser, '}');

    return items ? build(parser, EXPR_LIST, (Operand *)items->data, items->len) : NULL;
}

static bool parse_attribute(Parser *parser, GArray *attributes)
{
    Attribute attribute;

    if (!expect_name(parser, &attribute.name) || !expect(parser, '=', "= after the attribute's name"))
        return false;
    attribute.expr = parse_nested(parser, LEVEL_CONDITIONAL);
    if (!attribute.expr)
        return false;
    g_array_append_val(attributes, attribute);
    if (parser->lexer.kind != ']' && !expect(parser, ';', "a semicolon or ]"))
        return false;
    while (accept(parser, ';'))
        continue;
    return true;
}

static Expr *parse_ad(Parser *parser)
{
    g_autoptr(GArray) attributes = attributes_new();
    g_autoptr(Ad) ad = ad_new(NULL);

    while (!accept(parser, ']')) {
        if (!parse_attribute(parser, attributes))
            return NULL;
    }
    ad_set_all(ad, attributes);
    return admit(parser, node_new_ad(ad));
}

static Expr *parse_parentheses(Parser *parser)
{
    g_autoptr(Expr) inner = parse_nested(parser, LEVEL_CONDITIONAL);

    if (!inner || !expect(parser, ')', "an operator or )"))
        return NULL;
    return build(parser, EXPR_PARENTHESES, &(Operand){.expr = inner}, 1);
}

static Expr *parse_primary(Parser *parser)
{
    const Lexer *lexer = &parser->lexer;
    Name name;

    if (lexer->kind == TOKEN_NAME)
        return parse_name(parser);
    if (lexer->kind == TOKEN_NUMBER)
        return parse_number(parser, false);
    if (lexer->kind == TOKEN_STRING)
        return take_literal(parser, (Value){.type = VALUE_STRING, .string = lexer->text->str});
    if (lexer->kind == TOKEN_KEYWORD)
        return take_literal(parser, lexer->value);
    if (accept(parser, '('))
        return parse_parentheses(parser);
    if (accept(parser, '{'))
        return parse_list(parser);
    if (accept(parser, '['))
        return parse_ad(parser);
    if (accept(parser, '.'))
        return expect_name(parser, &name) ? build_named(parser, EXPR_ROOT_NAME, name, NULL, 0) : NULL;
    expected(parser, "a value");
    return NULL;
}

/* Takes over the base. */
static Expr *parse_suffix(Parser *parser, Expr *given)
{
    g_autoptr(Expr) base = given;
    g_autoptr(Expr) operand = NULL;
    Name name;

    if (accept(parser, '.'))
        return expect_name(parser, &name) ? build_named(parser, EXPR_SELECT, name, &(Operand){.expr = base}, 1) : NULL;
    if (accept(parser, TOKEN_DEFAULT)) {
        operand = parse_nested(parser, LEVEL_UNARY);
        return build_pair(parser, EXPR_DEFAULT, base, operand);
    }
    lexer_next(&parser->lexer);
    operand = parse_nested(parser, LEVEL_CONDITIONAL);
    if (!operand || !expect(parser, ']', "an operator or ]"))
        return NULL;
    return build_pair(parser, EXPR_SUBSCRIPT, base, operand);
}

static Expr *parse_suffixes(Parser *parser, Expr *expr)
{
    while (expr && (parser->lexer.kind == '.' || parser->lexer.kind == '[' || parser->lexer.kind == TOKEN_DEFAULT))
        expr = parse_suffix(parser, expr);
    return expr;
}

static Expr *parse_unary(Parser *parser)
{
    const Lexer *lexer = &parser->lexer;
    Operator op = lexer->op;

    if (op != OP_ADD && op != OP_SUBTRACT && op != OP_NOT && op != OP_BIT_NOT)
        return parse_suffixes(parser, parse_primary(parser));
    lexer_next(&parser->lexer);
    /* A minus sign is part of a number, but for -0, which would not print as it was read. */
    if (op == OP_SUBTRACT && lexer->kind == TOKEN_NUMBER && (lexer->value.type == VALUE_REAL || lexer->value.integer))
        return parse_suffixes(parser, parse_number(parser, true));

    g_autoptr(Expr) operand = parse_nested(parser, LEVEL_UNARY);
    return operand ? build(parser, EXPR_UNARY, &(Operand){op, operand}, 1) : NULL;
}

/* Takes over the first operand. */
static Expr *parse_chain(Parser *parser, Expr *first)
{
    g_autoptr(GArray) operands = operands_new();
    int level = operator_precedence(parser->lexer.op);

    operands_add(operands, OP_NONE, first);
    for (Operator op; operator_precedence(op = parser->lexer.op) == level;) {
        lexer_next(&parser->lexer);

        Expr *operand = parse_nested(parser, level + 1);
        if (!operand)
            return NULL;
        operands_add(operands, op, operand);
    }
    return build(parser, EXPR_CHAIN, (Operand *)operands->data, operands->len);
}

/* Takes over the condition. */
static Expr *parse_branches(Parser *parser, Expr *given)
{
    g_autoptr(Expr) condition = given;
    g_autoptr(Expr) yes = parse_nested(parser, LEVEL_CONDITIONAL);

    if (!yes || !expect(parser, ':', "the colon that goes with ?"))
        return NULL;

    g_autoptr(Expr) no = parse_nested(parser, LEVEL_CONDITIONAL);
    return no ? build(parser, EXPR_CONDITIONAL, (Operand[]){{.expr = condition}, {.expr = yes}, {.expr = no}}, 3)
              : NULL;
}

/* Reads as far as operators bind at least as tightly as `level`. All recursion passes through here. */
static Expr *parse_nested(Parser *parser, int level)
{
    if (!within_depth(parser, parser->depth++))
        return NULL;

    Expr *expr = parse_unary(parser);
    while (expr && operator_precedence(parser->lexer.op) >= MAX(level, 1))
        expr = parse_chain(parser, expr);
    if (expr && level == LEVEL_CONDITIONAL && accept(parser, '?'))
        expr = parse_branches(parser, expr);
    parser->depth--;
    return expr;
}

static Expr *parse(const char *text, Syntax syntax, const char **stop, GError **error)
{
    Parser parser = {.text = text, .error = error};

    lexer_init(&parser.lexer, text, syntax);

    Expr *expr = parse_nested(&parser, LEVEL_CONDITIONAL);
    if (stop)
        *stop = parser.lexer.start;
    else if (expr && !expect(&parser, TOKEN_END, parser.lexer.kind == '=' ? "== to compare values" : "an operator"))
        g_clear_pointer(&expr, expr_unref);
    lexer_clear(&parser.lexer);
    return expr;
}

Expr *expr_parse(const char *text, Syntax syntax, GError **error)
{
    return parse(text, syntax, NULL, error);
}

Expr *expr_parse_prefix(const char *text, Syntax syntax, const char **stop, GError **error)
{
    return parse(text, syntax, stop, error);
}

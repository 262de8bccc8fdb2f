/* Spacing and order are HTCondor's, odd as they are, because scripts and string() depend on them. */
#include "classad/print.h"
#include "classad/lexer.h"
#include "classad/node.h"
#include "classad/times.h"

#include <math.h>

typedef struct {
    GString *out;
    Syntax syntax;
    bool exact; /* whether a real may take a 17th digit, to read back unchanged */
} Printer;

static void print_expr(const Printer *printer, const Expr *expr);

static void put(const Printer *printer, const char *text)
{
    g_string_append(printer->out, text);
}

static void print_quoted(GString *out, const char *text, char quote, Syntax syntax)
{
    g_string_append_c(out, quote);
    for (; *text; text++) {
        if (*text == quote || (*text == '\\' && syntax == SYNTAX_NEW))
            g_string_append_c(out, '\\');
        if (g_ascii_isprint(*text) || (syntax == SYNTAX_OLD && *text != '\n' && *text != '\r'))
            g_string_append_c(out, *text);
        else if (lexer_escape_letter(*text))
            g_string_append_printf(out, "\\%c", lexer_escape_letter(*text));
        else
            g_string_append_printf(out, "\\%03o", (unsigned char)*text);
    }
    g_string_append_c(out, quote);
}

static void print_name(const Printer *printer, Name name)
{
    if (lexer_is_plain_name(name_text(name)))
        put(printer, name_text(name));
    else
        print_quoted(printer->out, name_text(name), '\'', SYNTAX_NEW);
}

static void print_real(const Printer *printer, double real)
{
    bool scientific = printer->syntax == SYNTAX_NEW && real != 0;
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    if (!isfinite(real)) {
        g_string_append_printf(printer->out, "real(\"%s\")", isnan(real) ? "NaN" : real < 0 ? "-INF" : "INF");
        return;
    }
    g_ascii_formatd(text, sizeof text, scientific ? "%.15E" : "%.16G", real);
    if (printer->exact && g_ascii_strtod(text, NULL) != real)
        g_ascii_formatd(text, sizeof text, scientific ? "%.16E" : "%.17G", real);
    put(printer, text);
    if (!strpbrk(text, ".E"))
        put(printer, ".0");
}

static void print_attribute(const Printer *printer, const Attribute *attribute)
{
    print_name(printer, attribute->name);
    put(printer, " = ");
    print_expr(printer, attribute->expr);
}

static int compare_lengths(const void *a, const void *b)
{
    size_t first = strlen(name_text(((const Attribute *)a)->name));
    size_t second = strlen(name_text(((const Attribute *)b)->name));

    return (first > second) - (first < second);
}

static void print_ad(const Printer *printer, const Ad *ad)
{
    g_autoptr(GArray) attributes = ad_sorted_attributes(ad);

    g_array_sort(attributes, compare_lengths); /* between brackets, HTCondor puts shorter names first */
    put(printer, "[ ");
    for (guint i = 0; i < attributes->len; i++) {
        put(printer, i ? "; " : "");
        print_attribute(printer, &g_array_index(attributes, Attribute, i));
    }
    put(printer, " ]");
}

static void print_value(const Printer *printer, const Value *value)
{
    switch (value->type) {
    case VALUE_UNDEFINED:
        put(printer, "undefined");
        break;
    case VALUE_ERROR:
        put(printer, "error");
        break;
    case VALUE_BOOL:
        put(printer, value->boolean ? "true" : "false");
        break;
    case VALUE_INT:
        g_string_append_printf(printer->out, "%" G_GINT64_FORMAT, value->integer);
        break;
    case VALUE_REAL:
        print_real(printer, value->real);
        break;
    case VALUE_STRING:
        print_quoted(printer->out, value->string, '"', printer->syntax);
        break;
    case VALUE_LIST:
        print_expr(printer, value->owner);
        break;
    case VALUE_AD:
        print_ad(printer, value->ad);
        break;
    case VALUE_ABSTIME:
    case VALUE_RELTIME:
        put(printer, value->type == VALUE_ABSTIME ? "absTime(\"" : "relTime(\"");
        time_print(printer->out, value);
        put(printer, "\")");
        break;
    }
}

static void print_operands(const Printer *printer, const Node *node, const char *before, const char *between,
                           const char *after)
{
    put(printer, before);
    for (size_t i = 0; i < node->count; i++) {
        put(printer, i ? between : "");
        print_expr(printer, node->operands[i].expr);
    }
    put(printer, after);
}

static void print_operators(const Printer *printer, const Node *node)
{
    for (const Operand *operand = node->operands; operand < node->operands + node->count; operand++) {
        if (operand->op) {
            put(printer, " ");
            put(printer, operator_text(operand->op, printer->syntax));
            put(printer, node->head.kind == EXPR_CHAIN ? " " : "");
        }
        print_expr(printer, operand->expr);
    }
}

static void print_reference(const Printer *printer, const Node *node)
{
    const Expr *base = node->count ? node->operands[0].expr : NULL;

    if (node->head.kind == EXPR_SCOPED_NAME)
        print_name(printer, node->prefix);
    if (base)
        print_expr(printer, base);
    if (base && base->kind == EXPR_LITERAL && base->type == VALUE_INT)
        put(printer, " "); /* or the dot would be a decimal point */
    if (node->head.kind != EXPR_NAME)
        put(printer, ".");
    print_name(printer, node->name);
}

static void print_conditional(const Printer *printer, const Node *node)
{
    print_expr(printer, node->operands[0].expr);
    put(printer, " ? ");
    print_expr(printer, node->operands[1].expr);
    put(printer, " : ");
    print_expr(printer, node->operands[2].expr);
}

static void print_node(const Printer *printer, const Node *node)
{
    switch (node->head.kind) {
    case EXPR_SUBSCRIPT:
        print_operands(printer, node, "", "[", "]");
        break;
    case EXPR_PARENTHESES:
        print_operands(printer, node, "(", "", ")");
        break;
    case EXPR_UNARY:
    case EXPR_CHAIN:
        print_operators(printer, node);
        break;
    case EXPR_DEFAULT:
        print_operands(printer, node, "", " ?: ", "");
        break;
    case EXPR_CONDITIONAL:
        print_conditional(printer, node);
        break;
    case EXPR_CALL:
        print_name(printer, node->name);
        print_operands(printer, node, "(", ",", ")");
        break;
    case EXPR_LIST:
        print_operands(printer, node, "{ ", ",", " }");
        break;
    case EXPR_AD:
        print_ad(printer, node->ad);
        break;
    default:
        print_reference(printer, node);
    }
}

static void print_expr(const Printer *printer, const Expr *expr)
{
    if (expr->kind != EXPR_LITERAL) {
        print_node(printer, node_of(expr));
        return;
    }
    Value value = literal_value(expr);
    print_value(printer, &value);
}

void expr_print(GString *out, const Expr *expr, Syntax syntax)
{
    print_expr(&(Printer){out, syntax, .exact = true}, expr);
}

void value_print(GString *out, const Value *value, Syntax syntax)
{
    print_value(&(Printer){out, syntax, .exact = false}, value);
}

void value_print_bare(GString *out, const Value *value)
{
    if (value->type == VALUE_STRING)
        g_string_append(out, value->string);
    else
        value_print(out, value, SYNTAX_OLD);
}

void ad_print_long(GString *out, const Ad *ad)
{
    g_autoptr(GArray) attributes = ad_sorted_attributes(ad);

    for (guint i = 0; i < attributes->len; i++) {
        print_attribute(&(Printer){out, SYNTAX_OLD, .exact = true}, &g_array_index(attributes, Attribute, i));
        g_string_append_c(out, '\n');
    }
}

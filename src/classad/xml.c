#include "classad/xml.h"
#include "classad/node.h"
#include "classad/print.h"

#include <inttypes.h>
#include <math.h>

enum { INDENT = 4 };

static void append_expr(GString *out, const Expr *expr, int depth);

/* XML has no way to write the other control characters, or bytes that are not UTF-8. */
static void append_escaped(GString *out, const char *text, bool in_quotes)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '&' || character == '<' || character == '>')
            g_string_append(out, character == '&' ? "&amp;" : character == '<' ? "&lt;" : "&gt;");
        else if (character == '\n' || character == '\r' || (character == '"' && in_quotes))
            g_string_append_printf(out, "&#%u;", character);
        else if ((character < ' ' && character != '\t') || character == 0xFFFE || character == 0xFFFF)
            g_string_append(out, "\uFFFD");
        else
            g_string_append_unichar(out, character);
    }
}

static void append_element(GString *out, const char *tag, const char *text)
{
    g_string_append_printf(out, "<%s>", tag);
    append_escaped(out, text, false);
    g_string_append_printf(out, "</%s>", tag);
}

static void append_source(GString *out, const Expr *expr)
{
    g_autoptr(GString) text = g_string_new(NULL);

    expr_print(text, expr, SYNTAX_NEW);
    append_element(out, "e", text->str);
}

static void append_literal(GString *out, const Expr *literal)
{
    Value value = literal_value(literal);

    if (value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR)
        g_string_append(out, value.type == VALUE_ERROR ? "<er/>" : "<un/>");
    else if (value.type == VALUE_BOOL)
        g_string_append_printf(out, "<b v=\"%c\"/>", value.boolean ? 't' : 'f');
    else if (value.type == VALUE_INT)
        g_string_append_printf(out, "<i>%" PRId64 "</i>", value.integer);
    else if (value.type == VALUE_REAL && isfinite(value.real))
        g_string_append_printf(out, "<r>%.15E</r>", value.real);
    else if (value.type == VALUE_STRING)
        append_element(out, "s", value.string);
    else
        append_source(out, literal);
}

static void append_ad(GString *out, const Ad *ad, int depth)
{
    g_autoptr(GArray) attributes = ad_sorted_attributes(ad);

    g_string_append(out, "<c>\n");
    for (guint i = 0; i < attributes->len; i++) {
        const Attribute *attribute = &g_array_index(attributes, Attribute, i);
        g_string_append_printf(out, "%*s<a n=\"", (depth + 1) * INDENT, "");
        append_escaped(out, name_text(attribute->name), true);
        g_string_append(out, "\">");
        append_expr(out, attribute->expr, depth + 1);
        g_string_append(out, "</a>\n");
    }
    g_string_append_printf(out, "%*s</c>", depth * INDENT, "");
}

static void append_list(GString *out, const Expr *list, int depth)
{
    g_string_append(out, "<l>");
    for (size_t i = 0; i < expr_child_count(list); i++)
        append_expr(out, expr_child(list, i), depth);
    g_string_append(out, "</l>");
}

static void append_expr(GString *out, const Expr *expr, int depth)
{
    if (expr->kind == EXPR_LITERAL)
        append_literal(out, expr);
    else if (expr->kind == EXPR_AD)
        append_ad(out, node_of(expr)->ad, depth);
    else if (expr->kind == EXPR_LIST)
        append_list(out, expr, depth);
    else
        append_source(out, expr);
}

void ad_print_xml(GString *out, const Ad *ad)
{
    append_ad(out, ad, 0);
}

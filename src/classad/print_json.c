/* Ads as JSON. Literals, lists and ads are JSON's own; anything else is the string "\/Expr(text)\/". */
#include "classad/node.h"
#include "classad/print.h"

#include <jansson.h>
#include <math.h>

static json_t *json_of_expr(const Expr *expr);

/* HTCondor tells an expression from a string by its escaped slashes, and Jansson escapes all slashes or none. So
 * NULs, which no ClassAd string holds, stand in for the two until the text is written. */
static json_t *json_of_source(const Expr *expr)
{
    g_autoptr(GString) text = g_string_new_len("\0Expr(", 6);

    expr_print(text, expr, SYNTAX_NEW);
    g_string_append_len(text, ")\0", 2);
    return json_stringn(text->str, text->len);
}

static void append_with_slashes(GString *out, const char *json)
{
    static const char nul[] = "\\u0000";

    for (const char *escape; (escape = strchr(json, '\\'));) {
        bool is_nul = strncmp(escape, nul, strlen(nul)) == 0;
        g_string_append_len(out, json, escape - json);
        g_string_append_len(out, is_nul ? "\\/" : escape, 2);
        json = escape + (is_nul ? strlen(nul) : 2);
    }
    g_string_append(out, json);
}

static json_t *json_of_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return json_string(valid);
}

static json_t *json_of_literal(const Expr *literal)
{
    Value value = literal_value(literal);

    switch (value.type) {
    case VALUE_UNDEFINED:
        return json_null();
    case VALUE_BOOL:
        return json_boolean(value.boolean);
    case VALUE_INT:
        return json_integer(value.integer);
    case VALUE_REAL:
        return isfinite(value.real) ? json_real(value.real) : json_of_source(literal);
    case VALUE_STRING:
        return json_of_text(value.string);
    default:
        return json_of_source(literal);
    }
}

static json_t *json_of_ad(const Ad *ad)
{
    g_autoptr(GArray) attributes = ad_sorted_attributes(ad);
    json_t *object = json_object();

    for (guint i = 0; i < attributes->len; i++) {
        const Attribute *attribute = &g_array_index(attributes, Attribute, i);
        g_autofree char *name = g_utf8_make_valid(name_text(attribute->name), -1);
        json_object_set_new(object, name, json_of_expr(attribute->expr));
    }
    return object;
}

static json_t *json_of_expr(const Expr *expr)
{
    if (expr->kind == EXPR_LITERAL)
        return json_of_literal(expr);
    if (expr->kind == EXPR_AD)
        return json_of_ad(node_of(expr)->ad);
    if (expr->kind != EXPR_LIST)
        return json_of_source(expr);

    json_t *array = json_array();
    for (size_t i = 0; i < expr_child_count(expr); i++)
        json_array_append_new(array, json_of_expr(expr_child(expr, i)));
    return array;
}

void ad_print_json(GString *out, const Ad *ad)
{
    json_auto_t *object = json_of_ad(ad);
    char *json = json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION(16));

    append_with_slashes(out, json);
    free(json);
}

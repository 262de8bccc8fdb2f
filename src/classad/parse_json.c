/* The reverse of print_json.c. `parts` counts towards the limit on the whole, which is one expression. */
#include "classad/node.h"
#include "classad/parse.h"

#include <jansson.h>

static Expr *expr_of_json(json_t *json, size_t *parts, GError **error);

static Expr *expr_of_string(const char *text, size_t *parts, GError **error)
{
    static const char opening[] = "/Expr(", closing[] = ")/";

    if (!g_str_has_prefix(text, opening) || !g_str_has_suffix(text, closing))
        return expr_new_string(text);

    g_autofree char *source = g_strndup(text + strlen(opening), strlen(text) - strlen(opening) - strlen(closing));
    Expr *expr = expr_parse(source, SYNTAX_NEW, error);
    if (expr)
        *parts += expr_size(expr).parts - 1;
    else
        g_prefix_error(error, "in \"%.80s\": ", text);
    return expr;
}

static Expr *expr_of_array(json_t *array, size_t *parts, GError **error)
{
    g_autoptr(GArray) items = operands_new();

    for (size_t i = 0; i < json_array_size(array); i++) {
        Expr *item = expr_of_json(json_array_get(array, i), parts, error);
        if (!item)
            return NULL;
        operands_add(items, OP_NONE, item);
    }
    return &node_new(EXPR_LIST, (Operand *)items->data, items->len)->head;
}

static Expr *expr_of_object(json_t *object, size_t *parts, GError **error)
{
    g_autoptr(GArray) attributes = attributes_new();
    g_autoptr(Ad) ad = ad_new(NULL);

    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        Expr *value = expr_of_json(json_object_iter_value(at), parts, error);
        if (!value)
            return NULL;
        g_array_append_vals(attributes, &(Attribute){name_borrow(json_object_iter_key(at)), value}, 1);
    }
    ad_set_all(ad, attributes);
    return node_new_ad(ad);
}

static Expr *convert(json_t *json, size_t *parts, GError **error)
{
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        return expr_of_object(json, parts, error);
    case JSON_ARRAY:
        return expr_of_array(json, parts, error);
    case JSON_STRING:
        return expr_of_string(json_string_value(json), parts, error);
    case JSON_INTEGER:
        return expr_new_int(json_integer_value(json));
    case JSON_REAL:
        return expr_new_real(json_real_value(json));
    case JSON_NULL:
        return expr_new_value(&UNDEFINED_VALUE);
    default:
        return expr_new_bool(json_is_true(json));
    }
}

/* Jansson limits the depth of the recursion. */
static Expr *expr_of_json(json_t *json, size_t *parts, GError **error)
{
    g_autoptr(Expr) expr = convert(json, parts, error);

    if (expr && (++*parts > EXPR_PART_LIMIT || expr->depth > EXPR_DEPTH_LIMIT)) {
        fail(error, "the ads have more than %d parts, or are nested more than %d deep; split the file", EXPR_PART_LIMIT,
             EXPR_DEPTH_LIMIT);
        return NULL;
    }
    return g_steal_pointer(&expr);
}

Expr *expr_from_json(json_t *json, GError **error)
{
    return expr_of_json(json, &(size_t){0}, error);
}

Expr *expr_parse_json(const char *text, const char *file, GError **error)
{
    json_error_t mistake;
    json_auto_t *json = json_loads(text, 0, &mistake);

    if (!json) {
        fail_at(error, &(Origin){file, mistake.line}, "%s", mistake.text);
        return NULL;
    }

    Expr *expr = expr_from_json(json, error);
    if (!expr)
        error_locate(error, &(Origin){file, 0});
    return expr;
}

#include "submit/ad_list.h"
#include "classad/eval.h"
#include "classad/print.h"
#include "config/text.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static bool add_if_ad(const Expr *expr, const char *path, GPtrArray *ads, GError **error)
{
    g_auto(Value) value = expr_eval(expr, NULL, NULL, NULL);

    if (value.type != VALUE_AD)
        return fail(error, "%s holds something other than an ad or a list of ads", path);
    g_ptr_array_add(ads, ad_flatten(value.ad));
    return true;
}

static bool read_new(const char *text, const char *path, GPtrArray *ads, GError **error)
{
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_NEW, error);

    if (!expr)
        return error_locate(error, &(Origin){path, 0});

    g_auto(Value) value = expr_eval(expr, NULL, NULL, NULL);
    if (value.type != VALUE_LIST)
        return add_if_ad(expr, path, ads, error);
    for (size_t i = 0; i < value_list_size(&value); i++) {
        if (!add_if_ad(value_list_item(&value, i), path, ads, error))
            return false;
    }
    return true;
}

static void translate_string(GString *out, const char *text)
{
    static const char opening[] = "/Expr(";
    static const char closing[] = ")/";

    if (g_str_has_prefix(text, opening) && g_str_has_suffix(text, closing)) {
        g_string_append_len(out, text + strlen(opening), (gssize)(strlen(text) - strlen(opening) - strlen(closing)));
        return;
    }
    g_autoptr(Expr) literal = expr_new_string(text);
    expr_print(out, literal, SYNTAX_NEW);
}

/* Writes the value in the new syntax. Jansson limits the depth. */
static void translate(GString *out, json_t *json)
{
    if (json_is_object(json)) {
        g_string_append_c(out, '[');
        for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
            g_string_append_printf(out, "'%s' = ", json_object_iter_key(at));
            translate(out, json_object_iter_value(at));
            g_string_append_c(out, ';');
        }
        g_string_append_c(out, ']');
    } else if (json_is_array(json)) {
        g_string_append_c(out, '{');
        for (size_t i = 0; i < json_array_size(json); i++)
            translate(g_string_append(out, i ? "," : ""), json_array_get(json, i));
        g_string_append_c(out, '}');
    } else if (json_is_string(json)) {
        translate_string(out, json_string_value(json));
    } else {
        g_autofree char *text = json_dumps(json, JSON_ENCODE_ANY);
        g_string_append(out, json_is_null(json) ? "undefined" : text);
    }
}

static bool read_json(const char *text, const char *path, GPtrArray *ads, GError **error)
{
    json_error_t mistake;
    g_autoptr(json_t) json = json_loads(text, 0, &mistake);
    g_autoptr(GString) translation = g_string_new(NULL);

    if (!json)
        return fail_at(error, &(Origin){path, mistake.line}, "%s", mistake.text);
    translate(translation, json);
    return read_new(translation->str, path, ads, error);
}

bool ad_list_read(const char *path, bool is_json, GPtrArray *ads, GError **error)
{
    g_autofree char *text = text_from_file(path, error);

    return text && (is_json ? read_json : read_new)(text, path, ads, error);
}

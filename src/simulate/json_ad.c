#include "simulate/json_ad.h"
#include "classad/eval.h"
#include "classad/print.h"

/* An expression is written "\/Expr(text)\/". NULL if it does not parse: few of a job's attributes matter here. */
static Expr *expr_of_text(const char *text)
{
    static const char opening[] = "/Expr(", closing[] = ")/";

    if (!g_str_has_prefix(text, opening) || !g_str_has_suffix(text, closing))
        return expr_new_string(text);

    g_autofree char *source = g_strndup(text + strlen(opening), strlen(text) - strlen(opening) - strlen(closing));
    return expr_parse(source, SYNTAX_NEW, NULL);
}

static Expr *expr_of_json(json_t *json);

/* A list can be made only from its text. */
static Expr *expr_of_array(json_t *array)
{
    g_autoptr(GString) text = g_string_new("{");

    for (size_t i = 0; i < json_array_size(array); i++) {
        g_autoptr(Expr) item = expr_of_json(json_array_get(array, i));
        g_string_append(text, i ? "," : "");
        if (item)
            expr_print(text, item, SYNTAX_NEW);
        else
            g_string_append(text, "undefined");
    }
    return expr_parse(g_string_append_c(text, '}')->str, SYNTAX_NEW, NULL);
}

/* NULL if it is undefined. */
static Expr *expr_of_json(json_t *json)
{
    if (json_is_string(json))
        return expr_of_text(json_string_value(json));
    if (json_is_integer(json))
        return expr_new_int(json_integer_value(json));
    if (json_is_real(json))
        return expr_new_real(json_real_value(json));
    if (json_is_boolean(json))
        return expr_new_bool(json_is_true(json));
    if (json_is_array(json))
        return expr_of_array(json);
    if (!json_is_object(json))
        return NULL;

    g_autoptr(Ad) ad = ad_of_json(json);
    return expr_new_value(&(Value){.type = VALUE_AD, .ad = ad});
}

Ad *ad_of_json(json_t *object)
{
    g_autoptr(GArray) attributes = attributes_new();
    Ad *ad = ad_new(NULL);

    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        Attribute attribute = {name_intern(json_object_iter_key(member)), expr_of_json(json_object_iter_value(member))};
        if (attribute.expr)
            g_array_append_val(attributes, attribute);
    }
    ad_set_all(ad, attributes);
    return ad;
}

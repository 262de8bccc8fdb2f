#include "submit/ad_list.h"
#include "classad/eval.h"
#include "classad/parse.h"
#include "config/text.h"

static bool add_if_ad(const Expr *expr, const char *path, GPtrArray *ads, GError **error)
{
    g_auto(Value) value = expr_eval(expr, NULL, NULL, NULL);

    if (value.type != VALUE_AD)
        return fail(error, "%s holds something other than an ad or a list of ads", path);
    g_ptr_array_add(ads, ad_flatten(value.ad));
    return true;
}

static bool add_ads(const Expr *expr, const char *path, GPtrArray *ads, GError **error)
{
    g_auto(Value) value = expr_eval(expr, NULL, NULL, NULL);

    if (value.type != VALUE_LIST)
        return add_if_ad(expr, path, ads, error);
    for (size_t i = 0; i < value_list_size(&value); i++) {
        if (!add_if_ad(value_list_item(&value, i), path, ads, error))
            return false;
    }
    return true;
}

static Expr *parse_brackets(const char *text, const char *path, GError **error)
{
    Expr *expr = expr_parse(text, SYNTAX_NEW, error);

    if (!expr)
        error_locate(error, &(Origin){path, 0});
    return expr;
}

bool ad_list_read(const char *path, bool is_json, GPtrArray *ads, GError **error)
{
    g_autofree char *text = text_from_file(path, error);
    g_autoptr(Expr) expr = text ? (is_json ? expr_parse_json : parse_brackets)(text, path, error) : NULL;

    return expr && add_ads(expr, path, ads, error);
}

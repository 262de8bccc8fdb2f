#include "support.h"

Expr *must_parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    Expr *expr = expr_parse(text, SYNTAX_NEW, &error);

    if (!expr)
        g_error("%.200s: %s", text, error->message);
    return expr;
}

Ad *must_parse_ad(const char *text)
{
    g_autoptr(GError) error = NULL;
    Ad *ad = ad_parse(text, &error);

    g_assert_no_error(error);
    return ad;
}

char *printed(const Expr *expr, Syntax syntax)
{
    GString *text = g_string_new(NULL);

    expr_print(text, expr, syntax);
    return g_string_free(text, FALSE);
}

void check_value(const char *input, const Ad *my, const Ad *target, const char *expected)
{
    g_autoptr(Expr) expr = must_parse(input);
    g_auto(Value) value = expr_eval(expr, my, target, &(World){.now = 1700000000});
    g_autoptr(GString) text = g_string_new(NULL);

    value_print(text, &value, SYNTAX_OLD);
    if (!g_str_equal(text->str, expected))
        g_test_fail_printf("%.200s gave %.200s, not %s", input, text->str, expected);
}

void check_values(const Case *cases, size_t count, const char *my, const char *target)
{
    g_autoptr(Ad) my_ad = my ? must_parse_ad(my) : NULL;
    g_autoptr(Ad) target_ad = target ? must_parse_ad(target) : NULL;

    for (size_t i = 0; i < count && !g_test_failed(); i++)
        check_value(cases[i].input, my_ad, target_ad, cases[i].expected);
}

void check_error(GError **error, const char *text)
{
    if (!*error || !strstr((*error)->message, text))
        g_error("expected an error with \"%s\", not \"%s\"", text, *error ? (*error)->message : "none");
    g_clear_error(error);
}

char *nest(const char *before, const char *middle, const char *after, size_t count)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < count; i++)
        g_string_append(text, before);
    g_string_append(text, middle);
    for (size_t i = 0; i < count; i++)
        g_string_append(text, after);
    return g_string_free(text, FALSE);
}

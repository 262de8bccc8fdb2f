#include "support.h"

static void test_precedence(void)
{
    static const Case cases[] = {
        {"40 - 4 * 5 - 6", "14"},
        {"100 / 10 / 5", "2"},
        {"1 | 2 << 1 + 1", "9"},
        {"2 < 1 == 4 < 3", "true"},
        {"false && false || 6 > 5", "true"},
        {"0 ? 1 : 0 ? 2 : 3", "3"},
        {"5 * absent ?: 3 + 1", "16"},
        {"-absent ?: 2", "-2"},
        {"absent ? : -8", "-8"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_three_valued_logic(void)
{
    static const Case cases[] = {
        {"absent && 0", "false"},           {"absent && 7", "undefined"},
        {"absent || 0.5 || error", "true"}, {"absent || error || true", "error"},
        {"1 && \"yes\"", "error"},          {"0 && error && \"yes\"", "false"},
        {"absent ? 1 : 1", "undefined"},    {"\"yes\" ? 1 : 1", "error"},
        {"absent * error", "error"},        {"\"text\" - absent", "undefined"},
        {"!absent", "undefined"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_comparisons(void)
{
    static const Case cases[] = {
        {"\"Lima\" == \"LIMA\"", "true"},
        {"\"Lima\" =?= \"LIMA\"", "false"},
        {"\"_\" < \"A\"", "true"},
        {"6 == 6.0", "true"},
        {"6 is 6.0", "false"},
        {"6 < \"7\"", "error"},
        {"absent =!= error", "true"},
        {"{2} is {2}", "error"},
        {"9007199254740993 > 9007199254740992", "true"},
        {"real(\"NaN\") != real(\"NaN\")", "true"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_arithmetic_at_the_edges(void)
{
    static const Case cases[] = {
        {"9223372036854775807 + 2", "-9223372036854775807"},
        {"4611686018427387904 * 4", "0"},
        {"-(-9223372036854775808)", "-9223372036854775808"},
        {"-9223372036854775808 / -1", "9223372036854775807"},
        {"-9223372036854775808 % -1", "0"},
        {"8 / false", "error"},
        {"1e200 * 1e200", "error"},
        {"-2 / 0.0", "real(\"-INF\")"},
        {"3 << 65", "6"},
        {"-9 >> 200", "-1"},
        {"-1 >>> 63", "1"},
        {"-1 >>> 0", "-1"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static const char job[] =
    "[Kind = \"job\"; Need = 3; Fits = TARGET.Has >= Need; Echo = TARGET.Echo;"
    "Two = {Need, Has}; Part = [Need = 1; Own = MY.Need; Outer = parent.Need; Top = .Need; Far = Has]]";
static const char machine[] = "[Kind = \"machine\"; Has = 8; Left = Has - Need; Whose = Kind; Echo = TARGET.Echo]";

static void test_scopes(void)
{
    static const Case cases[] = {
        {"kind", "\"job\""},
        {"Target.KIND", "\"machine\""},
        {"other.Kind", "\"machine\""},
        {"MY.Has", "undefined"},
        {"TARGET.Need", "undefined"},
        {"Fits", "true"},
        {"Left", "5"},
        {"Whose", "\"machine\""},
        {"TARGET.TARGET.Kind", "\"job\""},
        {"TARGET[\"h\" \"as\"]", "8"},
        {"Two[1]", "8"},
        {"Part.Own", "1"},
        {"Part.Outer + Part.Top", "6"},
        {"Part.Kind", "\"job\""},
        {"Part[\"Kind\"]", "undefined"},
        {"Part.Far", "undefined"},
        {"{Part, MY, 4}.Need", "{ 1,3,error }"},
        {"CurrentTime", "1700000000"},
    };

    CHECK_VALUES(cases, job, machine);
}

static void test_missing_ads(void)
{
    static const Case cases[] = {
        {"MY.Need", "undefined"}, {"TARGET.Has", "undefined"},
        {"TARGET", "undefined"},  {"TARGET.CurrentTime", "undefined"},
        {"size(MY)", "0"},
    };

    CHECK_VALUES(cases, NULL, NULL);
}

static void test_cycles_are_undefined(void)
{
    static const Case cases[] = {
        {"Echo", "undefined"},
        {"[n = n + 1].n", "undefined"},
        {"[n = n ?: 2].n", "2"},
        {"[inner = [n = inner.n]].inner.n", "undefined"},
        {"[n = eval(\"n\")].n", "undefined"},
    };

    CHECK_VALUES(cases, job, machine);
}

static void test_value_outlives_its_source(void)
{
    Ad *ad = must_parse_ad("[text = \"kept\"; list = {1, text}; inner = [n = 2]]");
    g_auto(Value) text = ad_eval(ad, name_intern("text"));
    g_auto(Value) list = ad_eval(ad, name_intern("list"));
    g_auto(Value) inner = ad_eval(ad, name_intern("inner"));

    ad_unref(ad);
    g_assert_cmpstr(text.string, ==, "kept");
    g_assert_cmpuint(value_list_size(&list), ==, 2);
    g_assert_cmpint(ad_get_int(inner.ad, name_intern("n"), 0), ==, 2);
}

static void test_getters_convert_or_fall_back(void)
{
    g_autoptr(Ad) ad = must_parse_ad("[real = 5.0 / 2; huge = 1e99; text = (\"a\"); made = strcat(text, 1)]");
    g_autofree char *made = ad_eval_string(ad, name_intern("made"));

    g_assert_cmpint(ad_get_int(ad, name_intern("real"), -1), ==, 2);
    g_assert_cmpint(ad_get_int(ad, name_intern("huge"), -1), ==, INT64_MAX);
    g_assert_cmpint(ad_get_int(ad, name_intern("text"), -1), ==, -1);
    g_assert_cmpfloat(ad_get_real(ad, name_intern("real"), 0), ==, 2.5);
    g_assert_true(ad_get_bool(ad, name_intern("real"), false));
    g_assert_true(ad_get_bool(ad, name_intern("absent"), true));
    g_assert_cmpstr(ad_get_string(ad, name_intern("text"), NULL), ==, "a");
    g_assert_cmpstr(ad_get_string(ad, name_intern("made"), "none"), ==, "none");
    g_assert_cmpstr(made, ==, "a1");
    g_assert_null(ad_eval_string(ad, name_intern("real")));
}

static void test_world_supplies_the_dice(void)
{
    g_autoptr(Expr) expr = must_parse("random(1000000000)");
    g_autoptr(GRand) first = g_rand_new_with_seed(5);
    g_autoptr(GRand) second = g_rand_copy(first);
    Value roll = expr_eval(expr, NULL, NULL, &(World){.random = first});

    g_assert_cmpint(expr_eval(expr, NULL, NULL, &(World){.random = second}).integer, ==, roll.integer);
    g_assert_cmpint(expr_eval(expr, NULL, NULL, &(World){.random = second}).integer, !=, roll.integer);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/eval/precedence", test_precedence);
    g_test_add_func("/eval/three-valued-logic", test_three_valued_logic);
    g_test_add_func("/eval/comparisons", test_comparisons);
    g_test_add_func("/eval/arithmetic-at-the-edges", test_arithmetic_at_the_edges);
    g_test_add_func("/eval/scopes", test_scopes);
    g_test_add_func("/eval/missing-ads", test_missing_ads);
    g_test_add_func("/eval/cycles-are-undefined", test_cycles_are_undefined);
    g_test_add_func("/eval/value-outlives-its-source", test_value_outlives_its_source);
    g_test_add_func("/eval/getters-convert-or-fall-back", test_getters_convert_or_fall_back);
    g_test_add_func("/eval/world-supplies-the-dice", test_world_supplies_the_dice);
    return g_test_run();
}

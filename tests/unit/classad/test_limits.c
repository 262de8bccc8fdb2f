#include "classad/pack.h"
#include "support.h"

static void test_long_chains_are_flat(void)
{
    g_autoptr(Ad) ad = must_parse_ad("[Machine = \"last\"]");
    g_autofree char *clauses = nest("Machine == \"other\" || ", "Machine == \"last\"", "", 10000);
    g_autofree char *sum = nest("3 - 2 + ", "0", "", 50000);

    check_value(clauses, ad, NULL, "true");
    check_value(sum, NULL, NULL, "50000");
}

static void test_nesting(void)
{
    static const char *const brackets[][2] = {
        {"(", ")"}, {"{", "}"}, {"[a = ", "]"}, {"debug(", ")"}, {"!", ""}, {"", ".a"}, {"a ?: ", ""}, {"0 ? 0 : ", ""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(brackets); i++) {
        g_autofree char *deepest = nest(brackets[i][0], "a", brackets[i][1], EXPR_DEPTH_LIMIT);
        g_autofree char *too_deep = nest(brackets[i][0], "a", brackets[i][1], 100000);
        g_autoptr(Expr) expr = must_parse(deepest);
        g_auto(Value) value = expr_eval(expr, NULL, NULL, NULL);
        g_autofree char *text = printed(expr, SYNTAX_NEW);
        g_autoptr(Expr) again = must_parse(text);
        GError *error = NULL;
        g_assert_cmpint(value.type, !=, VALUE_ERROR);
        g_assert_true(expr_equal(expr, again));
        g_assert_null(expr_parse(too_deep, SYNTAX_NEW, &error));
        check_error(&error, "nested more than 2000 deep");
    }
}

static void test_a_value_too_deep_to_read_back_becomes_error(void)
{
    g_autofree char *text = nest("{", "1", "}", EXPR_DEPTH_LIMIT);
    g_autoptr(Ad) ad = ad_new(NULL);

    ad_set(ad, name_intern("deep"), must_parse(text));
    ad_set(ad, name_intern("deeper"), expr_new_value(&(Value){.type = VALUE_AD, .ad = ad}));
    check_value("deeper", ad, NULL, "error");
}

static void test_too_many_parts(void)
{
    g_autofree char *text = nest("1+", "1", "", EXPR_PART_LIMIT);
    GError *error = NULL;

    g_assert_null(expr_parse(text, SYNTAX_NEW, &error));
    check_error(&error, "more than 1000000 parts");
}

/* a0 = first; a1 = link; a2 = link ..., where each @ in the link is the attribute before. */
static Ad *chain(const char *first, const char *link, int length)
{
    Ad *ad = ad_new(NULL);

    for (int i = 0; i <= length; i++) {
        g_autofree char *name = g_strdup_printf("a%d", i);
        g_autofree char *before = g_strdup_printf("a%d", i - 1);
        g_autoptr(GString) text = g_string_new(i ? link : first);
        g_string_replace(text, "@", before, 0);
        ad_set(ad, name_intern(name), must_parse(text->str));
    }
    return ad;
}

static void test_runaway_evaluations_end_in_error(void)
{
    static const struct {
        const char *first;
        const char *link;
        const char *modest; /* a3 */
    } cases[] = {
        {"1", "@ + @", "8"},
        {"\"x\"", "strcat(@, @)", "\"xxxxxxxx\""},
        {"\"x\"", "replace(\".+\", @, \"\\\\0\\\\0\")", "\"xxxxxxxx\""},
        {"\"x\"", "join(@, 1, 2, 3)", "\"111x2x321x2x33211x2x321x2x333\""},
        {"1", "evalInEachContext(size({@}) + size(string(@)), {[], []})", "{ 8,8 }"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) ad = chain(cases[i].first, cases[i].link, 100);
        check_value("a3", ad, NULL, cases[i].modest);
        check_value("isError(a100)", ad, NULL, "error");
    }
}

static void test_deep_evaluations_end_in_error(void)
{
    g_autoptr(Ad) ad = chain("7", "@", 10000);
    g_autofree char *deep = nest("[a = ", "1", "]", EXPR_DEPTH_LIMIT);

    ad_set_string(ad, name_intern("deep"), deep);
    check_value("a1000", ad, NULL, "7");
    check_value("isError(a10000)", ad, NULL, "error");
    check_value("[list = {list[0]}].list[0]", NULL, NULL, "error");
    check_value("[list = {list, list}].list.a", NULL, NULL, "error");
    check_value("[list = {sum(list)}].list[0]", NULL, NULL, "error");
    check_value("[text = \"eval(text)\"; a = eval(text)].a", NULL, NULL, "error");
    ad_set(ad, name_intern("a0"), must_parse("size(string(eval(deep)))"));
    check_value("a3990", ad, NULL, "16001");
}

static void test_regular_expressions_are_metered(void)
{
    g_autofree char *letters = nest("a", "!", "", 200000);
    g_autoptr(Ad) ad = ad_new(NULL);

    ad_set_string(ad, name_intern("long"), letters);
    check_value("regexp(\"^a+!$\", long)", ad, NULL, "true");
    check_value("isError(regexp(\"^(a+)+$\", substr(long, -60)))", ad, NULL, "error");
    check_value("isError(regexp(\"a*[bc]\", long))", ad, NULL, "error");
    check_value("isError(regexp(\"a{60000}[bc]\", long))", ad, NULL, "error");
}

static void test_a_pattern_may_list_thousands_of_hosts(void)
{
    g_autoptr(GString) hosts = g_string_new("^(none");
    g_autoptr(Ad) ad = ad_new(NULL);

    for (int i = 0; i < 2000; i++)
        g_string_append_printf(hosts, "|node%d", i);
    ad_set_string(ad, name_intern("hosts"), g_string_append(hosts, ")$")->str);
    ad_set_string(ad, name_intern("bait"), "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!");
    check_value("regexp(hosts, \"node1999\") && !regexp(hosts, \"node2000\")", ad, NULL, "true");
    check_value("isError(regexp(strcat(hosts, \"|^(a+)+$\"), bait))", ad, NULL, "error");
}

static void test_more_patterns_than_the_cache_holds(void)
{
    g_autoptr(GString) text = g_string_new("regexpMember(\"^yes$\", {");

    /* The outer pattern stays in use while the items push it out. */
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(text, "regexps(\"%d\", \"%d\", \"no\"), ", i, i);
    check_value(g_string_append(text, "\"yes\"})")->str, NULL, NULL, "true");
}

static void test_a_huge_ad(void)
{
    enum { COUNT = 100000 };
    g_autoptr(GString) lines = g_string_new(NULL);

    /* The second half sets the attributes again, from the last to the first. */
    for (int i = 0; i < 2 * COUNT; i++)
        g_string_append_printf(lines, "wide%d = %d\n", i < COUNT ? i : 2 * COUNT - 1 - i, i);

    g_autoptr(Ad) ad = ad_parse_long(lines->str, "lines", NULL);
    g_autoptr(GString) bytes = ad_pack_onto(g_string_new(NULL), ad);
    g_autoptr(Ad) again = ad_from_bytes(bytes->str, bytes->len, NULL, NULL);
    g_assert_cmpuint(ad_size(again), ==, COUNT);
    check_value("wide0", again, NULL, "199999");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/limits/long-chains-are-flat", test_long_chains_are_flat);
    g_test_add_func("/limits/nesting", test_nesting);
    g_test_add_func("/limits/a-value-too-deep-to-read-back-becomes-error",
                    test_a_value_too_deep_to_read_back_becomes_error);
    g_test_add_func("/limits/too-many-parts", test_too_many_parts);
    g_test_add_func("/limits/runaway-evaluations-end-in-error", test_runaway_evaluations_end_in_error);
    g_test_add_func("/limits/deep-evaluations-end-in-error", test_deep_evaluations_end_in_error);
    g_test_add_func("/limits/regular-expressions-are-metered", test_regular_expressions_are_metered);
    g_test_add_func("/limits/a-pattern-may-list-thousands-of-hosts", test_a_pattern_may_list_thousands_of_hosts);
    g_test_add_func("/limits/more-patterns-than-the-cache-holds", test_more_patterns_than_the_cache_holds);
    g_test_add_func("/limits/a-huge-ad", test_a_huge_ad);
    return g_test_run();
}

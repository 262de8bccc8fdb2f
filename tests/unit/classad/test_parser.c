#include "support.h"

static void test_mistakes_are_explained(void)
{
    static const Case cases[] = {
        {"Memory >=", "expected a value at the end of the expression"},
        {"Memory > 2 GB", "expected an operator, at character 12 (`GB`)"},
        {"Arch = \"arm\"", "expected == to compare values"},
        {"(1 + 2", "expected an operator or )"},
        {"f(1 2)", "expected a comma or )"},
        {"{1,}", "expected a value, at character 4"},
        {"[a = 1, b = 2]", "expected a semicolon or ]"},
        {"a ? b", "the colon that goes with ?"},
        {"MY.true", "expected an attribute's name"},
        {"\"never closed\\\"", "the closing quote is missing"},
        {"\"a\\000b\"", "cannot hold the character"},
        {"1 /* never closed", "the comment is never closed"},
        {"007", "cannot start with 0"},
        {"5.", "needs a digit after it"},
        {"9223372036854775808", "must fit in 64 bits"},
        {"-9223372036854775809", "must fit in 64 bits"},
        {"", "expected a value"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(expr_parse(cases[i].input, SYNTAX_NEW, &error));
        check_error(&error, cases[i].expected);
    }
}

static void test_old_strings_escape_only_the_quote(void)
{
    static const Case cases[] = {
        {"\"a\\tb\"", "\"a\\\\tb\""},
        {"\"say \\\"hi\\\"\"", "\"say \\\"hi\\\"\""},
        {"\"C:\\dir\\\"", "\"C:\\\\dir\\\\\""},
        {"f(\"a\\\\\"b\", \"c\")", "f(\"a\\\\\\\"b\",\"c\")"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Expr) expr = expr_parse(cases[i].input, SYNTAX_OLD, NULL);
        g_autofree char *text = printed(expr, SYNTAX_NEW);
        g_assert_cmpstr(text, ==, cases[i].expected);
    }
}

static void check_ad(Ad *given, const char *expected)
{
    g_autoptr(Ad) ad = given;
    g_autoptr(GString) text = g_string_new(NULL);

    g_assert_nonnull(ad);
    ad_print_long(text, ad);
    g_assert_cmpstr(text->str, ==, expected);
}

static void test_lines_as_people_save_them(void)
{
    const char *text = "\xEF\xBB\xBF# note\r\nB=1\r\n\r\n  Path = \"C:\\\"  \r\nb = 2\r\n'odd one' = b";

    check_ad(ad_parse_long(text, "ad", NULL), "B = 2\n'odd one' = b\nPath = \"C:\\\"\n");
}

static void test_first_ad_of_a_file(void)
{
    static const char *const files[] = {"\nn = 1\n\nn = 2\n", "[n = 1]\n[n = 2]", "{\n[n = 1],\n[n = 2]\n}"};

    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        check_ad(ad_parse_first(files[i], "ads", NULL), "n = 1\n");
}

static void test_mistakes_in_files_have_a_line(void)
{
    static const Case cases[] = {
        {"a = 1\nb = 1 +\n", "ads:2: b: expected a value"},
        {"a = 1\n# note\nb: 2\n", "ads:3: expected a line of the form Name = expression"},
        {"[\na = 1;\nb = ;\n]", "ads:3: expected a value"},
        {"[ a = 1", "ads:1: expected a semicolon or ]"},
        {"{ 1 }", "ads:1: expected an ad"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(ad_parse_first(cases[i].input, "ads", &error));
        check_error(&error, cases[i].expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/parser/mistakes-are-explained", test_mistakes_are_explained);
    g_test_add_func("/parser/old-strings-escape-only-the-quote", test_old_strings_escape_only_the_quote);
    g_test_add_func("/parser/lines-as-people-save-them", test_lines_as_people_save_them);
    g_test_add_func("/parser/first-ad-of-a-file", test_first_ad_of_a_file);
    g_test_add_func("/parser/mistakes-in-files-have-a-line", test_mistakes_in_files_have_a_line);
    return g_test_run();
}

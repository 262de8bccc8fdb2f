#include "base/csv.h"

static void test_text_stays_text(void)
{
    static const char *const cases[][2] = {
        {"ann", "ann"},       {"", ""},
        {"a,b", "\"a,b\""},   {"a\"b", "\"a\"\"b\""},
        {"a\nb", "\"a\nb\""}, {"=1+1", "\"'=1+1\""},
        {" @x", "\"' @x\""},  {"-1+1", "\"'-1+1\""},
        {"+1", "\"'+1\""},    {"-1", "-1"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) row = g_string_new(NULL);
        csv_append_text(row, cases[i][0]);
        g_assert_cmpstr(row->str, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/csv/text-stays-text", test_text_stays_text);
    return g_test_run();
}

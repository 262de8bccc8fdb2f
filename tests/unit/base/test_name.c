#include "base/name.h"

#include <glib.h>

static void test_case_is_ignored_and_remembered(void)
{
    Name camel = name_intern("RequestMemory"), upper = name_intern("REQUESTMEMORY"),
         lower = name_intern("requestmemory");

    g_assert_true(name_equal(camel, upper) && name_equal(camel, lower));
    g_assert_false(name_equal(camel, name_intern("RequestDisk")));
    g_assert_cmpstr(name_text(camel), ==, "RequestMemory");
    g_assert_cmpstr(name_text(upper), ==, "REQUESTMEMORY");
    g_assert_cmpstr(name_text(lower), ==, "requestmemory");
}

static void test_text_survives_growth(void)
{
    const char *text = name_text(name_intern("First"));

    for (int i = 0; i < 10000; i++) {
        g_autofree char *other = g_strdup_printf("Name%d", i);
        g_assert_cmpuint(name_intern(other).key, !=, 0);
    }
    g_assert_true(name_text(name_intern("First")) == text);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/name/case-is-ignored-and-remembered", test_case_is_ignored_and_remembered);
    g_test_add_func("/name/text-survives-growth", test_text_survives_growth);
    return g_test_run();
}

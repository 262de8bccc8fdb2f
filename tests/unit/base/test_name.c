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

static void test_a_name_lasts_while_it_is_needed(void)
{
    Name held = name_borrow("Held"), kept = name_borrow("Kept");

    name_hold(held);
    name_keep(kept);
    names_collect(0);
    Name earlier = name_borrow("Earlier");
    unsigned mark = names_mark();
    uint32_t highest = name_borrow("Passing").key + 2;
    for (int i = 0; i < 1000; i++) {
        g_autofree char *other = g_strdup_printf("Passing%d", i);
        names_collect(mark);
        g_assert_cmpuint(name_borrow(other).key, <=, highest);
    }
    g_assert_cmpstr(name_text(earlier), ==, "Earlier");
    names_collect(0);
    g_assert_true(name_equal(held, name_borrow("HELD")) && name_equal(kept, name_borrow("kept")));
    g_assert_cmpstr(name_text(held), ==, "Held");
    name_release(held);
}

static void test_a_full_table_takes_known_names_and_empties_again(void)
{
    g_autofree char *huge = g_strnfill(NAME_BYTE_LIMIT, 'n');
    Name name = name_borrow(huge);

    name_hold(name);
    g_assert_false(names_check_room(NULL));
    names_collect(0);
    name_borrow(huge);
    g_assert_true(names_check_room(NULL));
    name_borrow("New");
    g_assert_false(names_check_room(NULL));
    name_release(name);
    names_collect(0);
    name_borrow("New");
    g_assert_true(names_check_room(NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/name/case-is-ignored-and-remembered", test_case_is_ignored_and_remembered);
    g_test_add_func("/name/text-survives-growth", test_text_survives_growth);
    g_test_add_func("/name/a-name-lasts-while-it-is-needed", test_a_name_lasts_while_it_is_needed);
    g_test_add_func("/name/a-full-table-takes-known-names-and-empties-again",
                    test_a_full_table_takes_known_names_and_empties_again);
    return g_test_run();
}

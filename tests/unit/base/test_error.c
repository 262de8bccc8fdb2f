#include "base/error.h"

#include <errno.h>

static void test_origin_leads_the_message(void)
{
    g_autoptr(GError) with_line = NULL;
    g_autoptr(GError) without = NULL;

    g_assert_false(fail_at(&with_line, &(Origin){"100%s.sub", 7}, "%d is odd", 3));
    g_assert_false(fail_at(&without, &(Origin){"_CONDOR_MEMORY", 0}, "not a number"));
    g_assert_cmpstr(with_line->message, ==, "100%s.sub:7: 3 is odd");
    g_assert_cmpstr(without->message, ==, "_CONDOR_MEMORY: not a number");
}

static void test_errno_is_told_and_kept(void)
{
    g_autoptr(GError) error = NULL;

    errno = ENOENT;
    g_assert_false(fail_errno(&error, "cannot open %s", "in"));
    g_assert_cmpint(errno, ==, ENOENT);
    g_assert_error(error, KUNTUR_ERROR, KUNTUR_ERROR_SYSTEM);
    g_assert_cmpstr(error->message, ==, "cannot open in: No such file or directory");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/error/origin-leads-the-message", test_origin_leads_the_message);
    g_test_add_func("/error/errno-is-told-and-kept", test_errno_is_told_and_kept);
    return g_test_run();
}

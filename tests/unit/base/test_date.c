#include "base/date.h"

/* 2026-12-10 12:00 in a zone two hours ahead of UTC, and the start of that month there. */
enum { NOW = 1796896800, FIRST = 1796076000, HOUR = 3600, DAY = 24 * HOUR };

static void test_reads(void)
{
    static const struct {
        const char *typed;
        int64_t when;
    } cases[] = {
        {"2026-12-01", FIRST},
        {" 2026/12/1 ", FIRST},
        {"2026-12-01 9:30", FIRST + 9 * HOUR + 1800},
        {"2026-12-01T14:00:05", FIRST + 14 * HOUR + 5},
        {"2026-12-01T00:00:00Z", FIRST + 2 * HOUR},
        {"7d", NOW - 7 * DAY},
        {"1H30M", NOW - HOUR - 1800},
        {"Today", FIRST + 9 * DAY},
        {"yesterday", FIRST + 8 * DAY},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t when = 0;
        g_assert_true(date_parse_past(cases[i].typed, NOW, &when, NULL));
        g_assert_cmpint(when, ==, cases[i].when);
    }
    g_autofree char *shown = date_format(NOW);
    g_assert_cmpstr(shown, ==, "2026-12-10 12:00");
}

static void test_refuses(void)
{
    static const char *const cases[] = {"",         "7",       "-7d",         "2026-02-30",       "2026-13-01",
                                        "12/01/26", "2026-12", "2026-12-01x", "2026-12-01 25:00", "2026-12-11"};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(date_parse_past(cases[i], NOW, &(int64_t){0}, &error));
        g_assert_nonnull(strstr(error->message, cases[i]));
    }
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "EET-2", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/date/reads", test_reads);
    g_test_add_func("/date/refuses", test_refuses);
    return g_test_run();
}

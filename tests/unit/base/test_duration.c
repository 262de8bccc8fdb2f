#include "base/duration.h"

static void test_reads_and_writes(void)
{
    static const struct {
        const char *typed;
        int64_t seconds;
        const char *shown;
    } cases[] = {
        {"90s", 90, "1m30s"}, {"10m", 600, "10m"},       {"4H", 14400, "4h"},    {"1h30m", 5400, "1h30m"},
        {"0s", 0, "0s"},      {"1.5d", 129600, "1d12h"}, {"1.1h", 3960, "1h6m"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t seconds = -1;
        g_assert_true(duration_parse(cases[i].typed, &seconds, NULL));
        g_assert_cmpint(seconds, ==, cases[i].seconds);
        g_autofree char *shown = duration_format(seconds);
        g_assert_cmpstr(shown, ==, cases[i].shown);
    }
}

static void test_refuses_the_rest(void)
{
    static const char *const cases[] = {"",     "10",    "m",  "-1s",  "1x",          "1h30",
                                        "1e3s", "1..5s", ".s", "1:00", "99999999999d"};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        int64_t seconds;
        g_assert_false(duration_parse(cases[i], &seconds, &error));
        g_assert_nonnull(strstr(error->message, cases[i]));
    }
}

static void test_rounds_to_two_units(void)
{
    static const struct {
        double seconds;
        const char *shown;
    } cases[] = {{-3, "0s"}, {0.4, "0s"}, {89.6, "1m30s"}, {3599.7, "1h"}, {3725, "1h2m"}, {91900, "1d2h"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shown = duration_format_roughly(cases[i].seconds);
        g_assert_cmpstr(shown, ==, cases[i].shown);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/duration/reads-and-writes", test_reads_and_writes);
    g_test_add_func("/duration/refuses-the-rest", test_refuses_the_rest);
    g_test_add_func("/duration/rounds-to-two-units", test_rounds_to_two_units);
    return g_test_run();
}

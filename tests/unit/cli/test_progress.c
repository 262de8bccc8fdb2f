#include "cli/columns.h"
#include "cli/job_bar.h"
#include "cli/pace.h"

#include <math.h>

static double left_at(Pace *pace, double now, int64_t done, int64_t running, int64_t waiting)
{
    const int64_t counts[PHASES] = {
        [PHASE_SUCCEEDED] = done, [PHASE_RUNNING] = running, [PHASE_WAITING] = waiting, [PHASE_HELD] = 9};

    return pace_seconds_left(pace, counts, now);
}

static void test_time_left_counts_down(void)
{
    Pace pace = {0};

    g_assert_true(isnan(left_at(&pace, 500, 0, 0, 12)));
    g_assert_true(isnan(left_at(&pace, 1000, 0, 4, 8)));
    g_assert_cmpfloat(left_at(&pace, 1010, 4, 4, 4), ==, 20);
    g_assert_cmpfloat(left_at(&pace, 1013, 4, 4, 4), ==, 17);
    g_assert_true(isnan(left_at(&pace, 1014, 4, 0, 8)));
    g_assert_true(isnan(left_at(&pace, 1031, 4, 4, 4)));
}

static void test_time_left_at_first_sight(void)
{
    g_assert_cmpfloat(left_at(&(Pace){.began = 1000}, 1300, 30, 5, 5), ==, 100);
    g_assert_true(isnan(left_at(&(Pace){0}, 1300, 30, 5, 5)));
}

static void test_time_left_follows_a_change_of_pace(void)
{
    Pace pace = {.began = 1000};

    for (int done = 1; done <= 100; done++)
        left_at(&pace, 1000 + 10 * done, done, 1, 999 - done);
    for (int done = 101; done < 300; done++)
        left_at(&pace, 1900 + done, done, 1, 999 - done);
    g_assert_cmpfloat(left_at(&pace, 2200, 300, 1, 699), ==, 700);
}

static void test_every_phase_gets_a_cell(void)
{
    const int64_t counts[PHASES] = {[PHASE_SUCCEEDED] = 99998, [PHASE_FAILED] = 1, [PHASE_HELD] = 1};
    g_autoptr(GString) out = g_string_new(NULL);

    g_setenv("NO_COLOR", "1", TRUE);
    job_bar_append_cells(out, counts, 10, stdout);
    g_assert_cmpstr(out->str, ==, "########X!");
}

static void test_time_left_is_rounded_up(void)
{
    const struct {
        double seconds;
        const char *words;
    } cases[] = {{NAN, "0/2 done, 2 running"},
                 {0.2, "0/2 done, 2 running, 1s left"},
                 {121, "0/2 done, 2 running, 3m left"},
                 {90001, "0/2 done, 2 running, 1d2h left"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words = job_bar_words(&(JobBar){NULL, {[PHASE_RUNNING] = 2}, cases[i].seconds});
        g_assert_cmpstr(words, ==, cases[i].words);
    }
}

static void test_cutting_keeps_inks_and_whole_characters(void)
{
    g_autoptr(GString) out = g_string_new(NULL);

    g_assert_cmpint(columns_append(out, "\033[31me\u0301界界x\033[0m", 4), ==, 3);
    g_assert_cmpstr(out->str, ==, "\033[31me\u0301界\033[0m");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pace/counts-down", test_time_left_counts_down);
    g_test_add_func("/pace/first-sight", test_time_left_at_first_sight);
    g_test_add_func("/pace/change", test_time_left_follows_a_change_of_pace);
    g_test_add_func("/bar/cells", test_every_phase_gets_a_cell);
    g_test_add_func("/bar/time-left", test_time_left_is_rounded_up);
    g_test_add_func("/lines/cutting", test_cutting_keeps_inks_and_whole_characters);
    return g_test_run();
}

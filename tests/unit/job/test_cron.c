/* When a schedule next lets a job start. */
#include "classad/parse.h"
#include "job/cron.h"

/* Summer time runs from 02:00 on 29 March to 03:00 on 25 October 2026. */
static const char zone[] = "CET-1CEST,M3.5.0,M10.5.0/3";

static int64_t time_of(const char *text)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, NULL);

    return g_date_time_to_unix(time);
}

static void test_next_start(void)
{
    static const char *const cases[][3] = {
        {"[ CronMinute = \"*\" ]", "2026-01-05T10:00:00+01", "2026-01-05T10:01:00+01"},
        {"[ CronMinute = 7 ]", "2026-01-05T10:07:30+01", "2026-01-05T11:07:00+01"},
        {"[ CronMinute = \"5, 20-40/10\" ]", "2026-01-05T10:21:00+01", "2026-01-05T10:30:00+01"},
        {"[ CronHour = \"*/6\" ]", "2026-12-31T18:59:00+01", "2027-01-01T00:00:00+01"},
        {"[ CronDayOfWeek = 7 ]", "2026-01-05T10:00:00+01", "2026-01-11T00:00:00+01"},
        {"[ CronDayOfWeek = 5; CronDayOfMonth = 7 ]", "2026-01-05T10:00:00+01", "2026-01-07T00:00:00+01"},
        {"[ CronDayOfWeek = 5; CronDayOfMonth = 7 ]", "2026-01-08T10:00:00+01", "2026-01-09T00:00:00+01"},
        {"[ CronMonth = 2; CronDayOfMonth = 29 ]", "2096-03-01T00:00:00+01", "2104-02-29T00:00:00+01"},
        {"[ CronDayOfMonth = 30 ]", "2026-03-29T00:10:00+01", "2026-03-30T00:00:00+02"},
        {"[ CronHour = 2; CronMinute = 30 ]", "2026-03-29T00:10:00+01", "2026-03-30T02:30:00+02"},
        {"[ CronHour = 4; CronMinute = 0 ]", "2026-10-25T00:10:00+02", "2026-10-25T04:00:00+01"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) job = ad_parse(cases[i][0], NULL);
        int64_t start;
        g_assert_true(cron_is_scheduled(job));
        g_assert_true(cron_next_start(job, time_of(cases[i][1]), &start, NULL));
        g_assert_cmpint(start, ==, time_of(cases[i][2]));
    }
}

static void test_mistakes(void)
{
    static const char *const minutes[] = {"", "60", "-1", "9-3", "1,,2", "*/0", "1-", "*-5", "noon", "1.5"};
    g_autoptr(Ad) never = ad_parse("[ CronMonth = 4; CronDayOfMonth = 31 ]", NULL);
    g_autoptr(Ad) masked = ad_parse("[ CronMinute = undefined ]", NULL);
    int64_t start;

    for (size_t i = 0; i < G_N_ELEMENTS(minutes); i++)
        g_assert_false(cron_check_field(name_intern("CronMinute"), minutes[i], NULL));
    g_assert_false(cron_check_field(name_intern("CronMonth"), "0", NULL));
    g_assert_false(cron_next_start(never, 0, &start, NULL));
    g_assert_false(cron_is_scheduled(masked));
}

int main(int argc, char **argv)
{
    g_setenv("TZ", zone, TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cron/next-start", test_next_start);
    g_test_add_func("/cron/mistakes", test_mistakes);
    return g_test_run();
}

#include "base/date.h"
#include "base/duration.h"

#include <time.h>

static GDateTime *read_local(const char *text)
{
    static const char *const formats[] = {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S"};
    g_autofree char *plain = g_strdelimit(g_strdelimit(g_strdup(text), "/", '-'), "Tt", ' ');

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        struct tm parts = {0};
        const char *rest = strptime(plain, formats[i], &parts);
        if (rest && !*rest)
            return g_date_time_new_local(parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour,
                                         parts.tm_min, parts.tm_sec);
    }
    return NULL;
}

static GDateTime *midnight(int64_t now, int days_back)
{
    g_autoptr(GDateTime) today = g_date_time_new_from_unix_local(now);
    g_autoptr(GDateTime) then = g_date_time_add_days(today, -days_back);
    int year, month, day;

    g_date_time_get_ymd(then, &year, &month, &day);
    return g_date_time_new_local(year, month, day, 0, 0, 0);
}

static GDateTime *read_date(const char *text, int64_t now)
{
    int64_t seconds;

    if (duration_parse(text, &seconds, NULL))
        return g_date_time_new_from_unix_local(MAX(now - seconds, 0));
    if (g_ascii_strcasecmp(text, "today") == 0)
        return midnight(now, 0);
    if (g_ascii_strcasecmp(text, "yesterday") == 0)
        return midnight(now, 1);

    GDateTime *zoned = g_date_time_new_from_iso8601(text, NULL);
    return zoned ? zoned : read_local(text);
}

bool date_parse_past(const char *text, int64_t now, int64_t *when, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    g_autoptr(GDateTime) date = read_date(bare, now);

    /* 12/01/26 would pass for a day in the year 12. */
    if (!date || g_date_time_get_year(date) < 1000)
        return fail(error,
                    "\"%.80s\" is not a date; write one as 2026-12-01, \"2026-12-01 14:30\", today, yesterday, "
                    "or a time ago, such as 12h or 7d",
                    text);
    if (g_date_time_to_unix(date) > now)
        return fail(error, "\"%.80s\" is in the future", text);
    *when = g_date_time_to_unix(date);
    return true;
}

char *date_format(int64_t when)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(when);

    return date ? g_date_time_format(date, "%Y-%m-%d %H:%M") : g_strdup("an unknown date");
}

#include "job/cron.h"
#include "classad/eval.h"

#include <time.h>

typedef enum { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELDS } CronField;

/* The longest wait for a date that exists is for 29 February, across a century's end. */
enum { LONGEST_WAIT_DAYS = 8 * 366, SUNDAY = 0, SUNDAY_TOO = 7 };

static const struct {
    const char *attribute;
    unsigned least, most;
} fields[] = {
    {"CronMinute", 0, 59}, {"CronHour", 0, 23},     {"CronDayOfMonth", 1, 31},
    {"CronMonth", 1, 12},  {"CronDayOfWeek", 0, 7},
};

typedef struct {
    uint64_t values[CRON_FIELDS]; /* a bit for each */
    bool is_star[CRON_FIELDS];
} Schedule;

static bool read_number(char *text, unsigned least, unsigned most, guint64 *number)
{
    return g_ascii_string_to_unsigned(g_strstrip(text), 10, least, most, number, NULL);
}

/* Cuts the text at the mark, and returns what follows; NULL if it has none. */
static char *cut(char *text, char mark)
{
    char *at = strchr(text, mark);

    if (at)
        *at++ = '\0';
    return at;
}

/* A star, N or N-M, and perhaps /STEP. As in HTCondor, a step after a single number changes nothing. */
static bool read_range(CronField field, char *text, uint64_t *values)
{
    char *step_text = cut(text, '/');
    char *last_text = cut(text, '-');
    guint64 first = fields[field].least;
    guint64 last = fields[field].most;
    guint64 step = 1;

    if (step_text && !read_number(step_text, 1, G_MAXINT, &step))
        return false;
    if ((last_text || !g_str_equal(g_strstrip(text), "*")) &&
        (!read_number(text, first, last, &first) || !read_number(last_text ? last_text : text, first, last, &last)))
        return false;
    for (guint64 value = first; value <= last; value += step)
        *values |= UINT64_C(1) << (field == CRON_WEEKDAY && value == SUNDAY_TOO ? SUNDAY : value);
    return true;
}

static bool read_field(Schedule *schedule, CronField field, const char *text, GError **error)
{
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    bool sound = *ranges;

    for (char **range = ranges; sound && *range; range++) {
        schedule->is_star[field] |= g_str_equal(g_strstrip(*range), "*");
        sound = read_range(field, *range, &schedule->values[field]);
    }
    return sound || fail(error, "write *, numbers from %u to %u or ranges of them, as in 1,3-5 or */2",
                         fields[field].least, fields[field].most);
}

bool cron_check_field(Name attribute, const char *text, GError **error)
{
    CronField field = CRON_MINUTE;

    while (field < CRON_WEEKDAY && !name_equal(attribute, name_intern(fields[field].attribute)))
        field++;
    return read_field(&(Schedule){0}, field, text, error);
}

static Value field_value(const Ad *job, CronField field)
{
    static Name names[CRON_FIELDS];

    if (!names[field].key)
        names[field] = name_intern(fields[field].attribute);
    return ad_eval(job, names[field]);
}

bool cron_is_scheduled(const Ad *job)
{
    for (CronField field = 0; field < CRON_FIELDS; field++) {
        g_auto(Value) value = field_value(job, field);
        if (value.type != VALUE_UNDEFINED)
            return true;
    }
    return false;
}

static bool read_schedule(Schedule *schedule, const Ad *job, GError **error)
{
    for (CronField field = 0; field < CRON_FIELDS; field++) {
        g_auto(Value) value = field_value(job, field);
        g_autofree char *text = value.type == VALUE_STRING ? g_strdup(value.string)
                                : value.type == VALUE_INT  ? g_strdup_printf("%" G_GINT64_FORMAT, value.integer)
                                                           : g_strdup(value.type == VALUE_UNDEFINED ? "*" : "");
        if (!read_field(schedule, field, text, error)) {
            g_prefix_error(error, "%s is \"%.80s\"; ", fields[field].attribute, text);
            return false;
        }
    }
    return true;
}

static bool has(const Schedule *schedule, CronField field, int value)
{
    return schedule->values[field] >> value & 1;
}

/* Where both kinds of day are given, either will do. */
static bool has_date(const Schedule *schedule, const struct tm *date)
{
    bool by_number = has(schedule, CRON_DAY, date->tm_mday);
    bool by_name = has(schedule, CRON_WEEKDAY, date->tm_wday);
    bool needs_both = schedule->is_star[CRON_DAY] || schedule->is_star[CRON_WEEKDAY];

    return has(schedule, CRON_MONTH, date->tm_mon + 1) && (needs_both ? by_number && by_name : by_number || by_name);
}

/* Seconds to the next time worth looking at; 0 if this one is in the schedule. A day is left in two leaps, since a
 * change of the clocks can make it an hour short. */
static int distance(const Schedule *schedule, const struct tm *now)
{
    int to_next_hour = (60 - now->tm_min) * 60;

    if (!has_date(schedule, now))
        return to_next_hour + MAX(21 - now->tm_hour, 0) * 3600;
    if (!has(schedule, CRON_HOUR, now->tm_hour))
        return to_next_hour;
    return has(schedule, CRON_MINUTE, now->tm_min) ? 0 : 60;
}

bool cron_next_start(const Ad *job, int64_t after, int64_t *start, GError **error)
{
    Schedule schedule = {0};
    time_t when = after - after % 60 + 60;

    if (!read_schedule(&schedule, job, error))
        return false;
    tzset();
    for (struct tm local; when - after < (int64_t)LONGEST_WAIT_DAYS * 24 * 3600 && localtime_r(&when, &local);) {
        int seconds = distance(&schedule, &local);
        if (!seconds) {
            *start = when;
            return true;
        }
        when += seconds;
    }
    return fail(error, "the job's schedule names a date that never comes; correct its day or its month");
}

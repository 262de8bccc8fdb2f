#include "classad/times.h"

#include <math.h>

static const double first_second = -62135596800; /* of the year 1 */
static const double last_second = 253402300799;  /* of the year 9999 */
static const double longest_interval = 1e12;

Value value_of_abstime(double seconds, double zone)
{
    seconds = trunc(seconds);
    zone = trunc(zone / SECONDS_PER_MINUTE) * SECONDS_PER_MINUTE;
    if (!(fabs(zone) < SECONDS_PER_DAY && seconds + zone >= first_second && seconds + zone <= last_second))
        return ERROR_VALUE;
    return (Value){.type = VALUE_ABSTIME, .zone = (int32_t)zone, .integer = (int64_t)seconds};
}

Value value_of_local_time(double seconds)
{
    struct tm fields;

    if (!(seconds >= first_second && seconds <= last_second) || !localtime_r(&(time_t){(time_t)seconds}, &fields))
        return ERROR_VALUE;
    return value_of_abstime(seconds, (double)fields.tm_gmtoff);
}

Value value_of_reltime(double seconds)
{
    if (!(fabs(seconds) <= longest_interval))
        return ERROR_VALUE;
    return (Value){.type = VALUE_RELTIME, .integer = llround(seconds * 1000)};
}

double time_seconds(const Value *time)
{
    return (double)time->integer / (time->type == VALUE_RELTIME ? 1000 : 1);
}

struct tm abstime_fields(const Value *time)
{
    struct tm fields;

    gmtime_r(&(time_t){time->integer + time->zone}, &fields);
    return fields;
}

/* Reads exactly `count` digits, after anything that is not a digit and before `end`. */
static bool read_field(const char **at, const char *end, int count, int *field)
{
    while (*at < end && !g_ascii_isdigit(**at))
        (*at)++;
    for (*field = 0; count > 0; count--) {
        if (*at == end || !g_ascii_isdigit(**at))
            return false;
        *field = *field * 10 + g_ascii_digit_value(*(*at)++);
    }
    return true;
}

/* Where a final Z, +hh:mm or +hhmm starts; else the end. */
static const char *find_zone(const char *text, const char *end, int *zone)
{
    int hours;
    int minutes;

    *zone = 0;
    if (end > text && g_ascii_toupper(end[-1]) == 'Z')
        return end - 1;
    if (end - text < 6)
        return end;

    const char *sign = end - (end[-3] == ':' ? 6 : 5);
    const char *at = sign;
    if ((*sign != '+' && *sign != '-') || !read_field(&at, end, 2, &hours) || !read_field(&at, end, 2, &minutes))
        return end;
    *zone = (*sign == '-' ? -1 : 1) * (hours * SECONDS_PER_HOUR + minutes * SECONDS_PER_MINUTE);
    return sign;
}

Value abstime_parse(const char *text)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    const char *at = trimmed;
    int zone;
    const char *end = find_zone(at, at + strlen(at), &zone);
    struct tm date = {.tm_mon = 1, .tm_mday = 1, .tm_isdst = -1};
    int *fields[] = {&date.tm_mon, &date.tm_mday, &date.tm_hour, &date.tm_min, &date.tm_sec};

    if (!read_field(&at, end, 4, &date.tm_year))
        return ERROR_VALUE;
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && at + strcspn(at, "0123456789") < end; i++) {
        if (!read_field(&at, end, 2, fields[i]))
            return ERROR_VALUE;
    }
    date.tm_year -= 1900;
    date.tm_mon -= 1;
    return *end ? value_of_abstime((double)timegm(&date) - zone, zone) : value_of_local_time((double)mktime(&date));
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* The seconds in the unit that follows a number; 0 if that is no unit. The last colon ends the minutes. */
static int unit_at(const char *text)
{
    switch (g_ascii_tolower(*text)) {
    case '+':
    case 'd':
        return SECONDS_PER_DAY;
    case 'h':
        return SECONDS_PER_HOUR;
    case ':':
        return strpbrk(text + 1, ":mM") ? SECONDS_PER_HOUR : SECONDS_PER_MINUTE;
    case 'm':
        return SECONDS_PER_MINUTE;
    case 's':
    case '\0':
        return 1;
    default:
        return 0;
    }
}

Value reltime_parse(const char *text)
{
    const char *at = skip_blanks(text);
    bool negative = *at == '-';
    double seconds = 0;

    at = skip_blanks(at + negative);
    for (int last_unit = INT_MAX; *at;) {
        size_t length = strspn(at, "0123456789.");
        g_autofree char *digits = g_strndup(at, length);
        char *rest;
        double count = g_ascii_strtod(digits, &rest);
        at = skip_blanks(at + length);

        int unit = unit_at(at);
        if (!length || *rest || !unit || unit >= last_unit)
            return ERROR_VALUE;
        seconds += count * unit;
        last_unit = unit;
        at = skip_blanks(at + (*at != '\0'));
    }
    return value_of_reltime(negative ? -seconds : seconds);
}

void interval_print(GString *out, int64_t seconds, int width)
{
    uint64_t total = seconds < 0 ? -(uint64_t)seconds : (uint64_t)seconds;
    int rest = (int)(total % SECONDS_PER_DAY);

    if (seconds < 0)
        g_string_append_c(out, '-');
    if (total >= SECONDS_PER_DAY)
        g_string_append_printf(out, "%" G_GUINT64_FORMAT "+", total / SECONDS_PER_DAY);
    for (unsigned unit = SECONDS_PER_HOUR; unit > 0; unit /= 60) {
        bool first = total < MIN(unit * 60, SECONDS_PER_DAY);
        if (total >= unit || unit == 1)
            g_string_append_printf(out, "%0*u%s", first ? width : 2, rest / unit % 60, unit > 1 ? ":" : "");
    }
}

static void print_abstime(GString *out, const Value *time)
{
    struct tm date = abstime_fields(time);
    int zone = abs(time->zone) / SECONDS_PER_MINUTE;

    g_string_append_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d%c%02d:%02d", date.tm_year + 1900, date.tm_mon + 1,
                           date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec, time->zone > 0 ? '+' : '-', zone / 60,
                           zone % 60);
}

void time_print(GString *out, const Value *time)
{
    int64_t milliseconds = llabs(time->integer);

    if (time->type == VALUE_ABSTIME) {
        print_abstime(out, time);
        return;
    }
    if (time->integer < 0)
        g_string_append_c(out, '-');
    interval_print(out, milliseconds / 1000, 2);
    if (milliseconds % 1000)
        g_string_append_printf(out, ".%03d", (int)(milliseconds % 1000));
}

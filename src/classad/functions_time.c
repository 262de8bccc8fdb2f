/* Functions of the clock, of dates and of intervals. */
#include "classad/function.h"
#include "classad/times.h"

#include <math.h>

enum { LONGEST_FORMATTED = 1024, CALENDAR_STEPS = 50 };

typedef enum { YEAR, MONTH, DAY_OF_YEAR, DAY_OF_MONTH, DAY_OF_WEEK, DAYS, HOURS, MINUTES, SECONDS } Field;

static Value unix_time(const Call *call)
{
    return value_of_int(evaluation_now(call->evaluation));
}

static Value current_time(const Call *call)
{
    return value_of_local_time((double)evaluation_now(call->evaluation));
}

static Value time_zone_offset(const Call *call)
{
    return value_of_reltime(current_time(call).zone);
}

static Value day_time(const Call *call)
{
    Value now = current_time(call);

    return value_of_reltime((double)((now.integer + now.zone) % SECONDS_PER_DAY));
}

static Value absolute_time(const Call *call)
{
    if (!call->count)
        return current_time(call);

    const Value *time = &call->args[0];
    Value seconds = convert_to_real(time);
    Value zone = call->count > 1 ? convert_to_real(&call->args[1]) : UNDEFINED_VALUE;
    evaluation_spend(call->evaluation, CALENDAR_STEPS);
    if (zone.type == VALUE_ERROR || (call->count > 1 && call->args[1].type == VALUE_BOOL))
        return ERROR_VALUE;
    if (time->type == VALUE_UNDEFINED || time->type == VALUE_ABSTIME)
        return *time;
    if (time->type == VALUE_STRING)
        return abstime_parse(time->string);
    if (seconds.type != VALUE_REAL || time->type == VALUE_BOOL)
        return ERROR_VALUE;
    return call->count > 1 ? value_of_abstime(seconds.real, zone.real) : value_of_local_time(seconds.real);
}

static Value relative_time(const Call *call)
{
    const Value *time = &call->args[0];
    Value seconds = convert_to_real(time);

    if (time->type == VALUE_UNDEFINED)
        return UNDEFINED_VALUE;
    if (time->type == VALUE_STRING)
        return reltime_parse(time->string);
    return seconds.type == VALUE_REAL && time->type != VALUE_BOOL ? value_of_reltime(seconds.real) : ERROR_VALUE;
}

static bool local_fields(const Value *time, struct tm *fields)
{
    int64_t seconds;

    if (time->type == VALUE_ABSTIME) {
        *fields = abstime_fields(time);
        return true;
    }
    return time->type != VALUE_BOOL && value_to_int(time, &seconds) && localtime_r(&(time_t){seconds}, fields);
}

static Value format_time(const Call *call)
{
    Value time = call->count ? call->args[0] : unix_time(call);
    struct tm fields;
    char text[LONGEST_FORMATTED];

    if (!evaluation_spend(call->evaluation, sizeof text / EVAL_STEP_BYTES) || !local_fields(&time, &fields))
        return ERROR_VALUE;
    return value_of_text(text, strftime(text, sizeof text, call_string(call, 1, "%c"), &fields));
}

static Value interval(const Call *call)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Value real = convert_to_real(&call->args[0]);
    int64_t seconds;

    if (!value_to_int(&real, &seconds))
        return ERROR_VALUE;
    interval_print(text, seconds, 1);
    return value_of_text(text->str, text->len);
}

static Value date_field(const Value *time, Field field)
{
    struct tm date = abstime_fields(time);
    const int fields[] = {
        [YEAR] = date.tm_year + 1900,  [MONTH] = date.tm_mon + 1,    [DAY_OF_YEAR] = date.tm_yday,
        [DAY_OF_MONTH] = date.tm_mday, [DAY_OF_WEEK] = date.tm_wday, [HOURS] = date.tm_hour,
        [MINUTES] = date.tm_min,       [SECONDS] = date.tm_sec,
    };

    return field == DAYS ? ERROR_VALUE : value_of_int(fields[field]);
}

static Value interval_field(int64_t seconds, Field field)
{
    const int64_t fields[] = {
        [DAYS] = seconds / SECONDS_PER_DAY,
        [HOURS] = seconds % SECONDS_PER_DAY / SECONDS_PER_HOUR,
        [MINUTES] = seconds % SECONDS_PER_HOUR / SECONDS_PER_MINUTE,
        [SECONDS] = seconds % SECONDS_PER_MINUTE,
    };

    return field < DAYS ? ERROR_VALUE : value_of_int(fields[field]);
}

static Value get_field(const Call *call)
{
    const Value *time = &call->args[0];

    if (time->type == VALUE_RELTIME)
        return interval_field((int64_t)time_seconds(time), call->variant);

    Value local = time->type == VALUE_ABSTIME ? value_of_local_time(time_seconds(time)) : ERROR_VALUE;
    return local.type == VALUE_ABSTIME ? date_field(&local, call->variant) : ERROR_VALUE;
}

static void split_date(Ad *ad, const Value *time)
{
    static const char *const names[] = {
        [YEAR] = "Year",   [MONTH] = "Month",     [DAY_OF_MONTH] = "Day",
        [HOURS] = "Hours", [MINUTES] = "Minutes", [SECONDS] = "Seconds",
    };

    ad_set_string(ad, name_intern("Type"), "AbsoluteTime");
    ad_set_int(ad, name_intern("Offset"), time->zone);
    for (Field field = YEAR; field <= SECONDS; field++) {
        if (names[field])
            ad_set_int(ad, name_intern(names[field]), date_field(time, field).integer);
    }
}

/* Only the first field that is not zero carries the sign. */
static void split_interval(Ad *ad, double seconds)
{
    static const char *const names[] = {[DAYS] = "Days", [HOURS] = "Hours", [MINUTES] = "Minutes"};
    int sign = seconds < 0 ? -1 : 1;

    ad_set_string(ad, name_intern("Type"), "RelativeTime");
    for (Field field = DAYS; field < SECONDS; field++) {
        int64_t count = interval_field((int64_t)fabs(seconds), field).integer;
        ad_set_int(ad, name_intern(names[field]), sign * count);
        sign = count ? 1 : sign;
    }
    ad_set_real(ad, name_intern("Seconds"), sign * fmod(fabs(seconds), SECONDS_PER_MINUTE));
}

static Value split_time(const Call *call)
{
    Value time = call->args[0];
    g_autoptr(Ad) ad = ad_new(NULL);

    if (time.type == VALUE_INT || time.type == VALUE_REAL)
        time = absolute_time(call);
    if (!value_is_time(&time) || !evaluation_spend(call->evaluation, CALENDAR_STEPS))
        return time.type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;
    if (time.type == VALUE_ABSTIME)
        split_date(ad, &time);
    else
        split_interval(ad, time_seconds(&time));
    return (Value){.type = VALUE_AD, .ad = ad_ref(ad), .context = evaluation_enter(call->evaluation, ad, NULL, NULL)};
}

const Function time_functions[] = {
    {"time", "", .body = unix_time, .reads = READS_CLOCK},
    {"currentTime", "", .body = current_time, .reads = READS_CLOCK},
    {"timeZoneOffset", "", .body = time_zone_offset, .reads = READS_CLOCK},
    {"dayTime", "", .body = day_time, .reads = READS_CLOCK},
    {"absTime", "|vv", .body = absolute_time, .reads = READS_CLOCK},
    {"relTime", "v", .body = relative_time},
    {"formatTime", "|vs", .body = format_time, .reads = READS_CLOCK},
    {"interval", "v", .body = interval},
    {"splitTime", "v", .body = split_time},
    {"getYear", "v", .body = get_field, .variant = YEAR},
    {"getMonth", "v", .body = get_field, .variant = MONTH},
    {"getDayOfYear", "v", .body = get_field, .variant = DAY_OF_YEAR},
    {"getDayOfMonth", "v", .body = get_field, .variant = DAY_OF_MONTH},
    {"getDayOfWeek", "v", .body = get_field, .variant = DAY_OF_WEEK},
    {"getDays", "v", .body = get_field, .variant = DAYS},
    {"getHours", "v", .body = get_field, .variant = HOURS},
    {"getMinutes", "v", .body = get_field, .variant = MINUTES},
    {"getSeconds", "v", .body = get_field, .variant = SECONDS},
    {0},
};

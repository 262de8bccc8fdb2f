/* Absolute and relative times, and their text. What makes a value gives error for a time that it cannot hold: one
 * outside the years 1 to 9999, or an interval of over 30,000 years. */
#pragma once
#include "classad/value.h"

#include <time.h>

enum { SECONDS_PER_MINUTE = 60, SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 86400 };

static inline bool value_is_time(const Value *value)
{
    return value->type == VALUE_ABSTIME || value->type == VALUE_RELTIME;
}

/* The zone is in seconds east of Greenwich, and is cut to whole minutes. */
Value value_of_abstime(double seconds, double zone);
Value value_of_local_time(double seconds);
Value value_of_reltime(double seconds);

double time_seconds(const Value *time);

/* The date and the time of day in an absolute time's own zone. */
struct tm abstime_fields(const Value *time);

/* "2021-03-04T05:06:07+01:00"; the punctuation, and any fields at the end, may be left out. */
Value abstime_parse(const char *text);
/* "-1+02:03:04.5" or "1d 2h 3m 4.5s"; any fields at the start may be left out. */
Value reltime_parse(const char *text);

/* The text that those two read back. */
void time_print(GString *out, const Value *time);

/* "1+02:03:04" without the fields that are zero at the start; the first one left is padded to `width` digits. */
void interval_print(GString *out, int64_t seconds, int width);

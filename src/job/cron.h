/* A job's schedule: CronMinute, CronHour, CronDayOfMonth, CronMonth and CronDayOfWeek, read as crontab reads them. */
#pragma once
#include "classad/ad.h"

bool cron_is_scheduled(const Ad *job);

/* Sets *start to the first whole minute later than `after` that the schedule names, in local time. Fails for a field
 * that is not valid, and for a date that never comes. */
bool cron_next_start(const Ad *job, int64_t after, int64_t *start, GError **error);

/* Checks the text of one of the five attributes, such as "0-30/5,45". The caller adds the file and the line. */
bool cron_check_field(Name attribute, const char *text, GError **error);

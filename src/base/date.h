/* Moments in the past, as people type them. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* Reads a local date (2026-12-01), with a time or not (14:30, 14:30:15), ISO 8601 with a zone, "today", "yesterday",
 * or a duration before `now` (7d). Both times are in seconds since 1970. A moment after `now` is an error. */
bool date_parse_past(const char *text, int64_t now, int64_t *when, GError **error);

/* "2026-12-01 14:30" in local time, for the caller to free. */
char *date_format(int64_t when);

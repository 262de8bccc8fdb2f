/* How a log's records are written, as the *_FORMAT_OPTIONS settings choose. */
#pragma once
#include "base/error.h"

typedef enum { EVENTLOG_TEXT, EVENTLOG_XML, EVENTLOG_JSON } EventlogSyntax;

/* A zeroed style is the usual text. */
typedef struct {
    EventlogSyntax syntax;
    bool utc;
    bool short_date; /* month/day with no year, which only the text has */
    bool sub_second;
} EventlogStyle;

/* Reads a NULL-terminated list of XML, JSON, UTC, ISO_DATE, SUB_SECOND and LEGACY, in any letter case. A later option
 * overrides an earlier one, and ! before an option turns it off. The caller adds the setting's name to an error. */
bool eventlog_style_parse(const char *const *options, EventlogStyle *style, GError **error);

/* Appends the time of an event. */
void eventlog_style_stamp(GString *out, EventlogStyle style, double when);

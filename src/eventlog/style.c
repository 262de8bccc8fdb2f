#include "eventlog/style.h"

#include <math.h>
#include <time.h>

static bool is_option(const char *word, const char *option)
{
    return g_ascii_strcasecmp(word, option) == 0;
}

static void choose_syntax(EventlogStyle *style, EventlogSyntax syntax, bool wanted)
{
    if (wanted)
        style->syntax = syntax;
    else if (style->syntax == syntax)
        style->syntax = EVENTLOG_TEXT;
}

static bool apply_option(EventlogStyle *style, const char *option, GError **error)
{
    bool wanted = *option != '!';
    const char *word = option + !wanted;

    if (is_option(word, "XML"))
        choose_syntax(style, EVENTLOG_XML, wanted);
    else if (is_option(word, "JSON"))
        choose_syntax(style, EVENTLOG_JSON, wanted);
    else if (is_option(word, "UTC"))
        style->utc = wanted;
    else if (is_option(word, "SUB_SECOND"))
        style->sub_second = wanted;
    else if (is_option(word, "LEGACY") && wanted)
        *style = (EventlogStyle){.syntax = style->syntax, .short_date = true};
    else if (is_option(word, "LEGACY"))
        style->short_date = false;
    else if (is_option(word, "ISO_DATE"))
        style->short_date = !wanted;
    else
        return fail(error, "\"%s\" is not a format option; use XML, JSON, UTC, ISO_DATE, SUB_SECOND or LEGACY", option);
    return true;
}

bool eventlog_style_parse(const char *const *options, EventlogStyle *style, GError **error)
{
    EventlogStyle parsed = {0};

    for (; options && *options; options++) {
        if (**options && !apply_option(&parsed, *options, error))
            return false;
    }
    *style = parsed;
    return true;
}

/* A cluster's records share one second, and converting it would be most of their cost. */
static const char *whole_seconds(const char *format, bool utc, time_t when)
{
    static _Thread_local struct {
        const char *format;
        bool utc;
        time_t when;
        char text[64];
    } last;
    struct tm parts = {0};

    if (format != last.format || utc != last.utc || when != last.when) {
        (utc ? gmtime_r : localtime_r)(&when, &parts);
        strftime(last.text, sizeof last.text, format, &parts);
        last.format = format;
        last.utc = utc;
        last.when = when;
    }
    return last.text;
}

void eventlog_style_stamp(GString *out, EventlogStyle style, double when)
{
    const char *text_format = style.short_date ? "%m/%d %H:%M:%S" : "%Y-%m-%d %H:%M:%S";
    const char *format = style.syntax == EVENTLOG_TEXT ? text_format : "%Y-%m-%dT%H:%M:%S";

    g_string_append(out, whole_seconds(format, style.utc, (time_t)when));
    if (style.sub_second)
        g_string_append_printf(out, ".%03d", (int)(1000 * (when - floor(when))));
    if (style.utc)
        g_string_append_c(out, 'Z');
}

#include "base/duration.h"

#include <math.h>

static const char UNITS[] = "dhms";
static const int64_t UNIT_SECONDS[] = {86400, 3600, 60, 1};
static const double LONGEST_DAYS = 36500;

/* Reads a number and its unit, and moves past them. NAN if they are not there. */
static double read_part(const char **text)
{
    g_autofree char *digits = g_strndup(*text, strspn(*text, G_CSET_DIGITS "."));
    const char *letter = *text + strlen(digits);
    const char *unit = *letter ? strchr(UNITS, g_ascii_tolower(*letter)) : NULL;
    char *rest;
    double number = g_ascii_strtod(digits, &rest);

    if (!*digits || *rest || !unit)
        return NAN;
    *text = letter + 1;
    return number * (double)UNIT_SECONDS[unit - UNITS];
}

bool duration_parse(const char *text, int64_t *seconds, GError **error)
{
    const char *rest = text;
    double total = read_part(&rest);

    while (*rest && !isnan(total))
        total += read_part(&rest);
    if (isnan(total))
        return fail(error, "\"%s\" is not a duration; give a number and its unit, as in 90s, 10m, 4h or 7d", text);
    if (total > LONGEST_DAYS * (double)UNIT_SECONDS[0])
        return fail(error, "\"%s\" is too long a duration; give at most %gd", text, LONGEST_DAYS);
    *seconds = llround(total);
    return true;
}

char *duration_format(int64_t seconds)
{
    GString *text = g_string_new(seconds > 0 ? NULL : "0s");

    for (size_t i = 0; seconds > 0; seconds %= UNIT_SECONDS[i++]) {
        if (seconds >= UNIT_SECONDS[i])
            g_string_append_printf(text, "%" G_GINT64_FORMAT "%c", seconds / UNIT_SECONDS[i], UNITS[i]);
    }
    return g_string_free(text, FALSE);
}

char *duration_format_roughly(double seconds)
{
    size_t largest = 0;

    while (UNIT_SECONDS[largest + 1] > 1 && seconds < (double)UNIT_SECONDS[largest])
        largest++;

    int64_t grain = UNIT_SECONDS[largest + 1];
    return duration_format(llround(fmin(seconds, 1e15) / (double)grain) * grain);
}

#include "base/csv.h"

#include <stdbool.h>
#include <stdint.h>

/* A spreadsheet would run such a cell. A negative integer is only a number. */
static bool is_formula(const char *text)
{
    const char *start = text + strspn(text, " ");

    return *start && strchr("=+-@\t\r\n", *start) && !g_ascii_string_to_signed(text, 10, INT64_MIN, -1, NULL, NULL);
}

void csv_append_text(GString *row, const char *text)
{
    bool is_quoted = is_formula(text) || strpbrk(text, ",;\"\t\r\n");

    g_string_append(row, is_quoted ? "\"" : "");
    if (is_formula(text))
        g_string_append_c(row, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(row, '"');
        g_string_append_c(row, *text);
    }
    g_string_append(row, is_quoted ? "\"" : "");
}

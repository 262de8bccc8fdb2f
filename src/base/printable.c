#include "base/printable.h"

#include <stdbool.h>

static bool breaks_line(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);

    return type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Returns the rest of the text. */
static const char *append_character(GString *out, const char *text)
{
    gunichar character = g_utf8_get_char_validated(text, -1);

    if (!g_unichar_validate(character)) {
        g_string_append_c(out, '?');
        return text + 1;
    }
    g_string_append_unichar(out, breaks_line(character) ? ' ' : character);
    return g_utf8_next_char(text);
}

size_t printable_append(GString *out, const char *text, size_t limit)
{
    size_t count = 0;

    for (; *text && count < limit; count++) {
        if (g_ascii_isprint(*text))
            g_string_append_c(out, *text++);
        else
            text = append_character(out, text);
    }
    return count;
}

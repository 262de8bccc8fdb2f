#include "cli/columns.h"

#include <stdbool.h>

static bool is_ink(const char *text)
{
    return *text == '\033';
}

static const char *skip_one(const char *text)
{
    return is_ink(text) ? strchr(text, 'm') + 1 : g_utf8_next_char(text);
}

static int columns_of_first(const char *text)
{
    if ((guchar)*text < 0x80)
        return !is_ink(text);

    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

int columns_count(const char *text)
{
    int count = 0;

    for (; *text; text = skip_one(text))
        count += columns_of_first(text);
    return count;
}

int columns_append(GString *out, const char *text, int limit)
{
    int taken = 0;

    for (int wanted = 0; *text; text = skip_one(text)) {
        wanted += columns_of_first(text);
        if (is_ink(text) || wanted <= limit)
            g_string_append_len(out, text, skip_one(text) - text);
        if (wanted <= limit)
            taken = wanted;
    }
    return taken;
}

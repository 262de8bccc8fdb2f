#include "cli/live_lines.h"
#include "cli/columns.h"
#include "cli/terminal.h"

#include <unistd.h>

#define ERASE_REST_OF_LINE "\033[K"
#define ERASE_REST_OF_SCREEN "\033[J"
#define CURSOR_UP "\033[%dA"

/* A terminal that does not control this process has no say. */
static bool may_draw(FILE *stream)
{
    pid_t foreground = tcgetpgrp(fileno(stream));

    return terminal_draws(stream) && (foreground < 0 || foreground == getpgrp());
}

void live_lines_draw(LiveLines *lines, const char *text)
{
    lines->is_drawn = may_draw(lines->stream);
    if (!lines->is_drawn)
        return;

    TerminalSize size = terminal_size(lines->stream);
    g_auto(GStrv) rows = g_strsplit(text, "\n", -1);
    g_autoptr(GString) out = g_string_new("\r");
    int count = MIN((int)g_strv_length(rows) - 1, size.rows);

    for (int i = 0; i < count; i++) {
        g_string_append(out, i ? ERASE_REST_OF_LINE "\r\n" : "");
        columns_append(out, rows[i], size.columns - 1); /* terminals differ on what follows the last column */
    }
    g_string_append(out, ERASE_REST_OF_SCREEN "\r");
    if (count > 1)
        g_string_append_printf(out, CURSOR_UP, count - 1);
    fputs(out->str, lines->stream);
    fflush(lines->stream);
}

void live_lines_erase(LiveLines *lines)
{
    if (lines->is_drawn)
        live_lines_draw(lines, "");
    lines->is_drawn = false;
}

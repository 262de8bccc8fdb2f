#include "cli/terminal.h"

#include <glib.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool terminal_draws(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

const char *terminal_ink(FILE *stream, Ink ink)
{
    static const char *const sequences[] = {
        [INK_PLAIN] = "\033[0m",  [INK_BOLD] = "\033[1m",    [INK_FAINT] = "\033[2m", [INK_RED] = "\033[31m",
        [INK_GREEN] = "\033[32m", [INK_YELLOW] = "\033[33m", [INK_BLUE] = "\033[34m",
    };
    const char *no_color = g_getenv("NO_COLOR");

    return terminal_draws(stream) && !(no_color && *no_color) ? sequences[ink] : "";
}

TerminalSize terminal_size(FILE *stream)
{
    struct winsize size;

    if (ioctl(fileno(stream), TIOCGWINSZ, &size) < 0 || !size.ws_col || !size.ws_row)
        return (TerminalSize){80, 24};
    return (TerminalSize){size.ws_col, size.ws_row};
}

#include "base/log.h"

#include <stdio.h>

void log_write(const char *level, const char *format, ...)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%F %T");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Messages quote users' file names, which must not forge lines of their own. */
    fprintf(stderr, "%s %s%s\n", stamp, level, g_strdelimit(message, "\n\r\033", ' '));
}

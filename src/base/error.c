#include "base/error.h"

#include <errno.h>

GQuark kuntur_error_quark(void)
{
    return g_quark_from_static_string("kuntur-error");
}

static void set_error(GError **error, KunturError code, const char *format, va_list arguments) G_GNUC_PRINTF(3, 0);

static void set_error(GError **error, KunturError code, const char *format, va_list arguments)
{
    if (error)
        g_propagate_error(error, g_error_new_valist(KUNTUR_ERROR, code, format, arguments));
}

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_error(error, KUNTUR_ERROR_INPUT, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_at(GError **error, const Origin *origin, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    set_error(error, KUNTUR_ERROR_INPUT, format, arguments);
    va_end(arguments);
    return error_locate(error, origin);
}

bool fail_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *operation = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, KUNTUR_ERROR, KUNTUR_ERROR_SYSTEM, "%s: %s", operation, g_strerror(number));
    errno = number;
    return false;
}

bool error_locate(GError **error, const Origin *origin)
{
    if (origin->line)
        g_prefix_error(error, "%s:%u: ", origin->file, origin->line);
    else
        g_prefix_error(error, "%s: ", origin->file);
    return false;
}

char *sentence_at(const Origin *origin, const char *format, ...)
{
    g_autoptr(GError) located = NULL;
    va_list arguments;

    va_start(arguments, format);
    set_error(&located, KUNTUR_ERROR_INPUT, format, arguments);
    va_end(arguments);
    error_locate(&located, origin);
    return g_strdup(located->message);
}

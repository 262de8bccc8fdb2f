#include "submit/number.h"
#include "classad/eval.h"

#include <math.h>

bool number_read_int(const char *text, int64_t *result)
{
    g_auto(Value) value = text_eval(text);

    return value_to_int(&value, result);
}

bool number_read_bool(const char *text, bool *result)
{
    g_auto(Value) value = text_eval(text);

    return value_to_bool(&value, result);
}

/* Reads digits with an optional fraction, and returns what follows; NULL if there are none. */
static const char *read_decimal(const char *text, double *number)
{
    size_t length = strspn(text, "0123456789.");
    g_autofree char *digits = g_strndup(text, length);
    char *rest;

    *number = g_ascii_strtod(digits, &rest);
    return length && !*rest ? text + length : NULL;
}

bool number_read_size(const char *text, int64_t unit, int64_t *result)
{
    static const char prefixes[] = "KMGTP";
    double number;
    const char *rest = read_decimal(text, &number);

    if (!rest)
        return false;
    rest += strspn(rest, " \t");

    const char *prefix = *rest ? strchr(prefixes, g_ascii_toupper(*rest)) : NULL;
    double bytes = floor(prefix ? ldexp(number, 10 * (prefix - prefixes + 1)) : number * unit);
    if (prefix)
        rest += g_ascii_toupper(rest[1]) == 'B' ? 2 : 1;
    if (*rest || bytes >= 0x1p63)
        return false;
    *result = ceil(bytes / unit);
    return true;
}

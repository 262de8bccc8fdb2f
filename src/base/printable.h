/* Users' text, made safe to show as part of one line of a log or a table. */
#pragma once
#include <glib.h>

/* Appends at most `limit` characters and returns how many. Control characters and line separators become spaces,
 * and bytes that are not UTF-8 become question marks. */
size_t printable_append(GString *out, const char *text, size_t limit);

/* Users' text, made safe to show as part of one line of a log or a table. */
#pragma once
#include <glib.h>

/* Appends at most `limit` characters and returns how many. Control characters and line separators become spaces,
 * and bytes that are not UTF-8 become question marks. */
size_t printable_append(GString *out, const char *text, size_t limit);

/* What may stand in the name of a machine, a user or a kind of glide-in, and is safe in a path or a script. */
#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"

/* The room that text takes on a terminal, where a character is none, one or two columns wide. The text is UTF-8, with
 * no control characters but the inks of cli/terminal.h. */
#pragma once
#include <glib.h>

int columns_count(const char *text);

/* Appends as much of the text as takes at most `limit` columns, and all its inks. Returns the columns taken. */
int columns_append(GString *out, const char *text, int limit);

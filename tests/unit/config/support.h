/* What the tests of the macro language share. */
#pragma once
#include "config/reader.h"

/* Reads the text, called "f", into the table. */
bool read_into(MacroTable *table, const char *text, GError **error);

/* A table of the text's macros. */
MacroTable *table_of(const char *text);

void assert_expands(const MacroTable *table, const char *text, const char *expected);

/* `pattern` may hold * and ?. */
void assert_message(const GError *error, const char *pattern);

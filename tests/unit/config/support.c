#include "support.h"

bool read_into(MacroTable *table, const char *text, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(MacroReader) reader = macro_reader_new(table, DIALECT_CONFIG, text, "f", warnings, error);

    return reader && macro_reader_finish(reader, error);
}

MacroTable *table_of(const char *text)
{
    MacroTable *table = macro_table_new(NULL);
    g_autoptr(GError) error = NULL;

    read_into(table, text, &error);
    g_assert_no_error(error);
    return table;
}

void assert_expands(const MacroTable *table, const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *result = macro_expand(table, text, NULL, &error);

    g_assert_no_error(error);
    g_assert_cmpstr(result, ==, expected);
}

void assert_message(const GError *error, const char *pattern)
{
    const char *message = error ? error->message : NULL;

    if (!message || !g_pattern_match_simple(pattern, message))
        g_assert_cmpstr(message, ==, pattern);
}

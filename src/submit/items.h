/* The items of a queue statement: written in the description, read from a file or a command, or found by pattern. */
#pragma once
#include "config/reader.h"

typedef enum {
    ITEMS_IN,       /* words */
    ITEMS_FROM,     /* lines */
    ITEMS_MATCHING, /* the paths that patterns match */
    ITEMS_FILES,    /* the files among them */
    ITEMS_FOLDERS,
} ItemSource;

/* Appends the items, each to g_free. `text` is the end of the statement; if it opens a list and does not close it,
 * the rest is taken from the reader. */
bool items_gather(GPtrArray *items, ItemSource source, const char *text, MacroReader *reader, GError **error);

/* The pieces of a list that any of the separators part, without the blanks around them and without empty ones. */
GStrv items_split(const char *text, const char *separators);

/* Sorts the pieces, and joins them with commas. The caller frees the result. */
char *items_join_sorted(GStrv pieces);

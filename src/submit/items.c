#include "submit/items.h"
#include "config/text.h"
#include "submit/patterns.h"

enum { MOST_ITEMS = 10000000, MOST_FOLDERS = 250000 };

static void add_pieces(GPtrArray *pieces, const char *text, const char *separators)
{
    while (pieces->len <= MOST_ITEMS && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        g_autofree char *piece = g_strstrip(g_strndup(text, length));
        if (*piece)
            g_ptr_array_add(pieces, g_steal_pointer(&piece));
        text += length;
    }
}

GStrv items_split(const char *text, const char *separators)
{
    GPtrArray *pieces = g_ptr_array_new();

    add_pieces(pieces, text, separators);
    g_ptr_array_add(pieces, NULL);
    return (GStrv)g_ptr_array_free(pieces, FALSE);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *items_join_sorted(GStrv pieces)
{
    qsort(pieces, g_strv_length(pieces), sizeof *pieces, compare_strings);
    return g_strjoinv(",", pieces);
}

static bool add_list(GPtrArray *items, const char *text, const char *separators, MacroReader *reader, GError **error)
{
    if (g_str_has_suffix(text, ")")) {
        g_autofree char *inside = g_strndup(text + 1, strlen(text) - 2);
        add_pieces(items, inside, separators);
        return true;
    }
    add_pieces(items, text + 1, separators);
    for (Statement line; macro_reader_line(reader, &line);) {
        if (line.text[0] == ')')
            return true;
        add_pieces(items, line.text, separators);
    }
    return fail(error, "this list of items is never closed; end it with a line that starts with )");
}

/* A line that ends in a backslash goes on in the next. Unlike a description, a file of items has no comments.
 * A spreadsheet saves an empty row as commas. */
static void add_rows(GPtrArray *items, char *text)
{
    g_autoptr(GString) row = g_string_new(NULL);

    for (char *line; items->len <= MOST_ITEMS && (line = strsep(&text, "\n"));) {
        g_string_append(row, g_strstrip(line));
        if (g_str_has_suffix(line, "\\")) {
            g_string_truncate(row, row->len - 1);
            continue;
        }
        if (row->str[strspn(row->str, ", \t")])
            add_pieces(items, row->str, "\n");
        g_string_truncate(row, 0);
    }
}

static bool add_file(GPtrArray *items, const char *name, GError **error)
{
    g_autofree char *command = g_str_has_suffix(name, "|") ? g_strchomp(g_strndup(name, strlen(name) - 1)) : NULL;
    g_autofree char *text = command ? text_from_command(command, error) : text_from_file(name, error);

    if (text)
        add_rows(items, text);
    return text;
}

static bool add_written(GPtrArray *items, ItemSource source, const char *text, MacroReader *reader, GError **error)
{
    const char *separators = source == ITEMS_FROM ? "\n" : ", \t\n";

    if (!*text)
        return fail(error, "the items are missing; put them, their file or an opening ( on the same line as `queue`");
    if (*text == '(')
        return add_list(items, text, separators, reader, error);
    if (source == ITEMS_FROM)
        return add_file(items, text, error);
    add_pieces(items, text, separators);
    return true;
}

static bool check_count(const GPtrArray *items, GError **error)
{
    return items->len <= MOST_ITEMS ||
           fail(error, "there are more items than the limit of %d; split the list", MOST_ITEMS);
}

bool items_gather(GPtrArray *items, ItemSource source, const char *text, MacroReader *reader, GError **error)
{
    if (source < ITEMS_MATCHING)
        return add_written(items, source, text, reader, error) && check_count(items, error);

    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(g_free);
    PathKinds kinds = source == ITEMS_FILES ? PATHS_FILES : source == ITEMS_FOLDERS ? PATHS_FOLDERS : PATHS_ANY;
    return add_written(patterns, source, text, reader, error) && check_count(patterns, error) &&
           patterns_match(patterns, kinds, (Walk){MOST_FOLDERS, MOST_ITEMS}, items, error) && check_count(items, error);
}

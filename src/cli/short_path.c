#include "cli/short_path.h"

#include <glib.h>

/* How many bytes of the name all names in the folder begin with; 0 if it is the only one. */
static size_t shared_length(const char *folder, const char *name)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    size_t shared = strlen(name), neighbours = 0;

    for (const char *other; listing && shared && (other = g_dir_read_name(listing)); neighbours++) {
        while (strncmp(name, other, shared) != 0)
            shared--;
    }
    return neighbours > 1 ? shared : 0;
}

/* Appends the path from `start`, which is at a slash. */
static void append_abbreviated(GString *out, const char *path, const char *start)
{
    for (const char *end; (end = strchr(start + 1, '/')); start = end) {
        g_autofree char *folder = g_strndup(path, start + 1 - path), *name = g_strndup(start + 1, end - start - 1);
        const char *last = name + shared_length(folder, name);
        g_string_append_c(out, '/');
        g_string_append_len(out, name, (*last ? g_utf8_find_next_char(last, NULL) : last) - name);
    }
    g_string_append(out, start);
}

static size_t length_within(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && path[strlen(folder)] == '/' ? strlen(folder) : 0;
}

char *short_path(const char *path, bool abbreviate)
{
    g_autofree char *here = g_get_current_dir();
    size_t in_home = length_within(path, g_get_home_dir()), in_here = length_within(path, here);
    GString *out = g_string_new(in_here > in_home ? "." : in_home ? "~" : "");
    const char *rest = path + MAX(in_home, in_here);

    if (abbreviate)
        append_abbreviated(out, path, rest);
    else
        g_string_append(out, rest);
    return g_string_free(out, FALSE);
}

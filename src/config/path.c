#include "config/path.h"

bool path_is_function(Span word)
{
    return span_length(word) && *word.start == 'F' &&
           strspn(word.start + 1, "fpdnxbqauwFPDNXBQAUW") == span_length(word) - 1;
}

static int count_option(Span options, char letter)
{
    int count = 0;

    for (const char *at = options.start; at < options.end; at++)
        count += g_ascii_tolower(*at) == letter;
    return count;
}

bool path_wants_full(Span options)
{
    return count_option(options, 'f');
}

static char *unquote(const char *path)
{
    size_t length = strlen(path);
    bool is_quoted = length >= 2 && (*path == '"' || *path == '\'') && path[length - 1] == *path;

    return is_quoted ? g_strndup(path + 1, length - 2) : g_strdup(path);
}

/* The path with the changes that apply to the whole of it. */
static char *prepare(const char *written, Span options, const char *folder)
{
    g_autofree char *path = unquote(written);

    if (count_option(options, 'u'))
        g_strdelimit(path, "\\", '/');
    if (!path_wants_full(options) || !*path || g_path_is_absolute(path))
        return g_steal_pointer(&path);

    g_autofree char *directory = g_canonicalize_filename(folder, NULL);
    return g_build_filename(directory, path + (g_str_has_prefix(path, "./") ? 2 : 0), NULL);
}

/* Where the last `count` folders before the file's name begin. */
static const char *last_folders(const char *path, const char *name, int count)
{
    for (; count > 0 && name > path; count--) {
        const char *slash = memrchr(path, '/', name - 1 - path);
        name = slash ? slash + 1 : path;
    }
    return name;
}

/* The result runs from the first part that is asked for to the last, so `px` has the name in it too. */
static Span select_parts(const char *path, Span options)
{
    int folders = count_option(options, 'd');
    bool wants_folder = folders || count_option(options, 'p'), bare = count_option(options, 'b');
    bool wants_name = count_option(options, 'n'), wants_extension = count_option(options, 'x');
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *end = name + strlen(name);
    const char *dot = strrchr(name, '.'), *extension = dot && dot > name ? dot : end;
    const char *folder = folders ? last_folders(path, name, folders) : path;

    if (wants_name || (wants_folder && wants_extension))
        return (Span){wants_folder ? folder : name, wants_extension ? end : extension};
    if (wants_folder)
        return (Span){folder, name - (bare && name > folder)};
    if (wants_extension)
        return (Span){extension + (bare && *extension), end};
    return (Span){path, end};
}

void path_append_parts(GString *out, const char *path, Span options, const char *folder)
{
    g_autofree char *prepared = prepare(path, options, folder);
    g_autofree char *parts = span_copy(select_parts(prepared, options));
    const char *quote = count_option(options, 'a') ? "'" : "\"";

    if (count_option(options, 'w'))
        g_strdelimit(parts, "/", '\\');
    if (count_option(options, 'q'))
        g_string_append_printf(out, "%s%s%s", quote, parts, quote);
    else
        g_string_append(out, parts);
}

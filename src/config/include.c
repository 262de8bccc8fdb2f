#include "config/include.h"
#include "config/call.h"
#include "config/text.h"

typedef struct {
    bool optional, is_command;
    const char *cache;
} Options;

void included_clear(Included *included)
{
    g_free(included->text);
    g_free(included->source);
}

static bool parse_options(char **words, Options *options, GError **error)
{
    for (; *words; words++) {
        Span word = span_of(*words);
        if (span_is(word, "ifexist") || span_is(word, "ifexists"))
            options->optional = true;
        else if (span_is(word, "command") || span_is(word, "output"))
            options->is_command = true;
        else if (span_is(word, "into") && options->is_command && words[1])
            options->cache = *++words;
        else
            return fail(error, "\"%s\" is not expected here; write `include [ifexist] [command [into FILE]] : ...`",
                        *words);
    }
    return true;
}

static bool read_file(const char *path, const Options *options, Included *included, GError **error)
{
    included->source = g_strdup(path);
    if (options->optional && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    included->text = text_from_file(path, error);
    return included->text;
}

static bool read_command(const char *command, const Options *options, Included *included, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (options->cache && g_file_test(options->cache, G_FILE_TEST_EXISTS))
        return read_file(options->cache, options, included, error);
    included->source = g_strconcat(command, " |", NULL);
    included->text = text_from_command(command, &failure);
    if (included->text)
        return !options->cache || g_file_set_contents(options->cache, included->text, -1, error);
    if (options->optional && g_error_matches(failure, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

bool include_read(const char *options, const char *target, Included *included, GError **error)
{
    g_auto(GStrv) words = text_split_list(options);
    g_autofree char *name = g_strdup(target);
    Options parsed = {0};

    if (!parse_options(words, &parsed, error))
        return false;
    if (g_str_has_suffix(g_strstrip(name), "|")) {
        name[strlen(name) - 1] = '\0';
        parsed.is_command = true;
    }
    if (!*g_strchomp(name))
        return fail(error, "there is nothing to include; name a file after the colon");
    return parsed.is_command ? read_command(name, &parsed, included, error) : read_file(name, &parsed, included, error);
}

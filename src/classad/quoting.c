#include "classad/quoting.h"

#define BLANKS " \t\r\n"

GStrv quoting_split(const char *text, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GString) word = g_string_new(NULL);
    const char *opening = NULL;

    while (*(text += strspn(text, BLANKS))) {
        for (; *text && (opening || !strchr(BLANKS, *text)); text++) {
            if (*text != '\'')
                g_string_append_c(word, *text);
            else if (opening && text[1] == '\'')
                g_string_append_c(word, *text++);
            else
                opening = opening ? NULL : text;
        }
        g_strv_builder_add(words, word->str);
        g_string_truncate(word, 0);
    }
    if (!opening)
        return g_strv_builder_end(words);
    fail(error, "the single quote at %.40s is never closed; write '' within a group for the character", opening);
    return NULL;
}

void quoting_append(GString *out, const char *word)
{
    bool in_group = false;

    if (out->len)
        g_string_append_c(out, ' ');
    if (!*word)
        g_string_append(out, "''");
    for (; *word; word++) {
        if (in_group != (strchr(BLANKS "'", *word) != NULL)) {
            g_string_append_c(out, '\'');
            in_group = !in_group;
        }
        if (*word == '\'')
            g_string_append_c(out, '\'');
        g_string_append_c(out, *word);
    }
    if (in_group)
        g_string_append_c(out, '\'');
}

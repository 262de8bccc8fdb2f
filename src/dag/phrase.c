#include "dag/phrase.h"

#define BLANKS " \t\f\v"

static char plain_letter(char letter)
{
    return letter == '-' ? '_' : g_ascii_toupper(letter);
}

static bool starts_with(const char *text, const char *keyword)
{
    while (*keyword && plain_letter(*text) == plain_letter(*keyword))
        text++, keyword++;
    return !*keyword;
}

bool word_is(const char *word, const char *keyword)
{
    return starts_with(word, keyword) && !word[strlen(keyword)];
}

static void skip_blanks(Phrase *phrase)
{
    phrase->next += strspn(phrase->next, BLANKS);
}

bool phrase_is_over(Phrase *phrase)
{
    skip_blanks(phrase);
    if (!*phrase->next && phrase->after) {
        phrase->next = g_steal_pointer(&phrase->after);
        skip_blanks(phrase);
    }
    return !*phrase->next;
}

static const char *take_until(Phrase *phrase, const char *stops)
{
    size_t length = strcspn(phrase->next, stops);

    phrase->next += length;
    return g_string_chunk_insert_len(phrase->words, phrase->next - length, length);
}

static const char *take_quoted(Phrase *phrase)
{
    const char *start = phrase->next + 1, *end = start;

    while (*end && *end != *phrase->next)
        end += end[0] == '\\' && end[1] ? 2 : 1;
    phrase->unclosed |= !*end;
    phrase->next = *end ? end + 1 : end;

    char *word = g_string_chunk_insert_len(phrase->words, start, end - start), *to = word;
    for (const char *from = word; *from; from++)
        *to++ = from[0] == '\\' && from[1] ? *++from : *from;
    *to = '\0';
    return word;
}

const char *phrase_word(Phrase *phrase)
{
    if (phrase_is_over(phrase))
        return NULL;
    return *phrase->next == '"' || *phrase->next == '\'' ? take_quoted(phrase) : take_until(phrase, BLANKS);
}

bool phrase_accept(Phrase *phrase, const char *keyword)
{
    size_t length = strlen(keyword);

    if (phrase_is_over(phrase) || !starts_with(phrase->next, keyword) || !strchr(BLANKS, phrase->next[length]))
        return false;
    phrase->next += length;
    return true;
}

static bool check_closed(const Phrase *phrase, GError **error)
{
    return !phrase->unclosed || fail(error, "a quote is not closed");
}

bool phrase_need(Phrase *phrase, const char *what, const char **word, GError **error)
{
    *word = phrase_word(phrase);
    return check_closed(phrase, error) && ((*word && **word) || fail(error, "%s is missing", what));
}

bool phrase_int(Phrase *phrase, const char *what, int least, int most, int *number, GError **error)
{
    const char *word;
    gint64 value;

    if (!phrase_need(phrase, what, &word, error))
        return false;
    if (!g_ascii_string_to_signed(word, 10, least, most, &value, NULL))
        return fail(error, "%s must be a whole number from %d to %d, not \"%s\"", what, least, most, word);
    *number = (int)value;
    return true;
}

bool phrase_rest(Phrase *phrase, const char *what, const char **rest, GError **error)
{
    if (phrase_is_over(phrase))
        return fail(error, "%s is missing", what);
    *rest = phrase->next;
    phrase->next += strlen(*rest);
    return true;
}

bool phrase_assignment(Phrase *phrase, const char **name, const char **value, GError **error)
{
    skip_blanks(phrase);
    *name = take_until(phrase, BLANKS "=");
    skip_blanks(phrase);
    if (!**name)
        return fail(error, "a name is missing before =");
    if (*phrase->next != '=')
        return fail(error, "\"%s\" is not followed by =", *name);
    phrase->next++;
    return (*value = phrase_word(phrase)) ? check_closed(phrase, error) : fail(error, "%s has no value", *name);
}

bool phrase_end(Phrase *phrase, GError **error)
{
    const char *word = phrase_word(phrase);

    if (word && *word == '#')
        return fail(error, "a comment needs a line of its own");
    return word ? fail(error, "\"%s\" is not expected here", word) : check_closed(phrase, error);
}

void phrase_append_escaped(GString *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
}

void phrase_append_word(GString *out, const char *word)
{
    if (!strpbrk(word, BLANKS "\"'\\")) {
        g_string_append(out, word);
        return;
    }
    g_string_append_c(out, '"');
    phrase_append_escaped(out, word);
    g_string_append_c(out, '"');
}

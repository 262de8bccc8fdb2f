#include "job/words.h"
#include "classad/eval.h"
#include "classad/quoting.h"
#include "job/attr.h"

#define BLANKS " \t\r\n"

/* Copies a group that `quote` opens and closes, in which a doubled quote stands for one. Returns the text after the
 * group; NULL if it is never closed. */
static const char *copy_group(GString *out, const char *text, char quote)
{
    for (text++; *text; text++) {
        if (*text == quote && *++text != quote)
            return text;
        g_string_append_c(out, *text);
    }
    return NULL;
}

/* Blanks before a piece are dropped, and so are empty pieces. */
static GStrv split_plain(const char *text, const char *separators)
{
    GPtrArray *words = g_ptr_array_new();

    while (*(text += strspn(text, BLANKS))) {
        size_t length = strcspn(text, separators);
        if (length)
            g_ptr_array_add(words, g_strndup(text, length));
        text += MAX(length, 1);
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}

/* Takes over the words, which may be NULL after an error. */
static GStrv as_variables(GStrv words, GError **error)
{
    g_auto(GStrv) variables = words;

    for (char **variable = variables; variable && *variable; variable++) {
        if (**variable == '=' || !strchr(*variable, '=')) {
            fail(error, "\"%s\" does not set a variable; write NAME=value", *variable);
            return NULL;
        }
    }
    return g_steal_pointer(&variables);
}

static GStrv split_attribute(const Ad *job, Name quoted, Name plain, const char *separators, GError **error)
{
    g_autofree char *text = ad_eval_string(job, quoted);

    if (text)
        return quoting_split(text, error);
    text = ad_eval_string(job, plain);
    return split_plain(text ? text : "", separators);
}

GStrv job_arguments(const Ad *job, GError **error)
{
    return split_attribute(job, ATTR(Arguments), ATTR(Args), BLANKS, error);
}

GStrv job_environment(const Ad *job, GError **error)
{
    GStrv variables = as_variables(split_attribute(job, ATTR(Environment), ATTR(Env), ";\n", NULL), NULL);

    if (!variables)
        fail(error,
             "the job's environment is not NAME=value pairs with every quote closed; mend it with `kuntur qedit`");
    return variables;
}

bool words_are_quoted(const char *value)
{
    return value[strspn(value, BLANKS)] == '"';
}

static GStrv read_quoted(const char *value, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *rest = copy_group(text, strchr(value, '"'), '"');

    if (!rest)
        fail(error, "the double quote that opens the value is never closed");
    else if (rest[strspn(rest, BLANKS)])
        fail(error, "text follows the closing double quote, at %.40s; write \"\" for the character, and group with '",
             rest - 1);
    else
        return quoting_split(text->str, error);
    return NULL;
}

GStrv words_read_arguments(const char *value, GError **error)
{
    if (words_are_quoted(value))
        return read_quoted(value, error);

    g_autoptr(GString) text = g_string_new(NULL);
    for (; *value; value++) {
        if (*value == '"') {
            fail(error,
                 "a double quote cannot group words, at %.40s; write \"one 'two three'\", or \\\" for the "
                 "character",
                 value);
            return NULL;
        }
        value += value[0] == '\\' && value[1] == '"';
        g_string_append_c(text, *value);
    }
    return split_plain(text->str, BLANKS);
}

GStrv words_read_environment(const char *value, GError **error)
{
    return as_variables(words_are_quoted(value) ? read_quoted(value, error) : split_plain(value, ";\n"), error);
}

char *words_join(const char *const *words)
{
    GString *out = g_string_new(NULL);

    for (const char *const *word = words; *word; word++)
        quoting_append(out, *word);
    return g_string_free(out, FALSE);
}

#include "cli/args.h"
#include "cli/flags.h"
#include "cli/this_pool.h"
#include "config/nearest.h"

#include <math.h>

struct Args {
    const char *program;
    char **words;        /* the caller's, but with each --flag=value replaced by its value */
    GStringChunk *texts; /* the flags that were split from their values */
    GArray *items;       /* of Arg */
    guint next;
    bool want_help;
};

static const Flag help_flag = {.name = "h|elp"};

/* A lone dash is standard input, and a dash before a digit is a negative number. */
static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] && !g_ascii_isdigit(word[1]);
}

static bool flag_matches(const Flag *flag, const char *typed, size_t length)
{
    const char *name = flag->name;
    size_t shortest = strcspn(name, "|");

    if (length < shortest || g_ascii_strncasecmp(typed, name, shortest) != 0)
        return false;
    return length == shortest ||
           (name[shortest] && g_ascii_strncasecmp(typed + shortest, name + shortest + 1, length - shortest) == 0);
}

static const Flag *find_flag(const Command *command, const char *typed, size_t length)
{
    for (FlagWalk walk = {.command = command}; flags_next(&walk);) {
        if (flag_matches(walk.flag, typed, length))
            return walk.flag;
    }
    return flag_matches(&help_flag, typed, length) ? &help_flag : NULL;
}

static bool refuse_flag(const Args *args, const Command *command, const char *text, GError **error)
{
    g_autofree char *typed = g_strndup(text, strcspn(text, ":="));
    const char *dashes = text[1] == '-' ? "--" : "-";
    g_auto(Nearest) nearest = {.written = typed};
    size_t most_edits = MIN((strlen(typed) - strlen(dashes)) / 3, 2);

    for (FlagWalk walk = {.command = command}; flags_next(&walk);) {
        g_autofree char *name = flag_spell(walk.flag, dashes);
        nearest_offer(&nearest, name, most_edits);
    }
    if (nearest.best)
        return fail(error, "there is no flag %s; did you mean %s?", text, nearest.best);
    return fail(error, "there is no flag %s; see `%s --help`", text, args->program);
}

/* Counts the words after a flag that are its values; -1 if there are too few. */
static int count_values(const char *wanted, char **words)
{
    int count = 0;

    if (g_str_has_suffix(wanted, "...")) {
        while (words[count] && !is_flag(words[count]))
            count++;
        return count ? count : -1;
    }
    for (const char *value = *wanted ? wanted : NULL; value; value = strchr(value + 1, ' ')) {
        if (!words[count++])
            return -1;
    }
    return count;
}

/* Moves the value of --flag=value into the flag's own place among the words, which comes before its other values. */
static void split_value(Args *args, Arg *arg)
{
    char *equals = strchr(arg->text, '=');

    arg->text = g_string_chunk_insert_len(args->texts, arg->text, equals - arg->text);
    *--arg->values = equals + 1;
}

static bool read_flag(Args *args, const Command *command, Arg *arg, GError **error)
{
    const char *name = arg->text + (arg->text[1] == '-' ? 2 : 1);
    size_t length = strcspn(name, ":=");
    const Flag *flag = find_flag(command, name, length);

    if (!flag && command->takes_dashed_words)
        return true;
    if (!flag || (name[length] == ':' && !flag_takes_options(flag)))
        return refuse_flag(args, command, arg->text, error);

    const char *wanted = flag_values(flag);
    if (name[length] == '=') {
        split_value(args, arg);
        if (!*wanted)
            return fail(error, "%s takes no value", arg->text);
    }
    args->want_help |= flag == &help_flag;
    arg->id = flag->id;
    arg->options = name[length] == ':' ? name + length + 1 : "";
    arg->count = count_values(wanted, arg->values);
    return arg->count >= 0 || fail(error, "%s must be followed by %s", arg->text, wanted);
}

Args *args_parse(const Command *command, const char *program, char **words, GError **error)
{
    g_autoptr(Args) args = g_new0(Args, 1);
    bool flags_ended = false;

    args->program = program;
    args->words = g_memdup2(words, (g_strv_length(words) + 1) * sizeof *words);
    args->texts = g_string_chunk_new(64);
    args->items = g_array_new(FALSE, FALSE, sizeof(Arg));
    for (words = args->words; *words && !args->want_help;) {
        Arg arg = {.id = ARG_WORD, .text = *words, .values = words + 1, .options = ""};
        if (!flags_ended && g_str_equal(*words, "--")) {
            flags_ended = true;
            words++;
            continue;
        }
        flags_ended |= command->flags_come_first && !is_flag(*words);
        if (!flags_ended && is_flag(*words) && !read_flag(args, command, &arg, error))
            return NULL;
        if (arg.id != THIS_POOL_FLAG)
            g_array_append_val(args->items, arg);
        else if (!this_pool_check(arg.values[0], error))
            return NULL;
        words = arg.values + arg.count;
    }
    return g_steal_pointer(&args);
}

void args_free(Args *args)
{
    g_array_unref(args->items);
    g_string_chunk_free(args->texts);
    g_free(args->words);
    g_free(args);
}

const char *args_program(const Args *args)
{
    return args->program;
}

bool args_as_htcondor(const Args *args)
{
    return !g_str_has_prefix(args->program, "kuntur ");
}

bool args_want_help(const Args *args)
{
    return args->want_help;
}

bool args_next(Args *args, Arg *arg)
{
    if (args->next == args->items->len)
        return false;
    *arg = g_array_index(args->items, Arg, args->next++);
    return true;
}

int args_run_verb(Args *args, const Verb *verbs, GError **error)
{
    g_autoptr(GString) choices = g_string_new(NULL);
    Arg word = {.text = ""};

    args_next(args, &word);

    g_auto(Nearest) nearest = {.written = word.text};
    for (const Verb *verb = verbs; verb->name; verb++) {
        if (g_str_equal(word.text, verb->name))
            return verb->run(args, error) ? EXIT_SUCCESS : EXIT_FAILURE;
        nearest_offer(&nearest, verb->name, 2);
        g_string_append_printf(choices, "%s%s", verb == verbs ? "" : verb[1].name ? ", " : " or ", verb->name);
    }

    g_autofree char *hint = nearest_hint(&nearest);
    fail(error, "begin with %s%s", choices->str, hint);
    return EXIT_FAILURE;
}

bool args_end(Args *args, GError **error)
{
    Arg arg;

    return !args_next(args, &arg) || arg_refuse(&arg, error);
}

bool args_end_with_flag(Args *args, int id, bool *given, GError **error)
{
    *given = false;
    for (Arg arg; args_next(args, &arg); *given = true) {
        if (arg.id != id)
            return arg_refuse(&arg, error);
    }
    return true;
}

bool arg_refuse(const Arg *arg, GError **error)
{
    return fail(error, "\"%s\" is not expected here; --help shows what is", arg->text);
}

bool arg_int(const Arg *arg, int index, int64_t least, int64_t *result, GError **error)
{
    if (g_ascii_string_to_signed(arg->values[index], 10, least, INT64_MAX, result, NULL))
        return true;
    return fail(error, "%s needs a whole number of at least %" G_GINT64_FORMAT ", not \"%s\"", arg->text, least,
                arg->values[index]);
}

bool arg_real(const Arg *arg, int index, double least, double *result, GError **error)
{
    const char *text = arg->values[index];
    char *rest;

    *result = g_ascii_strtod(text, &rest);
    if (*text && !*rest && isfinite(*result) && *result >= least)
        return true;
    return fail(error, "%s needs a number of at least %g, not \"%s\"", arg->text, least, text);
}

/* The $FUNCTION(...) forms. Where an argument names a macro it stands for that macro's value, else for itself. */
#include "classad/eval.h"
#include "classad/inspect.h"
#include "classad/print.h"
#include "config/expand.h"
#include "config/path.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    const char *usage;
    int least, most; /* arguments; the last one takes any further commas */
    bool (*call)(Expansion *expansion, char **arguments, GString *out, GError **error);
} Function;

enum { ANY_NUMBER = INT_MAX, MAX_FORMAT_DIGITS = 3, MAX_ARGUMENTS = 1000000, BYTES_PER_STEP = 4 };

/* The arguments, trimmed. Commas within brackets belong to an expression. NULL on error. */
static GStrv split_arguments(const char *text, int most, GError **error)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    int count = 0;

    for (Span rest = span_of(text); *text && rest.start; most--) {
        Span after = {0};
        if (++count > MAX_ARGUMENTS) {
            fail(error, "there are more choices than the limit of %d", MAX_ARGUMENTS);
            return NULL;
        }
        g_autofree char *argument = span_copy(most > 1 ? span_split(rest, ',', &after) : rest);
        g_strv_builder_add(arguments, g_strstrip(argument));
        rest = after;
    }
    return g_strv_builder_end(arguments);
}

/* The value of the macro that the argument names, else a copy of `otherwise`. NULL on error. */
static char *value_or(Expansion *expansion, const char *argument, const char *otherwise, GError **error)
{
    const Macro *macro = expand_lookup(expansion, argument);

    if (!macro)
        return g_strdup(otherwise);

    GString *value = g_string_new(NULL);
    return g_string_free(value, !expand_macro(expansion, macro, value, error));
}

static char *value_of(Expansion *expansion, const char *argument, GError **error)
{
    return value_or(expansion, argument, argument, error);
}

/* Fails at a limit. Text that is no expression fails if it `must_parse`, and else leaves the value undefined. */
static bool evaluate(Expansion *expansion, const char *text, Value *value, bool must_parse, GError **error)
{
    /* Most often the text is $(Process), once for each job. */
    if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &value->integer, NULL)) {
        value->type = VALUE_INT;
        return true;
    }
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_OLD, must_parse ? error : NULL);
    if (!expr)
        return !must_parse;

    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
    expansion->varies |= expr_references(expr, references) != 0;

    Cost cost;
    *value = expr_eval_costed(expr, NULL, NULL, &cost);
    if (cost.limit)
        return fail(error, "the expression %s", cost.limit);
    return expand_charge(expansion, cost.steps * BYTES_PER_STEP, error);
}

/* Gives the number in each of the two forms that is not NULL. */
static bool number_of(Expansion *expansion, const char *argument, int64_t *integer, double *real, GError **error)
{
    g_autofree char *text = value_of(expansion, argument, error);
    g_auto(Value) value = {0};

    if (!text || !evaluate(expansion, text, &value, false, error))
        return false;
    if (integer ? value_to_int(&value, integer) : value_to_real(&value, real))
        return true;
    if (g_str_equal(text, argument))
        return fail(error, "\"%s\" is not a macro or a number", argument);
    return fail(error, "%s is \"%s\", which does not evaluate to a number", argument, text);
}

static bool integer_of(Expansion *expansion, const char *argument, int64_t *integer, GError **error)
{
    return number_of(expansion, argument, integer, NULL, error);
}

static const char *find_conversion(const char *format)
{
    while ((format = strchr(format, '%')) && format[1] == '%')
        format += 2;
    return format;
}

static const char *skip_digits(const char *text)
{
    return text + MIN(strspn(text, "0123456789"), MAX_FORMAT_DIGITS);
}

/* A user's printf format made safe: it has one conversion, among `letters`, and that has the size `modifier`. */
static char *check_format(const char *format, const char *letters, const char *modifier, GError **error)
{
    const char *size = find_conversion(format);

    if (size) {
        size = skip_digits(size + 1 + strspn(size + 1, "-+ #0"));
        size = *size == '.' ? skip_digits(size + 1) : size;

        const char *letter = size + strspn(size, "l");
        if (*letter && strchr(letters, *letter) && !find_conversion(letter))
            return g_strdup_printf("%.*s%s%s", (int)(size - format), format, modifier, letter);
    }
    fail(error, "\"%s\" is not a format for this type; it needs one conversion such as %%%c", format, *letters);
    return NULL;
}

static bool call_int(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    g_autofree char *format = check_format(arguments[1] ? arguments[1] : "%d", "diuoxX", "ll", error);
    int64_t integer = 0;

    if (!format || !integer_of(expansion, arguments[0], &integer, error))
        return false;
    g_string_append_printf(out, format, (long long)integer);
    return true;
}

static bool call_real(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    g_autofree char *format = check_format(arguments[1] ? arguments[1] : "%.16G", "fFeEgG", "", error);
    double real = 0;

    if (!format || !number_of(expansion, arguments[0], NULL, &real, error))
        return false;
    g_string_append_printf(out, format, real);
    return true;
}

/* What does not evaluate to a string is taken as it is written. */
static bool call_string(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    g_autofree char *format = check_format(arguments[1] ? arguments[1] : "%s", "s", "", error);
    g_autofree char *text = format ? value_of(expansion, arguments[0], error) : NULL;
    g_auto(Value) value = {0};

    if (!text || !evaluate(expansion, text, &value, false, error))
        return false;
    g_string_append_printf(out, format, value.type == VALUE_STRING ? value.string : text);
    return true;
}

static bool call_eval(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    g_autofree char *text = value_of(expansion, arguments[0], error);
    g_auto(Value) value = {0};

    if (!text || (*text && !evaluate(expansion, text, &value, true, error)))
        return false;
    if (value.type == VALUE_STRING)
        g_string_append(out, value.string);
    else if (*text)
        value_print(out, &value, SYNTAX_NEW);
    return true;
}

static bool call_env(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    Span preset;
    g_autofree char *name = span_copy(span_split(span_of(arguments[0]), ':', &preset));
    const char *value = g_getenv(name);

    if (value)
        return expand_text(expansion, span_of(value), out, error);
    g_string_append(out, preset.start ? preset.start : "UNDEFINED");
    return true;
}

/* The choices: the arguments, or the items of the macro that a lone argument names. NULL on error. */
static GStrv choices_of(Expansion *expansion, char **arguments, GError **error)
{
    if (arguments[1])
        return g_strdupv(arguments);

    g_autofree char *list = value_of(expansion, arguments[0], error);
    return list ? split_arguments(list, ANY_NUMBER, error) : NULL;
}

static bool call_choice(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    g_auto(GStrv) choices = choices_of(expansion, arguments + 1, error);
    int64_t index = 0;

    if (!choices || !integer_of(expansion, arguments[0], &index, error))
        return false;
    if (!arguments[2] && !expand_lookup(expansion, arguments[1]))
        return fail(error, "there is no macro named %s to choose from", arguments[1]);
    if (index < 0 || index >= g_strv_length(choices))
        return fail(error, "there is no item %" PRId64 " in a list of %u; the first is item 0", index,
                    g_strv_length(choices));
    g_string_append(out, choices[index]);
    return true;
}

static bool call_random_choice(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    g_auto(GStrv) choices = choices_of(expansion, arguments, error);

    if (!choices)
        return false;
    if (!*choices)
        return fail(error, "the list is empty");
    expansion->varies = true;
    g_string_append(out, choices[g_random_int_range(0, g_strv_length(choices))]);
    return true;
}

static bool call_random_integer(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    int64_t least = 0, most = 0, step = 1;

    if (!integer_of(expansion, arguments[0], &least, error) || !integer_of(expansion, arguments[1], &most, error) ||
        (arguments[2] && !integer_of(expansion, arguments[2], &step, error)))
        return false;
    if (least > most || step < 1)
        return fail(error, "the least value must come first, and the step must be above 0");

    uint64_t steps = ((uint64_t)most - least) / step, draw = (uint64_t)g_random_int() << 32 | g_random_int();
    if (steps < UINT64_MAX)
        draw %= steps + 1;
    expansion->varies = true;
    g_string_append_printf(out, "%" PRId64, (int64_t)(least + draw * step));
    return true;
}

/* A negative start counts from the end, and a negative length says how much to leave off the end. */
static bool call_substr(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    g_autofree char *text = value_or(expansion, arguments[0], "", error);
    int64_t start = 0, length = INT64_MAX;

    if (!text || !integer_of(expansion, arguments[1], &start, error) ||
        (arguments[2] && !integer_of(expansion, arguments[2], &length, error)))
        return false;

    int64_t size = strlen(text);
    start = start < 0 ? MAX(size + start, 0) : MIN(start, size);
    length = length < 0 ? MAX(size - start + length, 0) : MIN(length, size - start);
    g_string_append_len(out, text + start, length);
    return true;
}

/* In a submit file, $Ff starts from the job's folder, except while it is finding that folder. NULL on error. */
static char *starting_folder(Expansion *expansion, Span options, GError **error)
{
    static const char *const names[] = {"initialdir", "initial_dir", "iwd"};

    for (size_t index = 0; index < G_N_ELEMENTS(names) && path_wants_full(options); index++) {
        const Macro *macro = expand_lookup(expansion, names[index]);
        if (macro && !macro->is_active)
            return value_of(expansion, names[index], error);
    }
    return g_strdup("");
}

/* `argument` is NAME or NAME:default. */
static bool append_path(Expansion *expansion, const char *argument, Span options, GString *out, GError **error)
{
    Span preset;
    g_autofree char *name = span_copy(span_split(span_of(argument), ':', &preset));
    bool has_default = preset.start && macro_name_is_valid(name);
    g_autofree char *path = value_or(expansion, name, has_default ? preset.start : argument, error);
    g_autofree char *folder = path ? starting_folder(expansion, options, error) : NULL;

    if (folder)
        path_append_parts(out, path, options, folder);
    return folder;
}

static bool call_dirname(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    return append_path(expansion, arguments[0], span_of("p"), out, error);
}

static bool call_basename(Expansion *expansion, char **arguments, GString *out, GError **error)
{
    size_t start = out->len, suffix = arguments[1] ? strlen(arguments[1]) : 0;

    if (!append_path(expansion, arguments[0], span_of("nx"), out, error))
        return false;
    if (suffix && out->len - start >= suffix && g_ascii_strcasecmp(out->str + out->len - suffix, arguments[1]) == 0)
        g_string_truncate(out, out->len - suffix);
    return true;
}

static const Function functions[] = {
    {"BASENAME", "NAME[, SUFFIX]", 1, 2, call_basename},
    {"CHOICE", "INDEX, ITEM...", 2, ANY_NUMBER, call_choice},
    {"DIRNAME", "NAME", 1, 1, call_dirname},
    {"ENV", "VARIABLE[:DEFAULT]", 1, 1, call_env},
    {"EVAL", "NAME", 1, 1, call_eval},
    {"INT", "NAME[, FORMAT]", 1, 2, call_int},
    {"RANDOM_CHOICE", "ITEM...", 1, ANY_NUMBER, call_random_choice},
    {"RANDOM_INTEGER", "LEAST, MOST[, STEP]", 2, 3, call_random_integer},
    {"REAL", "NAME[, FORMAT]", 1, 2, call_real},
    {"STRING", "NAME[, FORMAT]", 1, 2, call_string},
    {"SUBSTR", "NAME, START[, LENGTH]", 2, 3, call_substr},
};

/* Unlike the names of macros, those of functions must be in capitals. */
static const Function *find_function(Span word)
{
    for (const Function *function = functions; function < functions + G_N_ELEMENTS(functions); function++) {
        if (strlen(function->name) == span_length(word) && memcmp(function->name, word.start, span_length(word)) == 0)
            return function;
    }
    return NULL;
}

bool macro_function_exists(Span word)
{
    return path_is_function(word) || find_function(word);
}

bool macro_function_call(Expansion *expansion, Span word, const char *arguments, GString *out, GError **error)
{
    const Function *function = find_function(word);

    if (!function)
        return append_path(expansion, arguments, (Span){word.start + 1, word.end}, out, error);

    g_auto(GStrv) split = split_arguments(arguments, function->most, error);
    if (!split)
        return false;
    if ((int)g_strv_length(split) < function->least)
        return fail(error, "$%s(%s) lacks an argument; write $%s(%s)", function->name, arguments, function->name,
                    function->usage);
    if (function->call(expansion, split, out, error))
        return true;
    g_prefix_error(error, "in $%s(%.60s): ", function->name, arguments);
    return false;
}

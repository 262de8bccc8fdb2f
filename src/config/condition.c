#include "config/condition.h"
#include "base/version.h"
#include "config/call.h"
#include "config/template.h"

typedef struct {
    Origin origin;
    bool active;  /* the present branch is obeyed */
    bool decided; /* no later branch can be */
    bool in_else;
} Open;

struct Conditions {
    GArray *open; /* of Open */
};

bool truth_parse(const char *word, bool *truth)
{
    static const char *const words[] = {"false", "true", "no", "yes", "f", "t"};

    for (size_t index = 0; index < G_N_ELEMENTS(words); index++) {
        if (g_ascii_strcasecmp(word, words[index]) == 0) {
            *truth = index % 2;
            return true;
        }
    }
    return false;
}

/* What follows the word, if the text starts with it; else NULL. */
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);

    if (g_ascii_strncasecmp(text, word, length) != 0 || g_ascii_isalnum(text[length]) || text[length] == '_')
        return NULL;
    return skip_blanks(text + length);
}

/* An empty text is false, so that `if $(UNSET)` works. */
static bool test_literal(const char *text, bool *truth)
{
    char *rest;

    if (truth_parse(text, truth))
        return true;
    *truth = g_ascii_strtod(text, &rest) != 0;
    return !*rest && !g_ascii_isalpha(*text);
}

/* `defined $(NAME)` arrives expanded, and holds for a number or a truth value. */
static bool test_defined(const MacroTable *table, const char *name, bool *truth)
{
    const char *template = after_word(name, "use");
    const Macro *macro = macro_name_is_valid(name) ? macro_resolve(table, name_intern(name), NULL) : NULL;
    bool literal;

    if (template && *template) {
        *truth = template_exists(template);
        return true;
    }
    bool is_literal = *name && test_literal(name, &literal);
    *truth = macro ? *macro->value : is_literal;
    return is_literal || looks_like_name(name);
}

/* Compares as many parts as are given, so 25.14.1 equals 25.14. */
static bool compare_version(const char *wanted, int *order)
{
    g_auto(GStrv) ours = g_strsplit(CONDOR_VERSION_NUMBER, ".", -1);
    g_auto(GStrv) theirs = g_strsplit(wanted, ".", 3);

    *order = 0;
    for (int index = 0; theirs[index]; index++) {
        int64_t our = g_ascii_strtoll(ours[index], NULL, 10), their;
        if (!g_ascii_string_to_signed(theirs[index], 10, 0, INT_MAX, &their, NULL))
            return false;
        if (*order == 0)
            *order = (our > their) - (our < their);
    }
    return g_strv_length(theirs) >= 2;
}

static bool test_version(const char *text, bool *truth)
{
    static const struct {
        const char *sign;
        bool holds[3]; /* when this version is older, the same, newer */
    } comparisons[] = {
        {"<=", {1, 1, 0}}, {">=", {0, 1, 1}}, {"==", {0, 1, 0}}, {"!=", {1, 0, 1}},
        {"<", {1, 0, 0}},  {">", {0, 0, 1}},  {"=", {0, 1, 0}},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(comparisons); index++) {
        const char *sign = comparisons[index].sign;
        int order;
        if (g_str_has_prefix(text, sign) && compare_version(skip_blanks(text + strlen(sign)), &order)) {
            *truth = comparisons[index].holds[order + 1];
            return true;
        }
    }
    return false;
}

static bool test_plain(const MacroTable *table, const char *text, bool *truth)
{
    const char *name = after_word(text, "defined"), *comparison = after_word(text, "version");

    if (name)
        return test_defined(table, name, truth);
    return comparison ? test_version(comparison, truth) : test_literal(text, truth);
}

static bool test(const MacroTable *table, const char *condition, bool *truth, GError **error)
{
    if (!*condition)
        return fail(error, "the condition is missing; write it like `if defined NAME`");

    g_autofree char *text = macro_expand(table, condition, NULL, error);
    if (!text)
        return false;

    bool negated = *g_strstrip(text) == '!';
    if (!test_plain(table, skip_blanks(text + negated), truth))
        return fail(error,
                    "\"%s\" is not a condition; use true, false, a number, `defined NAME` or `version >= X.Y`, or put "
                    "an expression in a macro and test $INT(NAME)",
                    text);
    *truth ^= negated;
    return true;
}

Conditions *conditions_new(void)
{
    Conditions *conditions = g_new(Conditions, 1);

    conditions->open = g_array_new(FALSE, FALSE, sizeof(Open));
    return conditions;
}

void conditions_free(Conditions *conditions)
{
    g_array_unref(conditions->open);
    g_free(conditions);
}

static Open *innermost(const Conditions *conditions)
{
    return conditions->open->len ? &g_array_index(conditions->open, Open, conditions->open->len - 1) : NULL;
}

bool conditions_hold(const Conditions *conditions)
{
    return !innermost(conditions) || innermost(conditions)->active;
}

bool conditions_is_keyword(const char *word)
{
    Span span = span_of(word);

    return span_is(span, "if") || span_is(span, "elif") || span_is(span, "else") || span_is(span, "endif");
}

/* A condition is tested only if its branch could be taken. */
static bool enter_branch(Open *open, const MacroTable *table, const char *condition, GError **error)
{
    open->active = false;
    if (!open->decided && !test(table, condition, &open->active, error))
        return false;
    open->decided |= open->active;
    return true;
}

bool conditions_step(Conditions *conditions, const MacroTable *table, const char *keyword, const char *rest,
                     const Origin *origin, GError **error)
{
    Span word = span_of(keyword);
    Open *open = innermost(conditions);

    if (span_is(word, "if")) {
        Open fresh = {.origin = *origin, .decided = !conditions_hold(conditions)};
        g_array_append_val(conditions->open, fresh);
        return enter_branch(innermost(conditions), table, rest, error);
    }
    if (!open)
        return fail(error, "this `%s` has no `if` before it in the same file", keyword);
    if (open->in_else && !span_is(word, "endif"))
        return fail(error, "this `%s` follows the `else` of the `if` on line %u", keyword, open->origin.line);
    if (span_is(word, "elif"))
        return enter_branch(open, table, rest, error);
    if (*rest && *rest != '#')
        return fail(error, "nothing may follow `%s` on its line; a further condition is written `elif`", keyword);
    if (span_is(word, "endif")) {
        g_array_set_size(conditions->open, conditions->open->len - 1);
        return true;
    }
    open->in_else = true;
    return enter_branch(open, table, "true", error);
}

bool conditions_end(Conditions *conditions, GError **error)
{
    if (!innermost(conditions))
        return true;
    fail_at(error, &innermost(conditions)->origin, "this `if` has no `endif`");
    g_array_set_size(conditions->open, conditions->open->len - 1);
    return false;
}

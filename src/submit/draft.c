#include "submit/draft.h"
#include "base/clock.h"
#include "classad/print.h"
#include "submit/commands.h"
#include "submit/number.h"

#include <unistd.h>

enum { LONGEST_QUOTATION = 100 };

static void given_free(void *given)
{
    g_free(((Given *)given)->text);
    g_free(given);
}

void draft_init(Draft *draft, const MacroTable *macros, const SubmitOptions *options, const Config *config,
                GPtrArray *warnings)
{
    *draft = (Draft){.macros = macros, .options = options, .config = config, .warnings = warnings};
    draft->owner = options->owner ? options->owner : g_get_user_name();
    /* g_get_current_dir would keep the symbolic links in $PWD, which other machines need not have. */
    draft->directory = getcwd(NULL, 0);
    if (!draft->directory)
        fail_errno(&draft->error, "cannot find the current folder");
    draft->time = clock_wall();
    draft->given = g_ptr_array_new_with_free_func(given_free);
    draft->resources = g_array_new(FALSE, FALSE, sizeof(Name));
    draft->warned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    draft->checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    draft->checks_files = !draft_bool(draft, draft_setting(draft, "SUBMIT_SKIP_FILECHECKS"), true);
}

void draft_clear(Draft *draft)
{
    free(draft->directory);
    g_clear_error(&draft->error);
    g_ptr_array_unref(draft->given);
    g_array_unref(draft->resources);
    g_hash_table_unref(draft->warned);
    g_hash_table_unref(draft->checked);
}

/* Takes over the text, which may be NULL. */
static const Given *keep(Draft *draft, const char *name, char *text, const Origin *origin)
{
    if (!text || !*text) {
        g_free(text);
        return NULL;
    }
    Given *given = g_new(Given, 1);
    *given = (Given){name, text, *origin};
    g_ptr_array_add(draft->given, given);
    return given;
}

const Given *draft_macro(Draft *draft, Name name)
{
    const Macro *macro = draft->error ? NULL : macro_use(draft->macros, name);

    if (!macro)
        return NULL;

    char *text = macro_value(draft->macros, macro, &draft->varies, &draft->error);
    /* Only a queue variable has no line of its own. */
    return keep(draft, name_text(macro->name), text, macro->origin.line ? &macro->origin : &draft->statement);
}

const Given *draft_setting(Draft *draft, const char *name)
{
    Origin origin = {0};

    return draft->error ? NULL : keep(draft, name, config_expand(draft->config, name, &origin, &draft->error), &origin);
}

static bool is_among(const char *word, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    g_autofree char *folded = g_ascii_strdown(word, -1);

    return g_strv_contains((const char *const *)list, folded);
}

static void warn_of_effect(Draft *draft, const SubmitCommand *command, const Given *given)
{
    if (!command->instead || (command->harmless && is_among(given->text, command->harmless)))
        return;

    /* Where the command has a harmless value, it is this value that the pool lacks. */
    bool show_value = command->harmless && !strpbrk(given->text, " \t\n,");
    draft_warn(draft, given, "%s%s%s is not supported: %s", given->name, show_value ? " = " : "",
               show_value ? given->text : "", command->instead);
}

const Given *draft_read(Draft *draft, const char *name)
{
    const SubmitCommand *command = submit_command_find(name_intern(name));

    g_assert(command);
    for (const Name *spelling = submit_command_spellings(command); spelling->key; spelling++) {
        const Given *given = draft_macro(draft, *spelling);
        if (given) {
            warn_of_effect(draft, command, given);
            return given;
        }
    }
    return NULL;
}

const Given *draft_read_or(Draft *draft, const char *command, const char *setting)
{
    const Given *given = draft_read(draft, command);

    return given ? given : draft_setting(draft, setting);
}

bool draft_bool(Draft *draft, const Given *given, bool fallback)
{
    bool result = fallback;

    if (given && !number_read_bool(given->text, &result))
        draft_fail(draft, given, "write true or false");
    return result;
}

int64_t draft_int(Draft *draft, const Given *given, int64_t fallback)
{
    int64_t result = fallback;

    if (given && !number_read_int(given->text, &result))
        draft_fail(draft, given, "write a whole number");
    return result;
}

Expr *draft_expr(Draft *draft, const Given *given)
{
    g_autoptr(GError) error = NULL;
    Expr *expr = given ? expr_parse(given->text, SYNTAX_OLD, &error) : NULL;

    if (error)
        draft_fail(draft, given, "%s", error->message);
    return expr;
}

int draft_choice(Draft *draft, const Given *given, const char *const *choices, int fallback)
{
    if (!given)
        return fallback;
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(given->text, choices[i]) == 0)
            return i;
    }
    g_autofree char *list = g_strjoinv(", ", (GStrv)choices);
    draft_fail(draft, given, "write one of %s", list);
    return fallback;
}

void draft_set_expr(Draft *draft, const char *attribute, const Given *given)
{
    Expr *expr = draft_expr(draft, given);

    if (expr)
        ad_set(draft->ad, name_intern(attribute), expr);
}

void draft_compose(Draft *draft, const char *attribute, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    draft_set_expr(draft, attribute, &(Given){attribute, text, draft->statement});
}

char *draft_operand(Draft *draft, const Given *given, bool for_or)
{
    g_autoptr(Expr) expr = draft_expr(draft, given);

    if (!expr)
        return NULL;

    GString *text = g_string_new(NULL);
    expr_print(text, expr, SYNTAX_OLD);
    if (strstr(text->str, " ? ") || strstr(text->str, "?:") || (!for_or && strstr(text->str, "||")))
        g_string_append_c(g_string_prepend_c(text, '('), ')');
    return g_string_free(text, FALSE);
}

bool draft_mentions(const Expr *expr, const char *attribute, Scope scope)
{
    g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
    Name name = name_intern(attribute);

    if (expr)
        expr_references(expr, references);
    for (guint i = 0; i < references->len; i++) {
        const Reference *reference = &g_array_index(references, Reference, i);
        if (name_equal(reference->name, name) && (reference->scope == scope || reference->scope == SCOPE_ANY))
            return true;
    }
    return false;
}

char *draft_unquote(const char *text)
{
    size_t length = strlen(text);

    return length > 1 && text[0] == '"' && text[length - 1] == '"' ? g_strndup(text + 1, length - 2) : g_strdup(text);
}

void draft_fail(Draft *draft, const Given *given, const char *format, ...)
{
    va_list arguments;

    if (draft->error)
        return;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!given)
        fail_at(&draft->error, &draft->statement, "%s", cause);
    else if (strlen(given->text) > LONGEST_QUOTATION || strchr(given->text, '\n'))
        fail_at(&draft->error, &given->origin, "%s: %s", given->name, cause);
    else
        fail_at(&draft->error, &given->origin, "%s = %s: %s", given->name, given->text, cause);
}

void draft_warn(Draft *draft, const Given *given, const char *format, ...)
{
    va_list arguments;
    g_autofree char *name = g_ascii_strdown(given->name, -1);

    if (!g_hash_table_add(draft->warned, g_strconcat(name, " ", format, NULL)))
        return;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(draft->warnings, sentence_at(&given->origin, "%s", sentence));
}

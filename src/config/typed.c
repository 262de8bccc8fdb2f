#include "config/typed.h"
#include "classad/eval.h"
#include "config/condition.h"
#include "config/predefined.h"
#include "config/text.h"

#include <float.h>

void typed_clear(Typed *typed)
{
    g_free(typed->string);
    g_clear_pointer(&typed->expr, expr_unref);
    g_strfreev(typed->list);
}

/* As in HTCondor, a number or a truth value may be written as an expression: $(DETECTED_CPUS) - 1. */
static Value evaluate(const char *text)
{
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_OLD, NULL);

    return expr ? expr_eval(expr, NULL, NULL, NULL) : (Value){.type = VALUE_ERROR};
}

static bool read_bool(const char *text, Typed *typed, GError **error)
{
    if (truth_parse(text, &typed->boolean))
        return true;

    g_auto(Value) value = evaluate(text);
    return value_to_bool(&value, &typed->boolean) || fail(error, "it must be true or false");
}

static bool read_number(const Setting *setting, const char *text, Typed *typed, GError **error)
{
    g_auto(Value) value = evaluate(text);

    if (!value_to_real(&value, &typed->real))
        return fail(error, "it must be a number, without a unit, or an expression that gives one (%s)", setting->help);
    if (typed->real >= setting->least && typed->real <= setting->most)
        return setting->type == SETTING_REAL || value_to_int(&value, &typed->integer);
    if (setting->most == DBL_MAX)
        return fail(error, "it must be a finite number of at least %.16g", setting->least);
    return fail(error, "it must be between %.16g and %.16g", setting->least, setting->most);
}

static bool read_choice(const Setting *setting, const char *text, Typed *typed, GError **error)
{
    g_auto(GStrv) choices = text_split_list(setting->choices);
    g_autofree char *listed = g_strjoinv(", ", choices);

    typed->string = g_ascii_strdown(text, -1);
    return g_strv_contains((const char *const *)choices, typed->string) || fail(error, "it must be one of %s", listed);
}

static bool convert(const Setting *setting, const char *text, Typed *typed, GError **error)
{
    switch (setting->type) {
    case SETTING_BOOL:
        return !*text || read_bool(text, typed, error);
    case SETTING_INT:
    case SETTING_REAL:
        return !*text || read_number(setting, text, typed, error);
    case SETTING_EXPR:
        typed->expr = *text ? expr_parse(text, SYNTAX_OLD, error) : NULL;
        return typed->expr || !*text;
    case SETTING_STRING:
    case SETTING_RAW:
        if (setting->choices)
            return read_choice(setting, text, typed, error);
        typed->string = *text ? g_strdup(text) : NULL;
        break;
    case SETTING_LIST:
        typed->list = text_split_list(text);
        break;
    }
    return true;
}

/* "" if there is no macro. NULL on error. */
static char *written_text(const MacroTable *table, const Setting *setting, const Macro *macro, GError **error)
{
    if (!macro)
        return g_strdup("");
    return setting->type == SETTING_RAW ? g_strdup(macro->value) : macro_value(table, macro, NULL, error);
}

bool typed_read(const MacroTable *table, const char *name, Typed *typed, GError **error)
{
    const Setting *setting = setting_find(name);
    const Macro *macro = macro_use(table, name_intern(name));
    g_autofree char *written = written_text(table, setting, macro, error);

    if (!written)
        return false;
    typed->is_set = macro && *written && !is_predefined(macro);
    typed->origin = macro ? macro->origin : default_origin;

    g_autofree char *text = *written ? g_strdup(written) : macro_expand(table, setting->preset, NULL, error);
    if (!text)
        return false;
    if (convert(setting, text, typed, error))
        return true;
    g_prefix_error(error, "%s is \"%.200s\"%s: ", macro ? name_text(macro->name) : name, text,
                   strchr(text, '#') ? " (a comment needs a line of its own)" : "");
    return error_locate(error, &typed->origin);
}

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
static bool read_bool(const char *text, Typed *typed, GError **error)
{
    if (truth_parse(text, &typed->boolean))
        return true;

    g_auto(Value) value = text_eval(text);
    return value_to_bool(&value, &typed->boolean) || fail(error, "it must be true or false");
}

static bool read_number(const Setting *setting, const char *text, Typed *typed, GError **error)
{
    g_auto(Value) value = text_eval(text);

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

/* Unlike macro_value, this does not mark the macro as used, so that the mark tells that another refers to it. */
static char *written_text(const MacroTable *table, const Setting *setting, const Macro *macro, GError **error)
{
    if (setting->type == SETTING_RAW)
        return g_strdup(macro->value);

    char *text = macro_expand(table, macro->value, NULL, error);
    return text ? g_strstrip(text) : NULL;
}

bool typed_read_default(const MacroTable *table, const Setting *setting, Typed *typed, GError **error)
{
    g_autofree char *text = macro_expand(table, setting->preset, NULL, error);

    *typed = (Typed){.setting = setting, .origin = default_origin};
    return text && convert(setting, text, typed, error);
}

bool typed_read(const MacroTable *table, const Setting *setting, const char *name, Typed *typed, GError **error)
{
    const Macro *macro = macro_find(table, name_intern(name));
    g_autofree char *text = written_text(table, setting, macro, error);

    if (!text)
        return error_locate(error, &macro->origin);
    *typed = (Typed){.setting = setting, .is_set = *text && !is_predefined(macro), .origin = macro->origin};
    if (*text ? convert(setting, text, typed, error) : typed_read_default(table, setting, typed, error))
        return true;
    g_prefix_error(error, "%s is \"%.200s\"%s: ", name_text(macro->name), *text ? text : setting->preset,
                   strchr(text, '#') ? " (a comment needs a line of its own)" : "");
    return error_locate(error, &macro->origin);
}

#include "config/expand.h"

struct Active {
    const Macro *macro;
    const Active *outer;
};

const Macro *expand_lookup(Expansion *expansion, const char *name)
{
    return macro_name_is_valid(name) ? macro_resolve(expansion->table, name_intern(name), &expansion->varies) : NULL;
}

static bool fail_cycle(const Expansion *expansion, const Macro *macro, GError **error)
{
    g_autoptr(GString) chain = g_string_new(name_text(macro->name));
    const Active *active = expansion->active;

    do {
        g_string_prepend(g_string_prepend(chain, " -> "), name_text(active->macro->name));
    } while (active->macro != macro && (active = active->outer));
    return fail(error, "%s is defined in terms of itself (%s)", name_text(macro->name), chain->str);
}

bool expand_macro(Expansion *expansion, const Macro *macro, GString *out, GError **error)
{
    Active self = {macro, expansion->active};

    if (macro->is_active)
        return fail_cycle(expansion, macro, error);
    expansion->active = &self;
    ((Macro *)macro)->is_active = true;
    bool expanded = expand_text(expansion, span_of(macro->value), out, error);
    ((Macro *)macro)->is_active = false;
    expansion->active = self.outer;
    return expanded;
}

/* $(NAME) and $(NAME:default). The name is expanded at the end of `out` and then taken back, to spare each reference
 * an allocation. */
static bool expand_reference(Expansion *expansion, const Call *call, GString *out, GError **error)
{
    size_t start = out->len;
    Span preset, written = span_split(call->body, ':', &preset);

    if (!expand_text(expansion, written, g_string_append(out, "$("), error))
        return false;

    const char *name = out->str + start + strlen("$(");
    if (!looks_like_name(name))
        return expand_text(expansion, (Span){written.end, call->whole.end}, out, error);

    bool is_dollar = g_ascii_strcasecmp(name, "DOLLAR") == 0;
    const Macro *macro = is_dollar ? NULL : expand_lookup(expansion, name);
    g_string_truncate(out, start);
    if (is_dollar)
        g_string_append_c(out, '$');
    else if (macro && *macro->value)
        return expand_macro(expansion, macro, out, error);
    else if (preset.start)
        return expand_text(expansion, preset, out, error);
    return true;
}

static bool expand_call(Expansion *expansion, const Call *call, GString *out, GError **error)
{
    if (!span_length(call->word))
        return expand_reference(expansion, call, out, error);
    if (!macro_function_exists(call->word)) {
        span_append(out, (Span){call->whole.start, call->word.end});
        return expand_text(expansion, (Span){call->word.end, call->whole.end}, out, error);
    }
    g_autoptr(GString) arguments = g_string_new(NULL);
    size_t before = out->len;
    return expand_text(expansion, call->body, arguments, error) &&
           macro_function_call(expansion, call->word, arguments->str, out, error) &&
           expand_charge(expansion, out->len - before, error);
}

static bool expand_calls(Expansion *expansion, Span text, GString *out, GError **error)
{
    CallSearch search;

    for (Call call; (search = call_find(text, &call, error)) == CALL_FOUND; text.start = call.whole.end) {
        span_append(out, (Span){text.start, call.whole.start});
        if (!expand_call(expansion, &call, out, error))
            return false;
    }
    span_append(out, text);
    return search == CALL_NONE;
}

/* The limit is on what is read, not on what is written: macros that double at each step may come to nothing. */
bool expand_charge(Expansion *expansion, size_t bytes, GError **error)
{
    expansion->bytes_read += bytes;
    if (expansion->bytes_read > MACRO_MAX_BYTES)
        return fail(error, "the macros expand to more than the limit of %d MiB", MACRO_MAX_BYTES >> 20);
    return !expansion->table || macro_table_charge(expansion->table, bytes, error);
}

bool expand_text(Expansion *expansion, Span text, GString *out, GError **error)
{
    if (!expand_charge(expansion, span_length(text), error))
        return false;
    if (expansion->depth > MACRO_MAX_DEPTH)
        return fail(error, "macros refer to macros deeper than the limit of %d", MACRO_MAX_DEPTH);
    expansion->depth++;
    bool expanded = expand_calls(expansion, text, out, error);
    expansion->depth--;
    return expanded;
}

static char *finish(const Expansion *expansion, GString *out, bool expanded, bool *varies)
{
    if (varies && expansion->varies)
        *varies = true;
    return g_string_free(out, !expanded);
}

char *macro_expand(const MacroTable *table, const char *text, bool *varies, GError **error)
{
    Expansion expansion = {.table = table};
    GString *out = g_string_new(NULL);

    return finish(&expansion, out, expand_text(&expansion, span_of(text), out, error), varies);
}

char *macro_value(const MacroTable *table, const Macro *macro, bool *varies, GError **error)
{
    Expansion expansion = {.table = table};
    GString *out = g_string_new(NULL);

    macro_resolve(table, macro->name, &expansion.varies); /* a queue variable can be a submit command itself */
    char *value = finish(&expansion, out, expand_macro(&expansion, macro, out, error), varies);
    if (!value) {
        error_locate(error, &macro->origin);
        return NULL;
    }
    return g_strstrip(value);
}

#include "job/match.h"
#include "classad/eval.h"
#include "classad/inspect.h"
#include "classad/print.h"
#include "job/secrets.h"

/* All of this is done on the server's loop, for text that a user wrote. */
enum { MOST_REFERENCES = 1000, LONGEST_EXPANSION = 8 << 20 };

static const char opening[] = "$$(";
static const char expansion_prefix[] = "MATCH_EXP_";

typedef struct {
    const Ad *job;
    const Ad *slot;
    Ad *records; /* MATCH_ attributes, which the job gets once everything has expanded */
    size_t references;
    size_t bytes;
} Matching;

static void record(const Matching *matching, const char *prefix, const char *name, Expr *expr)
{
    g_autofree char *attribute = g_strconcat(prefix, name, NULL);

    ad_set(matching->records, name_borrow(attribute), expr);
}

static bool expand_expression(const Matching *matching, const char *bracketed, GString *out)
{
    g_autofree char *text = g_strndup(bracketed + 1, strlen(bracketed) - 2);
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_OLD, NULL);
    g_auto(Value) value = expr ? expr_eval(expr, matching->job, matching->slot, NULL) : ERROR_VALUE;

    value_print_bare(out, &value);
    return value.type != VALUE_UNDEFINED && value.type != VALUE_ERROR;
}

static bool expand_attribute(const Matching *matching, char *name, GString *out)
{
    char *fallback = strchr(name, ':');

    if (fallback)
        *fallback++ = '\0';

    const Expr *expr = ad_lookup(matching->slot, name_borrow(name));
    if (!expr && !fallback)
        return false;

    g_auto(Value) value = expr ? expr_eval(expr, matching->slot, matching->job, NULL) : value_of_string(fallback);
    value_print_bare(out, &value);
    record(matching, "MATCH_", name, expr_new_value(&value));
    return true;
}

/* The parenthesis that closes a reference; NULL for what only looks like one, such as a shell's $$(a b). */
static const char *find_end(const char *body)
{
    const char *end = body;

    if (*body == '[')
        return (end = strstr(body, "])")) ? end + 1 : NULL;
    while (g_ascii_isalnum(*end) || *end == '_' || *end == '.')
        end++;
    return *end == ')' ? end : *end == ':' ? strchr(end, ')') : NULL;
}

static bool expand_reference(const Matching *matching, char *body, GString *out)
{
    if (g_ascii_strcasecmp(body, "DOLLARDOLLAR") == 0)
        return g_string_append(out, "$$");
    return *body == '[' ? expand_expression(matching, body, out) : expand_attribute(matching, body, out);
}

static Expr *expand_string(Matching *matching, const char *text, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (const char *start; (start = strstr(text, opening));) {
        const char *inside = start + strlen(opening);
        const char *end = find_end(inside);
        g_autofree char *body = end ? g_strndup(inside, end - inside) : NULL;
        g_string_append_len(out, text, (end ? start : inside) - text);
        text = end ? end + 1 : inside;
        if (body && !expand_reference(matching, body, out)) {
            fail(error, "Cannot expand $$ expression (%.200s).", body);
            return NULL;
        }
        if (++matching->references > MOST_REFERENCES || matching->bytes + out->len > LONGEST_EXPANSION) {
            fail(error, "Cannot expand more than %d $$ expressions, or to more than %d MiB.", MOST_REFERENCES,
                 LONGEST_EXPANSION >> 20);
            return NULL;
        }
    }
    matching->bytes += out->len;
    return expr_new_string(g_string_append(out, text)->str);
}

/* References can stand only within strings, so each string of the printed expression is expanded by itself. That
 * keeps a quote in a machine's attribute from ending it. */
static Expr *expand_strings(Matching *matching, const char *text, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);

    for (const char *start; (start = strchr(text, '"'));) {
        const char *end = start + 1;
        while (*end && *end != '"')
            end += end[0] == '\\' && end[1] ? 2 : 1;
        g_string_append_len(out, text, start - text);
        text = end + (*end != '\0');

        g_autofree char *quoted = g_strndup(start, text - start);
        g_autoptr(Expr) literal = expr_parse(quoted, SYNTAX_NEW, error);
        g_auto(Value) value = literal ? expr_eval(literal, NULL, NULL, NULL) : ERROR_VALUE;
        g_autoptr(Expr) expanded = literal ? expand_string(matching, value.string, error) : NULL;
        if (!expanded)
            return NULL;
        expr_print(out, expanded, SYNTAX_NEW);
    }
    return expr_parse(g_string_append(out, text)->str, SYNTAX_NEW, error);
}

/* Leaves the expression's text in `text` if it may hold a reference. The jobs of a cluster share their expressions,
 * so the latest that had none under each name is remembered, and not printed again. */
static bool has_reference(const Attribute *attribute, GString *text)
{
    static Expr *plain[256];
    Expr **latest = &plain[attribute->name.key % G_N_ELEMENTS(plain)];
    const char *name = name_text(attribute->name);
    Value value;

    if (*latest == attribute->expr ||
        (expr_as_literal(attribute->expr, &value) && (value.type != VALUE_STRING || !strstr(value.string, opening))))
        return false;
    if (g_str_has_prefix(name, "MATCH_") || g_str_has_prefix(name, "Kuntur"))
        return false;
    expr_print(g_string_truncate(text, 0), attribute->expr, SYNTAX_NEW);
    if (strstr(text->str, opening))
        return true;
    g_clear_pointer(latest, expr_unref);
    *latest = expr_ref(attribute->expr);
    return false;
}

static bool is_expansion(Name name, G_GNUC_UNUSED void *unused)
{
    return strncmp(name_text(name), expansion_prefix, strlen(expansion_prefix)) == 0;
}

/* An edit since the last start may have taken a reference out, and job_as_started must not bring its value back. */
static void forget_expansions(Ad *job, Ad *flat)
{
    size_t before = ad_size(job);

    ad_remove_if(job, is_expansion, NULL);
    if (ad_size(job) < before)
        ad_remove_if(flat, is_expansion, NULL);
}

Ad *job_expand_for_slot(Ad *job, const Ad *slot, GError **error)
{
    g_autoptr(Ad) flat = ad_flatten(job);
    g_autoptr(Ad) records = ad_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    Matching matching = {.job = job, .slot = slot, .records = records};

    for (size_t i = 0; i < ad_size(flat); i++) {
        const Attribute *attribute = ad_attribute(flat, i);
        if (!has_reference(attribute, text))
            continue;
        Expr *expanded = expand_strings(&matching, text->str, error);
        if (!expanded && secrets_include(attribute->name)) {
            g_clear_error(error);
            fail(error, "Cannot expand $$ expression in the job's environment.");
        }
        if (!expanded)
            return NULL;
        if (!expr_equal(expanded, attribute->expr))
            record(&matching, expansion_prefix, name_text(attribute->name), expr_ref(expanded));
        ad_set(flat, attribute->name, expanded);
    }
    forget_expansions(job, flat);
    if (ad_size(records)) {
        ad_update(job, records);
        ad_update(flat, records);
    }
    return g_steal_pointer(&flat);
}

Ad *job_as_started(const Ad *job)
{
    Ad *started = ad_new(job);

    for (size_t i = 0; i < ad_size(job); i++) {
        const Attribute *attribute = ad_attribute(job, i);
        if (is_expansion(attribute->name, NULL))
            ad_set(started, name_intern(name_text(attribute->name) + strlen(expansion_prefix)),
                   expr_ref(attribute->expr));
    }
    return started;
}

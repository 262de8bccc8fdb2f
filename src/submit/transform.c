#include "submit/transform.h"
#include "classad/inspect.h"
#include "classad/print.h"
#include "job/attr.h"
#include "submit/iteration.h"
#include "submit/rule.h"

#include <stdio.h>

enum { MOST_COPIES = 100000 };

static const char attribute_prefix[] = "MY.";

struct Transform {
    char *text;
    char *source;
    const MacroTable *macros;
    Expr *requirements;      /* NULL if it takes every ad */
    char *iteration;         /* its TRANSFORM statement as a queue statement; NULL if that has no arguments */
    unsigned iteration_line; /* where that stands */
    bool is_erratic;         /* its macros may throw dice */
};

/* A first reading of a transform, which obeys nothing and so sees every branch. */
typedef struct {
    Transform *transform;
    TransformUse use;
    MacroReader *reader;
    GString *conditions; /* the lines from `if` to `endif` alone, each in its place */
    unsigned lines;      /* in that text */
} Survey;

void transform_free(Transform *transform)
{
    g_free(transform->text);
    g_free(transform->source);
    g_clear_pointer(&transform->requirements, expr_unref);
    g_free(transform->iteration);
    g_free(transform);
}

static MacroReader *open_text(const Transform *transform, MacroTable *macros, GPtrArray *warnings, GError **error)
{
    return macro_reader_new(macros, DIALECT_TRANSFORM, transform->text, transform->source, warnings, error);
}

/* The pattern is a literal, and is compiled once. */
static bool matches(const char *pattern, const char *text)
{
    static GHashTable *compiled;

    if (!compiled)
        compiled = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, (char *)pattern, g_regex_new(pattern, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL));
    return g_regex_match(g_hash_table_lookup(compiled, pattern), text, 0, NULL);
}

/* As in HTCondor, REQUIREMENTS holds wherever it stands, the last one wins, and it has no macros. */
static bool survey_rule(const Survey *survey, const Statement *line, GError **error)
{
    Transform *transform = survey->transform;
    g_auto(Rule) rule = {0};

    if (!rule_read(line, &rule, error))
        return false;
    if (rule.kind == RULE_REQUIREMENTS) {
        g_clear_pointer(&transform->requirements, expr_unref);
        transform->requirements = expr_parse(rule.value, SYNTAX_OLD, error);
        return transform->requirements || error_locate(error, &line->origin);
    }
    if (rule.kind != RULE_TRANSFORM || !*rule.value || g_str_equal(rule.value, "1"))
        return survey->use == TRANSFORM_FOR_TOOL || rule_check(&rule, error);
    transform->iteration = g_strconcat("queue ", rule.value, NULL);
    transform->iteration_line = line->origin.line;
    return survey->use == TRANSFORM_FOR_TOOL ||
           fail_at(error, &line->origin, "a job cannot be turned into several; remove what follows TRANSFORM");
}

static void survey_condition(Survey *survey, const Statement *line)
{
    g_autofree char *sample = rule_sample_text(line->text, "1");

    for (; survey->lines + 1 < line->origin.line; survey->lines++)
        g_string_append_c(survey->conditions, '\n');
    g_string_append(survey->conditions, sample ? sample : matches("^if", line->text) ? "if true" : "elif true");
}

static bool skip_block(const Survey *survey, const Statement *opening, GError **error)
{
    g_autofree char *tag = g_strstrip(g_strdup(strstr(opening->text, "@=") + strlen("@=")));

    for (Statement line; macro_reader_line(survey->reader, &line);) {
        if (*line.text == '@' && g_str_equal(line.text + 1, tag))
            return true;
    }
    return fail_at(error, &opening->origin, "this value never ends; close it with a line `@%s`", tag);
}

static bool survey_line(Survey *survey, const Statement *line, GError **error)
{
    if (matches("^[^\\s=]+\\s*@=", line->text))
        return skip_block(survey, line, error);
    if (matches("^([^\\s=]+\\s*=|(@?include|use|error|warning)\\b)", line->text))
        return true;
    if (!matches("^(if|elif|else|endif)\\b", line->text))
        return survey_rule(survey, line, error);
    survey_condition(survey, line);
    return true;
}

static bool survey_text(Transform *transform, TransformUse use, GError **error)
{
    g_autoptr(MacroTable) macros = macro_table_new(transform->macros);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(MacroReader) reader = open_text(transform, macros, warnings, error);
    g_autoptr(GString) conditions = g_string_new(NULL);
    Survey survey = {transform, use, reader, conditions, 0};

    if (!reader)
        return false;
    for (Statement line; !transform->iteration && macro_reader_line(reader, &line);) {
        if (!survey_line(&survey, &line, error))
            return false;
    }

    g_autoptr(MacroReader) outline =
        macro_reader_new(macros, DIALECT_TRANSFORM, conditions->str, transform->source, warnings, error);
    return outline && macro_reader_finish(outline, error);
}

Transform *transform_new(const char *text, const char *source, const MacroTable *macros, TransformUse use,
                         GError **error)
{
    g_autoptr(Transform) transform = g_new(Transform, 1);

    *transform = (Transform){.text = g_strdup(text), .source = g_strdup(source), .macros = macros};

    g_autofree char *expanded = macro_expand(macros, text, &transform->is_erratic, NULL);
    transform->is_erratic |= !expanded;
    return survey_text(transform, use, error) ? g_steal_pointer(&transform) : NULL;
}

Transform *transform_from_config(const Config *config, const char *name, const MacroTable *macros, TransformUse use,
                                 GError **error)
{
    g_autofree char *setting = g_strconcat("JOB_TRANSFORM_", name, NULL);
    const Macro *macro = macro_use(config_macros(config), name_intern(setting));

    if (!macro) {
        fail(error, "there is no transform %s; define %s, or correct the name", name, setting);
        return NULL;
    }

    g_autofree char *source = g_strdup_printf("%s:%u: %s", macro->origin.file, macro->origin.line, setting);
    return transform_new(macro->value, source, macros, use, error);
}

/* A string comes without its quotes. */
static char *supply_attribute(const char *macro, void *rewrite)
{
    if (g_ascii_strncasecmp(macro, attribute_prefix, strlen(attribute_prefix)) != 0)
        return NULL;

    const Expr *expr = rewrite_touch(rewrite, name_intern(macro + strlen(attribute_prefix)));
    Value value;
    if (!expr)
        return NULL;
    if (expr_as_literal(expr, &value) && value.type == VALUE_STRING)
        return g_strdup(value.string);

    GString *text = g_string_new(NULL);
    expr_print(text, expr, SYNTAX_OLD);
    return g_string_free(text, FALSE);
}

static bool obey_or_skip(const Rule *rule, MacroTable *macros, Rewrite *rewrite, GError **error)
{
    g_autoptr(GError) fault = NULL;

    if (rule_obey(rule, macros, rewrite, &fault))
        return true;
    error_locate(&fault, &rule->origin);
    if (rewrite->is_binding && rule->subject && g_ascii_strcasecmp(rule->subject, name_text(ATTR(Requirements))) == 0)
        return fail(error, "%s", fault->message);
    sentences_add(rewrite->faults, g_strdup(fault->message));
    return true;
}

static bool obey_rules(const Transform *transform, const MacroTable *outer, Rewrite *rewrite, GError **error)
{
    g_autoptr(MacroTable) macros = macro_table_new(outer);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new();
    g_autoptr(GError) mistake = NULL;
    g_autoptr(MacroReader) reader = open_text(transform, macros, warnings, &mistake);

    macro_table_set_supplier(macros, supply_attribute, rewrite);
    rewrite->is_erratic |= transform->is_erratic;
    for (Statement statement; reader && macro_reader_next(reader, &statement, &mistake);) {
        g_auto(Rule) rule = {0};
        if (!rule_read(&statement, &rule, &mistake) || (rule.kind == RULE_TRANSFORM && transform->iteration) ||
            !obey_or_skip(&rule, macros, rewrite, &mistake))
            break;
    }
    for (guint i = 0; i < warnings->len; i++)
        sentences_add(rewrite->faults, warnings->pdata[i]);
    return !mistake || fail(error, "%s", mistake->message);
}

static bool selects(const Transform *transform, Rewrite *rewrite)
{
    g_auto(Value) value =
        transform->requirements ? rewrite_eval(rewrite, transform->requirements) : value_of_bool(true);
    bool holds;

    return value_to_bool(&value, &holds) && holds;
}

bool transform_apply(const Transform *transform, Rewrite *rewrite, GError **error)
{
    return !selects(transform, rewrite) || obey_rules(transform, transform->macros, rewrite, error);
}

/* A list of items may go on below the statement. */
static Iteration *read_iteration(const Transform *transform, MacroTable *macros, GPtrArray *warnings, GError **error)
{
    g_autoptr(MacroReader) reader = open_text(transform, macros, warnings, error);
    Statement line = {0};

    while (reader && line.origin.line < transform->iteration_line && macro_reader_line(reader, &line))
        line.text = transform->iteration;
    return reader ? iteration_read(&line, reader, macros, warnings, error) : NULL;
}

static bool add_copies(const Transform *transform, const Rewrite *model, GPtrArray *copies, GError **error)
{
    g_autoptr(MacroTable) macros = macro_table_new(transform->macros);
    g_autoptr(Iteration) iteration = read_iteration(transform, macros, model->faults, error);
    char row_text[16];
    char step_text[16];

    if (iteration && iteration_size(iteration) > MOST_COPIES) {
        return fail_at(error, &(Origin){transform->source, transform->iteration_line},
                       "this makes more copies of an ad than the limit of %d", MOST_COPIES);
    }
    macro_set_live(macros, name_intern("Iterating"), "1");
    macro_set_live(macros, name_intern("Row"), row_text);
    macro_set_live(macros, name_intern("ItemIndex"), row_text);
    macro_set_live(macros, name_intern("Step"), step_text);
    for (guint row; iteration && iteration_next_row(iteration, &row);) {
        for (int step = 0; step < iteration_steps(iteration); step++) {
            g_autoptr(Rewrite) rewrite = rewrite_new(model->ad, model->faults);
            snprintf(row_text, sizeof row_text, "%u", row);
            snprintf(step_text, sizeof step_text, "%d", step);
            if (!obey_rules(transform, macros, rewrite, error))
                return false;
            g_ptr_array_add(copies, ad_ref(rewrite->ad));
        }
    }
    return iteration;
}

bool transform_multiply(const Transform *transform, const Ad *ad, GPtrArray *copies, GPtrArray *faults, GError **error)
{
    g_autoptr(Rewrite) rewrite = rewrite_new(ad, faults);

    if (transform->iteration && selects(transform, rewrite))
        return add_copies(transform, rewrite, copies, error);
    if (!transform_apply(transform, rewrite, error))
        return false;
    g_ptr_array_add(copies, ad_ref(rewrite->ad));
    return true;
}

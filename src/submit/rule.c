#include "submit/rule.h"
#include "classad/eval.h"
#include "classad/print.h"

#define BLANKS " \t"

static const struct {
    const char *keyword;
    const char *form; /* of what follows it */
} kinds[] = {
    [RULE_SET] = {"SET", "ATTRIBUTE EXPRESSION"},
    [RULE_DEFAULT] = {"DEFAULT", "ATTRIBUTE EXPRESSION"},
    [RULE_EVALSET] = {"EVALSET", "ATTRIBUTE EXPRESSION"},
    [RULE_EVALMACRO] = {"EVALMACRO", "NAME EXPRESSION"},
    [RULE_COPY] = {"COPY", "ATTRIBUTE|/PATTERN/ NEW_NAME"},
    [RULE_RENAME] = {"RENAME", "ATTRIBUTE|/PATTERN/ NEW_NAME"},
    [RULE_DELETE] = {"DELETE", "ATTRIBUTE|/PATTERN/"},
    [RULE_NAME] = {"NAME", "NAME"},
    [RULE_REQUIREMENTS] = {"REQUIREMENTS", "EXPRESSION"},
    [RULE_UNIVERSE] = {"UNIVERSE", "NAME"},
    [RULE_TRANSFORM] = {"TRANSFORM", ""},
};

static bool takes_expression(const Rule *rule)
{
    return rule->kind <= RULE_EVALMACRO;
}

/* Letters after a pattern, as in /x/i, change nothing: attribute names have no case. */
static bool read_subject(Rule *rule)
{
    const char *text = rule->value;
    const char *end = text + strcspn(text, BLANKS "=,");

    rule->is_pattern = *text == '/' && !takes_expression(rule);
    if (rule->is_pattern && !(end = strchr(++text, '/')))
        return false;
    rule->subject = g_strndup(text, end - text);
    end += strcspn(end, BLANKS "=,");
    end += strspn(end, BLANKS);
    end += *end == '=' || *end == ',';
    rule->value = end + strspn(end, BLANKS);
    return *rule->subject;
}

bool rule_read(const Statement *statement, Rule *rule, GError **error)
{
    size_t length = strcspn(statement->text, BLANKS);
    g_autofree char *keyword = g_ascii_strup(statement->text, (gssize)length);

    while (rule->kind < RULE_TRANSFORM && !g_str_equal(keyword, kinds[rule->kind].keyword))
        rule->kind++;
    if (!g_str_equal(keyword, kinds[rule->kind].keyword)) {
        return fail_at(error, &statement->origin, "\"%.80s\" is not a rule; %s", statement->text,
                       *keyword == '[' ? "a transform is no longer written as a ClassAd, so put `SET X 1` for set_X = 1"
                                       : "begin it with SET, DEFAULT, EVALSET, EVALMACRO, COPY, RENAME, DELETE or "
                                         "REQUIREMENTS, or write NAME = value");
    }
    rule->origin = statement->origin;
    rule->value = statement->text + length + strspn(statement->text + length, BLANKS);
    if ((rule->kind > RULE_DELETE || read_subject(rule)) &&
        (*rule->value || rule->kind == RULE_DELETE || rule->kind == RULE_TRANSFORM))
        return true;
    return fail_at(error, &rule->origin, "\"%.80s\" is not complete; write %s %s", statement->text, keyword,
                   kinds[rule->kind].form);
}

void rule_clear(Rule *rule)
{
    g_free(rule->subject);
}

char *rule_sample_text(const char *text, const char *filler)
{
    g_autoptr(GRegex) attribute = g_regex_new("\\$\\(MY\\.\\w+(:[^()$]*)?\\)", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *sample = g_regex_replace_literal(attribute, text, -1, 0, filler, 0, NULL);

    return g_regex_match_simple("\\$\\w*\\(", sample, G_REGEX_RAW, 0) ? NULL : g_steal_pointer(&sample);
}

static GRegex *compile(const Rule *rule, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *pattern = g_regex_new(rule->subject, G_REGEX_RAW | G_REGEX_CASELESS, 0, &cause);

    if (!pattern)
        fail(error, "%s", cause->message);
    return pattern;
}

static bool check_name(const char *name, GError **error)
{
    return (macro_name_is_valid(name) && !g_ascii_isdigit(*name) && !strchr(name, '.')) ||
           fail(error, "\"%.80s\" is not a name for an attribute; use letters, digits and _", name);
}

static bool may_parse(const char *text, const char *filler, GError **error)
{
    g_autofree char *sample = rule_sample_text(text, filler);
    g_autoptr(Expr) expr = sample ? expr_parse(sample, SYNTAX_OLD, error) : NULL;

    return !sample || expr;
}

bool rule_check(const Rule *rule, GError **error)
{
    g_autoptr(GRegex) pattern = NULL;
    bool sound = true;

    if (rule->is_pattern)
        sound = (pattern = compile(rule, error)) != NULL;
    else if (rule->subject && rule->kind != RULE_EVALMACRO && !strchr(rule->subject, '$'))
        sound = check_name(rule->subject, error);
    if (sound && takes_expression(rule))
        sound = may_parse(rule->value, "1", NULL) || may_parse(rule->value, "x", error);
    return sound || error_locate(error, &rule->origin);
}

/* An ad's text must not be taken for macros. */
static bool set_macro(const Rule *rule, MacroTable *macros, const char *name, const Value *value, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    value_print_bare(text, value);
    g_string_replace(text, "$", "$(DOLLAR)", 0);
    return macro_set(macros, name, text->str, &rule->origin, error);
}

static bool assign(const Rule *rule, MacroTable *macros, const char *subject, Rewrite *rewrite, GError **error)
{
    if (rule->kind != RULE_EVALMACRO && !check_name(subject, error))
        return false;
    if (rule->kind == RULE_DEFAULT && rewrite_touch(rewrite, name_intern(subject)))
        return true;

    g_autofree char *text = macro_expand(macros, rule->value, NULL, error);
    g_autoptr(Expr) expr = text ? expr_parse(text, SYNTAX_OLD, error) : NULL;
    if (!expr)
        return false;

    bool evaluates = rule->kind == RULE_EVALSET || rule->kind == RULE_EVALMACRO;
    g_auto(Value) value = evaluates ? rewrite_eval(rewrite, expr) : UNDEFINED_VALUE;
    if (rule->kind == RULE_EVALMACRO)
        return set_macro(rule, macros, subject, &value, error);
    rewrite_touch(rewrite, name_intern(subject));
    ad_set(rewrite->ad, name_intern(subject), evaluates ? expr_new_value(&value) : expr_ref(expr));
    return true;
}

/* What a COPY, RENAME or DELETE does. It is done all at once, since each change alone would move the whole ad. */
typedef struct {
    GHashTable *removed; /* the keys of names */
    GArray *added;       /* of Attribute */
} Moves;

/* The attribute may be missing. */
static bool plan_move(const Rule *rule, const Attribute *source, const char *new_name, Rewrite *rewrite,
                      const Moves *moves, GError **error)
{
    rewrite_touch(rewrite, source->name);
    if (!source->expr)
        return true;
    if (rule->kind != RULE_DELETE && !check_name(new_name, error))
        return false;
    if (rule->kind != RULE_COPY)
        g_hash_table_add(moves->removed, GUINT_TO_POINTER(source->name.key));
    if (rule->kind != RULE_DELETE) {
        Attribute copy = {name_borrow(new_name), expr_ref(source->expr)};
        rewrite_touch(rewrite, copy.name);
        g_array_append_val(moves->added, copy);
    }
    return true;
}

static bool plan_moves(const Rule *rule, const char *subject, const char *new_names, Rewrite *rewrite,
                       const Moves *moves, GError **error)
{
    if (!rule->is_pattern) {
        Name name = name_borrow(subject);
        return plan_move(rule, &(Attribute){name, (Expr *)ad_lookup(rewrite->ad, name)}, new_names, rewrite, moves,
                         error);
    }
    g_autoptr(GRegex) pattern = compile(rule, error);
    g_autoptr(GArray) attributes = ad_sorted_attributes(rewrite->ad);
    for (guint i = 0; pattern && i < attributes->len; i++) {
        const Attribute *source = &g_array_index(attributes, Attribute, i);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, name_text(source->name), 0, &match))
            continue;
        g_autofree char *new_name = g_match_info_expand_references(match, new_names, NULL);
        if (!plan_move(rule, source, new_name ? new_name : new_names, rewrite, moves, error))
            return false;
    }
    return pattern;
}

static bool is_removed(Name name, void *removed)
{
    return g_hash_table_contains(removed, GUINT_TO_POINTER(name.key));
}

static bool obey_on(const Rule *rule, MacroTable *macros, const char *subject, Rewrite *rewrite, GError **error)
{
    if (takes_expression(rule))
        return assign(rule, macros, subject, rewrite, error);

    g_autofree char *new_names = macro_expand(macros, rule->value, NULL, error);
    g_autoptr(GHashTable) removed = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) added = attributes_new();
    if (!new_names || !plan_moves(rule, subject, new_names, rewrite, &(Moves){removed, added}, error))
        return false;
    if (g_hash_table_size(removed))
        ad_remove_if(rewrite->ad, is_removed, removed);
    ad_set_all(rewrite->ad, added);
    return true;
}

bool rule_obey(const Rule *rule, MacroTable *macros, Rewrite *rewrite, GError **error)
{
    if (rule->kind == RULE_UNIVERSE)
        return fail(error, "UNIVERSE has no effect outside a job router; test JobUniverse in REQUIREMENTS");
    if (!rule->subject)
        return true;

    g_autofree char *subject =
        rule->is_pattern ? g_strdup(rule->subject) : macro_expand(macros, rule->subject, NULL, error);
    if (subject && obey_on(rule, macros, subject, rewrite, error))
        return true;
    g_prefix_error(error, "%s %s: ", kinds[rule->kind].keyword, rule->subject);
    return false;
}

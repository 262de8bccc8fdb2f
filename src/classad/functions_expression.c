/* Functions that treat expressions as data. */
#include "classad/function.h"
#include "classad/pattern.h"
#include "classad/print.h"
#include "classad/wildcard.h"

enum { PARSING_STEPS = 2 }; /* for each byte, since one can become a node */

static Value eval(const Call *call)
{
    const char *text = call->args[0].string;

    if (!evaluation_spend(call->evaluation, PARSING_STEPS * strlen(text)))
        return ERROR_VALUE;
    if (!call->evaluation->names_mark)
        call->evaluation->names_mark = names_mark();

    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_NEW, NULL);
    return expr ? evaluation_run(call->evaluation, expr, call->context) : ERROR_VALUE;
}

static const Expr *first_argument(const Call *call)
{
    return call->node->operands[0].expr;
}

static bool is_name(const Expr *expr)
{
    return expr->kind == EXPR_NAME || expr->kind == EXPR_SCOPED_NAME;
}

static bool names_target(const Expr *expr)
{
    return expr->kind == EXPR_SCOPED_NAME && name_reserved(node_of(expr)->prefix) == RESERVED_TARGET;
}

/* The expression of the attribute that the first argument names in the ad at hand, or NULL. */
static const Expr *named_attribute(const Call *call)
{
    const Expr *name = first_argument(call);

    return names_target(name) ? NULL : ad_lookup(call->context->ad, node_of(name)->name);
}

static Value unparse(const Call *call)
{
    if (!is_name(first_argument(call)))
        return ERROR_VALUE;

    g_autoptr(GString) text = g_string_new(NULL);
    const Expr *expr = named_attribute(call);
    if (expr && evaluation_spend_on(call->evaluation, expr))
        expr_print(text, expr, SYNTAX_NEW);
    return value_of_text(text->str, text->len);
}

/* A search for the names that an ad lacks, through the attributes that it has. */
typedef struct {
    const Ad *ad;
    GHashTable *followed; /* keys of names */
    GPtrArray *queue;     /* of Expr, borrowed */
    GTree *missing;       /* a set of text such as "Memory" or "Gpu.Count" */
} Survey;

static void survey_names(const Survey *survey, const Expr *expr)
{
    const Expr *base = expr->kind == EXPR_SELECT ? expr_child(expr, 0) : expr;

    if (!is_name(base)) {
        for (size_t i = 0; i < expr_child_count(expr); i++)
            survey_names(survey, expr_child(expr, i));
        return;
    }
    Name name = node_of(base)->name;
    const Expr *own = names_target(base) ? NULL : ad_lookup(survey->ad, name);
    const char *field = base != expr ? name_text(node_of(expr)->name) : NULL;
    if (own && g_hash_table_add(survey->followed, GUINT_TO_POINTER(name.key)))
        g_ptr_array_add(survey->queue, (Expr *)own);
    if (!own && name_reserved(name) == RESERVED_NONE)
        g_tree_insert(survey->missing, g_strjoin(".", name_text(name), field, NULL), NULL);
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return g_ascii_strcasecmp(a, b);
}

static GTree *find_missing_names(const Call *call, const Expr *expr)
{
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    Survey survey = {call->context->ad, followed, queue, g_tree_new_full(compare_names, NULL, g_free, NULL)};

    g_ptr_array_add(queue, (Expr *)expr);
    for (guint i = 0; i < queue->len && evaluation_spend_on(call->evaluation, queue->pdata[i]); i++)
        survey_names(&survey, queue->pdata[i]);
    return survey.missing;
}

static Value unresolved(const Call *call)
{
    if (!is_name(first_argument(call)))
        return ERROR_VALUE;
    if (!named_attribute(call))
        return UNDEFINED_VALUE;

    g_autoptr(GTree) missing = find_missing_names(call, named_attribute(call));
    g_autoptr(Pattern) pattern = call->count > 1 ? pattern_get(call->evaluation, call->args[1].string, "i") : NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    if (call->count > 1 && !pattern)
        return ERROR_VALUE;
    for (GTreeNode *node = g_tree_node_first(missing); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);
        if (pattern && pattern_matches(call->evaluation, pattern, name))
            return value_of_bool(true);
        g_string_append_printf(names, "%s%s", names->len ? "," : "", name);
    }
    return pattern ? value_of_bool(false) : value_of_text(names->str, names->len);
}

/* Unlike other nested ads, this one falls back on the other party: a job's RequireGPUs reads a machine's GPU, and
 * also the job. */
static Value evaluate_in_item(const Call *call, const Value *item)
{
    if (item->type != VALUE_AD)
        return item->type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;

    const Expr *named = evaluation_resolve(call->evaluation, first_argument(call), call->context);
    const AdContext *other = evaluation_target(call->evaluation, item->context);
    const AdContext *context = evaluation_enter(call->evaluation, item->ad, item->context->outer, other);
    return evaluation_run(call->evaluation, named ? named : first_argument(call), context);
}

static Value eval_in_each_context(const Call *call)
{
    g_autoptr(GArray) results = operands_new();

    for (size_t i = 0; evaluation_has_item(call->evaluation, &call->args[1], i); i++) {
        g_auto(Value) item = evaluation_item(call->evaluation, &call->args[1], i);
        items_add(call->evaluation, results, evaluate_in_item(call, &item));
    }
    return value_of_items(results);
}

static bool is_wildcard(const Value *item)
{
    return item->type == VALUE_AD && ad_lookup(item->ad, name_intern(WILDCARD_ATTRIBUTE));
}

static Value count_matches(const Call *call)
{
    const Value *list = &call->args[1];
    int64_t count = 0;

    if (list->type != VALUE_LIST)
        return list->type == VALUE_UNDEFINED ? value_of_int(0) : ERROR_VALUE;
    for (size_t i = 0; evaluation_has_item(call->evaluation, list, i); i++) {
        g_auto(Value) item = evaluation_item(call->evaluation, list, i);
        g_auto(Value) result = is_wildcard(&item) ? value_of_bool(true) : evaluate_in_item(call, &item);
        bool truth;
        count += value_to_bool(&result, &truth) && truth;
    }
    return value_of_int(count);
}

const Function expression_functions[] = {
    {"eval", "t", .body = eval, .reads = READS_UNNAMED},
    {"unparse", "e", .body = unparse},
    {"unresolved", "e|s", .body = unresolved},
    {"evalInEachContext", "el", UNDEFINED_SPREADS, .body = eval_in_each_context},
    {"countMatches", "ev", .body = count_matches},
    {0},
};

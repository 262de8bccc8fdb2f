/* Functions that measure and search lists, or cut strings into them. */
#include "classad/function.h"

static Value size(const Call *call)
{
    const Value *value = &call->args[0];

    if (value->type == VALUE_STRING)
        return value_of_int((int64_t)strlen(value->string));
    if (value->type == VALUE_LIST)
        return value_of_int((int64_t)value_list_size(value));
    if (value->type != VALUE_AD)
        return value->type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;

    g_autoptr(Ad) flat = ad_flatten(value->ad);
    evaluation_spend(call->evaluation, ad_size(flat));
    return value_of_int((int64_t)ad_size(flat));
}

static Value compare_item(const Call *call, const Value *list, size_t index, Operator op, const Value *other)
{
    g_auto(Value) item = evaluation_item(call->evaluation, list, index);

    return evaluation_apply(call->evaluation, op, &item, other);
}

static bool is_true(Value value)
{
    return value.type == VALUE_BOOL && value.boolean;
}

/* The variant is the operator that compares. */
static Value member(const Call *call)
{
    const Value *sought = &call->args[0];
    const Value *list = &call->args[1];

    if (list->type == VALUE_UNDEFINED || (sought->type == VALUE_UNDEFINED && call->variant == OP_EQUAL))
        return UNDEFINED_VALUE;
    if (list->type != VALUE_LIST || sought->type == VALUE_LIST || sought->type == VALUE_AD ||
        (sought->type == VALUE_ERROR && call->variant == OP_EQUAL))
        return ERROR_VALUE;
    for (size_t i = 0; evaluation_has_item(call->evaluation, list, i); i++) {
        if (is_true(compare_item(call, list, i, call->variant, sought)))
            return value_of_bool(true);
    }
    return value_of_bool(false);
}

static Operator find_comparison(const char *text)
{
    for (Operator op = OP_EQUAL; operator_compares(op); op++) {
        if (g_str_equal(operator_text(op, SYNTAX_NEW), text))
            return op;
    }
    return OP_NONE;
}

/* The variant is the outcome for one item that settles the whole: true for any, false for all. */
static Value compare_each(const Call *call)
{
    Operator op = find_comparison(call->args[0].string);
    const Value *list = &call->args[1];

    if (!op || list->type != VALUE_LIST)
        return op && list->type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;
    for (size_t i = 0; evaluation_has_item(call->evaluation, list, i); i++) {
        Value outcome = compare_item(call, list, i, op, &call->args[2]);
        if (outcome.type == VALUE_ERROR)
            return ERROR_VALUE;
        if (is_true(outcome) == call->variant)
            return value_of_bool(call->variant);
    }
    return value_of_bool(!call->variant);
}

/* In a run of separators, only one that comes twice and is not a blank encloses an empty item: "a, b" has two
 * items, and "a, ,b" three. */
static Value split(const Call *call)
{
    g_autoptr(GArray) items = operands_new();
    ByteSet separators = byte_set(call_string(call, 1, ", \t"));
    char last_separator = 0;

    for (const char *at = call->args[0].string; *at && evaluation_spend(call->evaluation, 1);) {
        size_t length = byte_set_distance(&separators, at);
        if (length || *at == last_separator)
            items_add(call->evaluation, items, value_of_text(at, length));
        if (length || !g_ascii_isspace(*at))
            last_separator = length ? '\0' : *at;
        at += MAX(length, 1);
    }
    return value_of_items(items);
}

/* The variant is which of the two a name without an @ is. */
static Value split_name(const Call *call)
{
    g_auto(GStrv) parts = g_strsplit(call->args[0].string, "@", 2);
    g_autoptr(GArray) items = operands_new();

    for (int i = 0; i < 2; i++) {
        const char *alone = i == call->variant ? call->args[0].string : "";
        items_add(call->evaluation, items, value_of_string(g_strv_length(parts) == 2 ? parts[i] : alone));
    }
    return value_of_items(items);
}

const Function list_functions[] = {
    {"size", "v", .body = size},
    {"member", "vv", .body = member, .variant = OP_EQUAL},
    {"identicalMember", "vv", .body = member, .variant = OP_IS},
    {"anyCompare", "svv", UNDEFINED_IN_TURN, compare_each, .variant = true},
    {"allCompare", "svv", UNDEFINED_IN_TURN, compare_each, .variant = false},
    {"split", "s|s", .body = split},
    {"splitUserName", "s", .body = split_name, .variant = 0},
    {"splitSlotName", "s", .body = split_name, .variant = 1},
    {0},
};

/* Functions that search with a regular expression, which is always their first argument. */
#include "classad/function.h"
#include "classad/pattern.h"

enum { KEEPS_REST = 1 << 0, EVERY_MATCH = 1 << 1 };

static Pattern *pattern_of(const Call *call, size_t options_index)
{
    return pattern_get(call->evaluation, call->args[0].string, call_string(call, options_index, ""));
}

static Value regexp(const Call *call)
{
    g_autoptr(Pattern) pattern = pattern_of(call, 2);

    return pattern ? value_of_bool(pattern_matches(call->evaluation, pattern, call->args[1].string)) : ERROR_VALUE;
}

static Value regexp_member(const Call *call)
{
    g_autoptr(Pattern) pattern = pattern_of(call, 2);
    const Value *list = &call->args[1];
    Value result = value_of_bool(false);

    for (size_t i = 0; evaluation_has_item(call->evaluation, list, i); i++) {
        g_auto(Value) item = evaluation_item(call->evaluation, list, i);
        if (item.type == VALUE_UNDEFINED)
            result = UNDEFINED_VALUE;
        else if (item.type != VALUE_STRING || !pattern)
            return ERROR_VALUE;
        else if (pattern_matches(call->evaluation, pattern, item.string))
            return value_of_bool(true);
    }
    return result;
}

static Value string_list_regexp_member(const Call *call)
{
    g_autoptr(GPtrArray) items = string_list_split(call, 1, 2);
    g_autoptr(Pattern) pattern = pattern_of(call, 3);

    if (!items->len)
        return UNDEFINED_VALUE;
    if (!pattern)
        return ERROR_VALUE;
    for (guint i = 0; i < items->len; i++) {
        if (pattern_matches(call->evaluation, pattern, items->pdata[i]))
            return value_of_bool(true);
    }
    return value_of_bool(false);
}

static Value replace(const Call *call)
{
    g_autoptr(Pattern) pattern = pattern_of(call, 3);
    const char *options = call_string(call, 3, "");
    Substitute substitute = {
        .text = call->args[2].string,
        .keeps_rest = call->variant & KEEPS_REST || strpbrk(options, "fF"),
        .every_match = call->variant & EVERY_MATCH || strpbrk(options, "gG"),
    };

    return pattern ? pattern_substitute(call->evaluation, pattern, call->args[1].string, &substitute) : ERROR_VALUE;
}

const Function regexp_functions[] = {
    {"regexp", "ss|s", UNDEFINED_YIELDS, .body = regexp},
    {"regexpMember", "sl|s", UNDEFINED_YIELDS, .body = regexp_member},
    {"stringList_regexpMember", "ss|ss", .body = string_list_regexp_member},
    {"regexps", "sss|s", UNDEFINED_YIELDS, .body = replace},
    {"replace", "sss|s", UNDEFINED_YIELDS, replace, .variant = KEEPS_REST},
    {"replaceAll", "sss|s", UNDEFINED_YIELDS, replace, .variant = KEEPS_REST | EVERY_MATCH},
    {0},
};

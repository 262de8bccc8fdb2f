/* Functions that build, cut and compare strings. They count bytes, and know the case of ASCII letters only. */
#include "classad/function.h"

static Value concatenate(const Call *call)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < call->count; i++)
        g_string_append(text, call->args[i].string);
    return value_of_text(text->str, text->len);
}

/* The parts are a list's items, or else the arguments after the first. Those that are undefined are left out. */
static Value join_parts(const Call *call, const GString *separator, const Value *list)
{
    size_t count = list ? value_list_size(list) : call->count - 1;
    g_autoptr(GString) text = g_string_new(NULL);
    size_t joined = 0;

    for (size_t i = 0; i < count; i++) {
        g_auto(Value) part = list ? evaluation_item(call->evaluation, list, i) : value_copy(&call->args[i + 1]);
        if (part.type == VALUE_UNDEFINED)
            continue;
        if (joined++)
            g_string_append(text, separator->str);
        if (!evaluation_spend_bytes(call->evaluation, separator->len) || !call_append_text(call, text, &part))
            return ERROR_VALUE;
    }
    return count && !joined ? UNDEFINED_VALUE : value_of_text(text->str, text->len);
}

static Value join(const Call *call)
{
    if (!call->count)
        return value_of_string("");

    const Value *first = &call->args[0];
    const Value *last = &call->args[call->count - 1];
    const Value *list = call->count <= 2 && last->type == VALUE_LIST ? last : NULL;
    g_autoptr(GString) separator = g_string_new(NULL);
    if (call->count == 1 && first->type == VALUE_UNDEFINED)
        return UNDEFINED_VALUE;
    if (first != list && first->type != VALUE_UNDEFINED && !call_append_text(call, separator, first))
        return ERROR_VALUE;
    return join_parts(call, separator, list);
}

/* A negative offset counts from the end, and a negative length is what to leave off the end. */
static Value substring(const Call *call)
{
    const char *text = call->args[0].string;
    int64_t size = (int64_t)strlen(text);
    int64_t offset = call->args[1].integer;
    int64_t start = offset < 0 ? MAX(size + offset, 0) : MIN(offset, size);
    int64_t rest = size - start;
    int64_t length = call->count > 2 ? call->args[2].integer : rest;

    return value_of_text(text + start, length < 0 ? MAX(rest + length, 0) : MIN(length, rest));
}

static Value change_case(const Call *call)
{
    g_autofree char *text = (call->variant ? g_ascii_strup : g_ascii_strdown)(call->args[0].string, -1);

    return value_of_string(text);
}

static Value compare(const Call *call)
{
    int order = (call->variant ? g_ascii_strcasecmp : strcmp)(call->args[0].string, call->args[1].string);

    return value_of_int((order > 0) - (order < 0));
}

/* The variant is the operator to apply, if any. */
static Value compare_versions(const Call *call)
{
    Value order = value_of_int(strverscmp(call->args[0].string, call->args[1].string));
    Value zero = value_of_int(0);

    return call->variant ? operator_apply(call->variant, &order, &zero) : order;
}

static Value version_in_range(const Call *call)
{
    g_autoptr(GString) version = g_string_new(NULL);

    if (!call_append_text(call, version, &call->args[0]))
        return ERROR_VALUE;
    return value_of_bool(strverscmp(call->args[1].string, version->str) <= 0 &&
                         strverscmp(version->str, call->args[2].string) <= 0);
}

const Function string_functions[] = {
    {"strcat", "|t*", UNDEFINED_IN_TURN, .body = concatenate},
    {"join", "|v*", .body = join},
    {"substr", "si|i", UNDEFINED_SPREADS, .body = substring},
    {"toUpper", "t", UNDEFINED_SPREADS, change_case, .variant = true},
    {"toLower", "t", UNDEFINED_SPREADS, change_case, .variant = false},
    {"strcmp", "tt", UNDEFINED_SPREADS, compare, .variant = false},
    {"stricmp", "tt", UNDEFINED_SPREADS, compare, .variant = true},
    {"versioncmp", "tt", UNDEFINED_SPREADS, compare_versions, .variant = OP_NONE},
    {"versionGT", "tt", UNDEFINED_SPREADS, compare_versions, .variant = OP_GREATER},
    {"versionGE", "tt", UNDEFINED_SPREADS, compare_versions, .variant = OP_AT_LEAST},
    {"versionLT", "tt", UNDEFINED_SPREADS, compare_versions, .variant = OP_LESS},
    {"versionLE", "tt", UNDEFINED_SPREADS, compare_versions, .variant = OP_AT_MOST},
    {"versionEQ", "tt", UNDEFINED_SPREADS, compare_versions, .variant = OP_EQUAL},
    {"version_in_range", "vtt", UNDEFINED_SPREADS, .body = version_in_range},
    {0},
};

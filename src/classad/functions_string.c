/* Functions that build, cut and compare strings. They count bytes, and know the case of ASCII letters only. */
#include "classad/function.h"

static Value concatenate(const Call *call)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < call->count; i++)
        g_string_append(text, call->args[i].string);
    return value_of_text(text->str, text->len);
}

static Value join(const Call *call)
{
    const Value *last = &call->args[call->count - 1];
    bool of_list = call->count <= 2 && last->type == VALUE_LIST;
    size_t count = of_list ? value_list_size(last) : call->count - 1;
    g_autoptr(GString) separator = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t joined = 0;

    if (call->count == 1 && !of_list)
        return last->type == VALUE_UNDEFINED ? UNDEFINED_VALUE : ERROR_VALUE;
    if (call->count > 1 && call->args[0].type != VALUE_UNDEFINED && !call_append_text(call, separator, &call->args[0]))
        return ERROR_VALUE;
    for (size_t i = 0; i < count; i++) {
        g_auto(Value) item = of_list ? evaluation_item(call->evaluation, last, i) : value_copy(&call->args[i + 1]);
        if (item.type == VALUE_UNDEFINED)
            continue;
        if (joined++)
            g_string_append(text, separator->str);
        if (!evaluation_spend_bytes(call->evaluation, separator->len) || !call_append_text(call, text, &item))
            return ERROR_VALUE;
    }
    return count && !joined ? UNDEFINED_VALUE : value_of_text(text->str, text->len);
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

static Value sign_of(int order)
{
    return value_of_int((order > 0) - (order < 0));
}

static Value compare(const Call *call)
{
    return sign_of((call->variant ? g_ascii_strcasecmp : strcmp)(call->args[0].string, call->args[1].string));
}

/* The variant is the operator to apply, if any. */
static Value compare_versions(const Call *call)
{
    Value order = sign_of(strverscmp(call->args[0].string, call->args[1].string));
    Value zero = value_of_int(0);

    return call->variant ? operator_apply(call->variant, &order, &zero) : order;
}

static Value version_in_range(const Call *call)
{
    const char *version = call->args[0].string;

    return value_of_bool(strverscmp(call->args[1].string, version) <= 0 &&
                         strverscmp(version, call->args[2].string) <= 0);
}

const Function string_functions[] = {
    {"strcat", "|t*", UNDEFINED_IN_TURN, .body = concatenate},
    {"join", "v*", .body = join},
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
    {"version_in_range", "ttt", UNDEFINED_SPREADS, .body = version_in_range},
    {0},
};

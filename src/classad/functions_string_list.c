/* Functions of lists kept in a string, such as "a, b, c". The last, optional argument holds the separators. */
#include "classad/function.h"

enum { ITEM_STEPS = 4 };

ByteSet byte_set(const char *members)
{
    ByteSet set = {0};

    for (; *members; members++)
        set.has[(unsigned char)*members] = true;
    return set;
}

size_t byte_set_distance(const ByteSet *set, const char *text)
{
    size_t length = 0;

    while (text[length] && !set->has[(unsigned char)text[length]])
        length++;
    return length;
}

GPtrArray *string_list_split(const Call *call, size_t list_index, size_t separators_index)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    ByteSet separators = byte_set(call_string(call, separators_index, ", "));

    for (const char *at = call_string(call, list_index, ""); *at;) {
        size_t length = g_ascii_isspace(*at) ? 0 : byte_set_distance(&separators, at);
        if (length && !evaluation_spend(call->evaluation, ITEM_STEPS))
            break;
        if (length)
            g_ptr_array_add(items, g_strchomp(g_strndup(at, length)));
        at += MAX(length, 1);
    }
    return items;
}

static Value list_size(const Call *call)
{
    g_autoptr(GPtrArray) items = string_list_split(call, 0, 1);

    return value_of_int(items->len);
}

static Value read_number(const char *text)
{
    int64_t integer;

    if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &integer, NULL))
        return value_of_int(integer);
    return convert_to_real(&(Value){.type = VALUE_STRING, .string = text});
}

static Value summarize(const Call *call)
{
    g_autoptr(GPtrArray) items = string_list_split(call, 0, 1);
    g_autoptr(GArray) numbers = operands_new();

    if (!items->len && (call->variant == SUMMARY_SUM || call->variant == SUMMARY_AVERAGE))
        return value_of_real(0);
    for (guint i = 0; i < items->len; i++)
        items_add(call->evaluation, numbers, read_number(items->pdata[i]));

    g_auto(Value) list = value_of_items(numbers);
    return summarize_list(call->evaluation, &list, call->variant);
}

static bool both_undefined(const Call *call)
{
    return call->args[0].type == VALUE_UNDEFINED && call->args[1].type == VALUE_UNDEFINED;
}

static int compare_items(const void *a, const void *b, void *ignore_case)
{
    return (ignore_case ? g_ascii_strcasecmp : strcmp)(*(char *const *)a, *(char *const *)b);
}

/* In this function and the next, the variant is whether to ignore case. */
static Value member(const Call *call)
{
    g_autoptr(GPtrArray) items = string_list_split(call, 1, 2);
    const char *sought = call_string(call, 0, "");

    for (guint i = 0; i < items->len; i++) {
        if (compare_items(&sought, &items->pdata[i], GINT_TO_POINTER(call->variant)) == 0)
            return value_of_bool(true);
    }
    return both_undefined(call) ? UNDEFINED_VALUE : value_of_bool(false);
}

/* Whether the first list has an item whose presence in the second is as wanted. */
static bool has_item(const Call *call, bool present)
{
    g_autoptr(GPtrArray) first = string_list_split(call, 0, 2);
    g_autoptr(GPtrArray) second = string_list_split(call, 1, 2);
    void *ignore_case = GINT_TO_POINTER(call->variant);

    g_ptr_array_sort_with_data(first, compare_items, ignore_case);
    g_ptr_array_sort_with_data(second, compare_items, ignore_case);
    for (guint i = 0, j = 0; i < first->len;) {
        int order = j < second->len ? compare_items(&first->pdata[i], &second->pdata[j], ignore_case) : -1;
        if (order > 0)
            j++;
        else if ((order == 0) == present)
            return true;
        else
            i++;
    }
    return false;
}

static Value subset(const Call *call)
{
    return both_undefined(call) ? UNDEFINED_VALUE : value_of_bool(!has_item(call, false));
}

static Value intersect(const Call *call)
{
    return value_of_bool(has_item(call, true));
}

const Function string_list_functions[] = {
    {"stringListSize", "s|s", .body = list_size},
    {"stringListSum", "s|s", .body = summarize, .variant = SUMMARY_SUM},
    {"stringListAvg", "s|s", .body = summarize, .variant = SUMMARY_AVERAGE},
    {"stringListMin", "s|s", .body = summarize, .variant = SUMMARY_MIN},
    {"stringListMax", "s|s", .body = summarize, .variant = SUMMARY_MAX},
    {"stringListMember", "uu|u", .body = member, .variant = false},
    {"stringListIMember", "uu|u", .body = member, .variant = true},
    {"stringListSubsetMatch", "uu|u", .body = subset, .variant = false},
    {"stringListISubsetMatch", "uu|u", .body = subset, .variant = true},
    {"stringListsIntersect", "ss|s", UNDEFINED_YIELDS, .body = intersect},
    {0},
};

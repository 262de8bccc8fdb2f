#include "job/outgrown.h"
#include "job/attr.h"

static int64_t size_of(const Expr *expr, const Ad *job)
{
    g_auto(Value) value = expr ? expr_eval(expr, job, NULL, NULL) : UNDEFINED_VALUE;
    int64_t size;

    return value_to_int(&value, &size) ? size : 0;
}

/* The first listed size above the current one; else the next step towards the maximum. */
static int64_t next_size(const Ad *job, const char *request, int64_t current)
{
    g_autofree char *listed = g_strconcat("Retry", request, NULL);
    g_autofree char *step = g_strconcat("Next", request, NULL);
    g_autofree char *most = g_strconcat("Max", request, NULL);
    g_auto(Value) sizes = ad_eval(job, name_intern(listed));

    for (size_t i = 0; sizes.type == VALUE_LIST && i < value_list_size(&sizes); i++) {
        int64_t size = size_of(value_list_item(&sizes, i), job);
        if (size > current)
            return size;
    }
    int64_t limit = ad_get_int(job, name_intern(most), 0);
    return MIN(ad_get_int(job, name_intern(step), limit), limit);
}

bool outgrown_request(const RunEnd *end, Name *request)
{
    *request = end->code == OUTGREW_MEMORY ? ATTR(RequestMemory) : ATTR(RequestDisk);
    return end->outcome == RUN_FAILED &&
           (end->reason == REASON_MACHINE_POLICY || end->reason == REASON_OUT_OF_RESOURCES) &&
           (end->code == OUTGREW_MEMORY || end->code == OUTGREW_DISK);
}

bool outgrown_enlarge(Ad *job, const RunEnd *end)
{
    Name request;

    if (!outgrown_request(end, &request))
        return false;

    int64_t current = ad_get_int(job, request, 0), size = next_size(job, name_text(request), current);
    if (size > current)
        ad_set_int(job, request, size);
    return size > current;
}

#include "sandbox/flow.h"

enum { MEGABYTE = 1 << 20 };

static const struct {
    const char *word;
    ReasonCode failure;
    ReasonCode excess;
} DIRECTIONS[] = {
    [FLOW_INPUT] = {"input", REASON_INPUT_TRANSFER, REASON_INPUT_TOO_LARGE},
    [FLOW_OUTPUT] = {"output", REASON_OUTPUT_TRANSFER, REASON_OUTPUT_TOO_LARGE},
};

void flow_clear(Flow *flow)
{
    g_clear_pointer(&flow->setback.message, g_free);
}

static bool set_back(Flow *flow, ReasonCode reason, int error_number, const char *cause)
{
    /* Sites' release policies match HTCondor's first words. */
    if (!flow->setback.message)
        flow->setback =
            (Setback){reason, error_number,
                      g_strdup_printf("Transfer %s files failure: %s", DIRECTIONS[flow->direction].word, cause)};
    return false;
}

bool flow_fail(Flow *flow, int error_number, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *deed = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *cause = g_strconcat(deed, ": ", g_strerror(error_number), NULL);
    return set_back(flow, DIRECTIONS[flow->direction].failure, error_number, cause);
}

bool flow_is_open(const Flow *flow)
{
    return !conduit_fault(flow->conduit) && !(flow->direction == FLOW_INPUT && flow->setback.message);
}

bool flow_has_room(Flow *flow, int64_t bytes, const char *name)
{
    if (flow->limit_mb < 0 || (double)flow->bytes + (double)bytes <= (double)flow->limit_mb * MEGABYTE)
        return true;

    g_autofree char *cause = g_strdup_printf("%s would take the job past max_transfer_%s_mb = %" G_GINT64_FORMAT, name,
                                             DIRECTIONS[flow->direction].word, flow->limit_mb);
    return set_back(flow, DIRECTIONS[flow->direction].excess, 0, cause);
}

/* The number is the errno, and 0 for too many bytes. */
bool flow_send_end(Flow *flow)
{
    const char *message = flow->setback.message ? flow->setback.message : "";

    return conduit_write(flow->conduit, &(Record){RECORD_END, flow->setback.error_number, message, strlen(message)});
}

void flow_take_end(Flow *flow, const Record *end)
{
    ReasonCode reason = end->number ? DIRECTIONS[flow->direction].failure : DIRECTIONS[flow->direction].excess;

    if (end->length > 0 && !flow->setback.message)
        flow->setback = (Setback){reason, (int)end->number, g_strdup(end->bytes)};
}

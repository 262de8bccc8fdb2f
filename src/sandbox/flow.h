/* Files on their way through a conduit, in either direction: how many bytes have passed, and what went wrong first.
 *
 * A bad file does not break the conduit. Outputs go on after it, since a held job's other files help to find the cause;
 * inputs stop, since the job will not run. */
#pragma once
#include "job/status.h"
#include "sandbox/conduit.h"

typedef struct {
    ReasonCode reason;
    int error_number;
    char *message; /* NULL while all is well */
} Setback;

typedef enum { FLOW_INPUT, FLOW_OUTPUT } FlowDirection;

typedef struct {
    Conduit *conduit; /* borrowed */
    FlowDirection direction;
    int64_t limit_mb; /* negative for none */
    int64_t bytes;
    Setback setback;
} Flow;

void flow_clear(Flow *flow);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flow, flow_clear)

/* Notes a setback, unless there has been one: "message: what the errno says". Returns false. */
bool flow_fail(Flow *flow, int error_number, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether there is any use in going on. */
bool flow_is_open(const Flow *flow);

/* Whether so many more bytes of the named file are within the limit. If not, that is a setback. */
bool flow_has_room(Flow *flow, int64_t bytes, const char *name);

/* Tells the peer that no more will come, and of any setback. */
bool flow_send_end(Flow *flow);

/* Takes up the setback in the peer's RECORD_END, unless there has been one. */
void flow_take_end(Flow *flow, const Record *end);

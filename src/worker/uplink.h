/* A worker's tie to its server: it dials until one answers, joins, beats, and dials again when the server goes
 * or the network falls silent. It never blocks. */
#pragma once
#include "wire/message.h"

#include <event2/event.h>

typedef struct Uplink Uplink;

typedef struct {
    /* Adds the ads to a MSG_JOIN. */
    void (*introduce)(void *owner, Message *join);
    /* A MSG_WELCOME, and every message after it. */
    void (*received)(void *owner, const Message *message);
    void (*disconnected)(void *owner);
    /* The server will not have this worker, and is not dialled again. */
    void (*refused)(void *owner, const char *sentence);
    /* clock_wall has been moved, to agree with the server's. */
    void (*clock_stepped)(void *owner, double seconds);
} UplinkHandlers;

/* Borrows the instance (see server/incumbent.h). It sets clock_wall by the server's clock. */
Uplink *uplink_new(struct event_base *loop, const char *instance, const UplinkHandlers *handlers, void *owner);
void uplink_free(Uplink *uplink);

/* Hangs up and joins again at once, so that the server sees a new introduction. */
void uplink_rejoin(Uplink *uplink);

/* Whether a server has welcomed the worker and is still there. */
bool uplink_is_joined(const Uplink *uplink);

/* Drops the message unless the worker is joined. */
void uplink_send(Uplink *uplink, const Message *message);

/* Sends a beat ahead of its time, and returns its value. Its echo shows that the server has read all before it. */
double uplink_beat(Uplink *uplink);

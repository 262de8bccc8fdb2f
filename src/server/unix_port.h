/* Accepts connections on the pool's socket and decides who may come in. The kernel says who calls, and a personal
 * pool serves its own user alone, because that is who its jobs run as. */
#pragma once
#include "server/desk.h"

typedef struct UnixPort UnixPort;

/* NULL on error. */
UnixPort *unix_port_open(struct event_base *loop, Journal *journal, Desk *desk, GError **error);
void unix_port_close(UnixPort *port);

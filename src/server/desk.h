/* The front desk: keeps the clients' sessions, and gives each request to its handler. */
#pragma once
#include "server/caller.h"
#include "server/parts.h"

typedef struct Desk Desk;

/* Borrows the parts. */
Desk *desk_new(struct event_base *loop, Parts *parts);

/* No effect may run afterwards. */
void desk_free(Desk *desk);

/* Takes over a new connection. Copies the caller. */
void desk_admit(Desk *desk, Peer *peer, const Caller *caller);

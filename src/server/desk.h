/* The front desk: answers clients' requests, and passes workers on to the fleet. */
#pragma once
#include "server/fleet.h"
#include "store/history.h"

typedef struct Desk Desk;

/* What requests act on. All are borrowed. */
typedef struct {
    const Config *config;
    Journal *journal;
    Outbox *outbox;
    Sched *sched;
    Queue *queue;
    Fleet *fleet;
    History *history;
} Pool;

Desk *desk_new(const Pool *pool);

/* No effect of the journal or the outbox may run afterwards. */
void desk_free(Desk *desk);

/* Takes over a new connection from the named account. */
void desk_admit(Desk *desk, Peer *peer, const char *user);

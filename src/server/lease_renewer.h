/* Keeps leases alive while the server cannot answer beats: during a long turn of the loop, such as the removal of a
 * million jobs, and during the long commit that follows. A thread looks at the workers' sockets, and where something
 * waits unread it tells the worker how far its own clock has come since its last beat. */
#pragma once
#include "server/peer.h"

typedef struct LeaseRenewer LeaseRenewer;

/* One worker's connection. It starts zeroed, and its fields are the renewer's. */
typedef struct {
    GList place;
    Link *link;
    double beat;    /* the last, by the worker's clock */
    double heard;   /* when that was read, by clock_boot */
    double vouched; /* no lease was renewed from a later moment than this */
} LeaseHolder;

LeaseRenewer *lease_renewer_new(void);

/* No holder may be left. */
void lease_renewer_free(LeaseRenewer *renewer);

/* Notes a beat, or a JOIN, whose answer has just been given to the peer. */
void lease_renewer_hear(LeaseRenewer *renewer, LeaseHolder *holder, Peer *peer, double beat);

/* By clock_boot, the moment from which the worker's silence may be counted at the earliest. */
double lease_renewer_vouched(LeaseRenewer *renewer, const LeaseHolder *holder);

/* Must precede the end of the peer. */
void lease_renewer_dismiss(LeaseRenewer *renewer, LeaseHolder *holder);

/* A connection to the server. What is sent to a peer leaves only after the commit of every change made before it,
 * so nobody outside ever learns of a state that a crash could undo. */
#pragma once
#include "server/journal.h"
#include "wire/link.h"

typedef struct Peer Peer;

/* Takes over the socket. Nothing may happen on the loop until the peer has an owner. */
Peer *peer_new(struct event_base *loop, Journal *journal, int fd);

/* The id of the token that it came with, which is copied; NULL on the Unix socket. */
void peer_set_token(Peer *peer, const char *id);
const char *peer_token(const Peer *peer);

/* Says who hears from the peer from now on. */
void peer_own(Peer *peer, const LinkHandlers *handlers, void *owner);

/* Hangs up at once. */
void peer_free(Peer *peer);

/* Frees the peer but not its socket, which it returns. */
int peer_detach(Peer *peer);

/* Borrowed. What is sent on it waits for no commit. */
Link *peer_link(const Peer *peer);

/* Whether a message to the peer is waiting for a commit. */
bool peer_awaits_commit(const Peer *peer);

void peer_send(Peer *peer, const Message *message);

/* For a message that tells of no change: it waits only for those sent to this peer before it. */
void peer_send_in_turn(Peer *peer, const Message *message);

/* Sends FAILED, then hangs up and frees the peer. Its owner hears no more. */
void peer_refuse(Peer *peer, const char *sentence);
void peer_refuse_with(Peer *peer, const Message *failed);

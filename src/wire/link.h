/* A socket on an event loop, seen as messages in both directions. The program must ignore SIGPIPE. */
#pragma once
#include "wire/message.h"

#include <event2/buffer.h>
#include <event2/event.h>

typedef struct Link Link;

/* Handlers are called from the loop only, and any of them may free the link. */
typedef struct {
    void (*received)(void *owner, const Message *message);
    /* Nothing more will arrive. `fault` is NULL if the peer simply went away. */
    void (*closed)(void *owner, const char *fault);
    /* All that was sent has been written. May be NULL. */
    void (*drained)(void *owner);
} LinkHandlers;

/* Takes over the socket, and borrows the handlers. */
Link *link_new(struct event_base *loop, int fd, const LinkHandlers *handlers, void *owner);

void link_hand_over(Link *link, const LinkHandlers *handlers, void *owner);

/* Closes the socket. What has not been written is dropped. */
void link_free(Link *link);

/* Frees the link but not its socket, which it returns and which does not block. */
int link_detach(Link *link);

void link_send(Link *link, const Message *message);

/* Sends, and empties, a buffer of whole frames. */
void link_send_frames(Link *link, struct evbuffer *frames);

/* The same from any thread, or with NULL nothing more, and writes at once as far as the socket has room. What is left
 * goes with the loop's next message. */
void link_send_now(Link *link, struct evbuffer *frames);

/* From any thread: whether bytes wait in the socket, from a peer that is still there. */
bool link_has_unread(const Link *link);

/* In bytes. */
typedef struct {
    uint64_t read, written;     /* so far */
    size_t unparsed, unwritten; /* in memory now */
} LinkLoad;

LinkLoad link_load(Link *link);

/* Writes a last word now, as far as the socket has room, for an owner that is about to free the link. */
void link_send_last(Link *link, const Message *message);

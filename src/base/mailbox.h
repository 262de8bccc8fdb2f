/* Carries finished work from helper threads back to an event loop. */
#pragma once
#include <event2/event.h>
#include <glib.h>

typedef struct Mailbox Mailbox;

/* Calls deliver(item, data) on the loop for each item posted, in the order of posting. */
Mailbox *mailbox_new(struct event_base *loop, GFunc deliver, void *data);

/* From any thread. */
void mailbox_post(Mailbox *mailbox, void *item);

/* No thread may post any more. Items not yet delivered are forgotten. */
void mailbox_free(Mailbox *mailbox);

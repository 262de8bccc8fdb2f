/* Messages as bytes. A frame is a 32-bit big-endian length and that many bytes: one for the protocol's version, one
 * for the message's type, then the head and each ad as a MessagePack map. */
#pragma once
#include "wire/message.h"

#include <event2/buffer.h>

enum { PROTOCOL_VERSION = 1, FRAME_LIMIT = 64 << 20 };

/* Fails unless the other side's version is this one's. */
bool frame_check_version(int version, GError **error);

/* A long ROWS or ADD_JOBS is written as several messages of that type, each with the head. */
void frame_write(struct evbuffer *out, const Message *message);

/* A message with one field. It makes no ad, so any thread may call it. */
void frame_write_real(struct evbuffer *out, MessageType type, const char *field, double value);

/* Takes the first frame out of the buffer. NULL if it has not all arrived, or, with *error set, if it is not a frame
 * of this protocol; the connection is then of no more use. */
Message *frame_read(struct evbuffer *in, GError **error);

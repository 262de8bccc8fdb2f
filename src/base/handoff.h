/* Packets that carry descriptors over a Unix socket of type SOCK_SEQPACKET. On failure errno says why. */
#pragma once
#include "base/fd.h"

#include <sys/types.h>

enum { HANDOFF_FDS = 3, HANDOFF_TEXT_SIZE = 256 };

typedef struct {
    char text[HANDOFF_TEXT_SIZE]; /* ends with a NUL */
    Fd fds[HANDOFF_FDS];          /* those that are not -1 come first */
} Handoff;

void handoff_clear(Handoff *handoff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Handoff, handoff_clear)

/* The sender keeps its own descriptors. */
bool handoff_send(int socket, const char *text, const int *fds, size_t count);

/* The descriptors are close-on-exec. At the end of the connection it fails with EPIPE. The packet can be cleared in any
 * case. */
bool handoff_receive(int socket, Handoff *handoff);

/* Two connected sockets, which block. */
bool handoff_pair(Fd *one, Fd *other);

/* A caller's connections between calls. A handshake costs more than a short job does, and a job's files take two calls.
 * Any thread may use these. */
#pragma once
#include <stdbool.h>

/* For a tunnel's thread: offers `socket`, the owner's end of its next call, and waits for a word at `local`, the other
 * end. Takes over the former. False if nobody took it in time, or before the server hung up on `remote`. */
bool spares_offer(int socket, int local, int remote);

/* The socket that was offered last, or -1. */
int spares_take(void);

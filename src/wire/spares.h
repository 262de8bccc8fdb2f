/* A caller's connections between calls. A handshake costs more than a short job does, and a job's files take two calls.
 * Any thread may use these. */
#pragma once
#include <openssl/types.h>

/* Takes over the connection and its socket. */
void spares_keep(SSL *connection);

/* The one that was kept last, if the server will still be listening on it; else NULL. */
SSL *spares_take(void);

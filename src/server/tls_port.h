/* The server's TCP port. A caller is a stranger until it has shaken hands and shown a good token; then it goes to the
 * desk like one on the Unix socket, for as long as its token lasts. A stranger gets ten seconds and can send only a
 * greeting of a fixed size. When there are too many, the address that has the most loses its oldest. */
#pragma once
#include "server/desk.h"

typedef struct TlsPort TlsPort;

/* Borrows its arguments. Without SERVER_LISTEN it opens no port. NULL on error. */
TlsPort *tls_port_open(struct event_base *loop, Journal *journal, Tokens *tokens, Desk *desk, GError **error);

/* Closes the port, and leaves the connections. */
void tls_port_close(TlsPort *port);

/* Gives the connections that their owners have closed a moment for their last words, and cuts the rest. */
void tls_port_free(TlsPort *port);

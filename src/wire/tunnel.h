/* A TLS connection that its owner sees as a plain socket. A thread for each looks up the host, connects, shakes hands
 * and then relays, so no event loop ever waits for the network or spends its time on ciphers.
 *
 * A caller opens with a Greeting. The server's verdict is one line: empty, or a sentence that says why not.
 * A connection that a tunnel leaves in good order serves the next, which opens in the same way but for the handshake.
 */
#pragma once
#include "wire/tls.h"
#include "wire/token.h"

typedef struct Tunnel Tunnel;

/* Every version of the protocol must keep this shape, so that the server can name the mismatch. */
typedef struct {
    char magic[6];
    unsigned char version;
    char secret[TOKEN_DIGITS];
} Greeting;

/* These three return at once, and set *fd to the owner's socket, which blocks. Closing that ends the tunnel. NULL on
 * error. */

/* The token and the context must be the same in every call. The socket hangs up if the server is not reached. */
Tunnel *tunnel_dial(const Token *token, TlsContext *context, int *fd, GError **error);

/* Takes over an accepted socket that does not block. The thread calls notify(data) exactly twice: when the caller has
 * greeted or failed to, and at the end. The first thing that the owner writes must be its verdict. */
Tunnel *tunnel_accept(int socket, TlsContext *context, GDestroyNotify notify, void *data, int *fd);

/* Takes over the connection of an accepted tunnel that has ended, for the next call. NULL if it is unfit for one. */
Tunnel *tunnel_follow(Tunnel *ended, void *data, int *fd);

/* Leaves the thread to finish by itself. */
void tunnel_free(Tunnel *tunnel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tunnel, tunnel_free)

bool tunnel_is_opening(Tunnel *tunnel);

/* Waits until it is no longer opening, and fails if it did not open. The code is then KUNTUR_ERROR_INPUT if trying
 * again is of no use. */
bool tunnel_await_opening(Tunnel *tunnel, GError **error);

/* Of an accepted tunnel that has opened. */
const Greeting *tunnel_greeting(const Tunnel *tunnel);

/* Ends an accepted tunnel at once. What is on its way is dropped. */
void tunnel_cut(Tunnel *tunnel);

/* Whether it ended before the deadline, which is by g_get_monotonic_time. If so, it notifies no more. */
bool tunnel_await_end(Tunnel *tunnel, gint64 deadline);

/* A TLS connection that its owner sees as a plain socket. A thread for each looks up the host, connects, shakes hands
 * and then relays, so no event loop ever waits for the network or spends its time on ciphers.
 *
 * A caller opens with a Greeting. The server's verdict is one line: empty, or a sentence that says why not.
 * After a call that ends in good order the connection serves the next (wire/spares.h), with no greeting or verdict. */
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

/* Returns at once, and sets *fd to the owner's socket, which blocks. Closing that ends the call, and it hangs up if the
 * server is not reached. The token and the context must be the same every time. NULL on error. */
Tunnel *tunnel_dial(const Token *token, TlsContext *context, int *fd, GError **error);

/* Takes over an accepted socket that does not block. The thread calls notify(data) when each call begins, and once more
 * at the end. NULL on error. */
Tunnel *tunnel_accept(int socket, TlsContext *context, GDestroyNotify notify, void *data);

/* To be called once after each notice: the owner's socket for that call, which blocks, or -1 at the end. The first
 * thing that the owner writes in the first call must be its verdict. */
int tunnel_take_call(Tunnel *tunnel);

/* Leaves the thread to finish by itself. */
void tunnel_free(Tunnel *tunnel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tunnel, tunnel_free)

bool tunnel_is_opening(Tunnel *tunnel);

/* Waits until it is no longer opening, and fails if it did not open. The code is then KUNTUR_ERROR_INPUT if trying
 * again is of no use. */
bool tunnel_await_opening(Tunnel *tunnel, GError **error);

/* Of an accepted tunnel that has had a call. */
const Greeting *tunnel_greeting(const Tunnel *tunnel);

/* Ends an accepted tunnel at once. What is on its way is dropped. */
void tunnel_cut(Tunnel *tunnel);

/* Cuts it when its call has ended or at the deadline, which is by g_get_monotonic_time. It then notifies no more. */
void tunnel_finish(Tunnel *tunnel, gint64 deadline);

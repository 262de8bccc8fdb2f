#include "wire/dial.h"
#include "base/fd.h"
#include "wire/socket.h"
#include "wire/spares.h"

static const char *chosen_file;
static Token *token;
static TlsContext *context;

const char *dial_token_file(void)
{
    const char *path = chosen_file ? chosen_file : g_getenv("KUNTUR_TOKEN_FILE");

    return chosen_file || (path && *path) ? path : NULL;
}

bool dial_use_token(const char *path, GError **error)
{
    chosen_file = path;
    return dial_token(error) != NULL;
}

const Token *dial_token(GError **error)
{
    if (token || !dial_token_file())
        return token;

    g_autoptr(Token) read = token_read(dial_token_file(), error);
    context = read ? tls_caller_context(read->fingerprint, error) : NULL;
    token = context ? g_steal_pointer(&read) : NULL;
    return token;
}

const char *dial_user(void)
{
    return dial_token(NULL) && token->user ? token->user : g_get_user_name();
}

bool dial_require_home(GError **error)
{
    return !dial_token_file() ||
           fail(error, "this cannot be done to the remote pool of KUNTUR_TOKEN_FILE; run it on the server's machine, "
                       "or unset that variable for a pool on this one");
}

int dial_pool_soon(Tunnel **tunnel, GError **error)
{
    int fd = tunnel ? -1 : spares_take();
    g_autoptr(Tunnel) dialled = NULL;

    if (fd >= 0)
        return fd;
    if (!dial_token_file())
        fd = socket_connect(error);
    else if (dial_token(error))
        dialled = tunnel_dial(token, context, &fd, error);
    if (tunnel)
        *tunnel = g_steal_pointer(&dialled);
    return fd;
}

int dial_pool(GError **error)
{
    g_autoptr(Tunnel) tunnel = NULL;
    g_auto(Fd) fd = spares_take();

    if (fd < 0)
        fd = dial_pool_soon(&tunnel, error);
    return !tunnel || tunnel_await_opening(tunnel, error) ? g_steal_fd(&fd) : -1;
}

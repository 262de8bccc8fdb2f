#include "base/fd.h"
#include "wire/tunnel.h"

#include <glib/gstdio.h>
#include <netinet/in.h>
#include <unistd.h>

static const char SECRET[] = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

static TlsContext *make_identity(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "server.pem", NULL);
    TlsContext *identity = tls_server_context(path, NULL);

    g_unlink(path);
    g_rmdir(folder);
    return identity;
}

static int listen_on_loopback(unsigned *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = g_htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);

    g_assert_no_errno(bind(fd, (struct sockaddr *)&address, sizeof address));
    g_assert_no_errno(listen(fd, 1));
    g_assert_no_errno(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
    *port = g_ntohs(address.sin_port);
    return fd;
}

/* The server speaks and hangs up before the caller reads a byte. */
static void hold_call(Tunnel *server, Fd *servers, Tunnel *caller, int callers)
{
    g_autofree char *speech = g_strnfill(100000, 'x');
    g_autofree char *heard = g_malloc0(strlen(speech) + 1);

    g_assert_true(tunnel_await_opening(server, NULL));
    g_assert_cmpmem(tunnel_greeting(server)->secret, TOKEN_DIGITS, SECRET, TOKEN_DIGITS);
    g_assert_true(fd_write_all(*servers, "\n", 1));
    g_assert_true(tunnel_await_opening(caller, NULL));
    g_assert_true(fd_write_all(*servers, speech, strlen(speech)));
    fd_close(servers);
    g_assert_true(tunnel_await_end(server, G_MAXINT64));
    g_assert_cmpint(recv(callers, heard, strlen(speech) + 1, MSG_WAITALL), ==, strlen(speech));
    g_assert_cmpstr(heard, ==, speech);
    g_assert_true(tunnel_await_end(caller, G_MAXINT64));
}

static void test_two_calls_share_a_connection_and_lose_no_last_word(void)
{
    TlsContext *identity = make_identity();
    g_autofree char *fingerprint = tls_fingerprint(identity);
    TlsContext *context = tls_caller_context(fingerprint, NULL);
    Token token = {NULL, {(char *)"127.0.0.1", 0}, fingerprint, (char *)SECRET};
    g_auto(Fd) listener = listen_on_loopback(&token.server.port);
    Tunnel *server = NULL;

    for (int call = 0; call < 2; call++) {
        g_auto(Fd) callers = -1;
        g_auto(Fd) servers = -1;
        g_autoptr(Tunnel) caller = tunnel_dial(&token, context, &callers, NULL);
        g_autoptr(Tunnel) last = server;
        server = last ? tunnel_follow(last, NULL, &servers)
                      : tunnel_accept(accept4(listener, NULL, NULL, SOCK_NONBLOCK), identity, NULL, NULL, &servers);
        g_assert_nonnull(server);
        hold_call(server, &servers, caller, callers);
    }
    tunnel_free(server);
    tls_context_free(context);
    tls_context_free(identity);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tunnel/two-calls", test_two_calls_share_a_connection_and_lose_no_last_word);
    return g_test_run();
}

#include "base/fd.h"
#include "wire/spares.h"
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

static void count_notice(void *notices)
{
    g_async_queue_push(notices, notices);
}

static int await_call(Tunnel *server, GAsyncQueue *notices)
{
    g_async_queue_pop(notices);
    return tunnel_take_call(server);
}

/* The server speaks and hangs up before the caller reads a byte. */
static void hold_call(Fd *servers, int callers)
{
    g_autofree char *speech = g_strnfill(100000, 'x');
    g_autofree char *heard = g_malloc0(strlen(speech) + 1);

    g_assert_true(fd_write_all(*servers, speech, strlen(speech)));
    fd_close(servers);
    g_assert_cmpint(recv(callers, heard, strlen(speech) + 1, MSG_WAITALL), ==, strlen(speech));
    g_assert_cmpstr(heard, ==, speech);
}

static void test_two_calls_share_a_connection_and_lose_no_last_word(void)
{
    TlsContext *identity = make_identity();
    g_autofree char *fingerprint = tls_fingerprint(identity);
    TlsContext *context = tls_caller_context(fingerprint, NULL);
    Token token = {.server.host = (char *)"127.0.0.1", .fingerprint = fingerprint, .secret = (char *)SECRET};
    g_auto(Fd) listener = listen_on_loopback(&token.server.port);
    g_autoptr(GAsyncQueue) notices = g_async_queue_new();
    g_auto(Fd) first = -1;
    g_auto(Fd) second = -1;
    g_autoptr(Tunnel) caller = tunnel_dial(&token, context, &first, NULL);
    g_autoptr(Tunnel) server =
        tunnel_accept(accept4(listener, NULL, NULL, SOCK_NONBLOCK), identity, count_notice, notices);
    g_auto(Fd) servers = await_call(server, notices);

    g_assert_cmpmem(tunnel_greeting(server)->secret, TOKEN_DIGITS, SECRET, TOKEN_DIGITS);
    g_assert_true(fd_write_all(servers, "\n", 1));
    g_assert_true(tunnel_await_opening(caller, NULL));
    hold_call(&servers, first);

    while ((second = spares_take()) < 0)
        g_thread_yield();
    g_assert_true(fd_write_all(second, "?", 1));
    servers = await_call(server, notices);
    g_assert_cmpint(read(servers, &(char){0}, 1), ==, 1);
    hold_call(&servers, second);

    tunnel_finish(server, G_MAXINT64);
    g_assert_cmpint(await_call(server, notices), ==, -1);
    tunnel_finish(caller, G_MAXINT64);
    g_assert_cmpint(spares_take(), ==, -1);
    tls_context_free(context);
    tls_context_free(identity);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/tunnel/two-calls", test_two_calls_share_a_connection_and_lose_no_last_word);
    return g_test_run();
}

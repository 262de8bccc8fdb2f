#include "wire/tunnel.h"
#include "base/clock.h"
#include "base/fd.h"
#include "wire/frame.h"
#include "wire/relay.h"
#include "wire/spares.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>

enum { MOST_REDIALS = 8, FIRST_REDIAL_MS = 50 };
/* Seconds. A caller waits longer than a server, which may have many others to greet. */
enum { CONNECT_PATIENCE = 5, SERVER_PATIENCE = 10, CALLER_PATIENCE = 20, KEEPALIVE_INTERVAL = 5 };

enum { STACK_SIZE = 512 << 10, LONGEST_VERDICT = 1024 };

static const char MAGIC[] = "KUNTUR";

typedef enum { TUNNEL_OPENING, TUNNEL_IN_CALL, TUNNEL_BETWEEN_CALLS, TUNNEL_ENDED } TunnelStage;

/* Shared by its owner and its thread. */
struct Tunnel {
    const Token *token; /* NULL in one that was accepted */
    GDestroyNotify notify;
    void *data;
    TlsContext *context;
    SSL *tls;        /* owns the TCP socket */
    double deadline; /* of the wait for the far end, by clock_boot */
    Greeting greeting;
    GError *fault; /* of the opening */

    GMutex lock; /* for the rest; the stage says when the owner may read the two above */
    Fd local;    /* the thread's end of the current call */
    Fd offered;  /* the owner's end, until it is taken */
    GCond advanced;
    TunnelStage stage;
};

static void clear_tunnel(void *item)
{
    Tunnel *tunnel = item;

    SSL_free(tunnel->tls);
    fd_close(&tunnel->local);
    fd_close(&tunnel->offered);
    g_clear_error(&tunnel->fault);
    g_mutex_clear(&tunnel->lock);
    g_cond_clear(&tunnel->advanced);
}

void tunnel_free(Tunnel *tunnel)
{
    g_atomic_rc_box_release_full(tunnel, clear_tunnel);
}

/* The opening, on the tunnel's thread */

/* Fails, with errno, at the deadline or when the owner hangs up. */
static bool await_remote(const Tunnel *tunnel, short events)
{
    struct pollfd watched[] = {{.fd = SSL_get_fd(tunnel->tls), .events = events}, {.fd = tunnel->local}};
    double left = tunnel->deadline - clock_boot();
    bool ready = left > 0 && poll(watched, G_N_ELEMENTS(watched), (int)(left * 1000)) > 0;

    errno = ready ? ECANCELED : ETIMEDOUT;
    return ready && !watched[1].revents;
}

/* Whether a call of OpenSSL's that did nothing is worth repeating, for which it waits. */
static bool may_repeat(const Tunnel *tunnel, int result)
{
    int cause = SSL_get_error(tunnel->tls, result);

    return (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE) &&
           await_remote(tunnel, cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT);
}

static bool take(const Tunnel *tunnel, void *bytes, int length)
{
    for (int done = 0; done < length;) {
        int count = SSL_read(tunnel->tls, (char *)bytes + done, length - done);
        if (count <= 0 && !may_repeat(tunnel, count))
            return false;
        done += MAX(count, 0);
    }
    return true;
}

static void set_option(int socket, int level, int name, int value)
{
    setsockopt(socket, level, name, &value, sizeof value);
}

/* Takes over the socket. NULL on error. */
static SSL *new_connection(TlsContext *context, int socket)
{
    SSL *tls = socket < 0 ? NULL : SSL_new(context);

    if (!tls || !SSL_set_fd(tls, socket)) {
        SSL_free(tls);
        fd_close(&socket);
        return NULL;
    }
    BIO_set_close(SSL_get_rbio(tls), BIO_CLOSE);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(socket, SOL_SOCKET, SO_KEEPALIVE, true);
    set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_INTERVAL);
    set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL);
    return tls;
}

static bool hear_greeting(Tunnel *tunnel)
{
    tunnel->deadline = clock_boot() + SERVER_PATIENCE;
    return take(tunnel, &tunnel->greeting, sizeof tunnel->greeting) &&
           memcmp(tunnel->greeting.magic, MAGIC, strlen(MAGIC)) == 0;
}

static bool hear_next_call(Tunnel *tunnel)
{
    int result;

    tunnel->deadline = clock_boot() + SERVER_PATIENCE;
    while ((result = SSL_peek(tunnel->tls, &(char){0}, 1)) <= 0 && may_repeat(tunnel, result))
        continue;
    return result > 0;
}

static bool connect_to(Tunnel *tunnel, const AddressList *address)
{
    int fault = 0;

    SSL_free(tunnel->tls);
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    tunnel->tls = new_connection(tunnel->context, fd);
    tunnel->deadline = clock_boot() + CONNECT_PATIENCE;
    if (!tunnel->tls || (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS) ||
        !await_remote(tunnel, POLLOUT) || getsockopt(fd, SOL_SOCKET, SO_ERROR, &fault, &(socklen_t){sizeof fault}) < 0)
        return false;
    SSL_set_connect_state(tunnel->tls);
    errno = fault;
    return !fault;
}

static bool reach_server(Tunnel *tunnel, const char *server)
{
    g_autoptr(AddressList) addresses = address_resolve(&tunnel->token->server, &tunnel->fault);

    for (const AddressList *address = addresses; address; address = address->ai_next) {
        if (connect_to(tunnel, address))
            return true;
    }
    return addresses && fail_errno(&tunnel->fault, "cannot reach the server at %s", server);
}

/* The handshake comes first, so the secret goes to no server but the token's. */
static bool send_greeting(Tunnel *tunnel)
{
    Greeting greeting = {.version = PROTOCOL_VERSION};
    int result;

    memcpy(greeting.magic, MAGIC, sizeof greeting.magic);
    memcpy(greeting.secret, tunnel->token->secret, sizeof greeting.secret);
    while ((result = SSL_write(tunnel->tls, &greeting, sizeof greeting)) <= 0 && may_repeat(tunnel, result))
        continue;
    return result > 0;
}

/* Whether the server gave a verdict; a refusal becomes the fault. It is all of the server's first load (relay.h). */
static bool seek_verdict(Tunnel *tunnel)
{
    char verdict[LONGEST_VERDICT + 1] = "";
    uint32_t head;

    tunnel->deadline = clock_boot() + CALLER_PATIENCE;
    if (!send_greeting(tunnel) || !take(tunnel, &head, sizeof head) || !head ||
        !take(tunnel, verdict, (int)MIN(g_ntohl(head), LONGEST_VERDICT)))
        return false;
    if (*g_strchomp(verdict))
        fail(&tunnel->fault, "%s", verdict);
    return true;
}

/* A server with too many callers in their handshakes hangs up on the slowest. */
static bool was_crowded_out(const Tunnel *tunnel)
{
    return errno != ETIMEDOUT && SSL_get_verify_result(tunnel->tls) == X509_V_OK;
}

static bool call_server(Tunnel *tunnel)
{
    g_autofree char *server = address_format(&tunnel->token->server);

    for (int attempt = 0;; attempt++) {
        if (!reach_server(tunnel, server))
            return false;
        if (seek_verdict(tunnel))
            return !tunnel->fault;
        if (attempt == MOST_REDIALS || !was_crowded_out(tunnel))
            break;
        ERR_clear_error();
        poll(&(struct pollfd){.fd = tunnel->local}, 1, g_random_int_range(0, FIRST_REDIAL_MS << attempt));
    }

    const char *cause = errno == ETIMEDOUT ? "it is silent" : tls_failure();
    if (SSL_get_verify_result(tunnel->tls) != X509_V_OK)
        return fail(&tunnel->fault,
                    "the server at %s has another certificate than the one in the token, so it is another pool or its "
                    "key is new; ask its administrator for a new token",
                    server);
    g_set_error(&tunnel->fault, KUNTUR_ERROR, KUNTUR_ERROR_SYSTEM, "no Kuntur server answers at %s: %s", server, cause);
    return false;
}

/* The tunnel's life */

static void advance(Tunnel *tunnel, TunnelStage stage)
{
    g_mutex_lock(&tunnel->lock);
    tunnel->stage = stage;
    if (stage > TUNNEL_IN_CALL && tunnel->local >= 0) {
        shutdown(tunnel->local, SHUT_RDWR); /* a child that is being started may hold a copy */
        fd_close(&tunnel->local);
    }
    g_cond_broadcast(&tunnel->advanced);
    if (tunnel->notify && stage != TUNNEL_BETWEEN_CALLS)
        tunnel->notify(tunnel->data);
    g_mutex_unlock(&tunnel->lock);
}

/* Fails if the last call has not been taken, so a caller cannot pile them up. */
static bool prepare_call(Tunnel *tunnel)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tunnel->lock);
    int ends[2];

    if (tunnel->offered >= 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    tunnel->offered = ends[0];
    tunnel->local = ends[1];
    return true;
}

static bool relay_call(Tunnel *tunnel)
{
    advance(tunnel, TUNNEL_IN_CALL);
    bool is_fit = relay_run(tunnel->tls, tunnel->local);
    advance(tunnel, TUNNEL_BETWEEN_CALLS);
    return is_fit;
}

static void make_calls(Tunnel *tunnel)
{
    for (bool has_call = call_server(tunnel); has_call && relay_call(tunnel);)
        has_call =
            prepare_call(tunnel) && spares_offer(tunnel_take_call(tunnel), tunnel->local, SSL_get_fd(tunnel->tls));
}

static void answer_calls(Tunnel *tunnel)
{
    for (bool has_call = hear_greeting(tunnel); has_call && prepare_call(tunnel) && relay_call(tunnel);)
        has_call = hear_next_call(tunnel);
}

static void *run_tunnel(void *data)
{
    g_autoptr(Tunnel) tunnel = data;

    (tunnel->token ? make_calls : answer_calls)(tunnel);
    if (tunnel->tls)
        shutdown(SSL_get_fd(tunnel->tls), SHUT_RDWR);
    advance(tunnel, TUNNEL_ENDED);
    return NULL;
}

/* With every signal blocked: SIGPIPE would end a command, and the others are meant for the program's own loop. */
static bool start_thread(Tunnel *tunnel)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all, before;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int fault = pthread_create(&thread, &attributes, run_tunnel, g_atomic_rc_box_acquire(tunnel));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (fault)
        tunnel_free(tunnel);
    errno = fault;
    return !fault;
}

static Tunnel *tunnel_new(Tunnel plan)
{
    Tunnel *tunnel = g_atomic_rc_box_dup(sizeof plan, &plan);

    tunnel->local = tunnel->offered = -1;
    g_mutex_init(&tunnel->lock);
    g_cond_init(&tunnel->advanced);
    return tunnel;
}

Tunnel *tunnel_dial(const Token *token, TlsContext *context, int *fd, GError **error)
{
    g_autoptr(Tunnel) tunnel = tunnel_new((Tunnel){.token = token, .context = context});
    g_auto(Fd) socket = prepare_call(tunnel) ? tunnel_take_call(tunnel) : -1;

    if (socket < 0 || !start_thread(tunnel)) {
        fail_errno(error, "cannot make room for another connection");
        return NULL;
    }
    *fd = g_steal_fd(&socket);
    return g_steal_pointer(&tunnel);
}

Tunnel *tunnel_accept(int socket, TlsContext *context, GDestroyNotify notify, void *data)
{
    g_autoptr(Tunnel) tunnel =
        tunnel_new((Tunnel){.notify = notify, .data = data, .tls = new_connection(context, socket)});

    if (!tunnel->tls)
        return NULL;
    SSL_set_accept_state(tunnel->tls);
    return start_thread(tunnel) ? g_steal_pointer(&tunnel) : NULL;
}

int tunnel_take_call(Tunnel *tunnel)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tunnel->lock);

    return g_steal_fd(&tunnel->offered);
}

bool tunnel_is_opening(Tunnel *tunnel)
{
    g_mutex_lock(&tunnel->lock);
    bool opening = tunnel->stage == TUNNEL_OPENING;
    g_mutex_unlock(&tunnel->lock);
    return opening;
}

static void await_stage(Tunnel *tunnel, TunnelStage stage, gint64 deadline)
{
    g_mutex_lock(&tunnel->lock);
    while (tunnel->stage < stage && g_cond_wait_until(&tunnel->advanced, &tunnel->lock, deadline))
        continue;
    g_mutex_unlock(&tunnel->lock);
}

bool tunnel_await_opening(Tunnel *tunnel, GError **error)
{
    await_stage(tunnel, TUNNEL_IN_CALL, G_MAXINT64);
    if (tunnel->fault)
        g_propagate_error(error, g_error_copy(tunnel->fault));
    return !tunnel->fault;
}

const Greeting *tunnel_greeting(const Tunnel *tunnel)
{
    return &tunnel->greeting;
}

void tunnel_cut(Tunnel *tunnel)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&tunnel->lock);

    shutdown(tunnel->local, SHUT_RDWR);
    shutdown(SSL_get_fd(tunnel->tls), SHUT_RDWR);
}

void tunnel_finish(Tunnel *tunnel, gint64 deadline)
{
    await_stage(tunnel, TUNNEL_BETWEEN_CALLS, deadline);
    tunnel_cut(tunnel);
    await_stage(tunnel, TUNNEL_ENDED, G_MAXINT64);
}

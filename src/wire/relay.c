#include "wire/relay.h"
#include "base/clock.h"

#include <errno.h>
#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/socket.h>

enum { LOAD_SIZE = 64 << 10, DEAD_AFTER_MS = 30000, LOOK_EVERY_MS = 5000, LINGER_MS = 2000 };

/* One direction. It takes a new load only when the last has been passed on. */
typedef struct {
    size_t start, end;
    bool dry; /* its source has ended */
    char bytes[LOAD_SIZE];
} Lane;

typedef struct {
    SSL *remote;
    int local;
    short remote_wants; /* poll's events, for the steps that could not go on */
    short local_wants;
    Lane inward;
    Lane outward;
} Relay;

static bool is_empty(const Lane *lane)
{
    return lane->start == lane->end;
}

/* Notes why a call of OpenSSL's did nothing. Once the remote end is gone, a local writer must not wait for it. */
static void note_setback(Relay *relay, int result)
{
    int cause = SSL_get_error(relay->remote, result);

    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE) {
        relay->remote_wants |= cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
        return;
    }
    relay->inward.dry = true;
    shutdown(relay->local, SHUT_RD);
}

/* Each of the two steps returns whether it could go on at once. */
static bool step_inward(Relay *relay)
{
    Lane *lane = &relay->inward;

    if (is_empty(lane)) {
        int count = 0;
        lane->start = lane->end = 0;
        while (!lane->dry && lane->end < LOAD_SIZE &&
               (count = SSL_read(relay->remote, lane->bytes + lane->end, (int)(LOAD_SIZE - lane->end))) > 0)
            lane->end += count;
        if (!lane->dry && count <= 0)
            note_setback(relay, count);
        if (is_empty(lane))
            return false;
    }
    ssize_t sent = send(relay->local, lane->bytes + lane->start, lane->end - lane->start, 0);
    if (sent < 0 && errno == EAGAIN) {
        relay->local_wants |= POLLOUT;
        return false;
    }
    lane->start = sent < 0 ? lane->end : lane->start + sent; /* what an owner that has gone wrote must still leave */
    return true;
}

static bool step_outward(Relay *relay)
{
    Lane *lane = &relay->outward;

    if (is_empty(lane)) {
        ssize_t count = recv(relay->local, lane->bytes, LOAD_SIZE, 0);
        lane->dry = count == 0 || (count < 0 && errno != EAGAIN);
        if (count <= 0) {
            relay->local_wants |= POLLIN;
            return false;
        }
        lane->start = 0;
        lane->end = count;
    }
    int sent = SSL_write(relay->remote, lane->bytes + lane->start, (int)(lane->end - lane->start));
    if (sent > 0)
        lane->start += sent;
    else
        note_setback(relay, sent);
    return sent > 0;
}

/* TCP_USER_TIMEOUT would also cut off a reader that is merely slow, such as a pager. */
static bool is_dead(int socket)
{
    struct tcp_info state;

    return getsockopt(socket, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state}) == 0 &&
           (state.tcpi_unacked || state.tcpi_probes > 1) && state.tcpi_last_ack_recv > DEAD_AFTER_MS;
}

static bool await_either(const Relay *relay)
{
    int remote = SSL_get_fd(relay->remote);
    struct pollfd watched[] = {{.fd = relay->remote_wants ? remote : -1, .events = relay->remote_wants},
                               {.fd = relay->local_wants ? relay->local : -1, .events = relay->local_wants}};

    return poll(watched, G_N_ELEMENTS(watched), LOOK_EVERY_MS) != 0 || !is_dead(remote);
}

/* Closing a socket with bytes unread resets it, which could destroy a last word that is still on its way. */
static void take_leave(Relay *relay)
{
    struct pollfd watched = {.fd = SSL_get_fd(relay->remote), .events = POLLIN};
    double deadline = clock_boot() + LINGER_MS / 1000.0;

    SSL_shutdown(relay->remote);
    shutdown(watched.fd, SHUT_WR);
    while (clock_boot() < deadline && poll(&watched, 1, LINGER_MS) > 0 &&
           recv(watched.fd, relay->inward.bytes, LOAD_SIZE, 0) > 0)
        continue;
}

void relay_run(SSL *remote, int local)
{
    g_autofree Relay *relay = g_new0(Relay, 1);

    relay->remote = remote;
    relay->local = local;
    for (;;) {
        relay->remote_wants = relay->local_wants = 0;
        bool busy = step_inward(relay);
        if (!relay->inward.dry)
            busy |= step_outward(relay);
        if (relay->inward.dry && is_empty(&relay->inward))
            return;
        if (relay->outward.dry)
            break;
        if (!busy && !await_either(relay))
            return;
    }
    take_leave(relay);
}

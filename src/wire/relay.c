#include "wire/relay.h"
#include "base/clock.h"

#include <errno.h>
#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

enum { LOAD_SIZE = 64 << 10, HEAD_SIZE = sizeof(uint32_t), DEAD_AFTER_MS = 30000, LOOK_EVERY_MS = 2000 };

/* Seconds for the far end to hang up in turn. Closing a socket sooner could reset it, and destroy a last word. */
static const double LINGER = 2;

/* One direction. It takes more only when what it holds has been passed on. */
typedef struct {
    size_t start, end;
    bool dry; /* its source has ended */
    char *bytes;
} Lane;

typedef struct {
    SSL *remote;
    int local;
    bool is_broken;
    short remote_wants; /* poll's events, for the steps that could not go on */
    short local_wants;
    Lane inward;
    Lane outward;
    uint32_t head; /* of the next load to come in, as far as it has arrived */
    size_t head_length;
    size_t owed; /* what is still to come of the current one */
} Relay;

static bool is_empty(const Lane *lane)
{
    return lane->start == lane->end;
}

static bool is_done(const Lane *lane)
{
    return lane->dry && is_empty(lane);
}

/* Once the far end is gone, a local writer must not wait for it. */
static void end_inward(Relay *relay)
{
    relay->inward.dry = true;
    shutdown(relay->local, SHUT_RD);
}

/* Takes the result of a read or a write, and returns the bytes that it moved. If there were none, notes why. */
static size_t count_moved(Relay *relay, int result)
{
    int cause = SSL_get_error(relay->remote, result);

    if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE) {
        relay->remote_wants |= cause == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
    } else if (cause != SSL_ERROR_NONE) {
        relay->is_broken = true;
        end_inward(relay);
    }
    return MAX(result, 0);
}

static bool read_head(Relay *relay)
{
    char *rest = (char *)&relay->head + relay->head_length;
    size_t count = count_moved(relay, SSL_read(relay->remote, rest, (int)(HEAD_SIZE - relay->head_length)));

    relay->head_length += count;
    if (relay->head_length == HEAD_SIZE) {
        relay->head_length = 0;
        relay->owed = g_ntohl(relay->head);
        if (!relay->owed)
            end_inward(relay);
    }
    return count;
}

static bool read_load(Relay *relay)
{
    Lane *lane = &relay->inward;
    int room = (int)MIN(relay->owed, LOAD_SIZE - lane->end);
    size_t count = count_moved(relay, SSL_read(relay->remote, lane->bytes + lane->end, room));

    lane->end += count;
    relay->owed -= count;
    return count;
}

/* Each of the two steps returns whether it could go on at once. */
static bool step_inward(Relay *relay)
{
    Lane *lane = &relay->inward;

    if (is_empty(lane)) {
        lane->start = lane->end = 0;
        while (!lane->dry && lane->end < LOAD_SIZE && (relay->owed ? read_load(relay) : read_head(relay)))
            continue;
        if (is_empty(lane))
            return false;
    }
    ssize_t sent = send(relay->local, lane->bytes + lane->start, lane->end - lane->start, MSG_DONTWAIT);
    if (sent < 0 && errno == EAGAIN) {
        relay->local_wants |= POLLOUT;
        return false;
    }
    lane->start = sent < 0 ? lane->end : lane->start + sent; /* what an owner that has gone wrote must still leave */
    return !is_empty(lane) || !relay->remote_wants;
}

static bool step_outward(Relay *relay)
{
    Lane *lane = &relay->outward;

    if (is_empty(lane)) {
        ssize_t count = recv(relay->local, lane->bytes + HEAD_SIZE, LOAD_SIZE - HEAD_SIZE, MSG_DONTWAIT);
        if (count < 0 && errno == EAGAIN) {
            relay->local_wants |= POLLIN;
            return false;
        }
        uint32_t length = MAX(count, 0);
        memcpy(lane->bytes, &(uint32_t){g_htonl(length)}, HEAD_SIZE);
        *lane = (Lane){0, HEAD_SIZE + length, length == 0, lane->bytes};
    }
    int result = SSL_write(relay->remote, lane->bytes + lane->start, (int)(lane->end - lane->start));
    lane->start += count_moved(relay, result);
    if (is_empty(lane) && !lane->dry)
        relay->local_wants |= POLLIN;
    return result > 0 && !is_empty(lane);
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

bool relay_run(SSL *remote, int local)
{
    g_autofree char *inward = g_malloc(LOAD_SIZE);
    g_autofree char *outward = g_malloc(LOAD_SIZE);
    Relay relay = {remote, local, .inward.bytes = inward, .outward.bytes = outward};

    for (double deadline = G_MAXDOUBLE; clock_boot() < deadline;) {
        relay.remote_wants = relay.local_wants = 0;
        bool busy = step_inward(&relay);
        if (!relay.is_broken && !is_done(&relay.outward))
            busy |= step_outward(&relay);
        if (is_done(&relay.inward) && (relay.is_broken || is_done(&relay.outward)))
            return !relay.is_broken;
        if (is_done(&relay.outward) && !relay.inward.dry) /* an owner may read as slowly as it likes */
            deadline = MIN(deadline, clock_boot() + LINGER);
        if (!busy && !await_either(&relay))
            break;
    }
    return false;
}

#include "server/tls_port.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/mailbox.h"
#include "wire/frame.h"
#include "wire/listeners.h"
#include "wire/tunnel.h"

#include <errno.h>
#include <net/if.h>
#include <sys/resource.h>

enum { MOST_STRANGERS = 256, DESCRIPTORS_PER_STRANGER = 16 /* they must leave the most to those who are in */ };

/* Seconds. Within the grace a stranger keeps its place, or a crowd of real callers would push one another out. It
 * is longer for the machine that was last let in, which may be busy with a thousand commands' handshakes. */
static const double GRACE = 0.25;
static const double FRIENDS_GRACE = 3;
static const double PAUSE = 0.01;
static const double LOG_INTERVAL = 1;

static const gint64 PARTING_TIME = G_TIME_SPAN_SECOND;

struct TlsPort {
    struct event_base *loop;
    Journal *journal;
    Tokens *tokens;
    Desk *desk;
    GPtrArray *listeners;
    struct event *resume_timer;
    Mailbox *news;        /* of Guest, from their tunnels */
    GHashTable *guests;   /* a set; owns them */
    GPtrArray *strangers; /* the guests that have not been let in or cut off, the oldest first */
    rlim_t descriptor_limit;
    double next_log;
    char friend[INET6_ADDRSTRLEN + IF_NAMESIZE]; /* the origin that was last let in */
};

typedef struct {
    TlsPort *port;
    Tunnel *tunnel;
    bool has_called;
    char *token; /* its id, once the guest is let in */
    double arrival;
    char origin[INET6_ADDRSTRLEN + IF_NAMESIZE];
} Guest;

static void guest_free(void *item)
{
    Guest *guest = item;

    g_clear_pointer(&guest->tunnel, tunnel_free);
    g_free(guest->token);
    g_free(guest);
}

/* Letting in */

static bool identify(const Guest *guest, const char **id, const char **user, GError **error)
{
    const Greeting *greeting = tunnel_greeting(guest->tunnel);
    g_autofree char *secret = g_strndup(greeting->secret, sizeof greeting->secret);

    return frame_check_version(greeting->version, error) && tokens_check(guest->port->tokens, secret, id, user, error);
}

static void turn_away(Guest *guest, int socket, const char *sentence)
{
    g_autofree char *verdict = g_strconcat(sentence, "\n", NULL);

    fd_write_all(socket, verdict, strlen(verdict));
    if (clock_boot() < guest->port->next_log)
        return;
    guest->port->next_log = clock_boot() + LOG_INTERVAL;
    log_warning("refused a caller from %s: %s", guest->origin, sentence);
}

/* Every call is judged, but only the first on a connection awaits a verdict. */
static void judge(TlsPort *port, Guest *guest, int fd)
{
    g_auto(Fd) socket = fd;
    g_autoptr(GError) error = NULL;
    const char *id, *user;
    bool is_known = identify(guest, &id, &user, &error);

    if (!is_known && guest->has_called) {
        tunnel_cut(guest->tunnel);
    } else if (!is_known) {
        turn_away(guest, socket, error->message);
    } else if (guest->has_called || fd_write_all(socket, "\n", 1)) {
        if (!guest->token)
            guest->token = g_strdup(id);
        g_ptr_array_remove(port->strangers, guest);
        Peer *peer = peer_new(port->loop, port->journal, g_steal_fd(&socket));
        peer_set_token(peer, id);
        g_strlcpy(port->friend, guest->origin, sizeof port->friend);
        desk_admit(port->desk, peer, &(Caller){user, .may_work = !user, .is_remote = true});
    }
    guest->has_called = true;
}

/* On the tunnel's thread. */
static void post_news(void *guest)
{
    mailbox_post(((Guest *)guest)->port->news, guest);
}

static void on_news(void *item, void *data)
{
    Guest *guest = item;
    TlsPort *port = data;
    int socket = tunnel_take_call(guest->tunnel);

    if (socket >= 0) {
        judge(port, guest, socket);
        return;
    }
    g_ptr_array_remove(port->strangers, guest);
    g_hash_table_remove(port->guests, guest);
}

static void on_token_ended(const char *id, void *data)
{
    TlsPort *port = data;
    GHashTableIter each;

    g_hash_table_iter_init(&each, port->guests);
    for (Guest *guest; g_hash_table_iter_next(&each, (void **)&guest, NULL);) {
        if (g_strcmp0(guest->token, id) == 0)
            tunnel_cut(guest->tunnel);
    }
}

/* Making room */

static Guest *oldest_of_largest_crowd(const GPtrArray *strangers)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    Guest *chosen = NULL;
    guint most = 0;

    for (guint i = strangers->len; i-- > 0;) {
        Guest *guest = strangers->pdata[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, guest->origin)) + 1;
        g_hash_table_insert(counts, guest->origin, GUINT_TO_POINTER(count));
        if (count >= most) {
            most = count;
            chosen = guest;
        }
    }
    return chosen;
}

static bool make_room(TlsPort *port)
{
    if (port->strangers->len < CLAMP(port->descriptor_limit / DESCRIPTORS_PER_STRANGER, 2, MOST_STRANGERS))
        return true;

    Guest *guest = oldest_of_largest_crowd(port->strangers);
    if (clock_boot() - guest->arrival < (g_str_equal(guest->origin, port->friend) ? FRIENDS_GRACE : GRACE))
        return false;
    tunnel_cut(guest->tunnel);
    g_ptr_array_remove(port->strangers, guest);
    return true;
}

/* Callers wait in the socket's backlog meanwhile. */
static void pause_accepting(TlsPort *port)
{
    for (guint i = 0; i < port->listeners->len; i++)
        evconnlistener_disable(port->listeners->pdata[i]);
    timer_set(port->resume_timer, PAUSE);
}

static void on_resume(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    TlsPort *port = data;

    if (!make_room(port)) {
        pause_accepting(port);
        return;
    }
    for (guint i = 0; i < port->listeners->len; i++)
        evconnlistener_enable(port->listeners->pdata[i]);
}

/* The port */

static void on_accepted(struct evconnlistener *listener G_GNUC_UNUSED, evutil_socket_t fd, struct sockaddr *address,
                        int length, void *data)
{
    TlsPort *port = data;
    Guest *guest = g_new(Guest, 1);

    *guest = (Guest){port, .arrival = clock_boot()};
    getnameinfo(address, length, guest->origin, sizeof guest->origin, NULL, 0, NI_NUMERICHOST);
    guest->tunnel = tunnel_accept(fd, tokens_identity(port->tokens), post_news, guest);
    if (!guest->tunnel) {
        guest_free(guest);
        pause_accepting(port);
        return;
    }
    g_hash_table_add(port->guests, guest);
    g_ptr_array_add(port->strangers, guest);
    /* The last quarter of the descriptors is for answering those who are in. */
    if (!make_room(port) || (rlim_t)fd > port->descriptor_limit / 4 * 3)
        pause_accepting(port);
}

static void on_accept_failed(struct evconnlistener *listener G_GNUC_UNUSED, void *port)
{
    pause_accepting(port);
}

static bool open_port(TlsPort *port, const Address *address, GError **error)
{
    g_autofree char *text = address_format(address);
    GPtrArray *listeners = listeners_open(port->loop, address->host, &(unsigned){address->port}, error);

    if (!listeners) {
        g_prefix_error(error, "change SERVER_LISTEN; ");
        return false;
    }
    for (guint i = 0; i < listeners->len; i++) {
        evconnlistener_set_cb(listeners->pdata[i], on_accepted, port);
        evconnlistener_set_error_cb(listeners->pdata[i], on_accept_failed);
    }
    g_ptr_array_extend_and_steal(port->listeners, listeners);
    log_info("listening for TLS on %s", text);
    return true;
}

TlsPort *tls_port_open(struct event_base *loop, Journal *journal, Tokens *tokens, Desk *desk, GError **error)
{
    TlsPort *port = g_new(TlsPort, 1);
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    *port = (TlsPort){
        loop,
        journal,
        tokens,
        desk,
        .listeners = g_ptr_array_new_with_free_func((GDestroyNotify)evconnlistener_free),
        .resume_timer = evtimer_new(loop, on_resume, port),
        .news = mailbox_new(loop, on_news, port),
        .guests = g_hash_table_new_full(NULL, NULL, guest_free, NULL),
        .strangers = g_ptr_array_new(),
        .descriptor_limit = limit.rlim_cur,
    };
    tokens_watch(tokens, on_token_ended, port);
    if (tokens_identity(tokens) && !open_port(port, tokens_port(tokens), error))
        g_clear_pointer(&port, tls_port_free);
    return port;
}

void tls_port_close(TlsPort *port)
{
    g_ptr_array_set_size(port->listeners, 0);
}

static void see_off(void *item, void *value G_GNUC_UNUSED, void *deadline)
{
    Guest *guest = item;

    tunnel_finish(guest->tunnel, guest->token ? *(gint64 *)deadline : 0);
}

void tls_port_free(TlsPort *port)
{
    g_ptr_array_unref(port->listeners);
    g_hash_table_foreach(port->guests, see_off, &(gint64){g_get_monotonic_time() + PARTING_TIME});
    g_hash_table_unref(port->guests);
    g_ptr_array_unref(port->strangers);
    mailbox_free(port->news);
    event_free(port->resume_timer);
    g_free(port);
}

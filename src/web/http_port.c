#include "web/http_port.h"
#include "web/cpu_budget.h"
#include "wire/listeners.h"

#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <sys/resource.h>

enum {
    MOST_VISITORS = 256,
    DESCRIPTORS_PER_VISITOR = 16, /* they must leave the most to workers and commands */
    LONGEST_HEAD = 32768,         /* a browser sends the cookies of every other service on the host */
    PATIENCE = 30,                /* seconds from a connection or a request to the next request */
};

/* Answers may take a fifth of the loop's time. What was not used in the last so many seconds can be caught up on. */
static const double SECONDS_PER_SECOND_OF_WORK = 5, LONGEST_CREDIT = 1;

static const double PATROL_INTERVAL = 1, PAUSE = 0.01;

/* evhttp says nothing of a connection that ends before its first request. So each stream is kept by a reference, and
 * with it the descriptor, and every descriptor is accounted for. */
typedef struct {
    struct bufferevent *stream;
    double deadline;                /* by clock_boot */
    struct evhttp_request *request; /* NULL unless one waits for its turn */
} Visitor;

struct HttpPort {
    struct evhttp *http;
    GPtrArray *listeners; /* evhttp owns them */
    unsigned number;
    GArray *visitors; /* of Visitor, quiet for longest first */
    guint most_visitors;
    struct event *patrol, *turn;
    double rested; /* when, by clock_boot, the next answer may be made */
    HttpHandler *handler;
    void *data;
};

/* evhttp frees a request with its connection, unless it has parted the two because the connection failed. */
static void release_visitor(void *item)
{
    Visitor *visitor = item;

    if (visitor->request && !evhttp_request_get_connection(visitor->request))
        evhttp_request_free(visitor->request);
    bufferevent_decref(visitor->stream);
}

static void admit(HttpPort *port, struct bufferevent *stream, struct evhttp_request *request)
{
    bufferevent_incref(stream);
    g_array_append_vals(port->visitors, &(Visitor){stream, clock_boot() + PATIENCE, request}, 1);
}

static void forget(HttpPort *port, const struct bufferevent *stream)
{
    for (guint i = 0; i < port->visitors->len; i++) {
        if (g_array_index(port->visitors, Visitor, i).stream == stream) {
            g_array_remove_index(port->visitors, i);
            return;
        }
    }
}

/* Unless evhttp has let go of the stream already, it finds the end on the loop's next turn and does so. */
static void dismiss_first(HttpPort *port)
{
    Visitor *visitor = &g_array_index(port->visitors, Visitor, 0);
    struct evhttp_request *request = g_steal_pointer(&visitor->request);

    shutdown(bufferevent_getfd(visitor->stream), SHUT_RDWR);
    g_array_remove_index(port->visitors, 0);
    if (request) /* until it is answered, evhttp does not look at the stream */
        evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
}

static void on_patrol(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    HttpPort *port = data;

    while (port->visitors->len && g_array_index(port->visitors, Visitor, 0).deadline < clock_boot())
        dismiss_first(port);
    for (guint i = 0; i < port->listeners->len; i++)
        evconnlistener_enable(port->listeners->pdata[i]);
    timer_set(port->patrol, PATROL_INTERVAL);
}

static struct bufferevent *on_connection(struct event_base *loop, void *data)
{
    HttpPort *port = data;
    struct bufferevent *stream = bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);

    /* A listener takes all who wait in one go, before any dismissed one's descriptor is closed. */
    if (port->visitors->len >= port->most_visitors) {
        dismiss_first(port);
        for (guint i = 0; i < port->listeners->len; i++)
            evconnlistener_disable(port->listeners->pdata[i]);
        timer_set(port->patrol, PAUSE);
    }
    /* evhttp goes on reading while an answer waits for its caller. */
    bufferevent_setwatermark(stream, EV_READ, 0, (size_t)2 * LONGEST_HEAD);
    admit(port, stream, NULL);
    return stream;
}

static void on_closed(struct evhttp_connection *connection, void *port)
{
    forget(port, evhttp_connection_get_bufferevent(connection));
}

static void await_turn(HttpPort *port)
{
    timer_set(port->turn, port->rested - clock_boot());
}

/* Answers the request that has waited longest. One at a time, so that the loop's other work comes between. */
static void on_turn(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    HttpPort *port = data;
    struct evhttp_request *request = NULL;
    double began = budget_clock();

    for (guint i = 0; i < port->visitors->len && !request; i++)
        request = g_steal_pointer(&g_array_index(port->visitors, Visitor, i).request);
    if (!request)
        return;
    port->rested = MAX(port->rested, clock_boot() - LONGEST_CREDIT);
    port->handler(request, port->data);
    port->rested += SECONDS_PER_SECOND_OF_WORK * (budget_clock() - began);
    await_turn(port);
}

static void on_request(struct evhttp_request *request, void *data)
{
    HttpPort *port = data;
    struct evhttp_connection *connection = evhttp_request_get_connection(request);
    struct bufferevent *stream = evhttp_connection_get_bufferevent(connection);

    forget(port, stream);
    admit(port, stream, request);
    bufferevent_disable(stream, EV_READ); /* evhttp reads again once it has sent the answer */
    evhttp_connection_set_closecb(connection, on_closed, port);
    /* A long answer is several writes, of which the last would wait for a delayed acknowledgement. */
    setsockopt(bufferevent_getfd(stream), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (!evtimer_pending(port->turn, NULL))
        await_turn(port);
}

/* With no descriptor to spare the listener would spin. The next patrol tries again. */
static void on_accept_failed(struct evconnlistener *listener, void *data G_GNUC_UNUSED)
{
    evconnlistener_disable(listener);
}

HttpPort *http_port_open(struct event_base *loop, const Address *address, HttpHandler *handler, void *data,
                         GError **error)
{
    unsigned number = address->port;
    GPtrArray *listeners = listeners_open(loop, address->host, &number, error);
    struct rlimit limit = {0};

    if (!listeners)
        return NULL;
    getrlimit(RLIMIT_NOFILE, &limit);

    HttpPort *port = g_new(HttpPort, 1);
    *port = (HttpPort){evhttp_new(loop),
                       listeners,
                       number,
                       g_array_new(FALSE, FALSE, sizeof(Visitor)),
                       CLAMP(limit.rlim_cur / DESCRIPTORS_PER_VISITOR, 2, MOST_VISITORS),
                       evtimer_new(loop, on_patrol, port),
                       evtimer_new(loop, on_turn, port),
                       .handler = handler,
                       .data = data};
    g_array_set_clear_func(port->visitors, release_visitor);
    evhttp_set_allowed_methods(port->http, UINT16_MAX); /* the handler's refusal says more than evhttp's */
    evhttp_set_max_headers_size(port->http, LONGEST_HEAD);
    evhttp_set_max_body_size(port->http, LONGEST_HEAD);
    evhttp_set_bevcb(port->http, on_connection, port);
    evhttp_set_gencb(port->http, on_request, port);
    g_ptr_array_set_free_func(listeners, NULL);
    for (guint i = 0; i < listeners->len; i++) {
        evhttp_bind_listener(port->http, listeners->pdata[i]);
        evconnlistener_set_error_cb(listeners->pdata[i], on_accept_failed);
    }
    timer_set(port->patrol, PATROL_INTERVAL);
    return port;
}

void http_port_close(HttpPort *port)
{
    evhttp_free(port->http);
    g_array_unref(port->visitors);
    g_ptr_array_unref(port->listeners);
    event_free(port->patrol);
    event_free(port->turn);
    g_free(port);
}

unsigned http_port_number(const HttpPort *port)
{
    return port->number;
}

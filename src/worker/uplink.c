#include "worker/uplink.h"
#include "base/clock.h"
#include "base/log.h"
#include "wire/link.h"
#include "wire/socket.h"

#include <math.h>

/* Seconds between attempts. The wait grows slowly, because a server that is starting is there within moments. */
static const double FIRST_WAIT = 0.01;
static const double LONGEST_WAIT = 0.5;
static const double WAIT_GROWTH = 1.25;

struct Uplink {
    struct event_base *loop;
    const UplinkHandlers *handlers;
    void *owner;
    Link *link; /* NULL between connections */
    bool joined;
    struct event *redial;
    struct event *heartbeat;
    double wait;
};

static Message *new_beating(MessageType type, double now)
{
    Message *message = message_new(type);

    ad_set_real(message->head, FIELD(Beat), now);
    return message;
}

static void dial_later(Uplink *uplink)
{
    struct timeval delay = clock_delay(uplink->wait);

    event_add(uplink->redial, &delay);
    uplink->wait = fmin(uplink->wait * WAIT_GROWTH, LONGEST_WAIT);
}

static void on_received(void *owner, const Message *message)
{
    Uplink *uplink = owner;

    if (!uplink->joined && message->type == MSG_FAILED) {
        g_clear_pointer(&uplink->link, link_free);
        uplink->handlers->refused(uplink->owner, ad_get_string(message->head, FIELD(Message), "no reason was given"));
        return;
    }
    if (message->type == MSG_WELCOME) {
        log_info("joined the pool");
        uplink->joined = true;
        uplink->wait = FIRST_WAIT;
    }
    if (uplink->joined)
        uplink->handlers->received(uplink->owner, message);
}

static void on_closed(void *owner, const char *fault)
{
    Uplink *uplink = owner;
    bool was_joined = uplink->joined;

    g_clear_pointer(&uplink->link, link_free);
    uplink->joined = false;
    if (fault && !was_joined) {
        uplink->handlers->refused(uplink->owner, fault);
        return;
    }
    dial_later(uplink);
    if (was_joined) {
        log_info("lost the server (%s); jobs run on until their leases end", fault ? fault : "it went away");
        uplink->handlers->disconnected(uplink->owner);
    }
}

static void dial(evutil_socket_t unused G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    static const LinkHandlers handlers = {.received = on_received, .closed = on_closed};
    Uplink *uplink = data;
    g_autoptr(GError) error = NULL;
    int fd = socket_connect(&error);

    if (fd < 0) {
        if (uplink->wait < LONGEST_WAIT && uplink->wait * WAIT_GROWTH >= LONGEST_WAIT) /* once in each absence */
            log_info("waiting for a server: %s", error->message);
        dial_later(uplink);
        return;
    }
    g_autoptr(Message) join = new_beating(MSG_JOIN, clock_boot());
    uplink->handlers->introduce(uplink->owner, join);
    uplink->link = link_new(uplink->loop, fd, &handlers, uplink);
    link_send(uplink->link, join);
}

static void on_heartbeat(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *uplink)
{
    uplink_beat(uplink);
}

Uplink *uplink_new(struct event_base *loop, const UplinkHandlers *handlers, void *owner)
{
    Uplink *uplink = g_new(Uplink, 1);

    *uplink = (Uplink){
        .loop = loop,
        .handlers = handlers,
        .owner = owner,
        .redial = evtimer_new(loop, dial, uplink),
        .heartbeat = event_new(loop, -1, EV_PERSIST, on_heartbeat, uplink),
        .wait = FIRST_WAIT,
    };
    event_add(uplink->heartbeat, &(struct timeval){.tv_sec = BEAT_INTERVAL});
    event_active(uplink->redial, EV_TIMEOUT, 0);
    return uplink;
}

void uplink_free(Uplink *uplink)
{
    g_clear_pointer(&uplink->link, link_free);
    event_free(uplink->redial);
    event_free(uplink->heartbeat);
    g_free(uplink);
}

void uplink_rejoin(Uplink *uplink)
{
    if (!uplink->link)
        return;
    g_clear_pointer(&uplink->link, link_free);
    uplink->joined = false;
    event_active(uplink->redial, EV_TIMEOUT, 0);
}

bool uplink_is_joined(const Uplink *uplink)
{
    return uplink->joined;
}

void uplink_send(Uplink *uplink, const Message *message)
{
    if (uplink->joined)
        link_send(uplink->link, message);
}

double uplink_beat(Uplink *uplink)
{
    double now = clock_boot();
    g_autoptr(Message) beat = new_beating(MSG_BEAT, now);

    uplink_send(uplink, beat);
    return now;
}

#include "worker/uplink.h"
#include "base/clock.h"
#include "base/log.h"
#include "wire/dial.h"
#include "wire/link.h"

#include <math.h>

/* Seconds between attempts. The wait grows slowly, because a server that is starting is there within moments. */
static const double FIRST_WAIT = 0.01;
static const double LONGEST_WAIT = 0.5;
static const double WAIT_GROWTH = 1.25;

static const double NAME_PATIENCE = SHORTEST_LEASE + 2; /* for the server to see that a name's last holder is dead */
static const double CLOCK_TOLERANCE = 0.5;

enum { MOST_SILENT_BEATS = 10 };

struct Uplink {
    struct event_base *loop;
    const UplinkHandlers *handlers;
    void *owner;
    const char *instance;
    char *process;
    Link *link;     /* NULL between connections */
    Tunnel *tunnel; /* that the link goes through, if the pool is remote */
    bool joined;
    bool has_complained; /* in this absence of the server */
    int silent_beats;
    double name_deadline; /* 0 unless the server has said that the name is taken */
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
    timer_set(uplink->redial, uplink->wait);
    uplink->wait = fmin(uplink->wait * WAIT_GROWTH, LONGEST_WAIT);
}

static void hang_up(Uplink *uplink)
{
    g_clear_pointer(&uplink->link, link_free);
    g_clear_pointer(&uplink->tunnel, tunnel_free);
    uplink->joined = false;
    uplink->silent_beats = 0;
}

static void keep_trying(Uplink *uplink, const char *cause)
{
    if (uplink->wait == LONGEST_WAIT && !uplink->has_complained) {
        log_info("waiting for a server: %s", cause);
        uplink->has_complained = true;
    }
    dial_later(uplink);
}

static void on_refusal(Uplink *uplink, const Ad *refusal)
{
    hang_up(uplink);
    if (uplink->name_deadline == 0)
        uplink->name_deadline = clock_boot() + NAME_PATIENCE;
    if (ad_get_bool(refusal, FIELD(Resume), false) && clock_boot() < uplink->name_deadline)
        dial_later(uplink);
    else
        uplink->handlers->refused(uplink->owner, ad_get_string(refusal, FIELD(Message), "no reason was given"));
}

/* The times in a job's ad are the server's, and those that the worker reports or compares with them must be too. */
static void follow_clock(Uplink *uplink, const Ad *echo)
{
    double round_trip = clock_boot() - ad_get_real(echo, FIELD(Beat), 0);
    double lag = ad_get_real(echo, FIELD(Time), clock_wall()) - clock_wall();

    if (fabs(lag) > round_trip + CLOCK_TOLERANCE) {
        log_info("the server's clock is %+.1f s from this worker's, which goes by the server's", lag);
        clock_correct(lag);
        uplink->handlers->clock_stepped(uplink->owner, lag);
    }
}

static void on_received(void *owner, const Message *message)
{
    Uplink *uplink = owner;

    uplink->silent_beats = 0;
    if (!uplink->joined && message->type == MSG_FAILED) {
        on_refusal(uplink, message->head);
        return;
    }
    if (message->type == MSG_WELCOME) {
        log_info("joined the pool");
        uplink->joined = true;
        uplink->has_complained = false;
        uplink->name_deadline = 0;
        uplink->wait = FIRST_WAIT;
    }
    if (message->type == MSG_WELCOME || message->type == MSG_BEAT)
        follow_clock(uplink, message->head);
    if (uplink->joined)
        uplink->handlers->received(uplink->owner, message);
}

static void lose_server(Uplink *uplink, const char *cause)
{
    bool was_joined = uplink->joined;

    hang_up(uplink);
    keep_trying(uplink, cause);
    if (was_joined) {
        log_info("lost the server (%s); jobs run on until their leases end", cause);
        uplink->handlers->disconnected(uplink->owner);
    }
}

static void on_closed(void *owner, const char *fault)
{
    Uplink *uplink = owner;
    g_autoptr(GError) error = NULL;

    if (fault)
        fail(&error, "%s", fault);
    else if (uplink->tunnel)
        tunnel_await_opening(uplink->tunnel, &error); /* at once, since it has hung up */
    if (!uplink->joined && error && error->code == KUNTUR_ERROR_INPUT) {
        hang_up(uplink);
        uplink->handlers->refused(uplink->owner, error->message);
    } else {
        lose_server(uplink, error ? error->message : "it went away");
    }
}

static void dial(evutil_socket_t unused G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    static const LinkHandlers handlers = {.received = on_received, .closed = on_closed};
    Uplink *uplink = data;
    g_autoptr(GError) error = NULL;
    int fd = dial_pool_soon(&uplink->tunnel, &error);

    if (fd < 0) {
        keep_trying(uplink, error->message);
        return;
    }
    g_autoptr(Message) join = new_beating(MSG_JOIN, clock_boot());
    ad_set_string(join->head, FIELD(Instance), uplink->instance);
    ad_set_string(join->head, FIELD(Process), uplink->process);
    uplink->handlers->introduce(uplink->owner, join);
    uplink->link = link_new(uplink->loop, fd, &handlers, uplink);
    link_send(uplink->link, join);
}

/* Beats are counted rather than seconds, so that the worker's own pause is not held against the network. A Unix socket
 * cannot fall silent, and a tunnel that is opening has its own deadlines. */
static void on_heartbeat(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Uplink *uplink = data;

    if (uplink->tunnel && !tunnel_is_opening(uplink->tunnel) && ++uplink->silent_beats > MOST_SILENT_BEATS)
        lose_server(uplink, "it has fallen silent");
    else
        uplink_beat(uplink);
}

Uplink *uplink_new(struct event_base *loop, const char *instance, const UplinkHandlers *handlers, void *owner)
{
    Uplink *uplink = g_new(Uplink, 1);

    *uplink = (Uplink){
        .loop = loop,
        .handlers = handlers,
        .owner = owner,
        .instance = instance,
        .process = g_uuid_string_random(),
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
    hang_up(uplink);
    g_free(uplink->process);
    event_free(uplink->redial);
    event_free(uplink->heartbeat);
    g_free(uplink);
}

void uplink_rejoin(Uplink *uplink)
{
    if (!uplink->link)
        return;
    hang_up(uplink);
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

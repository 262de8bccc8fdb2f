#include "server/door.h"
#include "base/log.h"
#include "wire/socket.h"

#include <errno.h>
#include <event2/listener.h>
#include <unistd.h>

struct Door {
    struct evconnlistener *listener;
    struct event *reopen_timer;
    Journal *journal;
    Desk *desk;
};

static bool is_own_user(int fd)
{
    struct ucred caller;
    socklen_t size = sizeof caller;

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0 && caller.uid == getuid();
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address G_GNUC_UNUSED,
                        int length G_GNUC_UNUSED, void *data)
{
    Door *door = data;
    Peer *peer = peer_new(evconnlistener_get_base(listener), door->journal, fd);

    if (is_own_user(fd)) {
        desk_admit(door->desk, peer, g_get_user_name());
        return;
    }
    g_autofree char *refusal =
        g_strdup_printf("this pool serves only %s; set KUNTUR_HOME to a pool of your own", g_get_user_name());
    peer_refuse(peer, refusal);
}

/* With no descriptor left the socket stays readable, and the loop would spin. Callers wait in the backlog. */
static void on_accept_failed(struct evconnlistener *listener, void *data)
{
    Door *door = data;

    log_warning("cannot accept a connection: %s; trying again in a second", g_strerror(errno));
    evconnlistener_disable(listener);
    evtimer_add(door->reopen_timer, &(struct timeval){.tv_sec = 1});
}

static void on_reopen(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *listener)
{
    evconnlistener_enable(listener);
}

Door *door_open(struct event_base *loop, Journal *journal, Desk *desk, GError **error)
{
    enum { ALREADY_LISTENING = 0 };
    int fd = socket_listen(error);

    if (fd < 0)
        return NULL;
    Door *door = g_new(Door, 1);
    struct evconnlistener *listener = evconnlistener_new(
        loop, on_accepted, door, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, ALREADY_LISTENING, fd);
    *door = (Door){listener, evtimer_new(loop, on_reopen, listener), journal, desk};
    evconnlistener_set_error_cb(listener, on_accept_failed);
    return door;
}

void door_close(Door *door)
{
    event_free(door->reopen_timer);
    evconnlistener_free(door->listener);
    g_free(door);
}

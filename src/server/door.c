#include "server/door.h"
#include "base/clock.h"
#include "base/fd.h"
#include "wire/socket.h"

#include <event2/listener.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

static const double PAUSE_SECONDS = 0.01;

struct Door {
    struct evconnlistener *listener;
    struct event *reopen_timer;
    Journal *journal;
    Desk *desk;
    rlim_t descriptor_limit;
};

static bool is_own_user(int fd)
{
    struct ucred caller;
    socklen_t size = sizeof caller;

    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &size) == 0 && caller.uid == getuid();
}

/* Clients wait in the socket's backlog rather than take the descriptors that are needed to answer them. */
static bool has_descriptors_to_spare(const Door *door)
{
    g_auto(Fd) lowest_free = fcntl(evconnlistener_get_fd(door->listener), F_DUPFD_CLOEXEC, 0);

    return lowest_free >= 0 && (rlim_t)lowest_free < door->descriptor_limit / 4 * 3;
}

static void pause_accepting(Door *door)
{
    struct timeval delay = clock_delay(PAUSE_SECONDS);

    evconnlistener_disable(door->listener);
    evtimer_add(door->reopen_timer, &delay);
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address G_GNUC_UNUSED,
                        int length G_GNUC_UNUSED, void *data)
{
    Door *door = data;
    Peer *peer = peer_new(evconnlistener_get_base(listener), door->journal, fd);

    if (!has_descriptors_to_spare(door))
        pause_accepting(door);
    if (is_own_user(fd)) {
        desk_admit(door->desk, peer, &(Caller){g_get_user_name(), .may_work = true});
        return;
    }
    g_autofree char *refusal =
        g_strdup_printf("this pool serves only %s; set KUNTUR_HOME to a pool of your own", g_get_user_name());
    peer_refuse(peer, refusal);
}

/* The socket stays readable, so the loop would spin. */
static void on_accept_failed(struct evconnlistener *listener G_GNUC_UNUSED, void *door)
{
    pause_accepting(door);
}

static void on_reopen(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Door *door = data;

    if (has_descriptors_to_spare(door))
        evconnlistener_enable(door->listener);
    else
        pause_accepting(door);
}

static rlim_t raise_descriptor_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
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
    *door = (Door){listener, evtimer_new(loop, on_reopen, door), journal, desk, raise_descriptor_limit()};
    evconnlistener_set_error_cb(listener, on_accept_failed);
    return door;
}

void door_close(Door *door)
{
    event_free(door->reopen_timer);
    evconnlistener_free(door->listener);
    g_free(door);
}

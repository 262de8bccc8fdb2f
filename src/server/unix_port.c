#include "server/unix_port.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/home.h"
#include "base/log.h"
#include "server/spawner.h"
#include "wire/socket.h"

#include <event2/listener.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const double PAUSE_SECONDS = 0.01;
static const double LOG_INTERVAL = 10;
enum { ACCEPTS_PER_TURN = 64 }; /* or a flood of callers would keep the loop accepting */

struct UnixPort {
    struct evconnlistener *listener;
    struct event *reopen_timer;
    Journal *journal;
    Desk *desk;
    rlim_t descriptor_limit;
    guint accepted;
    double next_log;
};

/* The name of the account at the other end, for the caller to free. NULL if the pool does not serve it. */
static char *identify(int fd, bool *may_work, GError **error)
{
    struct ucred caller;
    socklen_t size = sizeof caller;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &size) < 0) {
        fail_errno(error, "the server cannot tell who calls");
        return NULL;
    }
    *may_work = caller.uid == getuid() || caller.uid == 0;
    if (caller.uid == getuid())
        return g_strdup(g_get_user_name());
    if (!spawner_is_present()) {
        fail(error, "this pool serves only %s; set KUNTUR_HOME to a pool of your own", g_get_user_name());
        return NULL;
    }
    char *name = caller.uid == 0 ? g_strdup("root") : login_name_of(caller.uid);
    if (!name)
        fail(error, "the system pool serves only accounts, and uid %u has none on %s", caller.uid, g_get_host_name());
    return name;
}

/* Clients wait in the socket's backlog rather than take the descriptors that are needed to answer them. */
static bool has_descriptors_to_spare(const UnixPort *port)
{
    g_auto(Fd) lowest_free = fcntl(evconnlistener_get_fd(port->listener), F_DUPFD_CLOEXEC, 0);

    return lowest_free >= 0 && (rlim_t)lowest_free < port->descriptor_limit / 4 * 3;
}

static void pause_for(UnixPort *port, double seconds)
{
    evconnlistener_disable(port->listener);
    timer_set(port->reopen_timer, seconds);
}

static void pause_accepting(UnixPort *port)
{
    pause_for(port, PAUSE_SECONDS);
    if (clock_boot() < port->next_log)
        return;
    port->next_log = clock_boot() + LOG_INTERVAL;
    log_warning("the server is short of file descriptors, so new callers wait; raise its `ulimit -Hn` if this lasts");
}

static void on_accepted(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address G_GNUC_UNUSED,
                        int length G_GNUC_UNUSED, void *data)
{
    UnixPort *port = data;
    Peer *peer = peer_new(evconnlistener_get_base(listener), port->journal, fd);
    g_autoptr(GError) error = NULL;
    bool may_work = false;
    g_autofree char *user = identify(fd, &may_work, &error);

    if (!has_descriptors_to_spare(port))
        pause_accepting(port);
    else if (++port->accepted % ACCEPTS_PER_TURN == 0)
        pause_for(port, 0);
    if (user)
        desk_admit(port->desk, peer, &(Caller){user, .may_work = may_work});
    else
        peer_refuse(peer, error->message);
}

/* The socket stays readable, so the loop would spin. */
static void on_accept_failed(struct evconnlistener *listener G_GNUC_UNUSED, void *port)
{
    pause_accepting(port);
}

static void on_reopen(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    UnixPort *port = data;

    if (has_descriptors_to_spare(port))
        evconnlistener_enable(port->listener);
    else
        pause_accepting(port);
}

static bool open_to_all(GError **error)
{
    g_autofree char *path = home_file("socket");

    return chmod(path, DEFFILEMODE) == 0 || fail_errno(error, "cannot open %s to all accounts", path);
}

UnixPort *unix_port_open(struct event_base *loop, Journal *journal, Desk *desk, GError **error)
{
    enum { ALREADY_LISTENING = 0 };
    g_auto(Fd) fd = socket_listen(error);
    struct rlimit limit = {0};

    if (fd < 0 || (spawner_is_present() && !open_to_all(error)))
        return NULL;
    getrlimit(RLIMIT_NOFILE, &limit);

    UnixPort *port = g_new(UnixPort, 1);
    struct evconnlistener *listener = evconnlistener_new(
        loop, on_accepted, port, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, ALREADY_LISTENING, g_steal_fd(&fd));
    *port = (UnixPort){listener, evtimer_new(loop, on_reopen, port), journal, desk, limit.rlim_cur, 0, 0};
    evconnlistener_set_error_cb(listener, on_accept_failed);
    return port;
}

void unix_port_close(UnixPort *port)
{
    event_free(port->reopen_timer);
    evconnlistener_free(port->listener);
    g_free(port);
}

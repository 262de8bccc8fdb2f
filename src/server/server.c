#include "server/server.h"
#include "base/fd.h"
#include "base/home.h"
#include "base/lock.h"
#include "base/log.h"
#include "server/tls_port.h"
#include "server/unix_port.h"

#include <signal.h>
#include <sys/resource.h>

static const int SIGNALS[] = {SIGTERM, SIGINT, SIGHUP};

typedef struct {
    Fd lock;
    struct event_base *loop;
    struct event *signals[G_N_ELEMENTS(SIGNALS)];
    Parts parts;
    Desk *desk;
    UnixPort *unix_port; /* NULL once the server is stopping */
    TlsPort *tls_port;
} Server;

static void server_clear(Server *server)
{
    g_clear_pointer(&server->unix_port, unix_port_close);
    g_clear_pointer(&server->desk, desk_free);
    parts_close(&server->parts);
    g_clear_pointer(&server->tls_port, tls_port_free);
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        g_clear_pointer(&server->signals[i], event_free);
    g_clear_pointer(&server->loop, event_base_free);
    fd_close(&server->lock);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Server, server_clear)

static bool claim_home(Server *server, GError **error)
{
    g_autofree char *path = home_file(HOME_SERVER_LOCK);
    pid_t holder;

    if (!home_create(error))
        return false;
    server->lock = lock_take(path, &holder, error);
    if (holder) {
        g_clear_error(error);
        fail(error,
             "a server (process %d) already runs in %s; stop it with `kuntur stop`, or choose another KUNTUR_HOME",
             holder, home_directory());
    }
    return server->lock >= 0;
}

static void on_signal(evutil_socket_t number, short what G_GNUC_UNUSED, void *data)
{
    Server *server = data;
    g_autoptr(GError) error = NULL;

    if (number == SIGHUP) {
        g_strfreev(parts_reconfigure(&server->parts, &error));
    } else {
        g_clear_pointer(&server->unix_port, unix_port_close);
        tls_port_close(server->tls_port);
    }
    if (error)
        log_warning("%s", error->message);
}

/* Each port takes its share of the limit as it opens. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool server_open(Server *server, GError **error)
{
    raise_descriptor_limit();
    if (!claim_home(server, error))
        return false;
    server->loop = event_base_new();
    for (size_t i = 0; i < G_N_ELEMENTS(SIGNALS); i++) {
        server->signals[i] = evsignal_new(server->loop, SIGNALS[i], on_signal, server);
        evsignal_add(server->signals[i], NULL);
    }
    if (!parts_open(&server->parts, server->loop, error))
        return false;
    server->desk = desk_new(server->loop, &server->parts);
    server->unix_port = unix_port_open(server->loop, server->parts.journal, server->desk, error);
    if (server->unix_port)
        server->tls_port =
            tls_port_open(server->loop, server->parts.journal, server->parts.tokens, server->desk, error);
    return server->tls_port != NULL;
}

/* Ends a turn of the loop. Starts are decided at the last moment before a commit, so that a job's end and the start
 * that it allows share one, and so that the jobs which arrived during the previous commit compete for them. */
static void end_turn(Server *server)
{
    if (!journal_is_ready(server->parts.journal))
        return;
    if (server->unix_port)
        parts_dispatch(&server->parts);
    else
        outbox_flush(server->parts.outbox);
    parts_commit(&server->parts);
}

static bool is_at_rest(const Server *server)
{
    return journal_is_ready(server->parts.journal) && outbox_is_quiet(server->parts.outbox);
}

/* A server whose disk is full ends here, before anyone is told that it has started. */
static void await_first_commit(Server *server)
{
    parts_commit(&server->parts);
    while (!journal_is_ready(server->parts.journal))
        event_base_loop(server->loop, EVLOOP_ONCE);
    end_turn(server);
}

bool server_run(Config *config, void (*on_ready)(void), GError **error)
{
    g_auto(Server) server = {.lock = -1};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a user's log that outgrows a limit is an error to report, not a reason to die */
    if (!rulebook_adopt(&server.parts.rulebook, config, error) || !server_open(&server, error))
        return false;
    await_first_commit(&server);
    log_info("Kuntur %s serves %s", KUNTUR_VERSION, home_directory());
    on_ready();

    /* After a signal, what is under way is finished, and one last turn sends the replies. */
    for (bool last_turn = false; !last_turn || !is_at_rest(&server);) {
        last_turn = !server.unix_port && is_at_rest(&server);
        event_base_loop(server.loop, last_turn ? EVLOOP_NONBLOCK : EVLOOP_ONCE);
        end_turn(&server);
    }
    log_info("the server has stopped");
    return true;
}

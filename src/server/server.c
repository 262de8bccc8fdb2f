#include "server/server.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/home.h"
#include "base/lock.h"
#include "base/log.h"
#include "server/door.h"

#include <signal.h>

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT};

typedef struct {
    Fd lock;
    struct event_base *loop;
    struct event *signals[G_N_ELEMENTS(STOP_SIGNALS)];
    Store *store;
    Pool pool;
    Desk *desk;
    Door *door; /* NULL once the server is stopping */
} Server;

static void server_clear(Server *server)
{
    g_clear_pointer(&server->door, door_close);
    g_clear_pointer(&server->desk, desk_free);
    g_clear_pointer(&server->pool.fleet, fleet_free);
    g_clear_pointer(&server->pool.queue, queue_free);
    g_clear_pointer(&server->pool.sched, sched_free);
    g_clear_pointer(&server->pool.outbox, outbox_free);
    g_clear_pointer(&server->pool.journal, journal_free);
    g_clear_pointer(&server->pool.history, history_free);
    g_clear_pointer(&server->store, store_free);
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++)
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

static bool load_pool(Server *server, GError **error)
{
    g_autofree char *path = home_file("store.db");
    Pool *pool = &server->pool;

    if (!(server->store = store_open(path, error)) || !(pool->history = history_open(path, error)))
        return false;
    pool->journal = journal_new(server->loop, server->store);
    pool->outbox = outbox_new(server->loop, pool->journal, config_bool(pool->config, "ENABLE_USERLOG_FSYNC"));
    pool->sched = sched_new(policy_new(pool->config), clock_wall());
    pool->queue = queue_new(pool->journal, pool->outbox, pool->sched);
    pool->fleet = fleet_new(server->loop, pool->journal, pool->queue, pool->sched);
    return outbox_load(pool->outbox, server->store, error) && queue_load(pool->queue, server->store, error) &&
           fleet_load(pool->fleet, server->store, error);
}

static void on_stop_signal(evutil_socket_t number G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Server *server = data;

    g_clear_pointer(&server->door, door_close);
}

static bool server_open(Server *server, GError **error)
{
    if (!claim_home(server, error))
        return false;
    server->loop = event_base_new();
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++) {
        server->signals[i] = evsignal_new(server->loop, STOP_SIGNALS[i], on_stop_signal, server);
        evsignal_add(server->signals[i], NULL);
    }
    if (!load_pool(server, error))
        return false;
    server->desk = desk_new(&server->pool);
    server->door = door_open(server->loop, server->pool.journal, server->desk, error);
    return server->door != NULL;
}

/* Ends a turn of the loop. Starts are decided at the last moment before a commit, so that a job's end and the start
 * that it allows share one, and so that the jobs which arrived during the previous commit compete for them. */
static void end_turn(Server *server)
{
    Pool *pool = &server->pool;

    if (!journal_is_ready(pool->journal))
        return;
    if (server->door)
        fleet_dispatch(pool->fleet);
    queue_save_usage(pool->queue);
    outbox_seal(pool->outbox);
    journal_commit(pool->journal);
}

static bool is_at_rest(const Server *server)
{
    return journal_is_ready(server->pool.journal) && outbox_is_quiet(server->pool.outbox);
}

bool server_run(const Config *config, void (*on_ready)(void), GError **error)
{
    g_auto(Server) server = {.lock = -1, .pool.config = config};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a user's log that outgrows a limit is an error to report, not a reason to die */
    if (!server_open(&server, error))
        return false;
    log_info("Kuntur %s serves %s", KUNTUR_VERSION, home_directory());
    on_ready();

    /* After a signal, what is under way is finished, and one last turn sends the replies. */
    for (bool last_turn = false; !last_turn || !is_at_rest(&server);) {
        last_turn = !server.door && is_at_rest(&server);
        event_base_loop(server.loop, last_turn ? EVLOOP_NONBLOCK : EVLOOP_ONCE);
        end_turn(&server);
    }
    log_info("the server has stopped");
    return true;
}

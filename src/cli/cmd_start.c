#include "base/fd.h"
#include "base/home.h"
#include "base/lock.h"
#include "cli/args.h"
#include "cli/service.h"
#include "config/config.h"

#include <stdio.h>

/* A mistake that only the worker would find must not leave half a pool running. */
static bool start_missing(bool need_server, bool need_worker, const char *server_lock, GError **error)
{
    if (need_server && !service_start("server", error))
        return false;
    if (!need_worker || service_start("worker", error))
        return true;
    if (need_server)
        service_stop((const char *[]){server_lock, NULL}, &(int){0}, NULL);
    return false;
}

static int run(Args *args, GError **error)
{
    g_autoptr(Config) config = args_end(args, error) ? config_load(READER_WORKER, error) : NULL;
    g_autofree char *start_lock = home_file("start.lock");
    g_auto(Fd) turn = config && home_create(error) ? lock_await(start_lock, error) : -1; /* one start at a time */

    if (turn < 0)
        return EXIT_FAILURE;

    g_autofree char *server_lock = home_file(HOME_SERVER_LOCK);
    g_autofree char *worker_directory = home_worker_directory(g_get_host_name());
    g_autofree char *worker_lock = g_build_filename(worker_directory, HOME_WORKER_LOCK, NULL);
    bool need_server = !lock_holder(server_lock), need_worker = !lock_holder(worker_lock);

    if (!start_missing(need_server, need_worker, server_lock, error))
        return EXIT_FAILURE;
    printf("The pool in %s %s.\n", home_directory(), need_server || need_worker ? "is ready" : "is already running");
    return EXIT_SUCCESS;
}

const Command cmd_start = {
    .name = "start",
    .usage = "",
    .summary = "Start a personal pool in the background",
    .details = "It starts a server and one worker, unless they run already, and returns when they can take jobs. The\n"
               "pool's state and logs are in KUNTUR_HOME, by default ~/.local/state/kuntur/<host>.",
    .run = run,
};

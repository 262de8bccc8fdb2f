#include "base/fd.h"
#include "base/home.h"
#include "base/lock.h"
#include "cli/args.h"
#include "cli/service.h"
#include "cli/system_pool.h"
#include "config/config.h"
#include "wire/socket.h"

#include <stdio.h>

/* A mistake that only the worker would find must not leave half a pool running. */
static bool start_missing(bool need_server, bool need_worker, const char *flag, const char *server_lock, GError **error)
{
    if (need_server && !service_start("server", flag, error))
        return false;
    if (!need_worker || service_start("worker", flag, error))
        return true;
    if (need_server)
        service_stop((const char *[]){server_lock, NULL}, &(int){0}, NULL);
    return false;
}

static bool make_home(bool is_system, GError **error)
{
    g_autoptr(Login) service = is_system ? system_pool_prepare(error) : NULL;

    return is_system ? service != NULL : system_pool_keep_out("start", error) && home_create(error);
}

static bool system_pool_answers(void)
{
    g_auto(Fd) server = home_is_shared() ? socket_connect(NULL) : -1;

    return server >= 0;
}

static int run(Args *args, GError **error)
{
    bool is_system;

    if (!system_pool_read_flag(args, &is_system, error))
        return EXIT_FAILURE;
    if (!is_system && system_pool_answers()) {
        printf("The system pool in %s is already running.\n", home_directory());
        return EXIT_SUCCESS;
    }

    g_autoptr(Config) config = config_load(READER_WORKER, error);
    g_autofree char *start_lock = home_file("start.lock");
    g_auto(Fd) turn =
        config && make_home(is_system, error) ? lock_await(start_lock, error) : -1; /* one start at a time */

    if (turn < 0)
        return EXIT_FAILURE;

    g_autofree char *server_lock = home_file(HOME_SERVER_LOCK);
    g_autofree char *worker_directory = home_worker_directory(g_get_host_name());
    g_autofree char *worker_lock = g_build_filename(worker_directory, HOME_WORKER_LOCK, NULL);
    bool need_server = !lock_holder(server_lock), need_worker = !lock_holder(worker_lock);

    if (!start_missing(need_server, need_worker, is_system ? "--system" : NULL, server_lock, error))
        return EXIT_FAILURE;
    printf("The pool in %s %s.\n", home_directory(), need_server || need_worker ? "is ready" : "is already running");
    return EXIT_SUCCESS;
}

const Command cmd_start = {
    .name = "start",
    .usage = "[--system]",
    .summary = "Start a pool in the background",
    .examples = "kuntur start  # a personal pool\n"
                "_CONDOR_NUM_CPUS=4 kuntur start  # on four cores only\n"
                "sudo kuntur start --system  # one for every account",
    .details = "It starts a server and one worker, unless they run already, and returns when they can take jobs. The\n"
               "pool's state and logs are in KUNTUR_HOME, by default ~/.local/state/kuntur/<host>.\n\n"
               "The pool is personal, even for root. With --system it serves every account and runs each job as its\n"
               "submitter; its home is then /var/lib/kuntur, where all commands find it.",
    .flags = {system_pool_flags},
    .needs_home = true,
    .has_two_dashes = true,
    .run = run,
};

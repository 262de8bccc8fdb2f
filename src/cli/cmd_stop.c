#include "base/home.h"
#include "cli/args.h"
#include "cli/service.h"
#include "cli/system_pool.h"

#include <stdio.h>

static GStrv worker_locks(void)
{
    g_autofree char *workers = home_worker_directory(NULL);
    g_autoptr(GDir) names = g_dir_open(workers, 0, NULL);
    g_autoptr(GStrvBuilder) locks = g_strv_builder_new();

    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *lock = g_build_filename(workers, name, HOME_WORKER_LOCK, NULL);
        g_strv_builder_add(locks, lock);
    }
    return g_strv_builder_end(locks);
}

static int run(Args *args, GError **error)
{
    bool is_system;

    if (!system_pool_read_flag(args, &is_system, error) || (!is_system && !system_pool_keep_out("stop", error)))
        return EXIT_FAILURE;

    g_auto(GStrv) workers = worker_locks();
    g_autofree char *server = home_file(HOME_SERVER_LOCK);
    int stopped = 0;

    /* The workers go first, so that the server can store the jobs that they give back. */
    if (!service_stop((const char *const *)workers, &stopped, error) ||
        !service_stop((const char *[]){server, NULL}, &stopped, error))
        return EXIT_FAILURE;
    printf("The pool in %s %s.\n", home_directory(), stopped ? "has stopped" : "is not running");
    return EXIT_SUCCESS;
}

const Command cmd_stop = {
    .name = "stop",
    .usage = "[--system]",
    .summary = "Stop the pool's workers and its server",
    .examples = "kuntur stop",
    .details = "The queue is kept. Running jobs are evicted, and start over after the next `kuntur start`.",
    .flags = {system_pool_flags},
    .needs_home = true,
    .has_two_dashes = true,
    .run = run,
};

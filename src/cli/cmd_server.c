#include "cli/args.h"
#include "cli/service.h"
#include "cli/system_pool.h"
#include "server/server.h"
#include "server/spawner.h"

static int run(Args *args, GError **error)
{
    bool is_system;

    if (!system_pool_read_flag(args, &is_system, error))
        return EXIT_FAILURE;
    if (is_system) {
        g_autoptr(Login) service = system_pool_prepare(error);
        if (service)
            spawner_install(service, error);
        return EXIT_FAILURE;
    }
    spawner_adopt();

    Config *config =
        spawner_is_present() || system_pool_keep_out("server", error) ? config_load(READER_SERVER, error) : NULL;
    return config && server_run(config, service_announce_listening, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_server = {
    .name = "server",
    .usage = "[--system]",
    .summary = "Run a pool's server in the foreground",
    .examples = "kuntur server  # a personal pool, with no worker yet\n"
                "sudo kuntur server --system  # one for every account",
    .details = "The pool's state is in KUNTUR_HOME. SIGTERM stops the server and leaves jobs running; the next server\n"
               "finds them. With --system, root starts it and it runs as SERVICE_ACCOUNT.",
    .flags = {system_pool_flags},
    .needs_home = true,
    .has_two_dashes = true,
    .run = run,
};

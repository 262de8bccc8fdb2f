#include "cli/args.h"
#include "cli/service.h"
#include "server/server.h"

static int run(Args *args, GError **error)
{
    Config *config = args_end(args, error) ? config_load(READER_SERVER, error) : NULL;

    return config && server_run(config, service_announce_ready, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_server = {
    .name = "server",
    .usage = "",
    .summary = "Run a pool's server in the foreground",
    .details = "The pool's state is in KUNTUR_HOME. SIGTERM stops the server and leaves jobs running; the next server\n"
               "finds them.",
    .run = run,
};

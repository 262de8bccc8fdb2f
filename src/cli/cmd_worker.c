#include "cli/args.h"
#include "cli/service.h"
#include "cli/system_pool.h"
#include "worker/worker.h"

enum { FLAG_NAME = 1 };

static const Flag flags[] = {
    {FLAG_NAME, "n|ame", "NAME", "the machine's name in the pool, instead of the host's"},
    {0},
};

static int run(Args *args, GError **error)
{
    const char *name = NULL;

    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == FLAG_SYSTEM) {
            g_autoptr(Login) service = system_pool_choose(error) ? system_pool_prepare(error) : NULL;
            if (!service)
                return EXIT_FAILURE;
            continue;
        }
        if (arg.id != FLAG_NAME) {
            arg_refuse(&arg, error);
            return EXIT_FAILURE;
        }
        name = arg.values[0];
    }
    g_autoptr(Config) config = config_load(READER_WORKER, error);
    return config && worker_run(config, name, service_announce_ready, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_worker = {
    .name = "worker",
    .usage = "[--name NAME] [--system]",
    .summary = "Run a worker in the foreground",
    .details =
        "It offers this machine to the server of KUNTUR_HOME, and waits for one if there is none. Several workers\n"
        "with different names can share a host. SIGTERM gives the worker's jobs back to the queue.\n\n"
        "  _CONDOR_NUM_CPUS=4 _CONDOR_MEMORY=8000 kuntur worker --name small",
    .flags = {flags, system_pool_flags},
    .run = run,
};

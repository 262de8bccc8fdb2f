#include "cli/args.h"
#include "cli/service.h"
#include "cli/system_pool.h"
#include "wire/dial.h"
#include "worker/worker.h"

#include <sys/stat.h>
#include <unistd.h>

enum { FLAG_NAME = 1, FLAG_JOIN };

static const Flag flags[] = {
    {FLAG_NAME, "n|ame", "NAME", "the machine's name in the pool, instead of the host's"},
    {FLAG_JOIN, "j|oin", "TOKEN_FILE", "join the pool of this token, over TLS"},
    {0},
};

/* Others can make folders and links beside it. */
static bool claim_folder(const char *path)
{
    struct stat status;

    mkdir(path, 0711);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH)) && access(path, W_OK) == 0;
}

/* A worker that joins shares nothing with a pool on its own machine. The account's home would not do for scratch: on a
 * cluster's nodes it is remote, read-only or absent. */
static bool choose_home(GError **error)
{
    const char *const places[] = {g_getenv("TMPDIR"), "/var/tmp", "/tmp"};
    const char *chosen = g_getenv("KUNTUR_HOME");

    if (chosen && *chosen)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        if (!places[i] || !g_path_is_absolute(places[i]))
            continue;
        g_autofree char *home = g_strdup_printf("%s/kuntur-worker-%u-%s", places[i], geteuid(), g_get_host_name());
        if (claim_folder(home))
            return g_setenv("KUNTUR_HOME", home, true);
    }
    return fail(error, "cannot make a folder in TMPDIR, /var/tmp or /tmp; set KUNTUR_HOME to one that you can write");
}

static bool prepare_to_join(const char *path, GError **error)
{
    if (!dial_use_token(path, error))
        return false;
    if (dial_token(NULL)->user)
        return fail(error, "%s is a user's token; a worker needs one from `kuntur token create --worker`", path);
    return choose_home(error);
}

static bool prepare_to_serve_all(GError **error)
{
    g_autoptr(Login) service = system_pool_choose(error) ? system_pool_prepare(error) : NULL;

    return service != NULL;
}

static int run(Args *args, GError **error)
{
    const char *name = NULL;
    const char *token_file = dial_token_file();
    bool is_system = false;

    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == ARG_WORD) {
            arg_refuse(&arg, error);
            return EXIT_FAILURE;
        }
        if (arg.id == FLAG_SYSTEM)
            is_system = true;
        else
            *(arg.id == FLAG_NAME ? &name : &token_file) = arg.values[0];
    }
    if ((is_system || (!token_file && system_pool_is_implied())) && !prepare_to_serve_all(error))
        return EXIT_FAILURE;
    if (token_file && !prepare_to_join(token_file, error))
        return EXIT_FAILURE;
    g_autoptr(Config) config = config_load(READER_WORKER, error);
    return config && worker_run(config, name, service_announce_ready, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_worker = {
    .name = "worker",
    .usage = "[--name NAME] [--system] [--join TOKEN_FILE]",
    .summary = "Run a worker in the foreground",
    .examples = "kuntur worker --join worker.token\n"
                "_CONDOR_NUM_CPUS=4 _CONDOR_MEMORY=8000 kuntur worker --name small",
    .details =
        "It offers this machine to the server of KUNTUR_HOME, and waits for one if there is none. Several workers\n"
        "with different names can share a host. SIGTERM gives the worker's jobs back to the queue.\n\n"
        "With --join it dials the server in the token instead, and again whenever the link is lost. It keeps its\n"
        "locks and scratch in KUNTUR_HOME if that is set, else in a folder of its own in TMPDIR, /var/tmp or /tmp.",
    .flags = {flags, system_pool_flags},
    .has_two_dashes = true,
    .run = run,
};

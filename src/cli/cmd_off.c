/* kuntur off: closes machines to jobs. */
#include "cli/machines.h"
#include "cli/this_pool.h"

#include <stdio.h>

static const Flag flags[] = {
    {MACHINES_FLAG_MODE + MACHINE_PEACEFUL, "pe|aceful", NULL, "let the jobs run to their end"},
    {MACHINES_FLAG_MODE + MACHINE_GRACEFUL, "g|raceful", NULL,
     "evict each job after its retirement time (the default)"},
    {MACHINES_FLAG_MODE + MACHINE_FAST, "fa|st", NULL, "kill the jobs now"},
    {0},
};

static void report(const char *machine, MachineMode mode)
{
    const char *manner = mode == MACHINE_PEACEFUL ? "-Peacefully" : mode == MACHINE_FAST ? "-Fast" : "";

    printf("Sent \"Kill-Daemon%s\" command for \"startd\" to master %s\n", manner, machine);
}

static int run(Args *args, GError **error)
{
    return machines_run(&(MachineCommand){.mode = MACHINE_GRACEFUL, .report = report}, args, error);
}

const Command cmd_off = {
    .name = "off",
    .usage = "[FLAGS] [MACHINE]...",
    .summary = "Close machines to jobs until they are turned on",
    .examples = "kuntur off -peaceful node7",
    .details =
        "With no name, it means this host's machine. The worker stays up, and `kuntur status` shows the machine\n"
        "as Drained; `kuntur stop` ends a personal pool.",
    .flags = {flags, machines_flags, THIS_POOL_FLAG_ONLY},
    .run = run,
};

/* kuntur on: opens machines to jobs again. */
#include "cli/machines.h"
#include "cli/this_pool.h"

#include <stdio.h>

static void report(const char *machine, MachineMode mode G_GNUC_UNUSED)
{
    printf("Sent \"Spawn-Daemon\" command for \"startd\" to master %s\n", machine);
}

static int run(Args *args, GError **error)
{
    return machines_run(&(MachineCommand){.mode = MACHINE_OPEN, .report = report}, args, error);
}

const Command cmd_on = {
    .name = "on",
    .usage = "[FLAGS] [MACHINE]...",
    .summary = "Let machines that were turned off or drained take jobs again",
    .examples = "kuntur on node7",
    .details = "With no name, it means this host's machine. It starts no worker; `kuntur worker` does.",
    .flags = {machines_flags, THIS_POOL_FLAG_ONLY},
    .run = run,
};

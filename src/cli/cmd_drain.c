/* kuntur drain: empties a machine. */
#include "cli/machines.h"
#include "cli/this_pool.h"

#include <stdio.h>

static const Flag flags[] = {
    {MACHINES_FLAG_MODE + MACHINE_GRACEFUL, "g|raceful", NULL,
     "evict each job after its retirement time (the default)"},
    {MACHINES_FLAG_MODE + MACHINE_QUICK, "q|uick", NULL, "evict the jobs now, with their time to exit"},
    {MACHINES_FLAG_MODE + MACHINE_FAST, "f|ast", NULL, "kill the jobs now"},
    {MACHINES_FLAG_RESUME, "resu|me-on-completion", NULL, "take jobs again once the machine is empty"},
    {MACHINES_FLAG_MODE + MACHINE_OPEN, "ca|ncel", NULL, "take jobs again now"},
    {MACHINES_FLAG_NAME, "n|ame", "MACHINE", "this machine, as a word would name it"},
    {0},
};

static void report(const char *machine, MachineMode mode)
{
    if (mode == MACHINE_OPEN)
        printf("Sent request to cancel draining on slot1@%s\n", machine);
    else
        printf("Sent request to drain the startd <%s> with slot1@%s.\n", machine, machine);
}

static int run(Args *args, GError **error)
{
    return machines_run(&(MachineCommand){.mode = MACHINE_GRACEFUL, .needs_name = true, .report = report}, args, error);
}

const Command cmd_drain = {
    .name = "drain",
    .usage = "[FLAGS] MACHINE...",
    .summary = "Empty machines, and keep new jobs off them",
    .examples = "kuntur drain -quick node7  # evict its jobs now\n"
                "kuntur drain -cancel node7  # let it take jobs again",
    .details = "Evicted jobs wait to start elsewhere. `kuntur status` shows the machine as Drained.",
    .flags = {flags, THIS_POOL_FLAG_ONLY},
    .run = run,
};

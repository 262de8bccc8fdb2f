/* kuntur version: this release, in the two lines that workflow engines parse. */
#include "base/version.h"
#include "cli/args.h"

#include <stdio.h>
#include <sys/utsname.h>

static int run(Args *args, GError **error)
{
    struct utsname system = {0};

    if (!args_end(args, error))
        return EXIT_FAILURE;
    uname(&system);
    g_autofree char *architecture = g_ascii_strup(system.machine, -1);
    printf("%s\n$CondorPlatform: %s-%s $\n", CONDOR_VERSION_STRING, architecture, system.sysname);
    return EXIT_SUCCESS;
}

const Command cmd_version = {
    .name = "version",
    .usage = "",
    .summary = "Print Kuntur's version and that of the HTCondor it follows.",
    .run = run,
};

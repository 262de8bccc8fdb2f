/* kuntur version: this release, in the two lines that workflow engines parse. */
#include "base/version.h"
#include "cli/args.h"

#include <stdio.h>
#include <sys/utsname.h>

enum { FLAG_JSON = 1 };

static const Flag flags[] = {{FLAG_JSON, "j|son", NULL, "print a JSON object"}, {0}};

static int run(Args *args, GError **error)
{
    struct utsname system = {0};
    bool as_json;

    if (!args_end_with_flag(args, FLAG_JSON, &as_json, error))
        return EXIT_FAILURE;
    uname(&system);
    g_autofree char *architecture = g_ascii_strup(system.machine, -1);
    if (as_json)
        printf("{\"Version\": \"%s\", \"CondorVersion\": \"%s\", \"Platform\": \"%s-%s\"}\n", KUNTUR_VERSION,
               CONDOR_VERSION_NUMBER, architecture, system.sysname);
    else
        printf("%s\n$CondorPlatform: %s-%s $\n", CONDOR_VERSION_STRING, architecture, system.sysname);
    return EXIT_SUCCESS;
}

const Command cmd_version = {
    .name = "version",
    .usage = "[-json]",
    .summary = "Print Kuntur's version and that of the HTCondor it follows",
    .examples = "kuntur version",
    .flags = {flags},
    .run = run,
};

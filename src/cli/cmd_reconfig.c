/* kuntur reconfig: has the pool read its configuration again. */
#include "cli/this_pool.h"
#include "client/client.h"

#include <stdio.h>

enum { FLAG_WHOLE_POOL = 1 };

static const Flag flags[] = {
    {FLAG_WHOLE_POOL, "al|l", NULL, "HTCondor's targets; each of them is the whole pool here"},
    {FLAG_WHOLE_POOL, "m|aster", NULL, NULL},
    {FLAG_WHOLE_POOL, "sc|hedd", NULL, NULL},
    {FLAG_WHOLE_POOL, "st|artd", NULL, NULL},
    {FLAG_WHOLE_POOL, "ne|gotiator", NULL, NULL},
    {FLAG_WHOLE_POOL, "col|lector", NULL, NULL},
    {FLAG_WHOLE_POOL, "d|aemon", "NAME", "likewise"},
    {0},
};

static int run(Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == ARG_WORD && !this_pool_check(arg.text, error))
            return EXIT_FAILURE;
    }
    g_autoptr(Client) client = client_connect(error);
    g_auto(GStrv) warnings = client ? client_reconfig(client, error) : NULL;
    if (!warnings)
        return EXIT_FAILURE;
    for (char **warning = warnings; *warning; warning++)
        fprintf(stderr, "WARNING: %s\n", *warning);
    puts(args_as_htcondor(args) ? "Sent \"Reconfig\" command to local master"
                                : "The server has read its configuration again; its workers follow.");
    return EXIT_SUCCESS;
}

const Command cmd_reconfig = {
    .name = "reconfig",
    .usage = "[FLAGS]",
    .summary = "Have the server and its workers read their configuration again",
    .examples = "kuntur check && kuntur reconfig",
    .details = "A new policy applies to the jobs already queued. If the server's configuration has an error, the old\n"
               "one stays in force and the exit status is 1. `kuntur check` finds errors beforehand.",
    .flags = {flags, this_pool_flags},
    .run = run,
};

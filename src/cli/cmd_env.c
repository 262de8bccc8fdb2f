#include "base/self.h"
#include "cli/args.h"

#include <stdio.h>

/* To put /usr/bin first would hide the user's own python and the like, so the program's folder is added only if PATH
 * does not lead to it yet. */
static char *folders_to_add(const char *links)
{
    g_autofree char *found = g_find_program_in_path("kuntur");
    g_autofree char *program = self_is_at(found) ? NULL : self_path(NULL);
    g_autofree char *bin = program ? g_path_get_dirname(program) : NULL;

    return g_strjoin(":", links, bin, NULL);
}

static int run(Args *args, GError **error)
{
    g_autofree char *links = args_end(args, error) ? self_links(error) : NULL;

    if (!links)
        return EXIT_FAILURE;
    if (strchr(links, ':')) {
        fail(error, "PATH cannot hold %s; move Kuntur to a folder with no colon in its name", links);
        return EXIT_FAILURE;
    }
    g_autofree char *folders = folders_to_add(links);
    g_autofree char *quoted = g_shell_quote(folders);
    printf("export PATH=%s:\"$PATH\"\n", quoted);
    return EXIT_SUCCESS;
}

const Command cmd_env = {
    .name = "env",
    .usage = "",
    .summary = "Print the shell line that puts kuntur and the condor_* commands on PATH",
    .examples = "eval \"$(kuntur env)\"",
    .run = run,
};

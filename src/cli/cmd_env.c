#include "base/self.h"
#include "cli/args.h"

#include <stdio.h>

static int run(Args *args, GError **error)
{
    g_autofree char *program = args_end(args, error) ? self_path(error) : NULL;

    if (!program)
        return EXIT_FAILURE;

    g_autofree char *bin = g_path_get_dirname(program);
    g_autofree char *links = g_canonicalize_filename("../condor", bin);
    if (!g_file_test(links, G_FILE_TEST_IS_DIR)) {
        fail(error, "the condor_* links should be in %s; run the kuntur that `make` leaves in build/bin", links);
        return EXIT_FAILURE;
    }
    g_autofree char *both = g_strconcat(links, ":", bin, NULL);
    g_autofree char *quoted = g_shell_quote(both);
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

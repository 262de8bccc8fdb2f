#include "base/home.h"

const char *home_directory(void)
{
    static char *directory;

    if (!directory) {
        const char *chosen = g_getenv("KUNTUR_HOME");
        /* Users' homes are often on NFS, so each host gets a pool of its own. */
        directory = chosen && *chosen ? g_canonicalize_filename(chosen, NULL)
                                      : g_build_filename(g_get_user_state_dir(), "kuntur", g_get_host_name(), NULL);
    }
    return directory;
}

char *home_file(const char *name)
{
    return g_build_filename(home_directory(), name, NULL);
}

char *home_worker_directory(const char *name)
{
    return g_build_filename(home_directory(), "workers", name, NULL);
}

bool home_create(GError **error)
{
    if (g_mkdir_with_parents(home_directory(), 0700) < 0)
        return fail_errno(error, "set KUNTUR_HOME to a folder that you can write; cannot create %s", home_directory());
    return true;
}

#include "base/home.h"
#include "base/fd.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A socket of the wrong type learns whether anyone listens, and the server is not disturbed. */
static bool system_pool_runs(void)
{
    const struct sockaddr_un address = {AF_UNIX, HOME_OF_SYSTEM_POOL "/socket"};
    g_auto(Fd) probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

    return connect(probe, (const struct sockaddr *)&address, sizeof address) < 0 && errno == EPROTOTYPE;
}

static char *find_home(void)
{
    const char *chosen = g_getenv("KUNTUR_HOME");

    if (chosen && *chosen)
        return g_canonicalize_filename(chosen, NULL);
    if (system_pool_runs())
        return g_strdup(HOME_OF_SYSTEM_POOL);
    /* Users' homes are often on NFS, so each host gets a pool of its own. */
    return g_build_filename(g_get_user_state_dir(), "kuntur", g_get_host_name(), NULL);
}

const char *home_directory(void)
{
    static char *directory;

    if (!directory)
        directory = find_home();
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

char *home_user_directory(const char *user)
{
    return g_build_filename(home_directory(), "users", user, NULL);
}

bool home_is_shared(void)
{
    g_autofree char *mark = home_file(HOME_SYSTEM_MARK);

    return access(mark, F_OK) == 0;
}

bool home_create(GError **error)
{
    if (g_mkdir_with_parents(home_directory(), 0700) < 0)
        return fail_errno(error, "set KUNTUR_HOME to a folder that you can write; cannot create %s", home_directory());
    return true;
}

#include "wire/socket.h"
#include "base/fd.h"
#include "base/home.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* An address holds 107 bytes and a home's path may be longer, so the address goes through the open folder. */
static struct sockaddr_un address_in(int home)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", home);
    return address;
}

static int open_home(void)
{
    return open(home_directory(), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int socket_listen(GError **error)
{
    g_auto(Fd) home = open_home();
    g_auto(Fd) fd = home < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_un address = address_in(home);

    if (fd < 0 || (unlink(address.sun_path) < 0 && errno != ENOENT) ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0) {
        fail_errno(error, "cannot listen on %s/socket", home_directory());
        return -1;
    }
    return g_steal_fd(&fd);
}

int socket_connect(GError **error)
{
    g_auto(Fd) home = open_home();
    g_auto(Fd) fd = home < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(home);

    if (fd >= 0 && TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) == 0)
        return g_steal_fd(&fd);
    if (errno == ENOENT || errno == ECONNREFUSED)
        fail(error, "no server is running in %s; start one with `kuntur start`", home_directory());
    else
        fail_errno(error, "set KUNTUR_HOME to a pool of your own; cannot reach the one in %s", home_directory());
    return -1;
}

#include "base/lock.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static pid_t holder_of(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};

    return fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

int lock_take(const char *path, pid_t *holder, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    *holder = 0;
    if (fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return g_steal_fd(&fd);
    fail_errno(error, "cannot lock %s", path);
    if (fd >= 0)
        *holder = holder_of(fd);
    return -1;
}

int lock_await(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    if (fd >= 0 && TEMP_FAILURE_RETRY(fcntl(fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK})) == 0)
        return g_steal_fd(&fd);
    fail_errno(error, "set KUNTUR_HOME to a folder that you can write; cannot lock %s", path);
    return -1;
}

pid_t lock_holder(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? 0 : holder_of(fd);
}

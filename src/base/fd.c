#include "base/fd.h"

#include <errno.h>
#include <unistd.h>

void fd_close(Fd *fd)
{
    int number = errno;

    if (*fd >= 0)
        close(g_steal_fd(fd));
    errno = number;
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, length - done));
        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

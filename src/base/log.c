#include "base/log.h"
#include "base/fd.h"
#include "base/home.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static _Atomic int64_t size_limit;
static char *own_file; /* standard error's path, set before the first limit */

void log_limit(int64_t bytes)
{
    g_autofree char *path = realpath("/proc/self/fd/2", NULL);
    g_autofree char *folder = path ? g_path_get_dirname(path) : NULL;
    g_autofree char *home = realpath(home_directory(), NULL);

    if (!own_file && folder && g_strcmp0(folder, home) == 0 && fcntl(STDERR_FILENO, F_GETFL) & O_APPEND)
        own_file = g_steal_pointer(&path);
    size_limit = own_file ? bytes : 0;
}

/* The file is copied and emptied rather than renamed, because the process's children write to it too. It is emptied
 * even if the copy fails, which is what a full disk needs. */
static void make_room(void)
{
    struct stat status;

    if (!size_limit || fstat(STDERR_FILENO, &status) < 0 || status.st_size < size_limit)
        return;

    g_autofree char *old_file = g_strconcat(own_file, ".old", NULL);
    g_auto(Fd) full = open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC);
    g_auto(Fd) old = open(old_file, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    while (sendfile(old, full, NULL, status.st_size) > 0)
        continue;
    if (ftruncate(STDERR_FILENO, 0) < 0)
        size_limit = 0;
}

void log_write(const char *level, const char *format, ...)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%F %T");
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    flockfile(stderr);
    make_room();
    /* Messages quote users' file names, which must not forge lines of their own. */
    fprintf(stderr, "%s %s%s\n", stamp, level, g_strdelimit(message, "\n\r\033", ' '));
    funlockfile(stderr);
}

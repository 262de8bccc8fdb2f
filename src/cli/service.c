#include "cli/service.h"
#include "base/fd.h"
#include "base/home.h"
#include "base/lock.h"
#include "base/self.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/un.h>

/* Set for a service whose standard output is a pipe to `kuntur start`. */
static const char STARTED_VARIABLE[] = "KUNTUR_ANNOUNCE_READY";

enum { STOP_SECONDS = 60 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

void service_announce_ready(void)
{
    if (g_getenv(STARTED_VARIABLE)) {
        fd_write_all(STDOUT_FILENO, "\n", 1);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
}

void service_announce_listening(void)
{
    static const char ready[] = "READY=1";
    const char *path = g_getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    service_announce_ready();
    if (!path)
        return;

    g_auto(Fd) notice = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    size_t length = MIN(g_strlcpy(address.sun_path, path, sizeof address.sun_path), sizeof address.sun_path);
    if (*path == '@') /* an abstract name */
        *address.sun_path = '\0';
    sendto(notice, ready, strlen(ready), 0, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + length);
}

static void leave_session(void *data G_GNUC_UNUSED)
{
    setsid();
}

static bool is_on_full_disk(int fd)
{
    struct statvfs disk;

    return fstatvfs(fd, &disk) == 0 && disk.f_blocks > 0 && disk.f_bavail == 0;
}

/* Prints the warnings among the lines that the service has logged, and returns the last line. */
static char *relay_log(FILE *log)
{
    g_autofree char *line = NULL;
    char *last = g_strdup(is_on_full_disk(fileno(log)) ? "the disk of its home is full; make room there"
                                                       : "it ended without a word");

    for (size_t size = 0; getline(&line, &size, log) > 0;) {
        const char *warning = strstr(line, " warning: ");
        if (warning)
            fputs(warning + 1, stderr);
        g_free(last);
        last = g_strchomp(g_strdup(line));
    }
    return last;
}

static bool spawn(const char *command, const char *flag, int ready, int log, GError **error)
{
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), STARTED_VARIABLE, "1", TRUE);

    return self_spawn((const char *[]){command, flag, NULL}, environment, leave_session, ready, log, error) != 0;
}

bool service_start(const char *command, const char *flag, GError **error)
{
    g_autofree char *name = g_strconcat(command, ".log", NULL);
    g_autofree char *path = home_file(name);
    g_auto(Fd) log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    g_autoptr(FILE) new_lines = log < 0 ? NULL : fopen(path, "re");
    int ends[2];
    char byte;

    if (!new_lines || fseek(new_lines, 0, SEEK_END) < 0)
        return fail_errno(error, "set KUNTUR_HOME to a folder that you can write; cannot open %s", path);
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return false;

    g_auto(Fd) announcement = ends[0];
    bool spawned = spawn(command, flag, ends[1], log, error);
    close(ends[1]);
    if (!spawned)
        return false;

    bool ready = TEMP_FAILURE_RETRY(read(announcement, &byte, 1)) == 1;
    g_autofree char *last_words = relay_log(new_lines);
    return ready || fail(error, "the %s did not start: %s", command, last_words);
}

/* Returns a descriptor that becomes readable when the holder has ended; -1 if there is no holder. */
static int signal_holder(const char *lock)
{
    pid_t holder = lock_holder(lock);
    g_auto(Fd) process = holder > 0 ? (int)syscall(SYS_pidfd_open, holder, 0) : -1;

    /* Asking again makes sure that the id was not reused meanwhile. */
    if (process < 0 || lock_holder(lock) != holder || syscall(SYS_pidfd_send_signal, process, SIGTERM, NULL, 0) < 0)
        return -1;
    return g_steal_fd(&process);
}

static void clear_descriptor(void *fd)
{
    fd_close(fd);
}

bool service_stop(const char *const *locks, int *stopped, GError **error)
{
    g_autoptr(GArray) processes = g_array_new(FALSE, FALSE, sizeof(int));

    g_array_set_clear_func(processes, clear_descriptor);
    for (const char *const *lock = locks; *lock; lock++) {
        int process = signal_holder(*lock);
        g_array_append_val(processes, process);
    }
    for (guint i = 0; i < processes->len; i++) {
        struct pollfd end = {g_array_index(processes, int, i), POLLIN, 0};
        *stopped += end.fd >= 0 && TEMP_FAILURE_RETRY(poll(&end, 1, STOP_SECONDS * 1000)) == 1;

        pid_t holder = lock_holder(locks[i]);
        if (holder)
            return fail(error, "process %d, which holds %s, does not stop; kill it by hand", holder, locks[i]);
    }
    return true;
}

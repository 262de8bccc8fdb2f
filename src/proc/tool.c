#include "proc/tool.h"
#include "base/fd.h"

#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_OUTPUT = 1 << 20, LONGEST_COMPLAINT = 1000 };

static void prepare_child(void *login)
{
    if (login && (chdir("/") < 0 || !login_become(login)))
        _exit(EXIT_FAILURE);
    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
}

static GPid start_as(const Login *login, const char *const *words, char **environment, const int standard[3],
                     GError **error)
{
    /* GLib closes a descriptor that it is given in its own place, unless it is left to be inherited. */
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | (standard[0] == STDIN_FILENO ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
    int given[3];
    GPid child = 0;

    for (int fd = 0; fd < 3; fd++)
        given[fd] = standard[fd] == fd ? -1 : standard[fd];
    g_spawn_async_with_fds(NULL, (char **)words, environment, flags, prepare_child, (Login *)login, &child, given[0],
                           given[1], given[2], error);
    return child;
}

GPid tool_start(const char *const *words, char **environment, const int standard[3], GError **error)
{
    return start_as(NULL, words, environment, standard, error);
}

/* The cause comes last, after any reports of progress. */
char *tool_complaint(const char *text)
{
    g_autoptr(GRegex) noise = g_regex_new("(\\e\\[[0-9;]*m|[\\x00-\\x20\\x7f])+", 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(text + MAX(strlen(text), LONGEST_COMPLAINT) - LONGEST_COMPLAINT, -1);

    return g_strstrip(g_regex_replace_literal(noise, valid, -1, 0, " ", 0, NULL));
}

static char *read_back(int fd)
{
    size_t size = CLAMP(lseek(fd, 0, SEEK_END), 0, LONGEST_OUTPUT);
    char *text = g_malloc0(size + 1);

    return pread(fd, text, size, 0) > 0 ? g_strstrip(text) : text;
}

/* Returns whether it ended in time. */
static bool reap_within(GPid child, double seconds, int *status)
{
    g_auto(Fd) handle = (int)syscall(SYS_pidfd_open, child, 0);
    bool ended = poll(&(struct pollfd){handle, POLLIN, 0}, 1, (int)(seconds * 1000)) > 0;

    if (!ended)
        killpg(child, SIGKILL);
    waitpid(child, status, 0);
    return ended;
}

char *tool_run_as(const Login *login, const char *const *words, char **environment, double seconds, GError **error)
{
    g_auto(Fd) output = memfd_create("output", MFD_CLOEXEC);
    g_auto(Fd) errors = memfd_create("errors", MFD_CLOEXEC);
    GPid child = start_as(login, words, environment, (int[]){-1, output, errors}, error);
    int status = 0;

    if (!child)
        return NULL;
    if (!reap_within(child, seconds, &status)) {
        fail(error, "%s did not answer within %g s", words[0], seconds);
        return NULL;
    }
    if (status == 0)
        return read_back(output);
    g_autofree char *text = read_back(errors);
    g_autofree char *complaint = tool_complaint(text);
    fail(error, "%s failed: %s", words[0], *complaint ? complaint : "it gave no reason");
    return NULL;
}

char *tool_run(const char *const *words, char **environment, double seconds, GError **error)
{
    return tool_run_as(NULL, words, environment, seconds, error);
}

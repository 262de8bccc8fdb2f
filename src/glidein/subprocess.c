/* Its three streams are files in memory, so neither side ever waits for the other. */
#include "glidein/subprocess.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/printable.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_WORDS_SIZE = 600, LARGEST_OUTPUT = 256 << 20 };

struct Subprocess {
    char *name;
    GPid pid; /* 0 unless there is a child to reap */
    Fd process, output, errors;
    struct event *ended;
    GError *error;
    SubprocessDone *done;
    void *owner;
};

static char *read_from(int fd, off_t offset)
{
    size_t size = MAX(lseek(fd, 0, SEEK_END) - offset, 0);
    char *text = g_malloc0(size + 1);

    if (pread(fd, text, size, offset) < 0)
        *text = '\0';
    return text;
}

char *subprocess_last_words(int fd)
{
    g_autofree char *end = read_from(fd, MAX(lseek(fd, 0, SEEK_END) - LAST_WORDS_SIZE, 0));
    GString *words = g_string_new(NULL);

    printable_append(words, g_strstrip(end), LAST_WORDS_SIZE);
    return g_string_free(words, FALSE);
}

static int reap(Subprocess *subprocess)
{
    int status = 0;

    if (subprocess->pid) {
        killpg(subprocess->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(subprocess->pid, &status, 0));
    }
    subprocess->pid = 0;
    return status;
}

void subprocess_abandon(Subprocess *subprocess)
{
    reap(subprocess);
    event_free(subprocess->ended);
    fd_close(&subprocess->process);
    fd_close(&subprocess->output);
    fd_close(&subprocess->errors);
    g_clear_error(&subprocess->error);
    g_free(subprocess->name);
    g_free(subprocess);
}

static void judge(Subprocess *subprocess, int status)
{
    g_autofree char *words = subprocess_last_words(subprocess->errors);
    GError **error = &subprocess->error;

    if (WIFSIGNALED(status))
        fail(error, "%s died of signal %d", subprocess->name, WTERMSIG(status));
    else if (WEXITSTATUS(status))
        fail(error, "%s failed with status %d%s%s", subprocess->name, WEXITSTATUS(status), *words ? ": " : "", words);
    else if (lseek(subprocess->output, 0, SEEK_END) > LARGEST_OUTPUT)
        fail(error, "%s printed more than %d MiB", subprocess->name, LARGEST_OUTPUT >> 20);
}

static void on_ended(evutil_socket_t fd G_GNUC_UNUSED, short what, void *data)
{
    Subprocess *subprocess = data;

    if (subprocess->pid && what == EV_TIMEOUT) { /* on a dead file system it may take a while to die */
        fail(&subprocess->error, "%s did not end in time, and was killed", subprocess->name);
        killpg(subprocess->pid, SIGKILL);
        event_add(subprocess->ended, NULL);
        return;
    }

    int status = reap(subprocess);
    if (!subprocess->error)
        judge(subprocess, status);

    g_autofree char *output = subprocess->error ? g_strdup("") : read_from(subprocess->output, 0);
    SubprocessResult result = {output, subprocess->error ? subprocess->error->message : NULL, WIFSIGNALED(status)};
    subprocess->done(subprocess->owner, &result);
    subprocess_abandon(subprocess);
}

static void prepare_child(void *data G_GNUC_UNUSED)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static bool spawn(Subprocess *subprocess, const SubprocessOrder *order, GError **error)
{
    const char *text = order->input ? order->input : "";
    g_autofree char *program = g_find_program_in_path(order->command[0]);
    g_auto(Fd) input = memfd_create("input", MFD_CLOEXEC);

    if (!program)
        return fail(error, "%s is not on the server's PATH", order->command[0]);
    subprocess->output = memfd_create("output", MFD_CLOEXEC);
    subprocess->errors = memfd_create("errors", MFD_CLOEXEC);
    if (input < 0 || subprocess->output < 0 || subprocess->errors < 0 || !fd_write_all(input, text, strlen(text)) ||
        lseek(input, 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot prepare to run %s", subprocess->name);
    if (!g_spawn_async_with_fds(NULL, order->command, order->environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, NULL, &subprocess->pid,
                                input, subprocess->output, subprocess->errors, error))
        return false;
    subprocess->process = (int)syscall(SYS_pidfd_open, subprocess->pid, 0);
    return subprocess->process >= 0 || fail_errno(error, "cannot wait for %s", subprocess->name);
}

Subprocess *subprocess_start(struct event_base *loop, const SubprocessOrder *order, SubprocessDone *done, void *owner)
{
    Subprocess *subprocess = g_new(Subprocess, 1);

    *subprocess = (Subprocess){g_path_get_basename(order->command[0]),
                               .process = -1,
                               .output = -1,
                               .errors = -1,
                               .done = done,
                               .owner = owner};

    bool runs = spawn(subprocess, order, &subprocess->error);
    struct timeval limit = clock_delay(runs ? order->seconds : 0);
    if (!runs)
        reap(subprocess);
    subprocess->ended = event_new(loop, subprocess->process, runs ? EV_READ : 0, on_ended, subprocess);
    event_add(subprocess->ended, &limit);
    return subprocess;
}

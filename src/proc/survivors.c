#include "proc/survivors.h"
#include "base/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool was_started_with(const char *folder, const char *prefix)
{
    g_autofree char *path = g_build_filename(folder, "environ", NULL);
    g_autofree char *variables = NULL;
    size_t length = 0;

    g_file_get_contents(path, &variables, &length, NULL);
    for (size_t at = 0; at < length; at += strlen(variables + at) + 1) {
        if (g_str_has_prefix(variables + at, prefix))
            return true;
    }
    return false;
}

/* A signal through the open folder cannot reach another process that has been given the pid since. */
static bool kill_if_marked(const char *pid, const char *mark)
{
    g_autofree char *folder = g_build_filename("/proc", pid, NULL);
    g_auto(Fd) process = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return process >= 0 && was_started_with(folder, mark) &&
           syscall(SYS_pidfd_send_signal, process, SIGKILL, NULL, 0) == 0;
}

/* A keeper that lived to kill its jobs has deleted their folders, so most starts need not read /proc. */
bool survivors_kill(const char *scratch_root)
{
    g_autoptr(GDir) left = g_dir_open(scratch_root, 0, NULL);
    g_autoptr(GDir) processes = left && g_dir_read_name(left) ? g_dir_open("/proc", 0, NULL) : NULL;
    g_autofree char *mark = g_strdup_printf("_CONDOR_SCRATCH_DIR=%s/", scratch_root);
    bool found = false;

    for (const char *name; processes && (name = g_dir_read_name(processes));) {
        if (g_ascii_isdigit(*name) && g_ascii_strtoll(name, NULL, 10) != getpid())
            found |= kill_if_marked(name, mark);
    }
    return found;
}

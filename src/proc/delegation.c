#include "proc/delegation.h"
#include "base/log.h"
#include "proc/cgroup.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define DAEMONS "kuntur.daemons"

static const char *const CONTROLLERS[] = {"memory", "cpu"};

/* The second is where systemd puts it beside version 1. */
static const char *find_hierarchy(void)
{
    static const char *const mounts[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    struct statfs system;

    for (size_t i = 0; i < G_N_ELEMENTS(mounts); i++) {
        if (statfs(mounts[i], &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC)
            return mounts[i];
    }
    return NULL;
}

char *delegation_locate(GError **error)
{
    const char *hierarchy = find_hierarchy();
    g_autofree char *text = cgroup_read("/proc/self", "cgroup");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; hierarchy && *line; line++) {
        if (!g_str_has_prefix(*line, "0::/") || g_str_has_prefix(*line, "0::/..")) /* outside this namespace */
            continue;
        g_autofree char *path = g_build_filename(hierarchy, *line + strlen("0::"), NULL);
        return g_str_has_suffix(path, "/" DAEMONS) ? g_path_get_dirname(path) : g_steal_pointer(&path);
    }
    fail(error, "this process is in no cgroup v2");
    return NULL;
}

static bool has_mark(const char *path, const char *attribute)
{
    char value;

    return getxattr(path, attribute, &value, 1) == 1 && value == '1';
}

static bool is_mine(const char *path, const char *file)
{
    g_autofree char *name = g_build_filename(path, file, NULL);
    struct stat status;

    return stat(name, &status) == 0 && status.st_uid == geteuid();
}

/* systemd marks the cgroup of a unit with Delegate=yes. The kernel's own way is to give one cgroup to a user; if its
 * parent is that user's too, it was made by some other program of theirs. */
static bool is_delegated(const char *path)
{
    if (!is_mine(path, "cgroup.procs"))
        return false;
    return has_mark(path, "user.delegate") || has_mark(path, "trusted.delegate") ||
           (geteuid() != 0 && is_mine(path, ".") && !is_mine(path, ".."));
}

static GStrv read_words(const char *path, const char *file)
{
    g_autofree char *text = cgroup_read(path, file);

    return g_strsplit_set(g_strstrip(text), " \n", -1);
}

static bool runs_this_program(const char *pid)
{
    g_autofree char *link = g_build_filename("/proc", pid, "exe", NULL);
    struct stat ours, theirs;

    return stat("/proc/self/exe", &ours) == 0 && stat(link, &theirs) == 0 && ours.st_dev == theirs.st_dev &&
           ours.st_ino == theirs.st_ino;
}

/* The server and other workers may be there too. Any other program's processes are not ours to move. */
static bool step_aside(const char *own, GError **error)
{
    g_autofree char *daemons = g_build_filename(own, DAEMONS, NULL);
    g_auto(GStrv) pids = read_words(own, "cgroup.procs");

    if (!cgroup_create(daemons, &(CgroupLimits){0}, error))
        return false;
    for (char **pid = pids; *pid; pid++) {
        if (runs_this_program(*pid))
            cgroup_write(daemons, "cgroup.procs", *pid);
    }
    g_auto(GStrv) left = read_words(own, "cgroup.procs");
    return !*left || fail(error, "process %s shares %s; give the worker a cgroup of its own", *left, own);
}

/* The kernel would accept cpu beside processes, but then no child could take one. */
static bool enable(const char *own, const char *base, const char *controller, GError **error)
{
    g_autofree char *order = g_strconcat("+", controller, NULL);

    if (!step_aside(own, error))
        return false;
    return (cgroup_write(own, "cgroup.subtree_control", order) &&
            cgroup_write(base, "cgroup.subtree_control", order)) ||
           fail_errno(error, "cannot enable it in %s", own);
}

char *delegation_take(const char *own, const char *name, GError **error)
{
    g_autofree char *base = g_build_filename(own, name, NULL);
    g_auto(GStrv) offered = read_words(own, "cgroup.controllers");
    g_autofree char *type = cgroup_read(own, "cgroup.type");

    if (!is_delegated(own) || !g_str_equal(type, "domain\n")) {
        fail(error, "%s is not delegated to this worker", own);
        return NULL;
    }
    if (!cgroup_create(base, &(CgroupLimits){0}, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(CONTROLLERS); i++) {
        g_autoptr(GError) fault = NULL;
        if (g_strv_contains((const char *const *)offered, CONTROLLERS[i]) && !enable(own, base, CONTROLLERS[i], &fault))
            log_warning("jobs run without the %s controller: %s", CONTROLLERS[i], fault->message);
    }
    return g_steal_pointer(&base);
}

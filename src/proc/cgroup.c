#include "proc/cgroup.h"
#include "base/clock.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WEIGHT_PER_CORE = 100, LARGEST_WEIGHT = 10000 };
enum { KILL_PATIENCE = 10 /* seconds */, POLL_MICROSECONDS = 2000 };

char *cgroup_read(const char *path, const char *file)
{
    g_autofree char *name = g_build_filename(path, file, NULL);
    char *text;

    return g_file_get_contents(name, &text, NULL, NULL) ? text : g_strdup("");
}

bool cgroup_write(const char *path, const char *file, const char *text)
{
    g_autofree char *name = g_build_filename(path, file, NULL);
    g_auto(Fd) fd = open(name, O_WRONLY | O_CLOEXEC);

    return fd >= 0 && fd_write_all(fd, text, strlen(text));
}

/* From a file with lines such as "oom_kill 1". -1 if the key is not there. */
static int64_t read_key(const char *path, const char *file, const char *key)
{
    g_autofree char *text = cgroup_read(path, file);
    g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);

    for (char **word = words; word[0] && word[1]; word += 2) {
        if (g_str_equal(word[0], key))
            return g_ascii_strtoll(word[1], NULL, 10);
    }
    return -1;
}

static bool set_number(const char *path, const char *file, int64_t number, GError **error)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);

    return cgroup_write(path, file, text) || errno == ENOENT ||
           fail_errno(error, "cannot set %s/%s to %s", path, file, text);
}

/* With swap, a job would crawl on beyond its limit. Without the group kill, it would go on with a process missing. */
static bool limit_memory(const char *path, int64_t mebibytes, GError **error)
{
    return set_number(path, "memory.max", mebibytes << 20, error) && set_number(path, "memory.swap.max", 0, error) &&
           set_number(path, "memory.oom.group", 1, error);
}

bool cgroup_create(const char *path, const CgroupLimits *limits, GError **error)
{
    if (!path)
        return true;
    if (mkdir(path, 0755) < 0 && errno != EEXIST)
        return fail_errno(error, "cannot create the cgroup %s", path);
    return (!limits->memory_limit || limit_memory(path, limits->memory_limit, error)) &&
           (!limits->memory_assured || set_number(path, "memory.low", limits->memory_assured << 20, error)) &&
           (!limits->cores ||
            set_number(path, "cpu.weight", MIN(limits->cores * WEIGHT_PER_CORE, LARGEST_WEIGHT), error));
}

bool cgroup_enter(const char *path)
{
    if (!path)
        return true;
    int fd = chdir(path) == 0 ? open("cgroup.procs", O_WRONLY) : -1;
    return fd >= 0 && write(fd, "0", 1) == 1 && close(fd) == 0;
}

static GStrv list_children(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_autoptr(GStrvBuilder) children = g_strv_builder_new();

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (g_file_test(child, G_FILE_TEST_IS_DIR))
            g_strv_builder_add(children, child);
    }
    return g_strv_builder_end(children);
}

/* Before Linux 5.14 there is no cgroup.kill. Frozen processes can neither fork nor exit, yet still die of SIGKILL. */
static void kill_one_by_one(const char *path)
{
    cgroup_freeze(path, true);

    g_autofree char *text = cgroup_read(path, "cgroup.procs");
    g_auto(GStrv) pids = g_strsplit(text, "\n", -1);
    g_auto(GStrv) children = list_children(path);
    for (char **line = pids; *line; line++) {
        pid_t pid = (pid_t)g_ascii_strtoll(*line, NULL, 10);
        if (pid > 1)
            kill(pid, SIGKILL);
    }
    for (char **child = children; *child; child++)
        kill_one_by_one(*child);
}

void cgroup_kill(const char *path)
{
    if (path && !cgroup_write(path, "cgroup.kill", "1"))
        kill_one_by_one(path);
}

bool cgroup_freeze(const char *path, bool frozen)
{
    return path && cgroup_write(path, "cgroup.freeze", frozen ? "1" : "0") &&
           read_key(path, "cgroup.events", "frozen") == frozen;
}

void cgroup_measure(const char *path, RunEnd *use)
{
    if (!path)
        return;
    int64_t user = read_key(path, "cpu.stat", "user_usec");
    int64_t anonymous = read_key(path, "memory.stat", "anon");

    if (user >= 0) {
        use->user_cpu = (double)user / 1e6;
        use->system_cpu = (double)read_key(path, "cpu.stat", "system_usec") / 1e6;
    }
    if (anonymous >= 0)
        use->peak_memory = (anonymous + read_key(path, "memory.stat", "shmem")) >> 10;
}

/* oom_kill also counts the victims of a shortage on the whole machine; oom counts only this cgroup's own. */
int64_t cgroup_limit_passed(const char *path)
{
    if (!path || read_key(path, "memory.events", "oom") <= 0 || read_key(path, "memory.events", "oom_kill") <= 0)
        return 0;
    g_autofree char *limit = cgroup_read(path, "memory.max");
    return g_ascii_strtoll(limit, NULL, 10) >> 20;
}

bool cgroup_delete(const char *path)
{
    if (!path || rmdir(path) == 0 || errno == ENOENT)
        return true;
    g_auto(GStrv) children = list_children(path);
    for (char **child = children; *child; child++)
        cgroup_delete(*child);
    return rmdir(path) == 0;
}

bool cgroup_empty(const char *path, GError **error)
{
    g_auto(GStrv) children = path ? list_children(path) : NULL;
    double deadline = clock_boot() + KILL_PATIENCE;

    for (char **child = children; child && *child; child++)
        cgroup_kill(*child);
    for (char **child = children; child && *child; child++) {
        while (!cgroup_delete(*child)) {
            if (clock_boot() > deadline)
                return fail(error, "processes of an earlier job in %s outlive SIGKILL", *child);
            cgroup_kill(*child);
            g_usleep(POLL_MICROSECONDS);
        }
    }
    return true;
}

#include "proc/tree.h"
#include "base/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/pidfd.h>
#include <unistd.h>

/* Positions in /proc/PID/stat, counted from 1. */
enum { STAT_NAME = 2, STAT_PARENT = 4, STAT_GROUP = 5, STAT_SESSION = 6, STAT_BIRTH = 22 };

typedef struct {
    pid_t pid;
    pid_t parent;
    pid_t group;
    pid_t session;
    int64_t birth; /* in clock ticks since boot; with the pid it names one process */
} Process;

struct ProcessTree {
    GHashTable *processes; /* pid -> Process */
    GHashTable *children;  /* pid -> GPtrArray of Process, borrowed */
};

static bool read_process(pid_t pid, Process *process)
{
    char text[1024];

    g_snprintf(text, sizeof text, "/proc/%d/stat", pid);
    g_auto(Fd) fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    if (length <= 0)
        return false;
    text[length] = '\0';

    int64_t fields[STAT_BIRTH + 1];
    const char *at = strrchr(text, ')'); /* a name may hold blanks and brackets */
    for (int field = STAT_NAME + 1; field <= STAT_BIRTH; field++) {
        if (!at || !(at = strchr(at, ' ')))
            return false;
        fields[field] = g_ascii_strtoll(++at, NULL, 10);
    }
    *process = (Process){pid, fields[STAT_PARENT], fields[STAT_GROUP], fields[STAT_SESSION], fields[STAT_BIRTH]};
    return true;
}

static GPtrArray *children_of(const ProcessTree *tree, pid_t parent)
{
    return g_hash_table_lookup(tree->children, GINT_TO_POINTER(parent));
}

static void add_process(ProcessTree *tree, Process *process)
{
    g_hash_table_insert(tree->processes, GINT_TO_POINTER(process->pid), process);
    if (!children_of(tree, process->parent))
        g_hash_table_insert(tree->children, GINT_TO_POINTER(process->parent), g_ptr_array_new());
    g_ptr_array_add(children_of(tree, process->parent), process);
}

ProcessTree *tree_read(void)
{
    ProcessTree *tree = g_new(ProcessTree, 1);
    g_autoptr(GDir) proc = g_dir_open("/proc", 0, NULL);

    *tree = (ProcessTree){g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    for (const char *name; proc && (name = g_dir_read_name(proc));) {
        gint64 pid;
        Process process;
        if (g_ascii_string_to_signed(name, 10, 2, INT_MAX, &pid, NULL) &&
            !g_hash_table_contains(tree->processes, GINT_TO_POINTER(pid)) && read_process(pid, &process))
            add_process(tree, g_memdup2(&process, sizeof process));
    }
    return tree;
}

void tree_free(ProcessTree *tree)
{
    g_hash_table_unref(tree->children);
    g_hash_table_unref(tree->processes);
    g_free(tree);
}

GArray *tree_children(const ProcessTree *tree)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    const GPtrArray *children = children_of(tree, getpid());

    for (guint i = 0; children && i < children->len; i++)
        g_array_append_val(pids, ((const Process *)children->pdata[i])->pid);
    return pids;
}

/* The descriptor pins a process, and the second look proves that it is the snapshot's and not an heir to its pid. */
static bool kill_if_same(const Process *process)
{
    g_auto(Fd) fd = pidfd_open(process->pid, 0);
    Process now;

    if (fd < 0 || !read_process(process->pid, &now) || now.birth != process->birth)
        return false;
    pidfd_send_signal(fd, SIGKILL, NULL, 0);
    return true;
}

void tree_kill(const ProcessTree *tree, pid_t child)
{
    Process *root = g_hash_table_lookup(tree->processes, GINT_TO_POINTER(child));
    GQueue doomed = G_QUEUE_INIT;

    if (!root || root->parent != getpid())
        return;
    /* No loop of forks outruns the killing of its group. The unreaped child keeps the group's number from reuse, and a
     * session other than ours can only have been founded below us. */
    if (root->group > 1 && root->session != getsid(0) && getpgid(child) == root->group)
        killpg(root->group, SIGKILL);
    for (const Process *process = root; process; process = g_queue_pop_head(&doomed)) {
        const GPtrArray *children = kill_if_same(process) ? children_of(tree, process->pid) : NULL;
        for (guint i = 0; children && i < children->len; i++) {
            /* One that is older than its parent belonged to an earlier holder of the parent's pid. */
            if (((const Process *)children->pdata[i])->birth >= process->birth)
                g_queue_push_tail(&doomed, children->pdata[i]);
        }
    }
}

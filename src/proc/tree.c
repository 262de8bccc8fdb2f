#include "proc/tree.h"
#include "base/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <unistd.h>

/* Positions in /proc/PID/stat, counted from 1. */
enum {
    STAT_NAME = 2,
    STAT_PARENT = 4,
    STAT_GROUP = 5,
    STAT_SESSION = 6,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_REAPED_USER_TICKS = 16,
    STAT_REAPED_SYSTEM_TICKS = 17,
    STAT_THREADS = 20,
    STAT_BIRTH = 22,
    STAT_RESIDENT_PAGES = 24,
};

typedef struct {
    pid_t pid;
    pid_t parent;
    pid_t group;
    pid_t session;
    int64_t birth; /* in clock ticks since boot; with the pid it names one process */
    bool stopped;
    bool dead;
    int64_t user_ticks;
    int64_t system_ticks;
    int64_t resident_pages;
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

    int64_t fields[STAT_RESIDENT_PAGES + 1];
    const char *name_end = strrchr(text, ')'); /* a name may hold blanks and brackets */
    const char *at = name_end;
    for (int field = STAT_NAME + 1; field <= STAT_RESIDENT_PAGES; field++) {
        if (!at || !(at = strchr(at, ' ')))
            return false;
        fields[field] = g_ascii_strtoll(++at, NULL, 10);
    }
    char state = name_end[2];
    *process = (Process){
        .pid = pid,
        .parent = fields[STAT_PARENT],
        .group = fields[STAT_GROUP],
        .session = fields[STAT_SESSION],
        .birth = fields[STAT_BIRTH],
        .stopped = state == 'T' || state == 't',
        .dead = state == 'Z' && fields[STAT_THREADS] <= 1, /* the state is that of its first thread */
        .user_ticks = fields[STAT_USER_TICKS] + fields[STAT_REAPED_USER_TICKS],
        .system_ticks = fields[STAT_SYSTEM_TICKS] + fields[STAT_REAPED_SYSTEM_TICKS],
        .resident_pages = fields[STAT_RESIDENT_PAGES],
    };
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

static bool is_still_there(const Process *process)
{
    Process now;

    return read_process(process->pid, &now) && now.birth == process->birth;
}

/* One of the caller's children and all below it, each before its own children. The caller frees the array.
 * A parent that has gone may have left its pid to a stranger while the snapshot was taken, so its branch is left out.
 */
static GPtrArray *list_family(const ProcessTree *tree, pid_t child)
{
    Process *root = g_hash_table_lookup(tree->processes, GINT_TO_POINTER(child));
    GPtrArray *family = g_ptr_array_new();

    if (root && root->parent == getpid())
        g_ptr_array_add(family, root);
    for (guint i = 0; i < family->len; i++) {
        const Process *parent = family->pdata[i];
        const GPtrArray *children = children_of(tree, parent->pid);
        if (!children || !is_still_there(parent))
            continue;
        for (guint j = 0; j < children->len; j++) {
            /* One that is older than its parent belonged to an earlier holder of the parent's pid. */
            if (((const Process *)children->pdata[j])->birth >= parent->birth)
                g_ptr_array_add(family, children->pdata[j]);
        }
    }
    return family;
}

/* The descriptor pins a process, and the second look proves that it is the snapshot's and not an heir to its pid. */
static void signal_if_same(const Process *process, int signal_number)
{
    g_auto(Fd) fd = pidfd_open(process->pid, 0);

    if (fd >= 0 && is_still_there(process))
        pidfd_send_signal(fd, signal_number, NULL, 0);
}

/* No loop of forks outruns a signal to its group. The unreaped child keeps the group's number from reuse, and a session
 * other than ours can only have been founded below us. */
static void signal_group(const GPtrArray *family, int signal_number)
{
    const Process *root = family->len > 0 ? family->pdata[0] : NULL;

    if (root && root->group > 1 && root->session != getsid(0) && getpgid(root->pid) == root->group)
        killpg(root->group, signal_number);
}

void tree_kill(const ProcessTree *tree, pid_t child)
{
    g_autoptr(GPtrArray) family = list_family(tree, child);

    signal_group(family, SIGKILL);
    for (guint i = 0; i < family->len; i++)
        signal_if_same(family->pdata[i], SIGKILL);
}

bool tree_stop(const ProcessTree *tree, pid_t child)
{
    g_autoptr(GPtrArray) family = list_family(tree, child);
    bool any = false;

    signal_group(family, SIGSTOP);
    for (guint i = 0; i < family->len; i++) {
        const Process *process = family->pdata[i];
        if (process->stopped || process->dead)
            continue;
        signal_if_same(process, SIGSTOP);
        any = true;
    }
    return any;
}

/* Children first, or a shell with job control would find its command stopped and go on to the next. */
void tree_continue(const ProcessTree *tree, pid_t child)
{
    g_autoptr(GPtrArray) family = list_family(tree, child);

    for (guint i = family->len; i-- > 0;)
        signal_if_same(family->pdata[i], SIGCONT);
    signal_group(family, SIGCONT);
}

TreeUse tree_measure(const ProcessTree *tree, pid_t child)
{
    g_autoptr(GPtrArray) family = list_family(tree, child);
    double ticks_per_second = (double)sysconf(_SC_CLK_TCK);
    TreeUse use = {0};

    for (guint i = 0; i < family->len; i++) {
        const Process *process = family->pdata[i];
        use.processes += !process->dead;
        use.user_cpu += (double)process->user_ticks / ticks_per_second;
        use.system_cpu += (double)process->system_ticks / ticks_per_second;
        use.memory += process->resident_pages * (getpagesize() / 1024);
    }
    return use;
}

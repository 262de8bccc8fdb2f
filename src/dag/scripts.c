#include "dag/scripts.h"
#include "base/clock.h"
#include "base/fd.h"
#include "dag/debug_log.h"
#include "dag/node_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    NodeRun *run;
    DagScriptKind kind;
    GStrv words;
    Fd output; /* what DEBUG asks for waits here, so that two scripts' lines are not mixed; else -1 */
} Script;

struct DagScripts {
    DagEngine *engine;
    int dag_id;
    GHashTable *running; /* pid -> Script */
};

static void script_free(Script *script)
{
    fd_close(&script->output);
    g_strfreev(script->words);
    g_free(script);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_free)

DagScripts *scripts_new(DagEngine *engine, int dag_id)
{
    DagScripts *scripts = g_new(DagScripts, 1);

    *scripts = (DagScripts){engine, dag_id, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)script_free)};
    return scripts;
}

static void kill_script(void *pid, void *script, void *only_abandoned)
{
    if (!only_abandoned || ((const Script *)script)->run->abandoned)
        kill(-GPOINTER_TO_INT(pid), SIGKILL);
}

void scripts_free(DagScripts *scripts)
{
    g_hash_table_foreach(scripts->running, kill_script, NULL);
    g_hash_table_unref(scripts->running);
    g_free(scripts);
}

void scripts_kill_abandoned(DagScripts *scripts)
{
    g_hash_table_foreach(scripts->running, kill_script, GINT_TO_POINTER(true));
}

static void add_files(posix_spawn_file_actions_t *actions, const Script *script)
{
    const DagNode *node = script->run->node;
    const DagScript *described = node->scripts[script->kind];
    const bool is_kept[] = {false, described->debug_stdout, described->debug_stderr};

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (is_kept[fd] && script->output >= 0)
            posix_spawn_file_actions_adddup2(actions, script->output, fd);
        else
            posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    }
}

/* Returns an errno. The script gets a process group, so that it can be killed with its children. A fork would take
 * time in proportion to the size of the DAG. */
static int spawn(const Script *script, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawn_file_actions_init(&actions);
    add_files(&actions, script);

    int fault = posix_spawn(pid, script->words[0], &actions, &attributes, script->words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return fault;
}

/* Returns an errno. The manager itself steps into the folder, since glibc 2.28 has no such action for a spawn. */
static int spawn_in_folder(const Script *script, pid_t *pid)
{
    g_auto(FolderVisit) visit = -1;

    return node_folder_enter(script->run->node, &visit, NULL) ? spawn(script, pid) : errno;
}

void scripts_start(DagScripts *scripts, NodeRun *run, DagScriptKind kind)
{
    g_autoptr(Script) script = g_new(Script, 1);
    pid_t pid = 0;

    *script = (Script){run, kind, script_words(run, kind, engine_tally(scripts->engine), scripts->dag_id),
                       run->node->scripts[kind]->debug_file ? memfd_create("script", MFD_CLOEXEC) : -1};

    int fault = spawn_in_folder(script, &pid);
    if (!fault) {
        g_hash_table_insert(scripts->running, GINT_TO_POINTER(pid), g_steal_pointer(&script));
        return;
    }
    debug_log(DEBUG_ALWAYS, "Error: Failed to execute %s for Node %s: %s: %s", dag_script_name(kind), run->node->name,
              script->words[0], g_strerror(fault));
    engine_script_ended(scripts->engine, run, kind, 1, clock_boot());
}

static bool copy_output(Fd from, Fd to)
{
    char chunk[1 << 16];
    ssize_t count;

    for (off_t offset = 0; (count = pread(from, chunk, sizeof chunk, offset)) > 0; offset += count) {
        if (!fd_write_all(to, chunk, count))
            return false;
    }
    return count == 0;
}

static void keep_output(const Script *script, int result)
{
    const DagNode *node = script->run->node;
    const char *name = node->scripts[script->kind]->debug_file;
    g_autofree char *path =
        g_build_filename(node->directory && !g_path_is_absolute(name) ? node->directory : "", name, NULL);
    g_autofree char *command = g_strjoinv(" ", script->words);
    g_autofree char *heading = g_strdup_printf("*** Node=%s Type=%s ExitCode=%d Completion=%.0f Cmd='%s'\n", node->name,
                                               dag_script_name(script->kind), result, clock_wall(), command);
    g_auto(Fd) file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

    if (file < 0 || !fd_write_all(file, heading, strlen(heading)) || !copy_output(script->output, file))
        debug_log(DEBUG_ALWAYS, "Warning: cannot write %s: %s", path, g_strerror(errno));
}

void scripts_reap(DagScripts *scripts)
{
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        g_autoptr(Script) script = NULL;
        int result = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
        if (!g_hash_table_steal_extended(scripts->running, GINT_TO_POINTER(pid), NULL, (void **)&script))
            continue; /* an orphan: a job's first process inherits those */
        if (script->output >= 0)
            keep_output(script, result);
        engine_script_ended(scripts->engine, script->run, script->kind, result, clock_boot());
    }
}

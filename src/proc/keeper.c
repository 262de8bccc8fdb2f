#include "proc/keeper.h"
#include "base/clock.h"
#include "base/fd.h"
#include "proc/channel.h"
#include "proc/keeper_main.h"
#include "proc/tree.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_PATIENCE = 2, KILL_PATIENCE = 10 }; /* seconds */
enum { POLL_MICROSECONDS = 2000 };

struct Keeper {
    pid_t pid; /* 0 once it is reaped */
    int socket;
    Channel *channel;
    GArray *other_sessions; /* of pid_t */
    const KeeperHandlers *handlers;
    void *owner;
};

static void on_report(void *owner, const Note *note, char **texts)
{
    Keeper *keeper = owner;
    RunEnd end = note->end;

    end.message = texts[0];
    if (note->type == NOTE_ENDED)
        end.time += clock_wall() - clock_boot();
    if (note->type == NOTE_STARTED)
        keeper->handlers->runs.started(keeper->owner, note->run);
    else if (note->type == NOTE_MEASURED)
        keeper->handlers->runs.measured(keeper->owner, note->run, &end);
    else if (note->type == NOTE_FROZE)
        keeper->handlers->runs.froze(keeper->owner, note->run, note->frozen, note->count);
    else
        keeper->handlers->runs.ended(keeper->owner, note->run, &end);
}

/* A worker can have children from before it was executed, such as a logger that a shell gave it. They and their
 * orphans are told from jobs by their sessions. */
static GArray *list_other_sessions(void)
{
    g_autoptr(ProcessTree) tree = tree_read();
    GArray *sessions = tree_children(tree);
    pid_t own = getsid(0);

    for (guint i = 0; i < sessions->len; i++)
        g_array_index(sessions, pid_t, i) = getsid(g_array_index(sessions, pid_t, i));
    return g_array_append_val(sessions, own);
}

static bool is_bystander(const Keeper *keeper, pid_t pid)
{
    pid_t session = getsid(pid);

    for (guint i = 0; i < keeper->other_sessions->len; i++) {
        if (g_array_index(keeper->other_sessions, pid_t, i) == session)
            return true;
    }
    return false;
}

/* Returns whether there was any. */
static bool kill_inherited(const Keeper *keeper)
{
    g_autoptr(ProcessTree) tree = tree_read();
    g_autoptr(GArray) children = tree_children(tree);
    bool found = false;

    for (guint i = 0; i < children->len; i++) {
        pid_t pid = g_array_index(children, pid_t, i);
        if (is_bystander(keeper, pid))
            continue;
        tree_kill(tree, pid);
        waitpid(pid, NULL, WNOHANG);
        found = true;
    }
    return found;
}

static void on_keeper_gone(void *owner)
{
    Keeper *keeper = owner;
    double deadline = clock_boot() + KILL_PATIENCE;
    bool any_left;

    kill(keeper->pid, SIGKILL);
    waitpid(keeper->pid, NULL, 0); /* after which its children are ours */
    keeper->pid = 0;
    while ((any_left = kill_inherited(keeper)) && clock_boot() < deadline)
        g_usleep(POLL_MICROSECONDS);
    keeper->handlers->lost(keeper->owner, !any_left);
}

Keeper *keeper_new(struct event_base *loop, int lock, const KeeperHandlers *handlers, void *owner, GError **error)
{
    static const ChannelHandlers reports = {on_report, on_keeper_gone};
    g_autoptr(GArray) others = list_other_sessions();
    int sockets[2];

    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, sockets) < 0) {
        fail_errno(error, "cannot prepare to contain jobs");
        return NULL;
    }
    g_auto(Fd) ours = sockets[0];
    g_auto(Fd) theirs = sockets[1];
    fflush(NULL); /* or both processes would write what is buffered */
    pid_t pid = fork();
    if (pid == 0)
        keeper_main(theirs, lock);
    if (pid < 0) {
        fail_errno(error, "cannot start the process that keeps the jobs");
        return NULL;
    }
    Keeper *keeper = g_new(Keeper, 1);
    int socket = g_steal_fd(&ours);
    *keeper =
        (Keeper){pid, socket, channel_new(loop, socket, &reports, keeper), g_steal_pointer(&others), handlers, owner};
    return keeper;
}

void keeper_free(Keeper *keeper)
{
    double deadline = clock_boot() + EXIT_PATIENCE;

    shutdown(keeper->socket, SHUT_RDWR); /* libevent closes it only on the loop's next turn */
    channel_free(keeper->channel);
    while (keeper->pid && waitpid(keeper->pid, NULL, WNOHANG) == 0 && clock_boot() < deadline)
        g_usleep(POLL_MICROSECONDS);
    g_array_unref(keeper->other_sessions);
    g_free(keeper);
}

void keeper_start(Keeper *keeper, int64_t run, const Program *program, double lease)
{
    channel_send_start(keeper->channel, run, program, lease);
}

void keeper_renew(Keeper *keeper, double beat)
{
    channel_send(keeper->channel, &(Note){.type = NOTE_RENEW, .seconds = beat}, NULL);
}

void keeper_stop(Keeper *keeper, int64_t run, int signal_number, double grace)
{
    Note note = {.type = NOTE_STOP, .run = run, .signal_number = signal_number, .seconds = grace};

    channel_send(keeper->channel, &note, NULL);
}

void keeper_freeze(Keeper *keeper, int64_t run, bool frozen)
{
    channel_send(keeper->channel, &(Note){.type = NOTE_FREEZE, .run = run, .frozen = frozen}, NULL);
}

void keeper_measure_every(Keeper *keeper, double seconds)
{
    channel_send(keeper->channel, &(Note){.type = NOTE_MEASURE, .seconds = seconds}, NULL);
}

void keeper_rouse(Keeper *keeper)
{
    if (keeper->pid > 0)
        kill(keeper->pid, SIGCONT);
}

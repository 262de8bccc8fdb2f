#include "proc/keeper.h"
#include "base/clock.h"
#include "base/fd.h"
#include "proc/channel.h"
#include "proc/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_PATIENCE = 2, KILL_PATIENCE = 10 }; /* seconds */
enum { POLL_MICROSECONDS = 2000 };

/* The texts of NOTE_START. The environment follows the arguments. */
enum { DIRECTORY, INPUT, OUTPUT, ERRORS, SCRATCH, CGROUP, JOB_AD, MACHINE_AD, USER, ARGUMENTS };

/* The keeper's side. */

typedef struct {
    Channel *channel;
    Custody *custody;
} Service;

static Program *program_from_texts(char **texts, const Note *note)
{
    unsigned argument_count = note->count;
    Program *program = g_new(Program, 1);

    *program = (Program){
        .directory = g_strdup(texts[DIRECTORY]),
        .input = g_strdup(texts[INPUT]),
        .output = g_strdup(texts[OUTPUT]),
        .errors = g_strdup(texts[ERRORS]),
        .scratch = g_strdup(texts[SCRATCH]),
        .cgroup = *texts[CGROUP] ? g_strdup(texts[CGROUP]) : NULL,
        .job_ad = g_strdup(texts[JOB_AD]),
        .machine_ad = g_strdup(texts[MACHINE_AD]),
        .user = *texts[USER] ? g_strdup(texts[USER]) : NULL,
        .arguments = g_new0(char *, argument_count + 1),
        .environment = g_strdupv(texts + ARGUMENTS + argument_count),
        .options = note->options,
    };
    for (unsigned i = 0; i < argument_count; i++)
        program->arguments[i] = g_strdup(texts[ARGUMENTS + i]);
    return program;
}

static void obey(void *owner, const Note *note, char **texts)
{
    Service *service = owner;

    if (note->type == NOTE_START)
        custody_start(service->custody, note->run, program_from_texts(texts, note), note->seconds);
    else if (note->type == NOTE_RENEW)
        custody_renew(service->custody, note->seconds);
    else if (note->type == NOTE_FREEZE)
        custody_freeze(service->custody, note->run, note->frozen);
    else if (note->type == NOTE_MEASURE)
        custody_measure_every(service->custody, note->seconds);
    else
        custody_stop(service->custody, note->run, note->signal_number, note->seconds);
}

static void on_worker_gone(void *owner)
{
    custody_close(((Service *)owner)->custody);
}

static void report_started(void *owner, int64_t run)
{
    channel_send(((Service *)owner)->channel, &(Note){.type = NOTE_STARTED, .run = run}, NULL);
}

/* The time travels by clock_boot, since only the worker hears what the pool's time is. */
static void report_ended(void *owner, int64_t run, const RunEnd *end)
{
    Note note = {.type = NOTE_ENDED, .run = run, .end = *end};

    note.end.time += clock_boot() - clock_wall();
    channel_send(((Service *)owner)->channel, &note, (const char *[]){end->message, NULL});
}

static void report_measured(void *owner, int64_t run, const RunEnd *use)
{
    channel_send(((Service *)owner)->channel, &(Note){.type = NOTE_MEASURED, .run = run, .end = *use}, NULL);
}

static void report_froze(void *owner, int64_t run, bool frozen, unsigned count)
{
    Note note = {.type = NOTE_FROZE, .run = run, .frozen = frozen, .count = count};

    channel_send(((Service *)owner)->channel, &note, NULL);
}

/* Keeps standard error for the log, and the two descriptors, which are above it. */
static void close_all_but(int one, int other)
{
    int null = open("/dev/null", O_RDWR);

    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close_range(STDERR_FILENO + 1, MIN(one, other) - 1, 0);
    close_range(MIN(one, other) + 1, MAX(one, other) - 1, 0);
    close_range(MAX(one, other) + 1, ~0U, 0);
}

/* What is aimed at the worker by its terminal, its process group or its name must miss the keeper. */
static void stand_apart(void)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    spawn_reset_signals();
    setsid();
    prctl(PR_SET_NAME, "job-keeper");
}

G_NORETURN static void serve(int socket, int lock)
{
    static const ChannelHandlers orders = {obey, on_worker_gone};
    static const RunHandlers reports = {report_started, report_ended, report_measured, report_froze};
    Service service;

    stand_apart();
    /* They are among the standard three if the worker was started without those. */
    socket = fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    lock = fcntl(lock, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close_all_but(socket, lock);

    struct event_base *loop = event_base_new();
    service.channel = channel_new(loop, socket, &orders, &service);
    service.custody = custody_new(loop, &reports, &service);
    event_base_dispatch(loop);
    custody_free(service.custody);
    channel_free(service.channel);
    event_base_free(loop);
    _exit(EXIT_SUCCESS); /* what the worker and its threads would do at exit is not ours to do */
}

/* The worker's side. */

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
        serve(theirs, lock);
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
    char *fixed[] = {[DIRECTORY] = program->directory,
                     [INPUT] = program->input,
                     [OUTPUT] = program->output,
                     [ERRORS] = program->errors,
                     [SCRATCH] = program->scratch,
                     [JOB_AD] = program->job_ad,
                     [CGROUP] = program->cgroup ? program->cgroup : (char *)"",
                     [MACHINE_AD] = program->machine_ad,
                     [USER] = program->user ? program->user : (char *)""};
    g_autoptr(GArray) texts = g_array_new(TRUE, FALSE, sizeof(char *));
    Note note = {.type = NOTE_START,
                 .run = run,
                 .seconds = lease,
                 .count = g_strv_length(program->arguments),
                 .options = program->options};

    g_array_append_vals(texts, fixed, G_N_ELEMENTS(fixed));
    g_array_append_vals(texts, program->arguments, note.count);
    g_array_append_vals(texts, program->environment, g_strv_length(program->environment));
    channel_send(keeper->channel, &note, (const char *const *)texts->data);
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

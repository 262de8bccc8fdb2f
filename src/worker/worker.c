/* The worker's loop. It joins the server (uplink.h) and the keeper (proc/keeper.h) to the runs' state machine
 * (runs.h), and decides when to stop. It touches no user's file, so nothing that a job does delays a beat. */
#include "worker/worker.h"
#include "base/clock.h"
#include "base/log.h"
#include "proc/keeper.h"
#include "worker/folder.h"
#include "worker/machine.h"
#include "worker/results.h"
#include "worker/runs.h"
#include "worker/uplink.h"

#include <math.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Seconds, for a worker that is stopping. */
enum { LEAVING_GRACE = 10, LEAVING_PATIENCE = 2 };

/* When this many keepers in a row each die within so many seconds, another would too. */
enum { MOST_BRIEF_KEEPERS = 10, BRIEF_LIFE = 1 };

typedef enum {
    SERVING,
    VACATING,   /* told to stop; jobs still have processes */
    DELIVERING, /* waiting for the server to store the last results */
} Phase;

typedef struct {
    struct event_base *loop;
    const WorkerFolder *folder;
    const Ad *machine;
    void (*on_ready)(void); /* NULL once called */
    Runs *runs;
    Keeper *keeper; /* NULL only when the loop is ending */
    double keeper_since;
    int brief_keepers;
    Uplink *uplink;
    struct event *give_up;
    Phase phase;
    double beat;     /* the last that the server echoed */
    double farewell; /* the beat that followed MSG_LEAVING */
    GError *error;
} Worker;

static void give_up_after(Worker *worker, double seconds)
{
    struct timeval delay = clock_delay(seconds);

    event_add(worker->give_up, &delay);
}

static void on_give_up(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *loop)
{
    event_base_loopbreak(loop);
}

/* Until the farewell is echoed, orders to start may still be on their way, and each needs an answer. */
static void leave_if_done(Worker *worker)
{
    if (worker->phase == VACATING && !runs_have_processes(worker->runs)) {
        worker->phase = DELIVERING;
        give_up_after(worker, LEAVING_PATIENCE);
    }
    bool delivered = runs_are_empty(worker->runs) && worker->beat >= worker->farewell;
    if (worker->phase == DELIVERING && (delivered || !uplink_is_joined(worker->uplink)))
        event_base_loopbreak(worker->loop);
}

static void say_farewell(Worker *worker)
{
    g_autoptr(Message) leaving = message_new(MSG_LEAVING);

    uplink_send(worker->uplink, leaving);
    worker->farewell = uplink_beat(worker->uplink);
}

static void on_signal(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    Worker *worker = data;
    struct signalfd_siginfo info;

    if (read(fd, &info, sizeof info) < 0)
        return;
    if (info.ssi_signo == SIGCHLD) {
        keeper_rouse(worker->keeper);
    } else if (worker->phase == SERVING) {
        log_info("stopping; jobs have at most %d s to end", LEAVING_GRACE);
        worker->phase = VACATING;
        say_farewell(worker);
        runs_leave(worker->runs, LEAVING_GRACE);
        give_up_after(worker, LEAVING_GRACE + LEAVING_PATIENCE);
        leave_if_done(worker);
    }
}

/* The server's side. */

static void introduce(void *owner, Message *join)
{
    Worker *worker = owner;

    message_add(join, worker->machine);
    runs_list(worker->runs, join);
}

static void renew(Worker *worker, const Message *echo)
{
    worker->beat = ad_get_real(echo->head, FIELD(Beat), worker->beat);
    keeper_renew(worker->keeper, worker->beat);
}

static void on_welcome(Worker *worker, const Message *welcome)
{
    if (worker->phase != SERVING)
        say_farewell(worker);
    runs_welcome(worker->runs, welcome);
    renew(worker, welcome);
    if (worker->on_ready)
        worker->on_ready();
    worker->on_ready = NULL;
}

static void on_message(void *owner, const Message *message)
{
    Worker *worker = owner;

    if (message->type == MSG_WELCOME)
        on_welcome(worker, message);
    else if (message->type == MSG_BEAT)
        renew(worker, message);
    else if (message->type == MSG_START || message->type == MSG_STOP || message->type == MSG_STORED)
        runs_obey(worker->runs, message);
    else
        log_warning("the server sent a message of type %d: %s", message->type,
                    ad_get_string(message->head, FIELD(Message), "it means nothing to a worker"));
    leave_if_done(worker);
}

static void on_disconnected(void *worker)
{
    leave_if_done(worker);
}

static void on_refused(void *owner, const char *sentence)
{
    Worker *worker = owner;

    fail(&worker->error, "the server refused this worker: %s", sentence);
    event_base_loopbreak(worker->loop);
}

static void tell_server(void *worker, const Message *message)
{
    uplink_send(((Worker *)worker)->uplink, message);
}

/* The keeper's side. */

static void start_run(void *worker, int64_t run, const Program *program, double lease)
{
    keeper_start(((Worker *)worker)->keeper, run, program, lease);
}

static void stop_run(void *worker, int64_t run, int signal_number, double grace)
{
    keeper_stop(((Worker *)worker)->keeper, run, signal_number, grace);
}

static void on_run_started(void *worker, int64_t run)
{
    runs_started(((Worker *)worker)->runs, run);
}

static void on_run_ended(void *worker, int64_t run, const RunEnd *end)
{
    runs_ended(((Worker *)worker)->runs, run, end);
    leave_if_done(worker);
}

static bool hire_keeper(Worker *worker);

static bool replace_keeper(Worker *worker, bool jobs_are_dead)
{
    if (!jobs_are_dead)
        return fail(&worker->error,
                    "some processes of jobs outlive SIGKILL; start this worker again when they are gone");
    runs_lost(worker->runs, "The process that kept the job on its worker died");
    worker->brief_keepers = clock_boot() - worker->keeper_since < BRIEF_LIFE ? worker->brief_keepers + 1 : 0;
    if (worker->brief_keepers == MOST_BRIEF_KEEPERS)
        return fail(&worker->error, "the process that keeps the jobs dies as soon as it starts; see the lines above");
    return hire_keeper(worker);
}

static void on_keeper_lost(void *owner, bool jobs_are_dead)
{
    Worker *worker = owner;

    log_warning("the process that keeps the jobs died, so they were killed");
    g_clear_pointer(&worker->keeper, keeper_free);
    if (replace_keeper(worker, jobs_are_dead))
        leave_if_done(worker);
    else
        event_base_loopbreak(worker->loop);
}

static bool hire_keeper(Worker *worker)
{
    static const KeeperHandlers handlers = {{on_run_started, on_run_ended}, on_keeper_lost};
    const WorkerFolder *folder = worker->folder;

    worker->keeper =
        keeper_new(worker->loop, folder->jobs_lock, folder->scratch_root, &handlers, worker, &worker->error);
    worker->keeper_since = clock_boot();
    if (worker->keeper)
        keeper_renew(worker->keeper, worker->beat);
    return worker->keeper;
}

/* From start to stop. */

static void serve(Worker *worker, int signals)
{
    static const UplinkHandlers handlers = {introduce, on_message, on_disconnected, on_refused};
    static const RunsDriver driver = {start_run, stop_run, tell_server};
    struct event *signalled = event_new(worker->loop, signals, EV_READ | EV_PERSIST, on_signal, worker);
    g_autoptr(GPtrArray) inherited = results_take(worker->folder->results);

    worker->runs = runs_new(worker->machine, worker->folder->scratch_root, &driver, worker);
    worker->uplink = uplink_new(worker->loop, &handlers, worker);
    worker->give_up = evtimer_new(worker->loop, on_give_up, worker->loop);
    runs_import(worker->runs, inherited);
    event_add(signalled, NULL);
    event_base_dispatch(worker->loop);

    g_autoptr(GPtrArray) undelivered = runs_export(worker->runs);
    results_save(worker->folder->results, undelivered);
    g_clear_pointer(&worker->keeper, keeper_free);
    event_free(signalled);
    event_free(worker->give_up);
    uplink_free(worker->uplink);
    runs_free(worker->runs);
}

/* A server requeues every run that a joining worker does not list, so an earlier worker's jobs must be dead first.
 * Returns false if one of the signals comes meanwhile. */
static bool outwait_predecessor(const WorkerFolder *folder, const sigset_t *stop)
{
    enum { POLLS_PER_SECOND = 100 };

    for (int64_t polls = 1; !folder_try_jobs_lock(folder); polls++) {
        if (polls == POLLS_PER_SECOND)
            log_info("waiting until the jobs of the last worker of this name are dead");
        if (sigtimedwait(stop, NULL, &(struct timespec){.tv_nsec = 1000000000 / POLLS_PER_SECOND}) > 0)
            return false;
    }
    return true;
}

static void block_signal(sigset_t *blocked, int number)
{
    sigaddset(blocked, number);
    sigprocmask(SIG_BLOCK, blocked, NULL);
    signal(number, SIG_DFL);
}

bool worker_run(const Config *config, const char *name, void (*on_ready)(void), GError **error)
{
    sigset_t signals;

    sigemptyset(&signals);
    block_signal(&signals, SIGTERM);
    block_signal(&signals, SIGINT);
    signal(SIGPIPE, SIG_IGN);
    name = name ? name : g_get_host_name();

    g_autoptr(WorkerFolder) folder = folder_open(name, config_string(config, "EXECUTE"), error);
    g_autoptr(Ad) machine = folder ? machine_describe(config, name, folder->scratch_root, error) : NULL;
    if (!machine)
        return false;
    if (!outwait_predecessor(folder, &signals))
        return true;

    block_signal(&signals, SIGCHLD);
    g_auto(Fd) signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0)
        return fail_errno(error, "cannot watch for signals");

    Worker worker = {event_base_new(), folder, machine, on_ready, .beat = -INFINITY};
    if (hire_keeper(&worker))
        serve(&worker, signal_fd);
    event_base_free(worker.loop);
    if (worker.error)
        g_propagate_error(error, worker.error);
    return !worker.error;
}

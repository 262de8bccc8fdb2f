/* The worker's loop. It joins the server (uplink.h) to the runs and their executor (executor.h), and decides when to
 * stop. It touches no user's file, so nothing that a job does delays a beat. */
#include "worker/worker.h"
#include "base/clock.h"
#include "base/home.h"
#include "base/log.h"
#include "worker/executor.h"
#include "worker/tenancy.h"
#include "worker/uplink.h"

#include <math.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Seconds, for a worker that is stopping. */
enum { LEAVING_GRACE = 10, LEAVING_PATIENCE = 2 };

typedef enum {
    SERVING,
    VACATING,  /* told to stop; jobs still have processes or transfers */
    REPORTING, /* waiting for the server to store the last results */
} Phase;

typedef struct {
    struct event_base *loop;
    const WorkerFolder *folder;
    const MachineSurvey *survey;
    Terms *terms;
    void (*on_ready)(void); /* NULL once called */
    Executor *executor;
    Runs *runs;     /* the executor's, like the next */
    Pilot *pilot;   /* NULL unless it is a glide-in */
    Uplink *uplink; /* NULL once the loop has ended */
    struct event *give_up;
    Phase phase;
    double beat;     /* the last that the server echoed */
    double farewell; /* the beat that followed MSG_LEAVING */
    GError *error;
} Worker;

static void on_give_up(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *loop)
{
    event_base_loopbreak(loop);
}

/* Until the farewell is echoed, orders to start may still be on their way, and each needs an answer. */
static void leave_if_done(void *owner)
{
    Worker *worker = owner;

    if (worker->phase == VACATING && !runs_are_busy(worker->runs)) {
        worker->phase = REPORTING;
        timer_set(worker->give_up, LEAVING_PATIENCE);
    }
    bool delivered = runs_are_empty(worker->runs) && worker->beat >= worker->farewell;
    if (worker->phase == REPORTING && (delivered || !uplink_is_joined(worker->uplink)))
        event_base_loopbreak(worker->loop);
}

static void say_farewell(Worker *worker)
{
    g_autoptr(Message) leaving = message_new(MSG_LEAVING);

    uplink_send(worker->uplink, leaving);
    worker->farewell = uplink_beat(worker->uplink);
}

static void set_up_log(const Config *config)
{
    g_auto(GStrv) warnings = config_warnings(config);

    log_limit(config_int(config, "LOG_MAX_SIZE"));
    for (char **warning = warnings; *warning; warning++)
        log_warning("%s", *warning);
}

static Terms *load_terms(const Worker *worker, GError **error)
{
    g_autoptr(Config) config = config_load(READER_WORKER, error);

    if (!config)
        return NULL;
    set_up_log(config);
    if (!g_str_equal(config_string(config, "EXECUTE"), worker->folder->execute))
        log_warning("EXECUTE has changed, which takes effect when the worker starts again");
    return terms_read(config, worker->survey, error);
}

static void reconfigure(Worker *worker)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Terms) fresh = load_terms(worker, &error);

    if (!fresh) {
        log_warning("the old configuration stays in force: %s", error->message);
        return;
    }
    Terms old = *worker->terms;
    *worker->terms = *fresh;
    *fresh = old;
    executor_follow_terms(worker->executor);
    if (!terms_offer_the_same(worker->terms, &old))
        uplink_rejoin(worker->uplink);
    log_info("loaded the configuration again");
}

/* People reset a pool by deleting its home. `kuntur stop` cannot find this worker then, and it must not join the next.
 */
static void quit_if_homeless(Worker *worker)
{
    if (worker->error || !folder_was_deleted(worker->folder))
        return;
    fail(&worker->error, "this worker's folder in %s has been deleted, so it stops and kills its jobs",
         home_directory());
    event_base_loopbreak(worker->loop);
}

static void begin_leaving(Worker *worker)
{
    if (worker->phase != SERVING)
        return;
    log_info("stopping; jobs have at most %d s to end", LEAVING_GRACE);
    worker->phase = VACATING;
    say_farewell(worker);
    runs_leave(worker->runs, LEAVING_GRACE);
    timer_set(worker->give_up, LEAVING_GRACE + LEAVING_PATIENCE);
    leave_if_done(worker);
}

static void follow_pilot(Worker *worker)
{
    if (!worker->pilot || worker->phase != SERVING || worker->error)
        return;

    PilotFacts facts = {clock_boot(), uplink_is_joined(worker->uplink), runs_are_busy(worker->runs),
                        !runs_are_empty(worker->runs), worker->beat >= worker->farewell};
    PilotMove move = pilot_review(worker->pilot, &facts, &worker->error);
    if (move == PILOT_SAY_FAREWELL)
        say_farewell(worker);
    else if (move == PILOT_REJOIN)
        uplink_rejoin(worker->uplink);
    else if (move == PILOT_LEAVE)
        begin_leaving(worker);
}

static void on_second(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *worker)
{
    runs_react_all(((Worker *)worker)->runs, &(LifeEvent){SECOND_PASSES, .seconds = clock_boot()});
    names_collect(0);
    quit_if_homeless(worker);
    follow_pilot(worker);
    leave_if_done(worker);
}

static void on_signal(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    Worker *worker = data;
    struct signalfd_siginfo info;

    if (read(fd, &info, sizeof info) < 0)
        return;
    if (info.ssi_signo == SIGCHLD) {
        executor_rouse(worker->executor);
    } else if (info.ssi_signo == SIGHUP) {
        reconfigure(worker);
    } else {
        if (worker->pilot)
            pilot_note_signal(worker->pilot, (int)info.ssi_signo);
        if (info.ssi_signo != SIGCONT)
            begin_leaving(worker);
    }
}

/* The server's side. */

static void introduce(void *owner, Message *join)
{
    Worker *worker = owner;
    g_autoptr(Ad) machine = machine_with_load(worker->terms->machine);

    names_collect(0);
    quit_if_homeless(worker);
    if (worker->pilot)
        pilot_stamp(worker->pilot, machine);
    message_add(join, machine);
    runs_list(worker->runs, join);
}

static void renew(Worker *worker, const Message *echo)
{
    worker->beat = ad_get_real(echo->head, FIELD(Beat), worker->beat);
    executor_renew(worker->executor, worker->beat);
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

    switch (message->type) {
    case MSG_WELCOME:
        on_welcome(worker, message);
        break;
    case MSG_BEAT:
        renew(worker, message);
        break;
    case MSG_RENEW:
        executor_renew(worker->executor, ad_get_real(message->head, FIELD(Beat), worker->beat));
        break;
    case MSG_START:
    case MSG_STOP:
    case MSG_FREEZE:
    case MSG_STORED:
        runs_obey(worker->runs, message);
        break;
    case MSG_TAIL:
        executor_tail(worker->executor, message);
        break;
    case MSG_RECONFIG:
        reconfigure(worker);
        break;
    default:
        log_warning("the server sent a message of type %d: %s", message->type,
                    ad_get_string(message->head, FIELD(Message), "it means nothing to a worker"));
    }
    leave_if_done(worker);
}

static void on_refused(void *owner, const char *sentence)
{
    Worker *worker = owner;

    fail(&worker->error, "this worker cannot join: %s", sentence);
    event_base_loopbreak(worker->loop);
}

static void on_clock_stepped(void *worker, double seconds)
{
    runs_step_time(((Worker *)worker)->runs, seconds);
}

/* The executor's side. */

static void tell_server(void *owner, const Message *message)
{
    Worker *worker = owner;

    if (worker->uplink)
        uplink_send(worker->uplink, message);
}

static void on_executor_failed(void *owner, GError *error)
{
    Worker *worker = owner;

    g_propagate_error(&worker->error, error);
    event_base_loopbreak(worker->loop);
}

/* From start to stop. */

/* The jobs die before the server is hung up on, which may start them elsewhere. */
static void close_parts(Worker *worker)
{
    executor_close(worker->executor);
    g_clear_pointer(&worker->uplink, uplink_free);
    event_free(worker->give_up);
    executor_free(worker->executor);
}

static void serve(Worker *worker, int signals)
{
    static const ExecutorHandlers reports = {tell_server, leave_if_done, on_executor_failed};
    static const UplinkHandlers orders = {introduce, on_message, leave_if_done, on_refused, on_clock_stepped};
    ExecutorSetting setting = {worker->loop, worker->folder, worker->survey, worker->terms, &reports, worker};

    if (!(worker->executor = executor_new(&setting, &worker->error)))
        return;
    worker->runs = executor_runs(worker->executor);
    worker->pilot = executor_pilot(worker->executor);
    worker->uplink = uplink_new(worker->loop, worker->folder->instance, &orders, worker);
    worker->give_up = evtimer_new(worker->loop, on_give_up, worker->loop);

    struct event *signalled = event_new(worker->loop, signals, EV_READ | EV_PERSIST, on_signal, worker);
    struct event *second = event_new(worker->loop, -1, EV_PERSIST, on_second, worker);
    event_add(signalled, NULL);
    event_add(second, &(struct timeval){.tv_sec = 1});
    event_base_dispatch(worker->loop);
    event_free(second);
    event_free(signalled);
    close_parts(worker);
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
    g_auto(MachineSurvey) survey = {0};

    sigemptyset(&signals);
    block_signal(&signals, SIGTERM);
    block_signal(&signals, SIGINT);
    sigset_t stop = signals;
    block_signal(&signals, SIGHUP);
    block_signal(&signals, SIGCONT);
    signal(SIGPIPE, SIG_IGN);
    clock_hold();
    name = name ? name : g_get_host_name();
    set_up_log(config);

    g_autoptr(WorkerFolder) folder = folder_open(name, config_string(config, "EXECUTE"), error);
    if (!folder || !tenancy_settle(folder, config, error) ||
        !machine_survey(name, folder->scratch_root, &survey, error))
        return false;
    machine_equip(&survey, config, folder);
    g_autoptr(Terms) terms = terms_read(config, &survey, error);
    if (!terms)
        return false;
    if (!folder_await_jobs_lock(folder, &stop))
        return true;

    block_signal(&signals, SIGCHLD);
    g_auto(Fd) signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0)
        return fail_errno(error, "cannot watch for signals");

    Worker worker = {event_base_new(), folder, &survey, terms, on_ready, .beat = -INFINITY};
    serve(&worker, signal_fd);
    event_base_free(worker.loop);
    if (worker.error)
        g_propagate_error(error, worker.error);
    return !worker.error;
}

/* The worker's loop. It joins the server (uplink.h), the keeper (proc/keeper.h) and the couriers (couriers.h) to the
 * runs (runs.h), and decides when to stop. It touches no user's file, so nothing that a job does delays a beat. */
#include "worker/worker.h"
#include "base/clock.h"
#include "base/home.h"
#include "base/log.h"
#include "proc/keeper.h"
#include "proc/scratch.h"
#include "proc/survivors.h"
#include "worker/folder.h"
#include "worker/results.h"
#include "worker/runs.h"
#include "worker/tail.h"
#include "worker/tenancy.h"
#include "worker/tenure.h"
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
    VACATING,  /* told to stop; jobs still have processes or transfers */
    REPORTING, /* waiting for the server to store the last results */
} Phase;

typedef struct {
    struct event_base *loop;
    const WorkerFolder *folder;
    const MachineSurvey *survey;
    Terms *terms;
    void (*on_ready)(void); /* NULL once called */
    Runs *runs;
    Keeper *keeper; /* NULL only when the loop is ending */
    double keeper_since;
    int brief_keepers;
    Uplink *uplink; /* NULL once the loop has ended */
    Errands *errands;
    Couriers *couriers;
    Tenure *tenure; /* NULL unless it is a glide-in */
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
    if (worker->phase == VACATING && !runs_are_busy(worker->runs)) {
        worker->phase = REPORTING;
        give_up_after(worker, LEAVING_PATIENCE);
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
    keeper_measure_every(worker->keeper, worker->terms->sample_interval);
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
    give_up_after(worker, LEAVING_GRACE + LEAVING_PATIENCE);
    leave_if_done(worker);
}

static void follow_tenure(Worker *worker)
{
    if (!worker->tenure || worker->phase != SERVING || worker->error)
        return;

    TenureFacts facts = {clock_boot(), uplink_is_joined(worker->uplink), runs_are_busy(worker->runs),
                         !runs_are_empty(worker->runs), worker->beat >= worker->farewell};
    TenureMove move = tenure_review(worker->tenure, &facts, &worker->error);
    if (move == TENURE_SAY_FAREWELL)
        say_farewell(worker);
    else if (move == TENURE_REJOIN)
        uplink_rejoin(worker->uplink);
    else if (move == TENURE_LEAVE)
        begin_leaving(worker);
}

static void on_second(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *worker)
{
    runs_react_all(((Worker *)worker)->runs, &(LifeEvent){SECOND_PASSES, .seconds = clock_boot()});
    names_collect(0);
    quit_if_homeless(worker);
    follow_tenure(worker);
    leave_if_done(worker);
}

static void on_signal(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    Worker *worker = data;
    struct signalfd_siginfo info;

    if (read(fd, &info, sizeof info) < 0)
        return;
    if (info.ssi_signo == SIGCHLD) {
        keeper_rouse(worker->keeper);
    } else if (info.ssi_signo == SIGHUP) {
        reconfigure(worker);
    } else {
        if (worker->tenure)
            tenure_note_signal(worker->tenure, (int)info.ssi_signo);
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
    if (worker->tenure)
        tenure_stamp(worker->tenure, machine);
    message_add(join, machine);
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

static void tell_server(void *owner, const Message *message)
{
    Worker *worker = owner;

    if (worker->uplink)
        uplink_send(worker->uplink, message);
}

static void on_tail(Worker *worker, const Message *request)
{
    const Login *login = NULL;
    g_autofree char *path = runs_tail_path(worker->runs, request, &login);

    tail_answer(worker->errands, request, path, login, tell_server, worker);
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
        keeper_renew(worker->keeper, ad_get_real(message->head, FIELD(Beat), worker->beat));
        break;
    case MSG_START:
    case MSG_STOP:
    case MSG_FREEZE:
    case MSG_STORED:
        runs_obey(worker->runs, message);
        break;
    case MSG_TAIL:
        on_tail(worker, message);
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

static void on_disconnected(void *worker)
{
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

/* The keeper's side. */

static void start_run(void *owner, int64_t run, const Program *program, double lease)
{
    Worker *worker = owner;

    if (worker->tenure)
        tenure_note_start(worker->tenure, lease);
    keeper_start(worker->keeper, run, program, lease);
}

static void stop_run(void *worker, int64_t run, int signal_number, double grace)
{
    keeper_stop(((Worker *)worker)->keeper, run, signal_number, grace);
}

static void freeze_run(void *worker, int64_t run, bool frozen)
{
    keeper_freeze(((Worker *)worker)->keeper, run, frozen);
}

static void on_run_started(void *worker, int64_t run)
{
    runs_react(((Worker *)worker)->runs, run, &(LifeEvent){.type = KEEPER_STARTED});
}

static void on_run_measured(void *worker, int64_t run, const RunEnd *use)
{
    runs_react(((Worker *)worker)->runs, run, &(LifeEvent){KEEPER_MEASURED, .end = use});
}

static void on_run_froze(void *worker, int64_t run, bool frozen, unsigned count)
{
    runs_react(((Worker *)worker)->runs, run, &(LifeEvent){KEEPER_FROZE, .frozen = frozen, .count = count});
}

static void take_end(void *worker, int64_t run, const RunEnd *end)
{
    runs_react(((Worker *)worker)->runs, run, &(LifeEvent){KEEPER_ENDED, .end = end});
    leave_if_done(worker);
}

static void on_run_ended(void *owner, int64_t run, const RunEnd *end)
{
    Worker *worker = owner;

    if (worker->tenure)
        tenure_take_end(worker->tenure, run, end);
    else
        take_end(worker, run, end);
}

static bool hire_keeper(Worker *worker);

static bool replace_keeper(Worker *worker, bool jobs_are_dead)
{
    if (!jobs_are_dead)
        return fail(&worker->error,
                    "some processes of jobs outlive SIGKILL; start this worker again when they are gone");
    RunEnd end = {.message = "The process that kept the job on its worker died"};
    runs_react_all(worker->runs, &(LifeEvent){KEEPER_LOST, .end = &end});
    errands_settle(worker->errands);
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

/* No run has a use for what is in the scratch folders by now. */
static bool hire_keeper(Worker *worker)
{
    static const KeeperHandlers handlers = {{on_run_started, on_run_ended, on_run_measured, on_run_froze},
                                            on_keeper_lost};
    g_autoptr(GError) error = NULL;

    machine_clear_leftovers(worker->survey);
    if (!scratch_empty(worker->folder->scratch_root, &error))
        log_warning("%s", error->message);
    worker->keeper = keeper_new(worker->loop, worker->folder->jobs_lock, &handlers, worker, &worker->error);
    worker->keeper_since = clock_boot();
    if (!worker->keeper)
        return false;
    keeper_renew(worker->keeper, worker->beat);
    keeper_measure_every(worker->keeper, worker->terms->sample_interval);
    return true;
}

/* The couriers' side. */

static void send_courier(void *worker, int64_t run, Sandbox *sandbox, Trip trip)
{
    couriers_send(((Worker *)worker)->couriers, run, sandbox, trip);
}

static void dismiss_courier(void *worker, int64_t run, Sandbox *sandbox, const char *scratch)
{
    couriers_dismiss(((Worker *)worker)->couriers, run, sandbox, scratch);
}

static void on_courier_returned(void *worker, int64_t run, const SandboxResult *result)
{
    runs_react(((Worker *)worker)->runs, run, &(LifeEvent){COURIER_RETURNS, .result = result});
    leave_if_done(worker);
}

/* From start to stop. */

static void open_parts(Worker *worker)
{
    static const UplinkHandlers handlers = {introduce, on_message, on_disconnected, on_refused, on_clock_stepped};
    static const LifeDriver driver = {start_run, stop_run, freeze_run, send_courier, dismiss_courier, tell_server};
    g_autoptr(GPtrArray) inherited = results_take(worker->folder->results);

    worker->errands = errands_new(worker->loop);
    worker->couriers = couriers_new(worker->loop, worker->errands, on_courier_returned, worker);
    worker->runs = runs_new(worker->terms, worker->folder->scratch_root, &driver, worker);
    worker->uplink = uplink_new(worker->loop, worker->folder->instance, &handlers, worker);
    worker->tenure = tenure_begin(worker->loop, take_end, worker);
    worker->give_up = evtimer_new(worker->loop, on_give_up, worker->loop);
    if (worker->folder->has_tenants)
        runs_take_tenants(worker->runs, tenancy_serves_root());
    runs_import(worker->runs, inherited);
}

static void close_parts(Worker *worker)
{
    g_autoptr(GPtrArray) undelivered = runs_export(worker->runs);

    results_save(worker->folder->results, undelivered);
    g_clear_pointer(&worker->keeper, keeper_free);
    g_clear_pointer(&worker->uplink, uplink_free);
    event_free(worker->give_up);
    runs_free(worker->runs);
    couriers_free(worker->couriers);
    errands_free(worker->errands);
    rmdir(worker->folder->scratch_root);
    g_clear_pointer(&worker->tenure, tenure_free);
}

static void serve(Worker *worker, int signals)
{
    struct event *signalled = event_new(worker->loop, signals, EV_READ | EV_PERSIST, on_signal, worker);
    struct event *second = event_new(worker->loop, -1, EV_PERSIST, on_second, worker);

    open_parts(worker);
    event_add(signalled, NULL);
    event_add(second, &(struct timeval){.tv_sec = 1});
    event_base_dispatch(worker->loop);
    event_free(second);
    event_free(signalled);
    close_parts(worker);
}

/* A server requeues every run that a joining worker does not list, so an earlier worker's jobs must be dead first.
 * Returns false if one of the signals comes meanwhile. */
static bool outwait_predecessor(const WorkerFolder *folder, const sigset_t *stop)
{
    enum { POLLS_PER_SECOND = 100 };

    for (int64_t polls = 1; !folder_try_jobs_lock(folder) || survivors_kill(folder->scratch_root); polls++) {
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
    if (!outwait_predecessor(folder, &stop))
        return true;

    block_signal(&signals, SIGCHLD);
    g_auto(Fd) signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0)
        return fail_errno(error, "cannot watch for signals");

    Worker worker = {event_base_new(), folder, &survey, terms, on_ready, .beat = -INFINITY};
    if (hire_keeper(&worker))
        serve(&worker, signal_fd);
    event_base_free(worker.loop);
    if (worker.error)
        g_propagate_error(error, worker.error);
    return !worker.error;
}

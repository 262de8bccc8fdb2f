#include "proc/custody.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/mailbox.h"
#include "proc/crew.h"
#include "proc/scratch.h"
#include "proc/strays.h"
#include "proc/ward.h"

#include <errno.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* In seconds. A stray does not say which job it came from, so a job waits for all but those that were already stuck
 * when it ended. */
static const double STUCK_AFTER = 1;
static const double SWEEP_AGAIN_AFTER = 0.25;

struct Custody {
    struct event_base *loop;
    const RunHandlers *handlers;
    void *owner;
    GHashTable *jobs;  /* run -> Ward; owns them */
    GPtrArray *ending; /* the jobs that have no first process any more, oldest first */
    GPtrArray *killed; /* the jobs whose first process is killed but not reaped */
    Strays *strays;
    Crew *crew;
    Meter *meter;
    Freezer *freezer;
    GAsyncQueue *spares; /* the paths of empty scratch folders; the crew's threads use this and the mailbox */
    Mailbox *spawned;
    struct event *child_ended; /* on a signalfd */
    struct event *alarm;       /* on a timerfd, because libevent's clock stands still while the machine sleeps */
    struct event *sweep;
    double alarm_at;
    double beat;
    bool closing;
};

static void sweep_soon(Custody *custody)
{
    if (!evtimer_pending(custody->sweep, NULL))
        timer_set(custody->sweep, SWEEP_AGAIN_AFTER);
}

static void kill_job(Custody *custody, Ward *job)
{
    if (!ward_kill(job))
        return;
    g_ptr_array_add(custody->killed, job);
    sweep_soon(custody);
}

static void wake_by(Custody *custody, double when)
{
    if (when >= custody->alarm_at)
        return;
    struct timeval at = clock_delay(when);
    struct itimerspec setting = {.it_value = {at.tv_sec, at.tv_usec * 1000 + 999}};

    timerfd_settime(event_get_fd(custody->alarm), TFD_TIMER_ABSTIME, &setting, NULL);
    custody->alarm_at = when;
}

static void enforce_deadlines(Custody *custody, Ward *job)
{
    double lease_end = custody->beat + job->lease;
    double deadline = fmin(lease_end, job->vacate_by);

    if (job->treatment == KILLED)
        return;
    if (clock_boot() < deadline) {
        job->control.deadline = lease_end;
        wake_by(custody, deadline);
        return;
    }
    job->lease_expired = lease_end < job->vacate_by;
    kill_job(custody, job);
}

static void for_each_job(Custody *custody, void (*action)(Custody *, Ward *))
{
    GHashTableIter jobs;

    g_hash_table_iter_init(&jobs, custody->jobs);
    for (void *job; g_hash_table_iter_next(&jobs, NULL, &job);)
        action(custody, job);
}

static void on_alarm(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    Custody *custody = data;
    uint64_t rings;

    if (read(fd, &rings, sizeof rings) < 0)
        return;
    custody->alarm_at = INFINITY;
    for_each_job(custody, enforce_deadlines);
}

static void delete_spare(void *path)
{
    rmdir(path);
    g_free(path);
}

/* On a thread of the crew. */
static void retire_scratch(void *item, void *spares)
{
    g_autofree char *path = item;
    g_autoptr(GError) error = NULL;
    char *spare;

    if (!scratch_retire(path, &spare, &error))
        log_warning("%s", error->message);
    if (spare)
        g_async_queue_push(spares, spare);
}

static void finish(Custody *custody, Ward *job)
{
    RunEnd end = ward_conclude(job);

    custody->handlers->ended(custody->owner, job->run, &end);
    if (job->scratch)
        crew_add(custody->crew, retire_scratch, g_steal_pointer(&job->scratch), custody->spares);
    g_hash_table_remove(custody->jobs, &job->run);
}

static void finish_ended_jobs(Custody *custody, double newest_stray)
{
    for (guint i = 0; i < custody->ending->len;) {
        Ward *job = custody->ending->pdata[i];
        if (job->program || newest_stray > job->reaped_at - STUCK_AFTER)
            i++;
        else
            finish(custody, g_ptr_array_remove_index(custody->ending, i));
    }
    if (custody->closing && g_hash_table_size(custody->jobs) == 0)
        event_base_loopbreak(custody->loop);
}

static void begin_ending(Custody *custody, Ward *job)
{
    job->reaped_at = clock_boot();
    job->end.time = clock_wall();
    meter_remove(custody->meter, job->run);
    freezer_forget(custody->freezer, job->run);
    g_ptr_array_remove(custody->killed, job);
    g_ptr_array_add(custody->ending, job);
}

static gboolean has_first_process(void *run G_GNUC_UNUSED, void *job, void *pid)
{
    return ward_pid(job) == GPOINTER_TO_INT(pid);
}

static gboolean founded_session(void *run G_GNUC_UNUSED, void *job, void *session)
{
    return ((Ward *)job)->control.pid == GPOINTER_TO_INT(session);
}

/* Its usage goes to the job whose session it is in, or if it left that session, to the job that ended last. */
static void reap_stray(Custody *custody, pid_t pid)
{
    Ward *job = g_hash_table_find(custody->jobs, founded_session, GINT_TO_POINTER(getsid(pid)));
    struct rusage usage = {0};

    if (!job && custody->ending->len > 0)
        job = custody->ending->pdata[custody->ending->len - 1];
    wait4(pid, NULL, 0, &usage);
    strays_forget(custody->strays, pid);
    if (job)
        ward_charge(job, &usage);
}

static void reap_all(Custody *custody)
{
    for (siginfo_t info = {0}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid > 0;) {
        Ward *job = g_hash_table_find(custody->jobs, has_first_process, GINT_TO_POINTER(info.si_pid));
        if (job) {
            ward_reap(job);
            begin_ending(custody, job);
        } else {
            reap_stray(custody, info.si_pid);
        }
    }
}

static void settle(Custody *custody)
{
    double newest_stray = -INFINITY;

    if (strays_exist()) {
        g_autoptr(ProcessTree) tree = tree_read();
        newest_stray = strays_kill(custody->strays, tree);
        sweep_soon(custody);
    }
    finish_ended_jobs(custody, newest_stray);
}

static void on_child_ended(evutil_socket_t fd, short what G_GNUC_UNUSED, void *data)
{
    struct signalfd_siginfo info;

    if (read(fd, &info, sizeof info) < 0)
        return;
    reap_all(data);
    settle(data);
}

/* A first process that is stuck in the kernel does not die, so its descendants never become strays. */
static void on_sweep(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Custody *custody = data;

    if (custody->killed->len > 0) {
        g_autoptr(ProcessTree) tree = tree_read();
        for (guint i = 0; i < custody->killed->len; i++) {
            const Ward *job = custody->killed->pdata[i];
            if (clock_boot() >= job->spared_until)
                tree_kill(tree, ward_pid(job));
        }
        sweep_soon(custody);
    }
    settle(custody);
}

/* On a thread of the crew. */
static void spawn_job(void *item, void *data)
{
    Ward *job = item;
    const Custody *custody = data;
    g_autofree char *spare = job->program->options.shares_scratch ? NULL : g_async_queue_try_pop(custody->spares);

    ward_spawn(job, spare);
    if (spare && job->spawned.outcome != SPAWN_EXECUTED)
        rmdir(spare);
    mailbox_post(custody->spawned, job);
}

static void on_spawned(void *item, void *data)
{
    Ward *job = item;
    Custody *custody = data;

    if (job->spawned.outcome == SPAWN_EXECUTED && !job->reaped_at)
        meter_add(custody->meter, job->run, job->control.pid, job->program->scratch, job->cgroup);
    if (!job->program->options.shares_scratch)
        job->scratch = g_steal_pointer(&job->program->scratch);
    g_clear_pointer(&job->program, program_free);
    if (job->spawned.outcome == SPAWN_EXECUTED)
        custody->handlers->started(custody->owner, job->run);
    if (job->spawned.outcome == SPAWN_CALLED_OFF) /* it may have seen its lease end before the alarm did */
        enforce_deadlines(custody, job);
    if (!job->control.pid)
        begin_ending(custody, job);
    if (job->reaped_at)
        settle(custody);
}

static struct event *watch(Custody *custody, int fd, event_callback_fn callback)
{
    if (fd < 0)
        g_error("cannot create a descriptor to watch jobs with: %s", g_strerror(errno));
    struct event *event = event_new(custody->loop, fd, EV_READ | EV_PERSIST, callback, custody);
    event_add(event, NULL);
    return event;
}

static void unwatch(struct event *event)
{
    int fd = event_get_fd(event);

    event_free(event);
    close(fd);
}

Custody *custody_new(struct event_base *loop, const RunHandlers *handlers, void *owner)
{
    Custody *custody = g_new(Custody, 1);
    sigset_t child;

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *custody = (Custody){
        .loop = loop,
        .handlers = handlers,
        .owner = owner,
        .jobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)ward_free),
        .ending = g_ptr_array_new(),
        .killed = g_ptr_array_new(),
        .strays = strays_new(),
        .crew = crew_new(loop),
        .freezer = freezer_new(loop, handlers->froze, owner),
        .spares = g_async_queue_new_full(delete_spare),
        .spawned = mailbox_new(loop, on_spawned, custody),
        .sweep = evtimer_new(loop, on_sweep, custody),
        .alarm_at = INFINITY,
        .beat = -INFINITY,
    };
    custody->meter = meter_new(loop, custody->crew, handlers->measured, owner);
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    custody->child_ended = watch(custody, signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK), on_child_ended);
    custody->alarm = watch(custody, timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK), on_alarm);
    return custody;
}

void custody_free(Custody *custody)
{
    crew_free(custody->crew);
    meter_free(custody->meter);
    freezer_free(custody->freezer);
    g_async_queue_unref(custody->spares);
    mailbox_free(custody->spawned);
    unwatch(custody->child_ended);
    unwatch(custody->alarm);
    event_free(custody->sweep);
    strays_free(custody->strays);
    g_ptr_array_unref(custody->killed);
    g_ptr_array_unref(custody->ending);
    g_hash_table_unref(custody->jobs);
    g_free(custody);
}

void custody_start(Custody *custody, int64_t run, Program *program, double lease)
{
    Ward *job = ward_new(run, program, lease);

    g_hash_table_insert(custody->jobs, &job->run, job);
    enforce_deadlines(custody, job);
    crew_add(custody->crew, spawn_job, job, custody);
}

void custody_renew(Custody *custody, double beat)
{
    /* After a freeze a renewal can overtake the alarm, and must not revive a lease that has ended. */
    for_each_job(custody, enforce_deadlines);
    custody->beat = fmax(custody->beat, beat);
    for_each_job(custody, enforce_deadlines);
}

void custody_stop(Custody *custody, int64_t run, int signal_number, double grace)
{
    Ward *job = g_hash_table_lookup(custody->jobs, &run);

    if (!job || ward_has_exited(job))
        return;
    if (job->program || signal_number == SIGKILL) { /* nothing is there yet to catch a signal, or nothing could */
        kill_job(custody, job);
        return;
    }
    if (job->frozen) /* or it could not hear the signal */
        custody_freeze(custody, run, false);
    if (job->treatment == LEFT_ALONE) {
        job->treatment = SIGNALLED;
        kill(job->control.pid, signal_number);
    }
    job->vacate_by = fmin(job->vacate_by, clock_boot() + grace);
    enforce_deadlines(custody, job);
}

void custody_freeze(Custody *custody, int64_t run, bool frozen)
{
    Ward *job = g_hash_table_lookup(custody->jobs, &run);

    if (!job || job->program || job->reaped_at || job->treatment != LEFT_ALONE)
        return;
    job->frozen = frozen;
    if (job->is_in_engine) {
        kill(job->control.pid, frozen ? ATTENDANT_PAUSE : ATTENDANT_RESUME);
        custody->handlers->froze(custody->owner, run, frozen, 1);
        return;
    }
    freezer_order(custody->freezer, run, job->control.pid, job->cgroup, frozen);
}

void custody_measure_every(Custody *custody, double seconds)
{
    meter_set_interval(custody->meter, seconds);
}

void custody_close(Custody *custody)
{
    custody->closing = true;
    for_each_job(custody, kill_job);
    settle(custody);
}

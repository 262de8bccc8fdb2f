#include "proc/custody.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/mailbox.h"
#include "proc/crew.h"
#include "proc/scratch.h"
#include "proc/strays.h"

#include <errno.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* In seconds. A stray does not say which job it came from, so a job waits for all but those that were already stuck
 * when it ended. */
static const double STUCK_AFTER = 1;
static const double SWEEP_AGAIN_AFTER = 0.25;

/* What has been done to end a job. It only ever advances. */
typedef enum { LEFT_ALONE, SIGNALLED, KILLED } Treatment;

/* Its thread may report on the start before or after the first process is reaped; the end needs both. */
typedef struct {
    int64_t run;
    Program *program; /* lent to a thread; NULL once that has reported */
    SpawnControl control;
    SpawnResult spawned;
    char *scratch;       /* NULL if it is not ours to delete */
    char *cgroup;        /* NULL if it has none */
    char *verdict;       /* why it is to be held, for end.reason; or NULL */
    char *attended_in;   /* its scratch folder, if its first process is an attendant */
    bool is_in_engine;   /* only that attendant can reach its processes */
    double spared_until; /* so it is given time to kill them */
    double lease;
    double vacate_by; /* infinite until it is stopped */
    Treatment treatment;
    bool frozen;
    bool lease_expired;
    double reaped_at; /* 0 until then */
    int wait_status;
    RunEnd end;
} Job;

struct Custody {
    struct event_base *loop;
    const RunHandlers *handlers;
    void *owner;
    GHashTable *jobs;  /* run -> Job; owns them */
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

static void job_free(Job *job)
{
    g_free(job->spawned.message);
    g_free(job->scratch);
    g_free(job->cgroup);
    g_free(job->verdict);
    g_free(job->attended_in);
    g_free(job);
}

/* The first process, for as long as its pid is ours to signal; else 0. */
static pid_t unreaped_pid(const Job *job)
{
    return job->reaped_at ? 0 : job->control.pid;
}

/* A job that ends by itself just before it would be stopped keeps its result. */
static bool has_exited(const Job *job)
{
    pid_t pid = unreaped_pid(job);
    siginfo_t info = {0};

    return job->reaped_at || (pid > 0 && waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid);
}

static void sweep_soon(Custody *custody)
{
    struct timeval delay = clock_delay(SWEEP_AGAIN_AFTER);

    if (!evtimer_pending(custody->sweep, NULL))
        event_add(custody->sweep, &delay);
}

static void kill_job(Custody *custody, Job *job)
{
    if (job->treatment == KILLED || has_exited(job))
        return;
    job->treatment = KILLED;
    job->control.deadline = 0;

    pid_t pid = unreaped_pid(job);
    if (pid <= 1)
        return;
    if (job->is_in_engine) {
        kill(pid, ATTENDANT_KILL);
        job->spared_until = clock_boot() + ATTENDANT_PATIENCE;
    } else {
        kill(pid, SIGKILL);
        killpg(pid, SIGKILL);
        cgroup_kill(job->cgroup);
    }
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

static void enforce_deadlines(Custody *custody, Job *job)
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

static void for_each_job(Custody *custody, void (*action)(Custody *, Job *))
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

static RunEnd judge(const Job *job)
{
    RunEnd end = job->end;

    if (job->spawned.outcome == SPAWN_EXECUTED) {
        end.program_outcome = WIFSIGNALED(job->wait_status) ? RUN_KILLED : RUN_EXITED;
        end.program_code = WIFSIGNALED(job->wait_status) ? WTERMSIG(job->wait_status) : WEXITSTATUS(job->wait_status);
    }
    if (job->spawned.outcome == SPAWN_FAILED) {
        end.outcome = RUN_FAILED;
        end.code = job->spawned.error_number;
        end.reason = job->spawned.reason;
        end.message = job->spawned.message;
    } else if (job->treatment != LEFT_ALONE || job->spawned.outcome == SPAWN_CALLED_OFF) {
        end.outcome = RUN_EVICTED;
        end.message = job->lease_expired ? "The job's lease ran out on its worker" : NULL;
    } else if (job->verdict) {
        end.outcome = RUN_FAILED;
        end.code = end.reason == REASON_OUT_OF_RESOURCES ? OUTGREW_MEMORY : 0;
        end.message = job->verdict;
    } else {
        end.outcome = end.program_outcome;
        end.code = end.program_code;
        end.core_dumped = WIFSIGNALED(job->wait_status) && WCOREDUMP(job->wait_status);
    }
    return end;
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

/* Takes what the job's cgroup and its attendant know of its end. */
static void close_books(Job *job)
{
    int64_t peak = job->end.peak_memory;
    int64_t limit = job->treatment == LEFT_ALONE ? cgroup_limit_passed(job->cgroup) : 0;

    cgroup_measure(job->cgroup, &job->end);
    cgroup_delete(job->cgroup);
    job->end.peak_memory = MAX(peak, limit << 10);
    if (limit) {
        job->end.reason = REASON_OUT_OF_RESOURCES;
        job->verdict = g_strdup_printf("Job has gone over cgroup memory limit of %" G_GINT64_FORMAT
                                       " megabytes; ask for more with request_memory",
                                       limit);
    } else if (job->attended_in && job->treatment == LEFT_ALONE) {
        job->verdict = attendant_verdict(job->attended_in, job->wait_status, &job->end.reason);
    }
}

static void finish(Custody *custody, Job *job)
{
    close_books(job);

    RunEnd end = judge(job);
    custody->handlers->ended(custody->owner, job->run, &end);
    if (job->scratch)
        crew_add(custody->crew, retire_scratch, g_steal_pointer(&job->scratch), custody->spares);
    g_hash_table_remove(custody->jobs, &job->run);
}

static void finish_ended_jobs(Custody *custody, double newest_stray)
{
    for (guint i = 0; i < custody->ending->len;) {
        Job *job = custody->ending->pdata[i];
        if (job->program || newest_stray > job->reaped_at - STUCK_AFTER)
            i++;
        else
            finish(custody, g_ptr_array_remove_index(custody->ending, i));
    }
    if (custody->closing && g_hash_table_size(custody->jobs) == 0)
        event_base_loopbreak(custody->loop);
}

static void begin_ending(Custody *custody, Job *job)
{
    job->reaped_at = clock_boot();
    job->end.time = clock_wall();
    meter_remove(custody->meter, job->run);
    freezer_forget(custody->freezer, job->run);
    g_ptr_array_remove(custody->killed, job);
    g_ptr_array_add(custody->ending, job);
}

static void charge(Job *job, const struct rusage *usage)
{
    job->end.user_cpu += (double)usage->ru_utime.tv_sec + (double)usage->ru_utime.tv_usec / 1e6;
    job->end.system_cpu += (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec / 1e6;
    job->end.peak_memory = MAX(job->end.peak_memory, usage->ru_maxrss);
}

static void reap_first_process(Custody *custody, Job *job, pid_t pid)
{
    struct rusage usage = {0};

    killpg(pid, SIGKILL); /* while the zombie still holds the group's number */
    cgroup_kill(job->cgroup);
    wait4(pid, &job->wait_status, 0, &usage);
    charge(job, &usage);
    begin_ending(custody, job);
}

static gboolean has_first_process(void *run G_GNUC_UNUSED, void *job, void *pid)
{
    return unreaped_pid(job) == GPOINTER_TO_INT(pid);
}

static gboolean founded_session(void *run G_GNUC_UNUSED, void *job, void *session)
{
    return ((Job *)job)->control.pid == GPOINTER_TO_INT(session);
}

/* Its usage goes to the job whose session it is in, or if it left that session, to the job that ended last. */
static void reap_stray(Custody *custody, pid_t pid)
{
    Job *job = g_hash_table_find(custody->jobs, founded_session, GINT_TO_POINTER(getsid(pid)));
    struct rusage usage = {0};

    if (!job && custody->ending->len > 0)
        job = custody->ending->pdata[custody->ending->len - 1];
    wait4(pid, NULL, 0, &usage);
    strays_forget(custody->strays, pid);
    if (job)
        charge(job, &usage);
}

static void reap_all(Custody *custody)
{
    for (siginfo_t info = {0}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid > 0;) {
        Job *job = g_hash_table_find(custody->jobs, has_first_process, GINT_TO_POINTER(info.si_pid));
        if (job)
            reap_first_process(custody, job, info.si_pid);
        else
            reap_stray(custody, info.si_pid);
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
            const Job *job = custody->killed->pdata[i];
            if (clock_boot() >= job->spared_until)
                tree_kill(tree, unreaped_pid(job));
        }
        sweep_soon(custody);
    }
    settle(custody);
}

/* On a thread of the crew. */
static void spawn_job(void *item, void *data)
{
    Job *job = item;
    const Custody *custody = data;
    g_autofree char *spare = job->program->options.shares_scratch ? NULL : g_async_queue_try_pop(custody->spares);
    g_autoptr(GError) error = NULL;

    if (cgroup_create(job->cgroup, &job->program->options.limits, &error))
        job->spawned = spawn(job->program, spare, &job->control);
    else
        job->spawned = (SpawnResult){SPAWN_FAILED, REASON_CANNOT_EXECUTE, errno,
                                     g_strconcat("Failed to start: ", error->message, NULL)};
    if (spare && job->spawned.outcome != SPAWN_EXECUTED)
        rmdir(spare);
    mailbox_post(custody->spawned, job);
}

static void on_spawned(void *item, void *data)
{
    Job *job = item;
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
        .jobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)job_free),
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
    Job *job = g_new(Job, 1);

    *job = (Job){
        .run = run,
        .program = program,
        .cgroup = g_strdup(program->cgroup),
        .attended_in = program->options.runtime ? g_strdup(program->scratch) : NULL,
        .is_in_engine = runtime_is_engine(program->options.runtime),
        .lease = lease,
        .vacate_by = INFINITY,
    };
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
    Job *job = g_hash_table_lookup(custody->jobs, &run);

    if (!job || has_exited(job))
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
    Job *job = g_hash_table_lookup(custody->jobs, &run);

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

#include "proc/keeper_main.h"
#include "base/clock.h"
#include "proc/channel.h"
#include "proc/custody.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct {
    Channel *channel;
    Custody *custody;
} Service;

static void obey(void *owner, const Note *note, char **texts)
{
    Service *service = owner;

    if (note->type == NOTE_START)
        custody_start(service->custody, note->run, channel_read_program(note, texts), note->seconds);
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

void keeper_main(int socket, int lock)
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

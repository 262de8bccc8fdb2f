#include "dag/nodes_log.h"
#include "base/clock.h"
#include "base/fd.h"
#include "eventlog/reader.h"

#include <fcntl.h>
#include <sys/inotify.h>
#include <time.h>
#include <unistd.h>

/* An account has few inotify instances (128, as a rule), and may run more DAGs than that. */
static const double SECONDS_WITHOUT_WATCH = 0.2;

struct NodesLog {
    char *path;
    EventlogReader *reader;
    Fd changes; /* inotify; -1 if there is none to be had */
    struct event *wake;
    char *detail;
};

static bool create(const NodesLog *log, int flags)
{
    g_auto(Fd) fd = open(log->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags, 0664);

    return fd >= 0;
}

static bool watch(const NodesLog *log)
{
    return inotify_add_watch(log->changes, log->path, IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF) >= 0;
}

/* If the log is deleted or renamed, the server goes on in a new file of that name. */
static void on_change(evutil_socket_t fd, short what, void *data)
{
    NodesLog *log = data;
    struct inotify_event changes[64]; /* those of a watch on a file have no name */
    bool may_be_gone = false;

    for (ssize_t length; (what & EV_READ) && (length = read(fd, changes, sizeof changes)) > 0;) {
        for (size_t i = 0; i < (size_t)length / sizeof *changes; i++)
            may_be_gone |= changes[i].mask != IN_MODIFY;
    }
    if (may_be_gone && create(log, 0))
        watch(log);
}

NodesLog *nodes_log_open(struct event_base *loop, const char *path, bool is_new, GError **error)
{
    g_autoptr(NodesLog) log = g_memdup2(&(NodesLog){g_strdup(path), .changes = -1}, sizeof(NodesLog));
    struct timeval interval = clock_delay(SECONDS_WITHOUT_WATCH);

    if (!create(log, is_new ? O_TRUNC : 0)) {
        fail_errno(error, "cannot create the nodes log %s", path);
        return NULL;
    }
    if (!(log->reader = eventlog_reader_open(path, error)))
        return NULL;
    log->changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (!watch(log))
        fd_close(&log->changes);
    log->wake = event_new(loop, log->changes, EV_PERSIST | (log->changes < 0 ? 0 : EV_READ), on_change, log);
    event_add(log->wake, log->changes < 0 ? &interval : NULL);
    return g_steal_pointer(&log);
}

void nodes_log_free(NodesLog *log)
{
    g_clear_pointer(&log->wake, event_free);
    g_clear_pointer(&log->reader, eventlog_reader_free);
    fd_close(&log->changes);
    g_free(log->detail);
    g_free(log->path);
    g_free(log);
}

void nodes_log_watch_too(const NodesLog *log, const char *path)
{
    inotify_add_watch(log->changes, path, IN_ATTRIB | IN_MOVE_SELF | IN_DONT_FOLLOW);
}

static int64_t time_of(const char *record)
{
    const char *header_end = strstr(record, ") ");
    struct tm parts = {.tm_isdst = -1};

    return header_end && strptime(header_end + 2, "%Y-%m-%d %H:%M:%S", &parts) ? mktime(&parts) : 0;
}

/* "(1) Normal termination (return value 3)" or "(0) Abnormal termination (signal 9)" */
static int result_in(const char *detail)
{
    const char *number = strrchr(detail, ' ');
    int value = number ? (int)g_ascii_strtoll(number, NULL, 10) : 1;

    return g_str_has_prefix(detail, "(1)") ? value : -value;
}

bool nodes_log_next(NodesLog *log, NodeEvent *event, GError **error)
{
    EventlogRecord record;

    if (!eventlog_reader_next(log->reader, &record, error))
        return false;

    const char *second_line = strchr(record.text, '\n') + 1;
    second_line += strspn(second_line, " \t");
    g_free(log->detail);
    log->detail = g_strndup(second_line, strcspn(second_line, "\n"));
    *event = (NodeEvent){record.event, record.id, .detail = log->detail, .time = time_of(record.text)};
    if (record.event == EVENT_TERMINATED)
        event->result = result_in(log->detail);
    return true;
}

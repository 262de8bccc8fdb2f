/* Fault points: the moments at which a test can have a daemon killed. They surround the calls by which a daemon changes
 * a file or tells anyone anything, and the linker puts them there, so new code has them without asking.
 *
 * KUNTUR_FUSE names a file that holds a Fuse, which all the processes of a pool share. Each point whose name starts
 * with `wanted` counts it down, and the process that reaches zero dies at once. tests/e2e/fuse.py is the other end. */
#include "base/fd.h"
#include "sandbox/conduit.h"
#include "wire/frame.h"
#include "wire/link.h"

#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Declares real_NAME, and wrapped_NAME, which the program calls in its place. */
#define WRAP(name) extern __typeof__(name) real_##name __asm__("__real_" #name), wrapped_##name __asm__("__wrap_" #name)

WRAP(sqlite3_exec);
WRAP(frame_read);
WRAP(link_send);
WRAP(link_send_frames);
WRAP(conduit_read);
WRAP(fd_write_all);
WRAP(fsync);
WRAP(fdatasync);
WRAP(rename);
WRAP(unlink);

typedef struct {
    _Atomic int64_t countdown;
    char wanted[64];
    char blown_at[256];
} Fuse;

static Fuse *fuse;
static const char *role = "";

__attribute__((constructor)) static void find_fuse(int argc, char **argv)
{
    const char *path = getenv("KUNTUR_FUSE");

    if (!path || argc < 2)
        return;
    g_auto(Fd) fd = open(path, O_RDWR | O_CLOEXEC);
    fuse = mmap(NULL, sizeof *fuse, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (fuse == MAP_FAILED)
        g_error("cannot map %s", path);
    role = argv[1];
}

static bool is_due(const char *point, const char *detail)
{
    if (!fuse || fuse->countdown <= 0 || !g_str_has_prefix(point, role) || !g_str_has_prefix(point, fuse->wanted) ||
        --fuse->countdown != 0)
        return false;
    snprintf(fuse->blown_at, sizeof fuse->blown_at, "%s (%s)", point, detail);
    return true;
}

/* A point's name starts with the daemon that has it. A server's stewards count as the server. */
static void reach(const char *point, const char *detail)
{
    if (is_due(point, detail))
        raise(SIGKILL);
}

/* The store. Transactions and migrations go through sqlite3_exec. */

static int on_statement(unsigned event G_GNUC_UNUSED, void *data G_GNUC_UNUSED, void *statement G_GNUC_UNUSED,
                        void *sql)
{
    reach("server before a statement", sql);
    return 0;
}

int wrapped_sqlite3_exec(sqlite3 *db, const char *sql, sqlite3_callback on_row, void *data, char **message)
{
    sqlite3_trace_v2(db, SQLITE_TRACE_STMT, on_statement, NULL);
    int result = real_sqlite3_exec(db, sql, on_row, data, message);
    sqlite3_trace_v2(db, 0, NULL, NULL);
    if (g_str_has_suffix(sql, "COMMIT"))
        reach("server after a commit", "");
    return result;
}

/* Messages. Beats are left out, or a walk over the points would have no end. */

static void reach_with(const char *point, const Message *message)
{
    char detail[32];

    snprintf(detail, sizeof detail, "type %d", message->type);
    if (message->type != MSG_BEAT)
        reach(point, detail);
}

Message *wrapped_frame_read(struct evbuffer *bytes, GError **error)
{
    Message *message = real_frame_read(bytes, error);

    if (message) {
        reach_with("server after a message", message);
        reach_with("worker after an order", message);
    }
    return message;
}

void wrapped_link_send(Link *link, const Message *message)
{
    reach_with(message->type == MSG_ENDED ? "worker before a result" : "worker before a report", message);
    real_link_send(link, message);
}

void wrapped_link_send_frames(Link *link, struct evbuffer *frames)
{
    reach("server before a reply or an order", "");
    real_link_send_frames(link, frames);
}

bool wrapped_conduit_read(Conduit *conduit, Record *record)
{
    reach("server in a transfer", "");
    reach("worker in a transfer", "");
    return real_conduit_read(conduit, record);
}

/* Files */

static void tear(const char *point, int fd, const void *bytes, size_t length)
{
    if (!is_due(point, ""))
        return;
    real_fd_write_all(fd, bytes, length);
    raise(SIGKILL);
}

bool wrapped_fd_write_all(int fd, const void *bytes, size_t length)
{
    if (!length || !(fcntl(fd, F_GETFL) & O_APPEND))
        return real_fd_write_all(fd, bytes, length);
    tear("server before an append", fd, bytes, 0);
    tear("server in an append", fd, bytes, length / 2);
    tear("server a byte short of an append", fd, bytes, length - 1);
    tear("server after an append", fd, bytes, length);
    return real_fd_write_all(fd, bytes, length);
}

int wrapped_fsync(int fd)
{
    reach("server before a sync", "");
    return real_fsync(fd);
}

int wrapped_fdatasync(int fd)
{
    reach("server before a sync", "");
    return real_fdatasync(fd);
}

int wrapped_rename(const char *from, const char *to)
{
    reach("server before a rename", to);
    if (real_rename(from, to) < 0)
        return -1;
    reach("server after a rename", to);
    return 0;
}

int wrapped_unlink(const char *path)
{
    reach("server before a deletion", path);
    return real_unlink(path);
}

#include "sandbox/send.h"
#include "base/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_read(Flow *flow, int error_number, const char *path)
{
    return flow_fail(flow, error_number, "cannot read %s", path);
}

static bool announce(Flow *flow, RecordLetter kind, const char *name, int64_t number)
{
    return conduit_write(flow->conduit, &(Record){kind, number, name, strlen(name)});
}

/* Somebody may yet write to a FIFO among the inputs, but no process is left to write to one among the outputs. */
static bool is_sendable(const Flow *flow, const char *path, mode_t mode)
{
    return S_ISREG(mode) || (S_ISFIFO(mode) && flow->direction == FLOW_INPUT) || g_str_equal(path, "/dev/null");
}

static Fd open_source(Flow *flow, const char *path, struct stat *status)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (fd < 0 || fstat(fd, status) < 0)
        cannot_read(flow, errno, path);
    else if (S_ISDIR(status->st_mode))
        cannot_read(flow, EISDIR, path);
    else if (!is_sendable(flow, path, status->st_mode))
        flow_fail(flow, EINVAL, "%s is neither a file nor a folder", path);
    else
        return g_steal_fd(&fd);
    return -1;
}

static bool send_bytes(Flow *flow, int fd, const char *path, mode_t mode)
{
    g_autofree char *buffer = g_malloc(RECORD_LIMIT);

    while (!S_ISFIFO(mode) || conduit_await(flow->conduit, fd, POLLIN)) {
        ssize_t count = read(fd, buffer, RECORD_LIMIT);
        if (count < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (count < 0)
            return cannot_read(flow, errno, path);
        if (count == 0)
            return announce(flow, RECORD_WHOLE, "", 0);
        if (!flow_has_room(flow, count, path) ||
            !conduit_write(flow->conduit, &(Record){RECORD_BYTES, 0, buffer, count}))
            return false;
        flow->bytes += count;
    }
    return false;
}

void send_file(Flow *flow, const char *path, const char *name, unsigned added_mode)
{
    struct stat status;
    g_auto(Fd) fd = flow_is_open(flow) ? open_source(flow, path, &status) : -1;

    if (fd >= 0 && flow_has_room(flow, status.st_size, path) &&
        announce(flow, RECORD_FILE, name, (status.st_mode & ACCESSPERMS) | added_mode))
        send_bytes(flow, fd, path, status.st_mode);
}

int64_t send_tail(Flow *flow, const char *path, const char *name, int64_t offset)
{
    struct stat status;
    g_auto(Fd) fd = open_source(flow, path, &status);

    if (fd < 0)
        return offset;
    int64_t start = lseek(fd, offset > status.st_size ? 0 : offset, SEEK_SET);
    if (announce(flow, RECORD_TAIL, name, start) && send_bytes(flow, fd, path, status.st_mode))
        return lseek(fd, 0, SEEK_CUR);
    return offset;
}

static int is_named(const struct dirent *entry)
{
    return !g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..");
}

GPtrArray *send_list_folder(Flow *flow, const char *path)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_named, alphasort);

    if (count < 0)
        cannot_read(flow, errno, path);
    for (int i = 0; i < count; i++) {
        g_ptr_array_add(names, g_strdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return names;
}

static void send_entry(Flow *flow, const char *path, const char *name, bool is_listed);

/* No descriptor stays open on the way down, and PATH_MAX bounds the depth. */
static void send_folder(Flow *flow, const char *path, const char *name, mode_t mode)
{
    g_autoptr(GPtrArray) children = send_list_folder(flow, path);

    if (*name)
        announce(flow, RECORD_FOLDER, name, mode & ACCESSPERMS);
    for (guint i = 0; i < children->len && flow_is_open(flow); i++) {
        g_autofree char *child_path = g_build_filename(path, children->pdata[i], NULL);
        g_autofree char *child_name = g_build_filename(name, children->pdata[i], NULL);
        send_entry(flow, child_path, child_name, false);
    }
}

/* Sockets and FIFOs that merely lie in a folder are passed over. */
static void send_entry(Flow *flow, const char *path, const char *name, bool is_listed)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        cannot_read(flow, errno, path);
    else if (S_ISDIR(status.st_mode))
        send_folder(flow, path, name, status.st_mode);
    else if (S_ISLNK(status.st_mode) && g_file_test(path, G_FILE_TEST_IS_DIR))
        flow_fail(flow, EISDIR, "cannot follow the link %s; name the folder itself", path);
    else if (is_listed || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
        send_file(flow, path, name, 0);
}

void send_tree(Flow *flow, const char *path, const char *name)
{
    if (flow_is_open(flow))
        send_entry(flow, path, name, true);
}

#include "sandbox/outputs.h"
#include "base/fd.h"
#include "sandbox/receive.h"
#include "sandbox/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINK_LIMIT = 40 }; /* as in the kernel */

typedef struct {
    Flow *flow;
    const Depot *depot;
    Staging *staging;
    bool is_staged; /* of the open file, like the next */
    bool is_replacing;
} Arrival;

/* Follows links at the path's end, even to a file that does not exist, and gives the folder by its real path. */
static char *resolve(const char *path)
{
    g_autofree char *current = g_strdup(path);

    for (int hops = 0; hops < LINK_LIMIT; hops++) {
        g_autofree char *folder = g_path_get_dirname(current);
        g_autofree char *target = g_file_read_link(current, NULL);
        if (!target) {
            g_autofree char *name = g_path_get_basename(current);
            g_autofree char *real = realpath(folder, NULL);
            return real ? g_canonicalize_filename(name, real) : NULL;
        }
        g_free(current);
        current = manifest_join(folder, target);
    }
    errno = ELOOP;
    return NULL;
}

static bool lies_within(const char *path, const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *start = real ? g_build_filename(real, "/", NULL) : NULL;

    return start && g_str_has_prefix(path, start);
}

/* An initial directory that has been deleted is not made again. */
static bool make_way(Arrival *arrival, const char *folder)
{
    const char *initial = arrival->depot->manifest->folder;

    if (g_str_has_prefix(folder, initial) && access(initial, X_OK) < 0)
        return flow_fail(arrival->flow, errno, "cannot enter the initial directory %s", initial);
    return staging_make_folder(arrival->staging, folder, 0);
}

/* The real path for a travelling name, which the caller frees; NULL after a setback. */
static char *locate(Arrival *arrival, const char *name, bool is_folder)
{
    g_auto(Destination) destination = manifest_destination(arrival->depot->manifest, name, is_folder);

    if (!destination.path) {
        flow_fail(arrival->flow, EPERM, "%s is not among the job's outputs", name);
        return NULL;
    }
    bool is_declared = g_str_equal(destination.path, destination.declared);
    g_autofree char *folder = is_declared ? g_path_get_dirname(destination.path) : g_strdup(destination.declared);
    if (arrival->depot->revoked || !make_way(arrival, folder))
        return NULL;

    g_autofree char *path = resolve(destination.path);
    if (!path)
        flow_fail(arrival->flow, errno, "cannot write %s", destination.path);
    else if (!is_declared && !lies_within(path, folder))
        flow_fail(arrival->flow, EPERM, "a link leads %s out of %s; name it in transfer_output_remaps to allow that",
                  destination.path, folder);
    else
        return g_steal_pointer(&path);
    return NULL;
}

static void make_folder(void *owner, const char *name, unsigned mode)
{
    Arrival *arrival = owner;
    g_autofree char *path = locate(arrival, name, true);

    if (path)
        staging_make_folder(arrival->staging, path, mode);
}

/* A FIFO is waited for until it has a reader, or the run is over. */
static int open_in_place(Flow *flow, const char *path, bool is_fifo, int64_t offset)
{
    const int flags = O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | (offset == 0 ? O_TRUNC : 0);
    int fd;

    while ((fd = open(path, flags, DEFFILEMODE)) < 0) {
        if (!is_fifo || errno != ENXIO)
            flow_fail(flow, errno, "cannot write %s", path);
        else if (conduit_await(flow->conduit, -1, 0))
            continue;
        return -1;
    }
    lseek(fd, offset, SEEK_SET); /* a FIFO or a terminal has no offset */
    return fd;
}

static bool is_standard(const char *name)
{
    return g_str_equal(name, SANDBOX_STDOUT) || g_str_equal(name, SANDBOX_STDERR);
}

static int open_file(void *owner, const Record *record)
{
    Arrival *arrival = owner;
    bool is_tail = record->kind == RECORD_TAIL;
    g_autofree char *path = locate(arrival, record->bytes, false);
    struct stat status = {.st_mode = S_IFREG};

    if (!path)
        return -1;
    if (is_tail && !is_standard(record->bytes)) {
        flow_fail(arrival->flow, EPERM, "%s cannot be streamed", path);
        return -1;
    }
    stat(path, &status);
    arrival->is_staged = !is_tail && S_ISREG(status.st_mode);
    arrival->is_replacing = status.st_size > 0;
    if (arrival->is_staged)
        return staging_open(arrival->staging, path, record->number);
    return open_in_place(arrival->flow, path, S_ISFIFO(status.st_mode), is_tail ? record->number : 0);
}

/* Most short jobs print nothing, and to make sure of an empty file would take longer than they do. */
static void finish_file(void *owner, const char *name, int fd)
{
    Arrival *arrival = owner;
    bool precious = !is_standard(name) || arrival->is_replacing || lseek(fd, 0, SEEK_CUR) > 0;

    if (arrival->is_staged)
        staging_keep(arrival->staging, fd, precious);
    else if (precious && fsync(fd) < 0 && errno != EINVAL)
        flow_fail(arrival->flow, errno, "cannot write %s", name);
}

void outputs_receive(Flow *flow, const Depot *depot)
{
    static const ReceiveHandlers handlers = {make_folder, open_file, finish_file, NULL};
    g_autoptr(Staging) staging = staging_new(flow, depot->job, depot->checkpoint);
    Arrival arrival = {flow, depot, .staging = staging};

    if (receive_files(flow, &handlers, &arrival))
        staging_commit(staging, &depot->revoked);
}

#include "worker/folder.h"
#include "base/home.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/printable.h"
#include "proc/survivors.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 253 /* a host's */ };

static bool check_name(const char *name, GError **error)
{
    size_t length = strspn(name, PLAIN_CHARACTERS);

    if (g_ascii_isalnum(*name) && !name[length] && length <= LONGEST_NAME)
        return true;
    return fail(error,
                "\"%s\" cannot be a worker's name; give --name up to %d letters, digits, dots, dashes and underscores, "
                "with a letter or digit first",
                name, LONGEST_NAME);
}

/* It is kept in the lock that it vouches for. A copy of the folder is another lock, so the inode counts too. */
static bool read_instance(WorkerFolder *folder)
{
    guint64 secret[2];
    struct stat status;

    if (pread(folder->jobs_lock, secret, sizeof secret, 0) != sizeof secret &&
        (getentropy(secret, sizeof secret) < 0 || !fd_write_all(folder->jobs_lock, secret, sizeof secret)))
        return false;
    if (fstat(folder->jobs_lock, &status) < 0)
        return false;
    folder->instance =
        g_strdup_printf("%jx-%jx-%jx", (uintmax_t)secret[0], (uintmax_t)secret[1], (uintmax_t)status.st_ino);
    return true;
}

static bool open_locks(WorkerFolder *folder, const char *directory, const char *name, GError **error)
{
    g_autofree char *worker_lock = g_build_filename(directory, HOME_WORKER_LOCK, NULL);
    g_autofree char *jobs_lock = g_build_filename(directory, "jobs.lock", NULL);
    pid_t holder;

    if (g_mkdir_with_parents(directory, 0700) < 0)
        return fail_errno(error, "cannot create %s", directory);
    folder->worker_lock = lock_take(worker_lock, &holder, error);
    if (holder) {
        g_clear_error(error);
        return fail(error,
                    "a worker named %s is already running as process %d; stop it, or give this one another --name",
                    name, holder);
    }
    if (folder->worker_lock < 0)
        return false;
    folder->jobs_lock = open(jobs_lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return (folder->jobs_lock >= 0 && read_instance(folder)) || fail_errno(error, "cannot use %s", jobs_lock);
}

/* EXECUTE may be shared with other workers, hosts and programs, and a worker empties its root when it starts.
 * The name is short because jobs make sockets in their TMPDIR, and a socket's whole path has only 107 bytes. */
static char *choose_scratch_root(const char *directory, const char *execute)
{
    g_autofree char *identity = g_strconcat(g_get_host_name(), ":", directory, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_autofree char *path = g_strdup_printf("%s/k-%.10s", execute, digest);
    return g_canonicalize_filename(path, NULL);
}

static bool create_scratch_root(const char *path, GError **error)
{
    g_autofree char *execute = g_path_get_dirname(path);
    struct stat status;

    /* Jobs that run as their submitters must get through the folders above. */
    if (g_mkdir_with_parents(execute, 0711) < 0 || g_mkdir_with_parents(path, 0700) < 0 || lstat(path, &status) < 0 ||
        access(path, W_OK) < 0)
        return fail_errno(error, "set EXECUTE to a folder that you can write; cannot use %s", path);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return fail(error, "%s is a link or belongs to another user; delete it, or set EXECUTE to another folder",
                    path);
    return true;
}

WorkerFolder *folder_open(const char *name, const char *execute, GError **error)
{
    if (!check_name(name, error) || !home_create(error))
        return NULL;

    g_autofree char *directory = home_worker_directory(name);
    g_autoptr(WorkerFolder) folder = g_new(WorkerFolder, 1);
    *folder = (WorkerFolder){
        .results = g_build_filename(directory, "results", NULL),
        .execute = g_strdup(execute),
        .scratch_root = choose_scratch_root(directory, execute),
        .worker_lock = -1,
        .jobs_lock = -1,
    };
    if (!open_locks(folder, directory, name, error) || !create_scratch_root(folder->scratch_root, error))
        return NULL;
    return g_steal_pointer(&folder);
}

void folder_free(WorkerFolder *folder)
{
    fd_close(&folder->jobs_lock);
    fd_close(&folder->worker_lock);
    g_free(folder->scratch_root);
    g_free(folder->instance);
    g_free(folder->execute);
    g_free(folder->results);
    g_free(folder);
}

bool folder_was_deleted(const WorkerFolder *folder)
{
    struct stat status;

    return fstat(folder->worker_lock, &status) == 0 && status.st_nlink == 0;
}

/* Unlike base/lock.h's, this kind of lock passes to a child and lasts until the last holder has gone. */
bool folder_await_jobs_lock(const WorkerFolder *folder, const sigset_t *stop)
{
    enum { POLLS_PER_SECOND = 100 };

    for (int64_t polls = 1; flock(folder->jobs_lock, LOCK_EX | LOCK_NB) < 0 || survivors_kill(folder->scratch_root);
         polls++) {
        if (polls == POLLS_PER_SECOND)
            log_info("waiting until the jobs of the last worker of this name are dead");
        if (sigtimedwait(stop, NULL, &(struct timespec){.tv_nsec = 1000000000 / POLLS_PER_SECOND}) > 0)
            return false;
    }
    return true;
}

#include "worker/tenancy.h"
#include "base/home.h"
#include "base/log.h"
#include "wire/dial.h"

#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Root's own home is closed to others, and a worker with a token must need no configuration. */
static const char OPEN_PLACE[] = "/var/tmp";

/* Python's multiprocessing makes sockets 32 bytes below a job's TMPDIR, and a socket's whole path has only 107. */
enum { LONGEST_ROOT = 107 - 32 - (sizeof "/dir_1234567890123456" - 1) };

static bool is_open_and_roots(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == 0 && (status.st_mode & S_IXOTH) &&
           (!(status.st_mode & (S_IWGRP | S_IWOTH)) || (status.st_mode & S_ISVTX));
}

/* The lowest folder above the path that stops a user, or lets one swap what is below; NULL if there is none. */
static char *find_obstacle(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (!is_open_and_roots(folder))
        return g_steal_pointer(&folder);
    return g_str_equal(folder, "/") ? NULL : find_obstacle(folder);
}

static bool move_root(WorkerFolder *folder, const char *place, GError **error)
{
    g_autofree char *name = g_path_get_basename(folder->scratch_root);
    g_autofree char *path = g_build_filename(place, name, NULL);
    struct stat status;

    if ((mkdir(path, S_IRWXU) < 0 && errno != EEXIST) || lstat(path, &status) < 0)
        return fail_errno(error, "set EXECUTE to another folder; cannot create %s", path);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return fail(error, "%s is a link or belongs to another user; delete it, or set EXECUTE to another folder",
                    path);
    rmdir(folder->scratch_root);
    g_free(folder->scratch_root);
    folder->scratch_root = g_steal_pointer(&path);
    return true;
}

/* An account that has set TMPDIR has said which disk is for scratch. */
static void shorten_root(WorkerFolder *folder)
{
    const char *chosen = g_getenv("TMPDIR");
    g_autofree char *place = realpath(chosen && g_path_is_absolute(chosen) ? chosen : OPEN_PLACE, NULL);
    struct statvfs disk;

    if (place && strlen(place) + strlen(strrchr(folder->scratch_root, '/')) <= LONGEST_ROOT &&
        statvfs(place, &disk) == 0 && !(disk.f_flag & ST_NOEXEC) && move_root(folder, place, NULL))
        log_info("jobs' scratch is in %s, since sockets need a short path; EXECUTE chooses another place", place);
}

static bool choose_root(WorkerFolder *folder, const Config *config, GError **error)
{
    g_autofree char *real = realpath(folder->scratch_root, NULL);

    if (!real)
        return fail_errno(error, "cannot find %s", folder->scratch_root);

    g_autofree char *obstacle = find_obstacle(real);
    if (obstacle && config_is_set(config, "EXECUTE"))
        return fail(error,
                    "jobs run as their submitters here, so %s must be root's, open to all (chmod o+x) and writable by "
                    "no other; change that, or set EXECUTE to another folder",
                    obstacle);
    g_free(folder->scratch_root);
    folder->scratch_root = g_steal_pointer(&real);
    if (obstacle && !move_root(folder, OPEN_PLACE, error))
        return false;
    return chmod(folder->scratch_root, 0711) == 0 || fail_errno(error, "cannot open %s to jobs", folder->scratch_root);
}

/* For a moment a job's process has the user's ids and root's memory. */
static bool check_kernel(GError **error)
{
    g_autofree char *setting = NULL;

    g_file_get_contents("/proc/sys/fs/suid_dumpable", &setting, NULL, NULL);
    return !setting || *setting != '1' ||
           fail(error, "with the sysctl fs.suid_dumpable at 1, users could trace this worker; set it to 0 or 2");
}

bool tenancy_settle(WorkerFolder *folder, const Config *config, GError **error)
{
    if (strlen(folder->scratch_root) > LONGEST_ROOT && !config_is_set(config, "EXECUTE"))
        shorten_root(folder);
    folder->has_tenants = geteuid() == 0 && (dial_token_file() || home_is_shared());
    if (!folder->has_tenants)
        return true;
    setgroups(0, NULL); /* a thread that cleans up after a job takes its owner's uid and gid, and keeps these */
    return check_kernel(error) && choose_root(folder, config, error);
}

bool tenancy_serves_root(void)
{
    const Token *token = dial_token(NULL);

    return token && token->serves_root;
}

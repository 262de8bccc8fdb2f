#include "proc/scratch.h"
#include "base/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each level holds a descriptor, so a folder below this depth is moved to the top and deleted from there. */
enum { DEPTH_LIMIT = 16 };

typedef struct {
    int top;
    bool lifted; /* the top has gained an entry */
    int error_number;
} Deletion;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

/* Whether this thread has taken a user's rights to files. */
typedef bool Guise;

static Guise guise_of_owner(const char *path)
{
    struct stat status;

    if (geteuid() != 0 || lstat(path, &status) < 0 || status.st_uid == 0)
        return false;
    setfsgid(status.st_gid);
    setfsuid(status.st_uid);
    return true;
}

static void guise_drop(Guise *guise)
{
    if (!*guise)
        return;
    setfsuid(geteuid());
    setfsgid(getegid());
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Guise, guise_drop)

static bool delete_entry(Deletion *deletion, int parent, const char *name, int depth);

static DIR *open_folder(int parent, const char *name)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    g_auto(Fd) fd = openat(parent, name, flags);

    if (fd < 0 && errno == EACCES && fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0)
        fd = openat(parent, name, flags);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (folder)
        g_steal_fd(&fd);
    return folder;
}

static void delete_entries(Deletion *deletion, DIR *folder, int depth)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (g_str_equal(name, ".") || g_str_equal(name, "..") || delete_entry(deletion, dirfd(folder), name, depth))
            continue;
        bool unlocked = errno == EACCES && fchmod(dirfd(folder), S_IRWXU) == 0;
        if (!(unlocked && delete_entry(deletion, dirfd(folder), name, depth)) && !deletion->error_number)
            deletion->error_number = errno;
    }
}

static bool lift(Deletion *deletion, int parent, const char *name)
{
    g_autofree char *new_name = g_uuid_string_random();

    if (fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0 || renameat(parent, name, deletion->top, new_name) < 0)
        return false;
    deletion->lifted = true;
    return true;
}

static bool delete_entry(Deletion *deletion, int parent, const char *name, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;
    if (errno != ENOTEMPTY && errno != EEXIST) /* a mount point says EBUSY */
        return false;
    if (depth == DEPTH_LIMIT)
        return lift(deletion, parent, name);

    g_autoptr(DIR) folder = open_folder(parent, name);
    if (!folder)
        return false;
    delete_entries(deletion, folder, depth + 1);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static bool empty_as_owner(const char *path, GError **error)
{
    g_auto(Guise) guise G_GNUC_UNUSED = guise_of_owner(path);
    g_autoptr(DIR) folder = open_folder(AT_FDCWD, path);
    Deletion deletion;

    if (!folder)
        return errno == ENOENT || fail_errno(error, "cannot open %s", path);
    do {
        deletion = (Deletion){.top = dirfd(folder)};
        delete_entries(&deletion, folder, 0);
        if (deletion.lifted)
            rewinddir(folder);
    } while (deletion.lifted);
    errno = deletion.error_number;
    return !errno || fail_errno(error, "cannot delete everything in %s", path);
}

bool scratch_delete(const char *path, GError **error)
{
    struct stat status;

    /* A job may have put a link or a file in its folder's place. */
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && !empty_as_owner(path, error))
        return false;
    return remove(path) == 0 || errno == ENOENT || fail_errno(error, "cannot delete %s", path);
}

bool scratch_empty(const char *path, GError **error)
{
    g_autoptr(DIR) folder = open_folder(AT_FDCWD, path);
    bool emptied = true;

    if (!folder)
        return errno == ENOENT || fail_errno(error, "cannot open %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        g_autofree char *inner = g_build_filename(path, entry->d_name, NULL);
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            emptied &= scratch_delete(inner, emptied ? error : NULL);
    }
    return emptied;
}

int64_t scratch_measure(const char *path)
{
    enum { BLOCKS_PER_KIB = 2 };
    g_auto(Guise) guise G_GNUC_UNUSED = guise_of_owner(path);
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    int64_t blocks = 0;

    if (!walk)
        return 0;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D)
            blocks += entry->fts_statp->st_blocks;
        else if (entry->fts_info == FTS_F) /* each name of a file has its share */
            blocks += entry->fts_statp->st_blocks / (int64_t)MAX(entry->fts_statp->st_nlink, 1);
    }
    fts_close(walk);
    return blocks / BLOCKS_PER_KIB;
}

/* A folder that once held many names stays large and slow, and a user may still have their own open. */
static bool is_as_new(const char *path)
{
    struct stat status;

    return lstat(path, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & ~S_ISGID) == (S_IFDIR | S_IRWXU) && status.st_size <= status.st_blksize;
}

bool scratch_retire(const char *path, char **spare, GError **error)
{
    *spare = g_strconcat(path, ".spare", NULL);
    if (is_as_new(path) && empty_as_owner(path, NULL) && rename(path, *spare) == 0)
        return true;
    g_clear_pointer(spare, g_free);
    return scratch_delete(path, error);
}

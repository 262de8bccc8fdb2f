#include "sandbox/staging.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *path;
    char *stand_in; /* NULL once it has been renamed */
    bool kept;
    bool precious;
} StagedFile;

struct Staging {
    Flow *flow;
    JobId job;
    char *list_path;
    Fd list;           /* -1 until the first file; each path on it ends in a zero byte */
    GHashTable *files; /* path -> StagedFile */
    StagedFile *latest;
    GHashTable *changed; /* the set of folders with a new entry that must reach the disk */
};

static void staged_file_free(void *item)
{
    StagedFile *file = item;

    if (file->stand_in)
        unlink(file->stand_in);
    g_free(file->stand_in);
    g_free(file->path);
    g_free(file);
}

static char *list_path(const char *checkpoint)
{
    return checkpoint ? g_strconcat(checkpoint, STAGING_LIST_SUFFIX, NULL) : NULL;
}

void staging_clear_up(const char *checkpoint)
{
    g_autofree char *list = list_path(checkpoint);
    g_autofree char *paths = NULL;
    size_t length;

    if (!list || !g_file_get_contents(list, &paths, &length, NULL))
        return;
    for (const char *path = paths; path < paths + length; path += strlen(path) + 1) {
        const char *name = strrchr(path, '/');
        if (name && g_str_has_prefix(name + 1, STAGING_PREFIX))
            unlink(path);
    }
    unlink(list);
}

Staging *staging_new(Flow *flow, JobId job, const char *checkpoint)
{
    Staging *staging = g_new(Staging, 1);

    *staging = (Staging){
        .flow = flow,
        .job = job,
        .list_path = list_path(checkpoint),
        .list = -1,
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, staged_file_free),
        .changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    staging_clear_up(checkpoint);
    return staging;
}

void staging_free(Staging *staging)
{
    g_hash_table_unref(staging->files);
    g_hash_table_unref(staging->changed);
    if (staging->list >= 0)
        unlink(staging->list_path);
    fd_close(&staging->list);
    g_free(staging->list_path);
    g_free(staging);
}

bool staging_make_folder(Staging *staging, const char *path, unsigned mode)
{
    g_autofree char *parent = g_path_get_dirname(path);

    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    if (!g_str_equal(parent, path) && !staging_make_folder(staging, parent, 0))
        return false;
    if (mkdir(path, mode ? mode : ACCESSPERMS) < 0) {
        int fault = errno;
        /* Another job may have been first. */
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            return flow_fail(staging->flow, fault, "cannot create the folder %s", path);
    }
    g_hash_table_add(staging->changed, g_steal_pointer(&parent));
    return true;
}

/* A digest, because the destination's own name may be as long as a name can be. */
static char *stand_in_for(const char *path, JobId job)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);

    return g_strdup_printf("%s/" STAGING_PREFIX "%d.%d-%.24s", folder, job.cluster, job.proc, digest);
}

/* Tidiness is worth neither a wait for the disk nor a job's results, so the list is not synced and may fail. */
static void put_on_list(Staging *staging, const char *stand_in)
{
    if (!staging->list_path)
        return;
    if (staging->list < 0) {
        g_autofree char *spool = g_path_get_dirname(staging->list_path);
        if (mkdir(spool, S_IRWXU) == 0)
            g_hash_table_add(staging->changed, g_path_get_dirname(spool));
        staging->list = open(staging->list_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    }
    fd_write_all(staging->list, stand_in, strlen(stand_in) + 1);
}

int staging_open(Staging *staging, const char *path, unsigned mode)
{
    g_autofree char *stand_in = stand_in_for(path, staging->job);

    g_hash_table_remove(staging->files, path);
    put_on_list(staging, stand_in);
    unlink(stand_in);
    int fd = open(stand_in, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0) {
        flow_fail(staging->flow, errno, "cannot write %s", path);
        return -1;
    }
    fchmod(fd, mode); /* some file systems have no modes */
    staging->latest = g_new(StagedFile, 1);
    *staging->latest = (StagedFile){.path = g_strdup(path), .stand_in = g_steal_pointer(&stand_in)};
    g_hash_table_insert(staging->files, staging->latest->path, staging->latest);
    return fd;
}

void staging_keep(Staging *staging, int fd, bool precious)
{
    /* With the writing begun now, one wait for the disk serves many files. */
    if (precious)
        sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    staging->latest->kept = true;
    staging->latest->precious = precious;
}

bool staging_sync_path(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);

    return (fd >= 0 && fsync(fd) == 0) || errno == EACCES || errno == EINVAL;
}

static void put_in_place(Staging *staging, StagedFile *file)
{
    if (rename(file->stand_in, file->path) < 0) {
        flow_fail(staging->flow, errno, "cannot write %s", file->path);
        return;
    }
    g_clear_pointer(&file->stand_in, g_free);
    if (file->precious)
        g_hash_table_add(staging->changed, g_path_get_dirname(file->path));
}

void staging_commit(Staging *staging, const atomic_bool *revoked)
{
    g_autoptr(GList) files = g_hash_table_get_values(staging->files);
    GHashTableIter folders;

    for (GList *link = files; link && !*revoked; link = link->next) {
        StagedFile *file = link->data;
        if (file->precious && !staging_sync_path(file->stand_in))
            file->kept = flow_fail(staging->flow, errno, "cannot write %s", file->path);
    }
    for (GList *link = files; link && !*revoked; link = link->next) {
        StagedFile *file = link->data;
        if (file->kept)
            put_in_place(staging, file);
    }
    g_hash_table_remove_all(staging->files);
    g_hash_table_iter_init(&folders, staging->changed);
    for (void *folder; g_hash_table_iter_next(&folders, &folder, NULL);) {
        if (!staging_sync_path(folder))
            flow_fail(staging->flow, errno, "cannot write to the folder %s", (char *)folder);
    }
}

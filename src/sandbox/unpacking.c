#include "sandbox/unpacking.h"
#include "sandbox/receive.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Inputs are dated this many seconds back. Files' clocks are coarse, and a job can change one within the same tick. */
enum { BACKDATING = 2 };

typedef struct {
    ino_t inode;
    off_t size;
    time_t modified;
} Stamp;

struct Unpacking {
    const char *scratch;
    GHashTable *stamps; /* name -> Stamp; owns both */
    Flow *flow;         /* while receiving, like the next */
    bool in_checkpoint;
};

Unpacking *unpacking_new(const char *scratch)
{
    Unpacking *unpacking = g_new(Unpacking, 1);

    *unpacking = (Unpacking){scratch, .stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return unpacking;
}

void unpacking_free(Unpacking *unpacking)
{
    g_hash_table_unref(unpacking->stamps);
    g_free(unpacking);
}

/* With preserve_relative_paths a file may come without the folders above it. */
static char *prepare_path(const Unpacking *unpacking, const char *name)
{
    char *path = g_build_filename(unpacking->scratch, name, NULL);
    g_autofree char *folder = strchr(name, '/') ? g_path_get_dirname(path) : NULL;

    if (folder)
        g_mkdir_with_parents(folder, 0755); /* a failure shows in the next call */
    return path;
}

static void make_folder(void *owner, const char *name, unsigned mode)
{
    Unpacking *unpacking = owner;
    g_autofree char *path = prepare_path(unpacking, name);

    if (g_mkdir_with_parents(path, S_IRWXU) < 0 || chmod(path, mode) < 0)
        flow_fail(unpacking->flow, errno, "cannot create the folder %s", path);
}

static int open_file(void *owner, const Record *record)
{
    Unpacking *unpacking = owner;
    g_autofree char *path = prepare_path(unpacking, record->bytes);
    unsigned mode = record->number & ACCESSPERMS;

    g_hash_table_remove(unpacking->stamps, record->bytes);
    unlink(path); /* an earlier copy may be read-only */
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        flow_fail(unpacking->flow, errno, "cannot write %s", path);
    else
        fchmod(fd, mode);
    return fd;
}

static void finish_file(void *owner, const char *name, int fd)
{
    Unpacking *unpacking = owner;
    struct timespec past = {.tv_sec = time(NULL) - BACKDATING};
    struct stat status;

    if (futimens(fd, (struct timespec[]){past, past}) < 0 || fstat(fd, &status) < 0) {
        flow_fail(unpacking->flow, errno, "cannot write %s", name);
    } else if (!unpacking->in_checkpoint && !strchr(name, '/')) {
        Stamp stamp = {status.st_ino, status.st_size, status.st_mtime};
        g_hash_table_insert(unpacking->stamps, g_strdup(name), g_memdup2(&stamp, sizeof stamp));
    }
}

static void begin_checkpoint(void *owner)
{
    Unpacking *unpacking = owner;

    unpacking->in_checkpoint = true;
}

bool unpacking_receive(Unpacking *unpacking, Flow *flow)
{
    static const ReceiveHandlers handlers = {make_folder, open_file, finish_file, begin_checkpoint};

    unpacking->flow = flow;
    unpacking->in_checkpoint = false;
    if (mkdir(unpacking->scratch, S_IRWXU) < 0 && errno != EEXIST)
        flow_fail(flow, errno, "cannot create the scratch folder %s", unpacking->scratch);
    receive_files(flow, &handlers, unpacking);
    return unpacking->in_checkpoint;
}

bool unpacking_is_untouched(const Unpacking *unpacking, const char *name, const struct stat *now)
{
    const Stamp *then = g_hash_table_lookup(unpacking->stamps, name);

    return then && then->inode == now->st_ino && then->size == now->st_size && then->modified == now->st_mtime;
}

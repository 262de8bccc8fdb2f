#include "cell.h"
#include "base/fd.h"
#include "base/name.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

static char *folder;
static bool is_locked; /* libFuzzer makes the same calls, between two inputs */

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

static void remove_cell(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void make_cell(void)
{
    g_autofree char *made = g_dir_make_tmp("kuntur-fuzz-XXXXXX", NULL);

    g_assert_nonnull(made);
    g_assert_no_errno(chdir(made));
    g_assert_nonnull(freopen("/dev/null", "r", stdin)); /* which the path "-" stands for */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    folder = getcwd(NULL, 0);
    atexit(remove_cell);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autofree char *copy = g_malloc0(length + 1);

    if (!folder)
        make_cell();
    if (length)
        memcpy(copy, bytes, length);
    g_random_set_seed(0);
    is_locked = true;
    fuzz(copy, length);
    is_locked = false;
    names_collect(0);
    return 0;
}

void cell_write(const char *name, const char *bytes, size_t length)
{
    remove(name); /* cutting a file short would wait for the disk */

    g_auto(Fd) fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
    g_assert_cmpint(write(fd, bytes, length), ==, length);
}

void cell_write_parts(const char *bytes, size_t length)
{
    for (char name[] = "a"; *name <= 'c'; name[0]++) {
        const char *feed = *name < 'c' ? memchr(bytes, '\f', length) : NULL;
        size_t part = feed ? (size_t)(feed - bytes) : length;
        cell_write(name, bytes, part);
        bytes += part + (feed != NULL);
        length -= part + (feed != NULL);
    }
}

void cell_check_outcome(bool succeeded, GError **error)
{
    g_assert_true(succeeded == !*error);
    g_clear_error(error);
}

/* Nothing in the cell is a link, so a path stays inside unless it starts elsewhere or climbs. */
static bool forbids(const char *path)
{
    if (!is_locked)
        return false;

    bool starts_inside = *path != '/' || (g_str_has_prefix(path, folder) && strchr("/", path[strlen(folder)]));
    if (starts_inside && !strstr(path, ".."))
        return false;
    errno = EACCES;
    return true;
}

static gboolean refuse(GError **error)
{
    return fail(error, "the cell forbids this");
}

/* The linker sends each call of NAME to __wrap_NAME; CMakeLists.txt has the list. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define WRAP(name) extern __typeof__(name) __real_##name, __wrap_##name

WRAP(access);
int __wrap_access(const char *path, int mode)
{
    return forbids(path) ? -1 : __real_access(path, mode);
}

WRAP(open);
int __wrap_open(const char *path, int flags, ...)
{
    return forbids(path) ? -1 : __real_open(path, flags, 0700);
}

WRAP(opendir);
DIR *__wrap_opendir(const char *path)
{
    return forbids(path) ? NULL : __real_opendir(path);
}

WRAP(realpath);
char *__wrap_realpath(const char *path, char *resolved)
{
    return forbids(path) ? NULL : __real_realpath(path, resolved);
}

WRAP(stat);
int __wrap_stat(const char *path, struct stat *status)
{
    return forbids(path) ? -1 : __real_stat(path, status);
}

/* A pattern such as .* matches the folder above. */
WRAP(glob);
int __wrap_glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    return strchr(pattern, '/') || strchr(".\\", *pattern) ? GLOB_NOMATCH
                                                           : __real_glob(pattern, flags, on_error, found);
}

WRAP(g_file_test);
gboolean __wrap_g_file_test(const char *path, GFileTest test)
{
    return !forbids(path) && __real_g_file_test(path, test);
}

WRAP(g_file_get_contents);
gboolean __wrap_g_file_get_contents(const char *path, char **bytes, gsize *length, GError **error)
{
    return forbids(path) ? refuse(error) : __real_g_file_get_contents(path, bytes, length, error);
}

WRAP(g_file_set_contents);
gboolean __wrap_g_file_set_contents(const char *path, const char *bytes, gssize length, GError **error)
{
    return forbids(path) ? refuse(error) : __real_g_file_set_contents(path, bytes, length, error);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

WRAP(g_spawn_async_with_pipes);
gboolean __wrap_g_spawn_async_with_pipes(const char *start, char **words, char **environment, GSpawnFlags flags,
                                         GSpawnChildSetupFunc prepare, void *data, GPid *pid, int *input, int *output,
                                         int *errors, GError **error)
{
    return refuse(error);
}

/* The user database may be across a network. */
WRAP(getpwnam_r);
int __wrap_getpwnam_r(const char *name, struct passwd *entry, char *strings, size_t size, struct passwd **found)
{
    *found = NULL;
    return 0;
}
/* NOLINTEND(misc-unused-parameters) */
/* NOLINTEND(bugprone-reserved-identifier) */

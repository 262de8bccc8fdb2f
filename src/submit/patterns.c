#include "submit/patterns.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <sys/stat.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(glob_t, globfree)

static Walk left; /* glob passes its callbacks no data */

static bool is_spent(void)
{
    return left.folders < 0 || left.names < 0;
}

static void *open_folder(const char *path)
{
    DIR *folder = NULL;

    if (is_spent())
        errno = ECANCELED;
    else if ((folder = opendir(path)))
        left.folders--;
    return folder;
}

static struct dirent *read_folder(void *folder)
{
    struct dirent *entry = is_spent() ? NULL : readdir(folder);

    left.names -= entry != NULL;
    return entry;
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static void add_new(GPtrArray *paths, char **found, PathKinds kinds, GHashTable *seen)
{
    for (; *found; found++) {
        PathKinds kind = g_str_has_suffix(*found, "/") ? PATHS_FOLDERS : PATHS_FILES;
        if (!(kinds & kind) || g_hash_table_contains(seen, *found))
            continue;
        g_ptr_array_add(paths, g_strdup(*found));
        g_hash_table_add(seen, paths->pdata[paths->len - 1]);
    }
}

bool patterns_match(const GPtrArray *patterns, PathKinds kinds, Walk limit, GPtrArray *paths, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    left = limit;
    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->pdata[i];
        g_auto(glob_t) found = {.gl_opendir = open_folder,
                                .gl_readdir = read_folder,
                                .gl_closedir = close_folder,
                                .gl_stat = stat,
                                .gl_lstat = lstat};
        int outcome = glob(pattern, GLOB_MARK | GLOB_ALTDIRFUNC, NULL, &found);

        if (is_spent())
            return fail(error,
                        "the search for \"%.80s\" passes the limit of %d folders or of %d names; narrow it, or list "
                        "the paths in a file",
                        pattern, limit.folders, limit.names);
        if (outcome == GLOB_NOSPACE)
            return fail(error, "there is no memory for the paths that \"%.80s\" matches; narrow it", pattern);
        if (outcome == 0)
            add_new(paths, found.gl_pathv, kinds, seen);
    }
    return true;
}

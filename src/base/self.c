#include "base/self.h"

static const char SELF[] = "/proc/self/exe";

/* What the kernel adds to that link once the file has been replaced. */
static const char REPLACED[] = " (deleted)";

char *self_path(GError **error)
{
    char *path = g_file_read_link(SELF, error);

    if (path && g_str_has_suffix(path, REPLACED))
        path[strlen(path) - strlen(REPLACED)] = '\0';
    return path;
}

bool self_is_at(const char *path)
{
    g_autofree char *program = self_path(NULL);
    g_autofree char *target = path ? realpath(path, NULL) : NULL;

    return target && g_strcmp0(target, program) == 0;
}

/* One link is followed, because a folder of that name may be HTCondor's. */
static bool holds_links(const char *folder)
{
    g_autofree char *link = g_build_filename(folder, "condor_dagman", NULL);

    return self_is_at(link);
}

char *self_links(GError **error)
{
    g_autofree char *program = self_path(error);

    if (!program)
        return NULL;

    g_autofree char *installed = g_canonicalize_filename("../../libexec/kuntur", program);
    g_autofree char *built = g_canonicalize_filename("../../condor", program);
    if (holds_links(installed))
        return g_steal_pointer(&installed);
    if (holds_links(built))
        return g_steal_pointer(&built);
    fail(error, "%s lacks the condor_* links to %s; install Kuntur again, or move its whole tree and not only bin",
         installed, program);
    return NULL;
}

GPid self_spawn(const char *const *words, char **environment, GSpawnChildSetupFunc prepare, int output, int errors,
                GError **error)
{
    g_autofree char *path = g_file_read_link(SELF, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GPid child = 0;

    /* The path gives the process its name; the link still works after an upgrade has replaced the file. */
    g_strv_builder_add_many(builder, path && g_file_test(path, G_FILE_TEST_EXISTS) ? path : SELF, "kuntur", NULL);
    g_strv_builder_addv(builder, (const char **)words);

    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_spawn_async_with_fds(NULL, command, environment, G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD, prepare,
                           NULL, &child, -1, output, errors, error);
    return child;
}

#include "base/self.h"

static const char SELF[] = "/proc/self/exe";

char *self_path(GError **error)
{
    return g_file_read_link(SELF, error);
}

GPid self_spawn(const char *const *words, char **environment, GSpawnChildSetupFunc prepare, int output, int errors,
                GError **error)
{
    g_autofree char *path = self_path(NULL);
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

/* A configuration that may include the files b and c, as each program reads it and as `kuntur check` does. */
#include "cell.h"
#include "config/config.h"

void fuzz(const char *bytes, size_t length)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *main_text = g_strndup(bytes, strcspn(bytes, "\f"));
    Reader reader = length % (READER_WORKER + 1);
    GError *error = NULL;

    cell_write_parts(bytes, length);

    G_GNUC_UNUSED g_autoptr(Config) examined = config_examine(reader, "a", findings, findings);
    g_autoptr(Config) config = config_from_text(reader, main_text, &error);
    cell_check_outcome(config, &error);
    for (const char *const *name = (const char *[]){"A", "B", "C", NULL}; config && *name; name++)
        g_free(config_expand(config, *name, NULL, NULL));
}

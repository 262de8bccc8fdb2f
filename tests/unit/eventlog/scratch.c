#include "scratch.h"

#include <stdio.h>

const char *scratch_path(void)
{
    static char path[PATH_MAX];

    g_assert_cmpint(g_mkdir_with_parents(g_get_user_data_dir(), 0700), ==, 0);
    snprintf(path, sizeof path, "%s/log", g_get_user_data_dir());
    return path;
}

void scratch_write(const char *mode, const char *bytes, size_t length)
{
    FILE *file = fopen(scratch_path(), mode);

    g_assert_nonnull(file);
    g_assert_cmpuint(fwrite(bytes, 1, length, file), ==, length);
    g_assert_cmpint(fclose(file), ==, 0);
}

void scratch_append(const char *text)
{
    scratch_write("a", text, strlen(text));
}

char *scratch_read(void)
{
    char *text = NULL;

    g_assert_true(g_file_get_contents(scratch_path(), &text, NULL, NULL));
    return text;
}

#include "scratch.h"

#include <stdio.h>
#include <unistd.h>

static char *path;

static void run_in_folder(const void *test)
{
    g_autofree char *folder = g_dir_make_tmp("eventlog-XXXXXX", NULL);

    g_assert_nonnull(folder);
    path = g_build_filename(folder, "log", NULL);
    ((GTestFunc)test)();
    unlink(path);
    g_assert_cmpint(rmdir(folder), ==, 0);
    g_clear_pointer(&path, g_free);
}

void scratch_add_test(const char *name, GTestFunc test)
{
    g_test_add_data_func(name, (const void *)test, run_in_folder);
}

const char *scratch_path(void)
{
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

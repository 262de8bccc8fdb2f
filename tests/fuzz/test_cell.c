/* Tries the ways out of the cell, at a folder that this test has made beside it. */
#include "cell.h"
#include "config/text.h"
#include "submit/items.h"

#include <glib/gstdio.h>

void fuzz(const char *bytes, size_t length G_GNUC_UNUSED)
{
    const char *outside = bytes;
    g_autofree char *name = g_path_get_basename(outside);
    g_autofree char *absolute = g_strconcat(outside, "/file", NULL);
    g_autofree char *relative = g_strconcat("../", name, "/file", NULL);
    g_autofree char *command = g_strconcat("rm ", absolute, NULL);
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);

    cell_write("own", "text\n", strlen("text\n"));
    g_autofree char *own = text_from_file("own", NULL);
    g_assert_cmpstr(own, ==, "text\n");
    g_assert_null(text_from_file(absolute, NULL));
    g_assert_null(text_from_file(relative, NULL));
    g_assert_null(text_from_command(command, NULL));
    g_assert_true(items_gather(items, ITEMS_MATCHING, absolute, NULL, NULL));
    g_assert_true(items_gather(items, ITEMS_MATCHING, ".* o*", NULL, NULL));
    g_assert_cmpuint(items->len, ==, 1);
}

int main(void)
{
    g_autofree char *outside = g_dir_make_tmp("kuntur-outside-XXXXXX", NULL);
    g_autofree char *file = g_build_filename(outside, "file", NULL);

    g_assert_true(g_file_set_contents(file, "secret\n", -1, NULL));
    LLVMFuzzerTestOneInput((const uint8_t *)outside, strlen(outside));
    g_assert_no_errno(g_remove(file));
    g_assert_no_errno(g_rmdir(outside));
    return 0;
}

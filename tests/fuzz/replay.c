/* Runs a fuzz target, without libFuzzer, on each file in a folder. */
#include "cell.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 2);

    g_autofree char *folder = g_canonicalize_filename(argv[1], NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_assert_nonnull(listing);
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *bytes = NULL;
        size_t length;
        fprintf(stderr, "%s\n", name);
        g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, length);
    }
    return 0;
}

#include "base/fd.h"
#include "proc/scratch.h"
#include "workshop.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_deletes(const char *path)
{
    g_autoptr(GError) error = NULL;

    scratch_delete(path, &error);
    g_assert_no_error(error);
    g_assert_false(exists(path));
}

static void test_missing(void)
{
    assert_deletes("absent");
    g_assert_true(scratch_empty("absent", NULL));
}

static void test_locked_folders(void)
{
    static const int modes[] = {0, 0100, 0200, 0300, 0400, 0500, 0600};

    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        g_assert_no_errno(g_mkdir_with_parents("top/middle/bottom", 0700));
        write_file("top/middle/bottom/file", "", 0);
        g_assert_no_errno(chmod("top/middle/bottom", modes[i]));
        g_assert_no_errno(chmod("top/middle", modes[i]));
        g_assert_no_errno(chmod("top", modes[i]));
        assert_deletes("top");
    }
}

static void test_links_are_not_followed(void)
{
    g_assert_no_errno(mkdir("precious", 0700));
    write_file("precious/file", "", 0600);
    g_assert_no_errno(mkdir("top", 0700));
    g_assert_no_errno(symlink("../precious", "top/link"));
    g_assert_no_errno(symlink("precious", "swapped"));

    assert_deletes("top");
    g_assert_false(scratch_empty("swapped", NULL));
    assert_deletes("swapped");
    g_assert_true(exists("precious/file"));
}

static void test_deeper_than_any_path(void)
{
    g_auto(Fd) folder = open(".", O_RDONLY);

    for (int depth = 0; depth < PATH_MAX / 4; depth++) {
        g_auto(Fd) parent = g_steal_fd(&folder);
        g_assert_no_errno(mkdirat(parent, "deep", 0700));
        folder = openat(parent, "deep", O_RDONLY);
        g_assert_no_errno(fchmod(parent, depth ? 0500 : 0700));
    }
    assert_deletes("deep");
}

static void test_empty_keeps_the_folder(void)
{
    g_assert_no_errno(g_mkdir_with_parents("root/a/b", 0700));
    write_file("root/file", "", 0600);
    g_assert_true(scratch_empty("root", NULL));
    g_assert_no_errno(rmdir("root"));
}

static void test_only_a_folder_as_new_is_kept(void)
{
    g_autofree char *spare = NULL;

    g_assert_no_errno(g_mkdir_with_parents("opened/inner", 0700));
    g_assert_no_errno(chmod("opened", 0777));
    g_assert_true(scratch_retire("opened", &spare, NULL));
    g_assert_null(spare);

    g_assert_no_errno(g_mkdir_with_parents("used/inner", 0700));
    g_assert_true(scratch_retire("used", &spare, NULL));
    g_assert_no_errno(rmdir(spare));
    g_assert_false(exists("opened") || exists("used"));
}

static void test_measure_counts_a_file_once_and_follows_no_link(void)
{
    g_autofree char *text = g_strnfill(1 << 20, 'x');

    g_assert_no_errno(g_mkdir_with_parents("measured/deep", 0700));
    write_file("measured/deep/file", text, 0600);
    write_file("beside", text, 0600);
    int64_t size = scratch_measure("measured");
    g_assert_cmpint(size, >, 0);
    g_assert_no_errno(link("measured/deep/file", "measured/again"));
    g_assert_no_errno(symlink("../beside", "measured/link"));
    g_assert_cmpint(scratch_measure("measured"), <, size + 512);
    g_assert_cmpint(scratch_measure("absent"), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scratch/missing", test_missing);
    g_test_add_func("/scratch/locked-folders", test_locked_folders);
    g_test_add_func("/scratch/links-are-not-followed", test_links_are_not_followed);
    g_test_add_func("/scratch/deeper-than-any-path", test_deeper_than_any_path);
    g_test_add_func("/scratch/empty-keeps-the-folder", test_empty_keeps_the_folder);
    g_test_add_func("/scratch/only-a-folder-as-new-is-kept", test_only_a_folder_as_new_is_kept);
    g_test_add_func("/scratch/measure-counts-a-file-once-and-follows-no-link",
                    test_measure_counts_a_file_once_and_follows_no_link);
    workshop_open();
    int status = g_test_run();
    workshop_close();
    return status;
}

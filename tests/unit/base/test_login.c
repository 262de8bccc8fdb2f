#include "base/fd.h"
#include "base/login.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void test_only_ordinary_accounts_are_found(void)
{
    static const struct {
        const char *name, *cause;
        int fault;
    } cases[] = {
        {"root", "has uid 0", EPERM},
        {"no-such-account", "there is no account", ENOENT},
        {"", "there is no account", ENOENT},
        {"../nobody", "there is no account", ENOENT},
    };
    g_autoptr(Login) nobody = login_find("nobody", NULL);
    g_autofree char *name = login_name_of(nobody->uid);

    g_assert_cmpstr(name, ==, "nobody");
    g_assert_cmpuint(nobody->groups[0], ==, nobody->gid);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(login_find(cases[i].name, &error));
        g_assert_cmpint(errno, ==, cases[i].fault);
        g_assert_nonnull(strstr(error->message, cases[i].cause));
    }
}

typedef struct {
    int kept, other;
    const char *closed_file;
    uid_t real_uid, effective_uid;
    bool has_kept, reached_other, reached_file;
} Probe;

static bool can_open(const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY);

    return fd >= 0;
}

static void look_around(void *data)
{
    Probe *probe = data;
    g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", probe->other);
    g_autofree char *parents = g_strdup_printf("/proc/%d/fd/%d", getppid(), probe->other);

    probe->real_uid = getuid();
    probe->effective_uid = geteuid();
    probe->has_kept = fcntl(probe->kept, F_GETFD) >= 0;
    probe->reached_other = can_open(own) || can_open(parents);
    probe->reached_file = can_open(probe->closed_file) || can_open("/proc/self/mem");
}

static void test_a_call_has_only_the_accounts_rights(void)
{
    g_autoptr(Login) nobody = login_find("nobody", NULL);
    g_autofree char *closed = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(closed, "readable", NULL);
    g_auto(Fd) kept = open("/dev/null", O_RDONLY);
    g_auto(Fd) other = open(path, O_RDWR | O_CREAT, 0644);
    Probe probe = {kept, other, .closed_file = path};

    g_assert_true(login_call(NULL, kept, look_around, &probe));
    g_assert_true(probe.reached_other && probe.reached_file);

    bool called = login_call(nobody, kept, look_around, &probe);
    int fault = errno;
    g_assert_true(can_open(path) && unlink(path) == 0 && rmdir(closed) == 0);
    g_assert_cmpint(called, ==, geteuid() == 0);
    if (!called) {
        g_assert_cmpint(fault, ==, EPERM);
        return;
    }
    g_assert_cmpuint(probe.effective_uid, ==, nobody->uid);
    g_assert_cmpuint(probe.real_uid, ==, 0);
    g_assert_true(probe.has_kept);
    g_assert_false(probe.reached_other);
    g_assert_false(probe.reached_file);
    g_assert_cmpint(write(other, "x", 1), ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/login/only-ordinary-accounts-are-found", test_only_ordinary_accounts_are_found);
    g_test_add_func("/login/a-call-has-only-the-accounts-rights", test_a_call_has_only_the_accounts_rights);
    return g_test_run();
}

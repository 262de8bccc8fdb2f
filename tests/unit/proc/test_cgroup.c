/* Folders of plain files stand for cgroups, so that the controllers are tested where the kernel offers none. */
#include "proc/cgroup.h"
#include "proc/delegation.h"
#include "workshop.h"

#include <sys/stat.h>
#include <sys/xattr.h>

static void assert_file(const char *name, const char *expected)
{
    g_autofree char *text = read_file(name);

    g_assert_cmpstr(text, ==, expected);
}

static void test_limits(void)
{
    workshop_open();
    write_file("memory.max", "", 0644);
    write_file("memory.oom.group", "", 0644);
    write_file("cpu.weight", "", 0644);
    g_assert_true(cgroup_create(".", &(CgroupLimits){.memory_limit = 128, .cores = 256}, NULL));
    assert_file("memory.max", "134217728");
    assert_file("memory.oom.group", "1");
    assert_file("cpu.weight", "10000");
    g_assert_false(exists("memory.swap.max"));
    workshop_close();
}

static void test_use(void)
{
    RunEnd use = {.user_cpu = 9, .peak_memory = 7};

    workshop_open();
    write_file("cpu.stat", "usage_usec 2000000\nuser_usec 1500000\nsystem_usec 500000\n", 0644);
    cgroup_measure(".", &use);
    g_assert_true(use.user_cpu == 1.5 && use.system_cpu == 0.5 && use.peak_memory == 7);
    write_file("memory.stat", "anon 4096\nfile 999999\nshmem 2048\nanon_thp 0\n", 0644);
    cgroup_measure(".", &use);
    g_assert_cmpint(use.peak_memory, ==, 6);
    workshop_close();
}

static void test_only_its_own_limit_counts(void)
{
    static const struct {
        const char *events;
        int64_t limit;
    } cases[] = {{"max 9\noom 1\noom_kill 2\n", 128}, {"oom 0\noom_kill 1\n", 0}, {"oom 1\noom_kill 0\n", 0}};

    workshop_open();
    write_file("memory.max", "134217728\n", 0644);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_true(g_file_set_contents("memory.events", cases[i].events, -1, NULL));
        g_assert_cmpint(cgroup_limit_passed("."), ==, cases[i].limit);
    }
    workshop_close();
}

/* Returns what was written to the delegated cgroup, which has these processes. */
static char *take_with(const char *processes)
{
    g_assert_true(g_file_set_contents("cgroup.procs", processes, -1, NULL));
    g_free(delegation_take(".", "worker", NULL));
    return read_file("cgroup.subtree_control");
}

static void test_delegation(void)
{
    workshop_open();
    mkdir("worker", 0755);
    write_file("cgroup.type", "domain\n", 0644);
    write_file("cgroup.controllers", "io memory pids\n", 0644);
    write_file("cgroup.subtree_control", "", 0644);
    write_file("worker/cgroup.subtree_control", "", 0644);
    if (setxattr(".", "user.delegate", "1", 1, 0) == 0) {
        g_autofree char *beside_another = take_with("1\n");
        g_autofree char *alone = take_with("");
        g_assert_cmpstr(beside_another, ==, "");
        g_assert_cmpstr(alone, ==, "+memory");
        assert_file("worker/cgroup.subtree_control", "+memory");
    } else {
        g_test_skip("the temporary folder takes no extended attributes");
    }
    workshop_close();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cgroup/limits", test_limits);
    g_test_add_func("/cgroup/use", test_use);
    g_test_add_func("/cgroup/only-its-own-limit-counts", test_only_its_own_limit_counts);
    g_test_add_func("/cgroup/delegation", test_delegation);
    return g_test_run();
}

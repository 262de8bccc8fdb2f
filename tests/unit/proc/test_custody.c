#include "base/clock.h"
#include "proc/custody.h"
#include "proc/strays.h"
#include "workshop.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RUNS = 40, LONG = 3600 /* seconds */, PATIENCE = 60 };

/* Shell that leaves three processes behind, each detached in its own way, and waits until they are in `pids`. */
#define DETACH                                                                 \
    "linger='trap \"\" TERM HUP; echo $$ >> pids; exec sleep 600'; : > pids;"  \
    "sh -c \"$linger\" & (sh -c \"$linger\" &); (setsid sh -c \"$linger\" &);" \
    "until [ $(wc -l < pids) = 3 ]; do sleep 0.01; done;"

typedef struct {
    struct event_base *loop;
    Custody *custody;
    bool started[RUNS];
    RunEnd ends[RUNS]; /* their messages are interned */
    RunEnd uses[RUNS];
    unsigned frozen[RUNS]; /* how many processes */
} Fixture;

#define RUN_UNTIL(fixture, condition)                                            \
    for (double deadline = clock_boot() + PATIENCE; !(condition); turn(fixture)) \
    g_assert_cmpfloat(clock_boot(), <, deadline)

static void turn(const Fixture *fixture)
{
    event_base_loopexit(fixture->loop, &(struct timeval){.tv_usec = 2000});
    event_base_dispatch(fixture->loop);
}

static void on_started(void *owner, int64_t run)
{
    ((Fixture *)owner)->started[run] = true;
}

static void on_ended(void *owner, int64_t run, const RunEnd *end)
{
    Fixture *fixture = owner;

    g_assert_cmpint(fixture->ends[run].outcome, ==, 0);
    fixture->ends[run] = *end;
    fixture->ends[run].message = g_intern_string(end->message);
}

static void on_measured(void *owner, int64_t run, const RunEnd *use)
{
    ((Fixture *)owner)->uses[run] = *use;
}

static void on_froze(void *owner, int64_t run, bool frozen, unsigned count)
{
    ((Fixture *)owner)->frozen[run] = frozen ? count : 0;
}

static void set_up(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    static const RunHandlers handlers = {on_started, on_ended, on_measured, on_froze};

    workshop_open();
    fixture->loop = event_base_new();
    fixture->custody = custody_new(fixture->loop, &handlers, fixture);
    custody_renew(fixture->custody, clock_boot());
}

static void tear_down(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    g_autoptr(ProcessTree) tree = tree_read();
    g_autoptr(GArray) children = tree_children(tree);

    g_assert_cmpuint(children->len, ==, 0);
    custody_free(fixture->custody);
    event_base_free(fixture->loop);

    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));)
        g_assert_false(g_str_has_prefix(name, "scratch"));
    workshop_close();
}

static void start(const Fixture *fixture, int run, const char *code)
{
    custody_start(fixture->custody, run, program_from_shell(code), LONG);
}

/* For code that creates `ready`. */
static void start_and_wait(const Fixture *fixture, int run, const char *code, double lease)
{
    custody_start(fixture->custody, run, program_from_shell(code), lease);
    RUN_UNTIL(fixture, fixture->started[run] && exists("ready"));
}

static const RunEnd *assert_ends(const Fixture *fixture, int run, RunOutcome outcome, int code)
{
    RUN_UNTIL(fixture, fixture->ends[run].outcome);
    g_assert_cmpint(fixture->ends[run].outcome, ==, outcome);
    g_assert_cmpint(fixture->ends[run].code, ==, code);
    return &fixture->ends[run];
}

static int count_detached(void)
{
    g_autofree char *text = read_file("pids");
    g_auto(GStrv) pids = g_strsplit(g_strchomp(text), "\n", -1);
    int alive = 0;

    g_assert_cmpuint(g_strv_length(pids), ==, 3);
    for (char **pid = pids; *pid; pid++) {
        g_autofree char *path = g_strconcat("/proc/", *pid, NULL);
        alive += exists(path);
    }
    return alive;
}

static void test_outcomes(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    start(fixture, 0, "exit 42");
    start(fixture, 1, "kill -USR1 $$");
    custody_start(fixture->custody, 2, program_from_file("absent"), LONG);

    assert_ends(fixture, 0, RUN_EXITED, 42);
    assert_ends(fixture, 1, RUN_KILLED, SIGUSR1);
    g_assert_cmpint(assert_ends(fixture, 2, RUN_FAILED, ENOENT)->reason, ==, REASON_CANNOT_EXECUTE);
    g_assert_true(fixture->started[0] && fixture->started[1] && !fixture->started[2]);
}

static void test_nothing_outlives_the_first_process(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    start(fixture, 0, DETACH);
    assert_ends(fixture, 0, RUN_EXITED, 0);
    g_assert_cmpint(count_detached(), ==, 0);
}

static void test_others_ends_spare_a_running_job(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    start_and_wait(fixture, 0, DETACH "touch ready; wait", LONG);
    g_assert_false(strays_exist());
    for (int run = 1; run < RUNS; run++)
        start(fixture, run, "setsid sleep 600 & exit 3");
    for (int run = 1; run < RUNS; run++)
        assert_ends(fixture, run, RUN_EXITED, 3);
    g_assert_cmpint(count_detached(), ==, 3);

    custody_close(fixture->custody);
    assert_ends(fixture, 0, RUN_EVICTED, 0);
    g_assert_cmpint(count_detached(), ==, 0);
}

static void test_process_that_keeps_moving(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    write_file("hop", "#!/bin/sh\necho >> hops\n[ -e hop ] && setsid ./hop &\n", 0755);
    start(fixture, 0, "./hop; until [ $(wc -l < hops) -gt 5 ]; do :; done");
    assert_ends(fixture, 0, RUN_EXITED, 0);
}

static void test_usage_includes_strays(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    /* dd fills its buffer and then waits to write it. */
    start(fixture, 0,
          "mkfifo pipe; setsid dd if=/dev/zero of=pipe bs=200M count=1 & exec 3< pipe; head -c1 <&3;"
          "sleep 600 <&3 & exit");
    const RunEnd *end = assert_ends(fixture, 0, RUN_EXITED, 0);
    g_assert_cmpint(end->peak_memory, >=, 200 << 10);
    g_assert_cmpfloat(end->user_cpu + end->system_cpu, >, 0);
}

static void test_stop_signals_once_then_kills(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    start_and_wait(fixture, 0, "trap 'touch caught' USR2; touch ready; while :; do sleep 0.01; done", LONG);
    custody_stop(fixture->custody, 0, SIGUSR2, LONG);
    custody_stop(fixture->custody, 0, SIGTERM, LONG);
    RUN_UNTIL(fixture, exists("caught"));
    g_assert_cmpint(fixture->ends[0].outcome, ==, 0);

    custody_stop(fixture->custody, 0, SIGUSR2, 0.01);
    g_assert_null(assert_ends(fixture, 0, RUN_EVICTED, 0)->message);
}

static void test_stop_after_the_exit_keeps_the_result(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    siginfo_t info;

    start_and_wait(fixture, 0, "touch ready; while [ -e ready ]; do sleep 0.01; done; exit 7", LONG);
    g_assert_no_errno(unlink("ready"));
    g_assert_no_errno(waitid(P_ALL, 0, &info, WEXITED | WNOWAIT));
    custody_stop(fixture->custody, 0, SIGTERM, 0);
    assert_ends(fixture, 0, RUN_EXITED, 7);
}

static void test_stuck_starts_delay_no_other(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    g_assert_no_errno(mkfifo("fifo", 0600));
    for (int run = 1; run < RUNS; run++) {
        Program *program = program_from_file("/bin/true");
        g_free(program->input);
        program->input = g_strdup("fifo");
        custody_start(fixture->custody, run, program, LONG);
    }
    start(fixture, 0, "true");
    assert_ends(fixture, 0, RUN_EXITED, 0);
    for (int run = 1; run < RUNS; run++) {
        custody_stop(fixture->custody, run, SIGTERM, LONG);
        assert_ends(fixture, run, RUN_EVICTED, 0);
        g_assert_false(fixture->started[run]);
    }
}

static void test_lease_runs_out(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    custody_start(fixture->custody, 0, program_from_shell("exec sleep 600"), 0.2);
    g_assert_nonnull(strstr(assert_ends(fixture, 0, RUN_EVICTED, 0)->message, "lease"));
}

static void test_no_start_after_the_lease(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    custody_start(fixture->custody, 0, program_from_shell("true"), 0);
    custody_renew(fixture->custody, clock_boot() + LONG);
    assert_ends(fixture, 0, RUN_EVICTED, 0);
    g_assert_false(fixture->started[0] || exists("out"));
}

static int count_detached_stopped(void)
{
    g_autofree char *text = read_file("pids");
    g_auto(GStrv) pids = g_strsplit(g_strchomp(text), "\n", -1);
    int stopped = 0;

    for (char **pid = pids; *pid; pid++) {
        g_autofree char *path = g_strconcat("/proc/", *pid, "/stat", NULL);
        g_autofree char *status = read_file(path);
        stopped += strstr(status, ") T ") != NULL;
    }
    return stopped;
}

static void test_freeze_reaches_the_whole_tree(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    start_and_wait(fixture, 0, DETACH ": > ready; exec sleep 600", LONG);
    custody_freeze(fixture->custody, 0, true);
    RUN_UNTIL(fixture, fixture->frozen[0] == 4 && count_detached_stopped() == 3);
    custody_freeze(fixture->custody, 0, false);
    RUN_UNTIL(fixture, fixture->frozen[0] == 0 && count_detached_stopped() == 0);
    custody_stop(fixture->custody, 0, SIGKILL, 0);
    assert_ends(fixture, 0, RUN_EVICTED, 0);
}

static void test_frozen_job_hears_its_signal(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    start_and_wait(fixture, 0, "trap ': > heard; exit' USR1; : > ready; while :; do sleep 0.01; done", LONG);
    custody_freeze(fixture->custody, 0, true);
    RUN_UNTIL(fixture, fixture->frozen[0]);
    custody_stop(fixture->custody, 0, SIGUSR1, LONG);
    assert_ends(fixture, 0, RUN_EVICTED, 0);
    g_assert_true(exists("heard"));
}

static void test_samples_sum_the_tree(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    const RunEnd *use = &fixture->uses[0];
    Program *program = program_from_shell(
        "head -c 300000 /dev/urandom > $SCRATCH/file;"
        "for twice in 1 2; do (setsid dd if=/dev/zero bs=30M count=1 | sleep 600 &); done; while :; do :; done");

    program->environment = g_environ_setenv(program->environment, "SCRATCH", program->scratch, TRUE);
    custody_measure_every(fixture->custody, 0.02);
    custody_start(fixture->custody, 0, program, LONG);
    RUN_UNTIL(fixture, use->peak_memory >= 60 << 10 && use->user_cpu > 0 && use->disk >= 290);
    custody_stop(fixture->custody, 0, SIGKILL, 0);
    assert_ends(fixture, 0, RUN_EVICTED, 0);
}

static void test_young_job_is_not_sampled(Fixture *fixture, const void *data G_GNUC_UNUSED)
{
    custody_measure_every(fixture->custody, LONG);
    start(fixture, 0, "sleep 0.05");
    assert_ends(fixture, 0, RUN_EXITED, 0);
    g_assert_cmpint(fixture->uses[0].peak_memory, ==, 0);
}

static void add(const char *path, void (*test)(Fixture *, const void *))
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    sigset_t blocked;

    g_test_init(&argc, &argv, NULL);
    spawn_reset_signals();
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    add("/custody/outcomes", test_outcomes);
    add("/custody/nothing-outlives-the-first-process", test_nothing_outlives_the_first_process);
    add("/custody/others-ends-spare-a-running-job", test_others_ends_spare_a_running_job);
    add("/custody/process-that-keeps-moving", test_process_that_keeps_moving);
    add("/custody/usage-includes-strays", test_usage_includes_strays);
    add("/custody/stop-signals-once-then-kills", test_stop_signals_once_then_kills);
    add("/custody/stop-after-the-exit-keeps-the-result", test_stop_after_the_exit_keeps_the_result);
    add("/custody/stuck-starts-delay-no-other", test_stuck_starts_delay_no_other);
    add("/custody/lease-runs-out", test_lease_runs_out);
    add("/custody/no-start-after-the-lease", test_no_start_after_the_lease);
    add("/custody/freeze-reaches-the-whole-tree", test_freeze_reaches_the_whole_tree);
    add("/custody/frozen-job-hears-its-signal", test_frozen_job_hears_its_signal);
    add("/custody/samples-sum-the-tree", test_samples_sum_the_tree);
    add("/custody/young-job-is-not-sampled", test_young_job_is_not_sampled);
    return g_test_run();
}

#include "base/fd.h"
#include "workshop.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>

static SpawnResult run_by(const Program *program, double deadline)
{
    SpawnControl control = {.deadline = deadline};
    SpawnResult result = spawn(program, NULL, &control);

    g_assert_cmpint(control.pid, >, 1);
    g_assert_no_errno(waitpid(control.pid, NULL, 0));
    return result;
}

static void assert_prints(const Program *program, const char *expected)
{
    g_assert_cmpint(run_by(program, INFINITY).outcome, ==, SPAWN_EXECUTED);
    g_autofree char *output = read_file("out");
    g_assert_cmpstr(output, ==, expected);
}

static void test_streams(void)
{
    g_autoptr(Program) program = program_from_shell("cat; echo two >&2; echo three");

    write_file("in", "one\n", 0644);
    write_file("out", "what an earlier and longer run left\n", 0644);
    g_free(program->input);
    program->input = g_strdup("in");
    assert_prints(program, "one\ntwo\nthree\n");
}

static void test_scratch_holds_the_ads(void)
{
    g_autoptr(Program) program = program_from_shell("cat $SCRATCH/" SCRATCH_JOB_AD " $SCRATCH/" SCRATCH_MACHINE_AD);

    program->environment = g_environ_setenv(program->environment, "SCRATCH", program->scratch, TRUE);
    assert_prints(program, "ProcId = 0\nCpus = 1\n");
}

static void test_inherits_nothing(void)
{
    g_auto(Fd) open_on_exec = open("/dev/null", O_RDONLY);
    g_autoptr(Program) descriptors = program_from_shell("ls /proc/$$/fd; true");
    g_autoptr(Program) signals = program_from_shell("exec grep -E 'Sig(Blk|Ign)' /proc/self/status");
    g_autoptr(Program) session = program_from_shell("test $(cut -d' ' -f6 /proc/$$/stat) = $$ && echo leader");

    g_assert_no_errno(open_on_exec);
    signal(SIGPIPE, SIG_IGN);
    spawn_reset_signals();
    assert_prints(descriptors, "0\n1\n2\n");
    assert_prints(signals, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    assert_prints(session, "leader\n");
}

static void assert_fails(const Program *program, ReasonCode reason, int error_number, const char *pattern)
{
    SpawnResult result = run_by(program, INFINITY);
    g_autofree char *message = result.message;

    g_assert_cmpint(result.outcome, ==, SPAWN_FAILED);
    g_assert_cmpint(result.reason, ==, reason);
    g_assert_cmpint(result.error_number, ==, error_number);
    if (!g_pattern_match_simple(pattern, message))
        g_assert_cmpstr(message, ==, pattern);
}

static void test_bad_executables(void)
{
    static const struct {
        const char *name, *text;
        int mode, error_number;
        const char *pattern;
    } cases[] = {
        {"absent", NULL, 0, ENOENT, "Failed to execute '/*/absent': No such file or directory (errno 2)"},
        {".", NULL, 0, EACCES, "*it is a folder*"},
        {"plain", "#!/bin/sh\n", 0644, EACCES, "*/plain': it is not executable; run chmod +x*"},
        {"bare", "echo hello\n", 0755, ENOEXEC, "*has no first line such as #!/bin/sh*"},
        {"empty", "", 0755, ENOEXEC, "*has no first line such as #!/bin/sh*"},
        {"crlf", "#!/bin/sh\r\necho hello\r\n", 0755, ENOENT, "*CRLF*"},
        {"marked", "\xEF\xBB\xBF#!/bin/sh\n", 0755, ENOEXEC, "*byte-order mark*"},
        {"lost", "#!/no/such/shell\n", 0755, ENOENT, "*interpreter*/no/such/shell*"},
        {"foreign", "\177ELF of some other kind", 0755, ENOEXEC, "*another kind of machine*"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Program) program = program_from_file(cases[i].name);
        if (cases[i].text)
            write_file(cases[i].name, cases[i].text, cases[i].mode);
        assert_fails(program, REASON_CANNOT_EXECUTE, cases[i].error_number, cases[i].pattern);
    }
}

static void test_missing_paths(void)
{
    static const struct {
        size_t field;
        ReasonCode reason;
        const char *pattern;
    } cases[] = {
        {offsetof(Program, scratch), REASON_CANNOT_EXECUTE, "*scratch folder '/no/such/path'*"},
        {offsetof(Program, directory), REASON_BAD_IWD, "*working directory '/no/such/path'*"},
        {offsetof(Program, input), REASON_CANNOT_OPEN_INPUT, "*input file '/no/such/path'*"},
        {offsetof(Program, output), REASON_CANNOT_OPEN_OUTPUT, "*output file '/no/such/path'*"},
        {offsetof(Program, errors), REASON_CANNOT_OPEN_OUTPUT, "*error file '/no/such/path'*"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Program) program = program_from_file("/bin/true");
        char **path = G_STRUCT_MEMBER_P(program, cases[i].field);
        g_free(*path);
        *path = g_strdup("/no/such/path");
        assert_fails(program, cases[i].reason, ENOENT, cases[i].pattern);
    }
}

static void test_late_start_touches_nothing(void)
{
    g_autoptr(Program) program = program_from_shell("echo late");

    write_file("out", "the next run's\n", 0644);
    g_assert_cmpint(run_by(program, 0).outcome, ==, SPAWN_CALLED_OFF);
    g_autofree char *output = read_file("out");
    g_assert_cmpstr(output, ==, "the next run's\n");
    g_assert_false(exists(program->scratch));
}

int main(int argc, char **argv)
{
    sigset_t blocked;

    g_test_init(&argc, &argv, NULL);
    sigfillset(&blocked);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    g_test_add_func("/spawn/streams", test_streams);
    g_test_add_func("/spawn/scratch-holds-the-ads", test_scratch_holds_the_ads);
    g_test_add_func("/spawn/inherits-nothing", test_inherits_nothing);
    g_test_add_func("/spawn/bad-executables", test_bad_executables);
    g_test_add_func("/spawn/missing-paths", test_missing_paths);
    g_test_add_func("/spawn/late-start-touches-nothing", test_late_start_touches_nothing);
    workshop_open();
    int status = g_test_run();
    workshop_close();
    return status;
}

/* A run's plan, its checkpoints and streams, and what it makes of a server that fails it. */
#include "base/fd.h"
#include "wire/frame.h"
#include "yard.h"

#include <errno.h>

static void test_wanted(void)
{
    static const struct {
        const char *job;
        bool wanted;
    } cases[] = {
        {"ShouldTransferFiles = \"YES\"; FileSystemDomain = \"here\"", true},
        {"ShouldTransferFiles = \"IF_NEEDED\"; FileSystemDomain = \"there\"", true},
        {"ShouldTransferFiles = \"IF_NEEDED\"; FileSystemDomain = \"HERE\"", false},
        {"ShouldTransferFiles = \"NO\"; FileSystemDomain = \"there\"", false},
        {"ShouldTransferFiles = \"YES\"; JobUniverse = 12", false},
        {"ShouldTransferFiles = \"YES\"; JobUniverse = 7", false},
        {"", false},
    };
    g_autoptr(Ad) machine = ad_of_attributes("FileSystemDomain = \"here\"");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) job = ad_of_attributes(cases[i].job);
        g_assert_cmpint(sandbox_is_wanted(job, machine), ==, cases[i].wanted);
    }
}

static void test_plan(void)
{
    static const struct {
        const char *job, *plan;
    } cases[] = {
        {"", "/s/run /dev/null /dev/null /dev/null"},
        {"In = \"d/i\"; Out = \"d/o\"; Err = \"/e\"", "/s/run /s/i /s/_condor_stdout /s/_condor_stderr"},
        {"Out = \"o\"; Err = \"o\"", "/s/run /dev/null /s/_condor_stdout /s/_condor_stdout"},
        {"TransferExecutable = false; In = \"/i\"; TransferIn = false; Out = \"o\"; TransferOut = false",
         "/w/bin/run /i /s/o /dev/null"},
        {"Out = \"o\"; StreamOut = true; FileSystemDomain = \"here\"", "/s/run /dev/null /w/o /dev/null"},
        {"Err = \"e\"; StreamErr = true; FileSystemDomain = \"there\"",
         "/s/run /dev/null /dev/null /s/_condor_stderr streams"},
    };
    g_autoptr(Ad) machine = ad_of_attributes("FileSystemDomain = \"here\"");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *attributes = g_strconcat("Iwd = \"/w\"; Cmd = \"/w/bin/run\"; ", cases[i].job, NULL);
        g_autoptr(Ad) job = ad_of_attributes(attributes);
        g_autoptr(Sandbox) sandbox = sandbox_new(job, machine, 1, "/s");
        const SandboxPlan *plan = sandbox_plan(sandbox);
        g_autofree char *text = g_strjoin(" ", plan->program, plan->input, plan->output, plan->errors,
                                          plan->streams ? "streams" : NULL, NULL);
        g_assert_cmpstr(text, ==, cases[i].plan);
    }
}

static bool fetch_again(Yard *yard)
{
    yard_restart(yard);
    SandboxResult result = yard_call(yard, sandbox_fetch);
    assert_done(result);
    return result.resumes;
}

static void test_listed_checkpoint(void)
{
    g_autoptr(Yard) yard = yard_new("SuccessCheckpointExitCode = 85; TransferCheckpoint = \"d/state\"; Out = \"out\"");

    g_assert_false(fetch_again(yard));
    shell_in("scratch", "mkdir d; echo 1 > d/state; touch other; echo first > _condor_stdout");
    assert_done(yard_call(yard, sandbox_checkpoint));
    shell_in("scratch", "echo 2 > d/state");
    assert_done(yard_call(yard, sandbox_checkpoint));
    shell_in("scratch", "rm d/state; echo second >> _condor_stdout");
    assert_failed(yard_call(yard, sandbox_checkpoint), 36, ENOENT, "/scratch/d/state");

    g_assert_true(fetch_again(yard));
    assert_holds("scratch", "_condor_stdout=first d/ d/state=2");
    assert_holds("work", "");
    shell_in("spool", "test \"$(ls -A)\" = 12.3");
}

static void test_files_outlive_two_evictions(void)
{
    g_autoptr(Yard) yard =
        yard_new("WhenToTransferOutput = \"ON_EXIT_OR_EVICT\"; TransferInput = \"in/\"; Out = \"out\"");

    shell_in("work", "mkdir in; echo 0 > in/count; echo 0 > in/fixed");
    fetch_again(yard);
    shell_in("scratch", "echo 1 > count; echo 1 > first; echo lost > _condor_stdout");
    assert_done(yard_call(yard, sandbox_checkpoint));
    g_assert_false(fetch_again(yard));
    shell_in("scratch", "echo 2 > second");
    assert_done(yard_call(yard, sandbox_checkpoint));
    fetch_again(yard);
    assert_holds("scratch", "count=1 first=1 fixed=0 second=2");
    assert_done(yard_call(yard, deliver_success));
    assert_holds("work", "count=1 first=1 in/ in/count=0 in/fixed=0 second=2");
}

static void test_eviction_saves_the_outputs_so_far(void)
{
    g_autoptr(Yard) yard = yard_new("WhenToTransferOutput = \"ON_EXIT_OR_EVICT\"; TransferOutput = \"early, late\"");

    fetch_again(yard);
    shell_in("scratch", "touch early unlisted");
    assert_done(yard_call(yard, sandbox_checkpoint));
    fetch_again(yard);
    assert_holds("scratch", "early");

    shell_in("spool", "truncate -s -1 12.3");
    assert_failed(yard_call(yard, sandbox_fetch), 13, ENODATA, "/spool/12.3");
}

static void hang_up(Yard *yard G_GNUC_UNUSED, TransferMode mode G_GNUC_UNUSED, int socket G_GNUC_UNUSED)
{
}

static void test_streaming(void)
{
    g_autoptr(Yard) yard = yard_new("Out = \"out\"; StreamOut = true; Err = \"err\"");

    shell_in("work", "echo from an earlier run > out");
    fetch_again(yard);
    shell_in("scratch", "touch _condor_stdout; echo E > _condor_stderr");
    assert_done(yard_call(yard, sandbox_stream));
    assert_holds("work", "out");

    shell_in("scratch", "echo one >> _condor_stdout");
    g_assert_cmpint(yard_call_with(yard, sandbox_stream, hang_up).outcome, ==, SANDBOX_AWAY);
    g_assert_cmpint(yard_call(yard, sandbox_stream).bytes, ==, 4);
    assert_done(yard_call_with(yard, sandbox_stream, hang_up)); /* nothing is new */
    shell_in("scratch", "echo two >> _condor_stdout");
    g_assert_cmpint(yard_call(yard, sandbox_stream).bytes, ==, 4);
    assert_holds("work", "out=one+two");

    shell_in("scratch", "echo anew > _condor_stdout");
    assert_done(yard_call(yard, deliver_success));
    assert_holds("work", "err=E out=anew");
}

static void refuse(Yard *yard G_GNUC_UNUSED, TransferMode mode G_GNUC_UNUSED, int socket)
{
    g_autoptr(Message) refusal = message_failed("no");
    struct evbuffer *frame = evbuffer_new();

    frame_write(frame, refusal);
    evbuffer_write(frame, socket);
    evbuffer_free(frame);
}

static void stop_halfway(Yard *yard G_GNUC_UNUSED, TransferMode mode G_GNUC_UNUSED, int socket)
{
    g_autoptr(Conduit) conduit = conduit_new(socket);
    g_autofree char *bytes = g_malloc0(RECORD_LIMIT);

    conduit_accept(conduit);
    conduit_write(conduit, &(Record){RECORD_FILE, 0400, "a", 1});
    conduit_write(conduit, &(Record){RECORD_BYTES, 0, bytes, RECORD_LIMIT});
}

static void test_server_faults(void)
{
    g_autoptr(Yard) yard = yard_new("TransferInput = \"a\"");

    shell_in("work", "echo 1 > a");
    g_assert_cmpint(yard_call_with(yard, sandbox_fetch, refuse).outcome, ==, SANDBOX_VOID);
    g_assert_cmpint(yard_call_with(yard, sandbox_fetch, hang_up).outcome, ==, SANDBOX_AWAY);
    g_assert_cmpint(yard_call_with(yard, sandbox_fetch, stop_halfway).outcome, ==, SANDBOX_AWAY);
    assert_done(yard_call(yard, sandbox_fetch));
    assert_holds("scratch", "a=1");
}

/* The depot waits for a writer to the FIFO, so it returns only if it notices that the worker has gone. */
static void cancel_and_serve(Yard *yard, TransferMode mode, int socket)
{
    g_autoptr(Conduit) conduit = conduit_new(socket);

    sandbox_cancel(yard->sandbox);
    depot_serve(&yard->depot, mode, conduit);
}

static void test_cancel(void)
{
    g_autoptr(Yard) yard = yard_new("TransferInput = \"fifo\"");

    shell_in("work", "mkfifo fifo");
    g_assert_cmpint(yard_call_with(yard, sandbox_fetch, cancel_and_serve).outcome, ==, SANDBOX_VOID);
    g_assert_cmpint(yard_call(yard, deliver_success).outcome, ==, SANDBOX_VOID);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sandbox/wanted", test_wanted);
    g_test_add_func("/sandbox/plan", test_plan);
    g_test_add_func("/sandbox/listed-checkpoint", test_listed_checkpoint);
    g_test_add_func("/sandbox/two-evictions", test_files_outlive_two_evictions);
    g_test_add_func("/sandbox/outputs-so-far", test_eviction_saves_the_outputs_so_far);
    g_test_add_func("/sandbox/streaming", test_streaming);
    g_test_add_func("/sandbox/server-faults", test_server_faults);
    g_test_add_func("/sandbox/cancel", test_cancel);
    return yard_run_tests();
}

/* Which files go where. */
#include "yard.h"

#include <errno.h>
#include <sys/stat.h>

#define OUT "Out = \"out\"; "
#define PRESERVE "PreserveRelativePaths = true; "
#define INPUTS(list) "TransferInput = \"" list "\"; "
#define OUTPUTS(list) "TransferOutput = \"" list "\"; "
#define REMAPS(list) "TransferOutputRemaps = \"" list "\"; "

static void test_inputs(void)
{
    static const struct {
        const char *job, *scratch;
    } cases[] = {
        {"", ""},
        {INPUTS(" a , ,d/b,"), "a=1 b=2"},
        {INPUTS("d"), "d/ d/b=2 d/e/ d/e/c=3 d/void/"},
        {INPUTS("d/"), "b=2 e/ e/c=3 void/"},
        {INPUTS("d/e/."), "c=3"},
        {INPUTS("../outside/x, /dev/null"), "null x=5"},
        {INPUTS("año 1"), "año 1=4"},
        {INPUTS("to_a, to_e/"), "c=3 to_a=1"},
        {INPUTS("odd"), "odd/ odd/link=1"},
        {PRESERVE INPUTS("./d//b, d/e/, ../outside/x"), "d/ d/b=2 d/e/ d/e/c=3 x=5"},
        {PRESERVE "In = \"d/b\"", "b=2"},
        {"In = \"a\"; TransferIn = false", ""},
        {"Cmd = \"d/b\"; TransferExecutable = true", "b=2"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yard) yard = yard_new(cases[i].job);
        shell_in("work", "mkdir -p d/e d/void odd; echo 1 > a; echo 2 > d/b; echo 3 > d/e/c; echo 4 > 'año 1';"
                         "echo 5 > ../outside/x; ln -s a to_a; ln -s d/e to_e; ln -s ../a odd/link; mkfifo odd/fifo");
        assert_done(yard_call(yard, sandbox_fetch));
        assert_holds("scratch", cases[i].scratch);
    }
}

static void test_bad_inputs(void)
{
    static const struct {
        const char *job;
        int reason, error_number;
        const char *words;
    } cases[] = {
        {INPUTS("big, absent"), 13, ENOENT, "/work/absent: No such file"},
        {"In = \"absent\"", 13, ENOENT, "/work/absent"},
        {"Cmd = \"absent\"; TransferExecutable = true", 13, ENOENT, "/work/absent"},
        {"In = \"d\"", 13, EISDIR, "/work/d"},
        {INPUTS("big/"), 13, ENOTDIR, "/work/big/"},
        {INPUTS("d"), 13, EISDIR, "/work/d/up"},
        {INPUTS("dangling"), 13, ENOENT, "/work/dangling"},
        {INPUTS("/dev/zero"), 13, EINVAL, "/dev/zero"},
        {"Iwd = \"/dev/null/gone\"", 13, ENOTDIR, "/dev/null/gone"},
        {INPUTS("big") "MaxTransferInputMB = 1", 32, 0, "/work/big"},
        {INPUTS("osdf://a/b"), 13, EPROTONOSUPPORT, "no file transfer plugins"},
        {REMAPS("a = s3://a/b"), 12, EPROTONOSUPPORT, "s3://a/b"},
        {"OutputDestination = \"s3://a/\"", 12, EPROTONOSUPPORT, "s3://a/"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yard) yard = yard_new(cases[i].job);
        shell_in("work", "mkdir d; ln -s .. d/up; ln -s absent dangling; truncate -s 1048577 big");
        assert_failed(yard_call(yard, sandbox_fetch), cases[i].reason, cases[i].error_number, cases[i].words);
    }
}

static SandboxResult run_job(Yard *yard, const char *before, const char *job, YardCall *deliver)
{
    shell_in("work", before);
    assert_done(yard_call(yard, sandbox_fetch));
    shell_in("scratch", job);
    return yard_call(yard, deliver);
}

static void test_outputs(void)
{
    static const struct {
        const char *job, *work;
    } cases[] = {
        {"", "a=1 b=2"},
        {OUT "Err = \"logs/err\"", "a=1 b=2 logs/ logs/err=E out=O"},
        {OUT "Err = \"out\""
             ";" OUTPUTS(""),
         "out=O"},
        {OUT "TransferOut = false; " OUTPUTS(""), ""},
        {"Out = \"/dev/stdout\"; " OUTPUTS(""), ""},
        {OUTPUTS("a, d/e/f"), "a=1 f=4"},
        {OUTPUTS("d"), "d/ d/c=3 d/e/ d/e/f=4"},
        {OUTPUTS("d/"), "c=3 e/ e/f=4"},
        {OUTPUTS("."), "a=1 b=2 d/ d/c=3 d/e/ d/e/f=4"},
        {PRESERVE OUTPUTS("d/e/f"), "d/ d/e/ d/e/f=4"},
        {REMAPS("a = new/deep/a2"), "b=2 new/ new/deep/ new/deep/a2=1"},
        {REMAPS(" a=x\\\\;y\\\\=z ;; b = into/ ; junk"), "into/ into/b=2 x;y=z=1"},
        {REMAPS("a = c; c = e; a = ignored; b = b"), "b=2 e=1"},
        {OUTPUTS("d") REMAPS("d = d/old"), "d/ d/old/ d/old/c=3 d/old/e/ d/old/e/f=4"},
        {OUTPUTS("d") REMAPS("d/e/f = top"), "d/ d/c=3 d/e/ top=4"},
        {OUT "Err = \"err\"; " OUTPUTS("") REMAPS("out = o; _condor_stderr = e"), "e=E o=O"},
        {OUT "StreamOut = true; OutputDirectory = \"r\"; " REMAPS("out = x"), "out=O r/ r/a=1 r/b=2"},
        {OUT "OutputDirectory = \"r/1\"; " REMAPS("a = x"), "r/ r/1/ r/1/b=2 r/1/out=O r/1/x=1"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yard) yard = yard_new(cases[i].job);
        assert_done(run_job(yard, "",
                            "echo 1 > a; echo 2 > b; mkdir -p d/e; echo 3 > d/c; echo 4 > d/e/f; touch .job.ad;"
                            "echo O > _condor_stdout; echo E > _condor_stderr",
                            deliver_success));
        assert_holds("work", cases[i].work);
    }
}

static void test_only_changes_return(void)
{
    g_autoptr(Yard) yard = yard_new(INPUTS("in/") "Cmd = \"in/program\"; TransferExecutable = true");

    assert_done(run_job(yard, "mkdir in; cd in; echo 1 | tee kept edited replaced > program",
                        "test -x program; echo 2 > edited; echo 2 > program; cp -p kept new; mv new replaced;"
                        "ln -s kept link; ln -s . folder_link; ln -s absent dangling; mkfifo fifo",
                        deliver_success));
    shell_in("work", "rm -r in");
    assert_holds("work", "edited=2 link=1 replaced=1");
}

static void test_bad_outputs(void)
{
    static const struct {
        const char *job;
        int reason, error_number;
        const char *words, *work;
    } cases[] = {
        {OUT OUTPUTS("absent, a"), 12, ENOENT, "/scratch/absent", "a=1 d/ out=O"},
        {OUT OUTPUTS("fifo"), 12, EINVAL, "/scratch/fifo", "d/ out=O"},
        {OUT OUTPUTS("a") REMAPS("a = d"), 12, EISDIR, "/work/d", "d/ out=O"},
        {OUT OUTPUTS("a") REMAPS("a = /dev/full"), 12, ENOSPC, "cannot write a", "d/ out=O"},
        {OUT OUTPUTS("a") REMAPS("a = /dev/null/a"), 12, EEXIST, "/dev/null", "d/ out=O"},
        {OUT OUTPUTS("big, a") "MaxTransferOutputMB = 1", 33, 0, "/scratch/big", "a=1 d/ out=O"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yard) yard = yard_new(cases[i].job);
        SandboxResult result = run_job(
            yard, "mkdir d", "echo 1 > a; echo O > _condor_stdout; mkfifo fifo; truncate -s 1M big", deliver_success);
        assert_failed(result, cases[i].reason, cases[i].error_number, cases[i].words);
        assert_holds("work", cases[i].work);
    }
}

static SandboxResult deliver_after_signal(Sandbox *sandbox)
{
    return sandbox_deliver(sandbox, RUN_KILLED, 3);
}

static SandboxResult deliver_after_three(Sandbox *sandbox)
{
    return sandbox_deliver(sandbox, RUN_EXITED, 3);
}

static void test_on_success(void)
{
    static const char wants_three[] = OUT "WhenToTransferOutput = \"ON_SUCCESS\"; JobSuccessExitCode = 3";
    static const struct {
        const char *job;
        YardCall *deliver;
        const char *work;
    } cases[] = {
        {wants_three, deliver_after_three, "a out"},
        {wants_three, deliver_success, "out"},
        {wants_three, deliver_after_signal, "out"},
        {OUT "WhenToTransferOutput = \"ON_SUCCESS\"", deliver_after_three, "a out"},
        {OUT "WhenToTransferOutput = \"ON_EXIT\"; JobSuccessExitCode = 0", deliver_after_signal, "a out"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yard) yard = yard_new(cases[i].job);
        assert_done(run_job(yard, "", "touch a _condor_stdout", cases[i].deliver));
        assert_holds("work", cases[i].work);
    }
}

static void test_destinations_keep_their_kind(void)
{
    g_autoptr(Yard) yard = yard_new("Out = \"link\"; " REMAPS("a = /dev/null; b = dangling"));

    assert_done(run_job(yard,
                        "echo old > ../outside/o; ln -s ../outside/o link; ln -s ../outside/b dangling; ln -s t c",
                        "echo O > _condor_stdout; echo 1 > a; echo 2 > b; echo 3 > c", deliver_success));
    assert_holds("work", "c@ dangling@ link@ t=3");
    assert_holds("outside", "b=2 o=O");
    shell_in("work", "test -c /dev/null");
}

static void fill_randomly(GRand *random, const char *folder, int depth)
{
    static const char *const names[] = {"a", "b c", "ñ", "-x", ".h", "q\"'", "new\nline", "\xff", "a,b", "..."};
    static const int sizes[] = {0, 1, 1000, RECORD_LIMIT - 1, RECORD_LIMIT, RECORD_LIMIT + 1, 3 * RECORD_LIMIT};

    g_assert_no_errno(mkdir(folder, 0700 | (g_rand_int(random) & 055)));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        int choice = g_rand_int_range(random, 0, 5);
        int size = sizes[g_rand_int_range(random, 0, G_N_ELEMENTS(sizes))];
        g_autofree guint32 *words = g_new(guint32, size / 4 + 1);

        for (int w = 0; w <= size / 4; w++)
            words[w] = g_rand_int(random);
        if (choice == 0 && depth > 0)
            fill_randomly(random, path, depth - 1);
        if (choice == 1 || choice == 2) {
            g_assert_true(g_file_set_contents_full(path, (char *)words, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
            g_assert_no_errno(chmod(path, 0400 | (g_rand_int(random) & 0377)));
        }
    }
}

static void test_random_trees_return_as_they_left(void)
{
    for (guint32 seed = 0; seed < 12; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Yard) yard = yard_new(INPUTS("tree") OUTPUTS("tree") REMAPS("tree = copy"));

        fill_randomly(random, "work/tree", 2);
        SandboxResult fetched = yard_call(yard, sandbox_fetch);
        SandboxResult delivered = yard_call(yard, deliver_success);
        assert_done(fetched);
        assert_done(delivered);
        g_assert_cmpint(fetched.bytes, ==, delivered.bytes);
        shell_in("work", "diff -r tree copy; modes() { find $1 -printf '%P %m\\n' | LC_ALL=C sort; };"
                         "test \"$(modes tree)\" = \"$(modes copy)\"");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/files/inputs", test_inputs);
    g_test_add_func("/files/bad-inputs", test_bad_inputs);
    g_test_add_func("/files/outputs", test_outputs);
    g_test_add_func("/files/only-changes-return", test_only_changes_return);
    g_test_add_func("/files/bad-outputs", test_bad_outputs);
    g_test_add_func("/files/on-success", test_on_success);
    g_test_add_func("/files/destinations-keep-their-kind", test_destinations_keep_their_kind);
    g_test_add_func("/files/random-trees", test_random_trees_return_as_they_left);
    return yard_run_tests();
}

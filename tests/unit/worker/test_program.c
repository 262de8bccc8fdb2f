#include "ads.h"
#include "worker/inventory.h"
#include "worker/program.h"

#include <signal.h>

#define RUNNABLE "Cmd = \"/bin/run\"\nIwd = \"/data\""

static Program *program_for(const char *job_lines, GError **error)
{
    g_autoptr(Ad) job = ad_of_lines(job_lines);
    g_autoptr(Ad) slot = ad_of_lines("Name = \"slot1_2@node\"\nCpus = 3");
    g_auto(GStrv) site = g_strsplit("SITE=a=b OWN=site GOMAXPROCS=9", " ", -1);

    return program_for_job(job, slot, &(Venue){"/scratch", .environment = site}, error);
}

static void test_command_and_streams(void)
{
    g_autoptr(Program) program = program_for(RUNNABLE "\nArguments = \"a 'b c'\"\nOut = \"out\"\nErr = \"\"", NULL);

    g_assert_cmpstrv(program->arguments, ((const char *[]){"/bin/run", "a", "b c", NULL}));
    g_assert_cmpstr(program->directory, ==, "/data");
    g_assert_cmpstr(program->input, ==, "/dev/null");
    g_assert_cmpstr(program->output, ==, "/data/out");
    g_assert_cmpstr(program->errors, ==, "/dev/null");
    g_assert_cmpstr(program->machine_ad, ==, "Cpus = 3\nName = \"slot1_2@node\"\n");
}

static void test_environment(void)
{
    static const char *const expected[][2] = {
        {"OWN", "x y"},
        {"SITE", "a=b"},
        {"GOMAXPROCS", "9"},
        {"PATH", "/mine"},
        {"OMP_NUM_THREADS", "7"},
        {"MKL_NUM_THREADS", "3"},
        {"TMPDIR", "/scratch"},
        {"_CONDOR_SLOT", "slot1_2"},
        {"_CONDOR_JOB_IWD", "/data"},
        {"_CONDOR_JOB_AD", "/scratch/.job.ad"},
        {"WORKERS_OWN", NULL},
    };

    g_setenv("WORKERS_OWN", "secret", TRUE);
    g_autoptr(Program) program = program_for(
        RUNNABLE "\nEnvironment = \"OWN='x y' PATH=/mine OMP_NUM_THREADS=7 TMPDIR=/old _CONDOR_SLOT=old\"", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpstr(g_environ_getenv(program->environment, expected[i][0]), ==, expected[i][1]);
}

static void test_remote_directory_moves_no_stream(void)
{
    g_autoptr(Program) program = program_for(RUNNABLE "\nRemoteIwd = \"/far\"\nOut = \"out\"\nIn = \"in\"", NULL);

    g_assert_cmpstr(program->directory, ==, "/far");
    g_assert_cmpstr(program->input, ==, "/data/in");
    g_assert_cmpstr(program->output, ==, "/data/out");
}

static void test_output_is_kept_only_for_a_restart_that_asks(void)
{
    g_autoptr(Program) plain = program_for(RUNNABLE "\nNumJobStarts = 1", NULL);
    g_autoptr(Program) first = program_for(RUNNABLE "\nEraseOutputAndErrorOnRestart = false", NULL);
    g_autoptr(Program) again = program_for(RUNNABLE "\nEraseOutputAndErrorOnRestart = false\nNumJobStarts = 1", NULL);

    g_assert_false(plain->options.appends || first->options.appends);
    g_assert_true(again->options.appends);
}

static void test_named_units(void)
{
    static const char *const cases[][3] = {
        {"AssignedBoards = \"b1\"\nAssignedGPUs = \"CUDA0,GPU-1f\"", "b1", "0,GPU-1f"},
        {"", NULL, "10000"},
    };
    g_autoptr(Terms) terms =
        terms_of_text("MACHINE_RESOURCE_Boards = b0 b1\nMACHINE_RESOURCE_GPUs = CUDA0 GPU-1f", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) share = ad_of_lines(cases[i][0]);
        g_autoptr(Ad) slot = inventory_slot(terms->machine, share);
        g_auto(GStrv) environment = g_strsplit("_CONDOR_AssignedBoards=old CUDA_VISIBLE_DEVICES=7", " ", -1);
        inventory_tell_job(&environment, slot);
        g_assert_cmpstr(g_environ_getenv(environment, "_CONDOR_AssignedBoards"), ==, cases[i][1]);
        g_assert_cmpstr(g_environ_getenv(environment, "CUDA_VISIBLE_DEVICES"), ==, cases[i][2]);
    }
}

static void test_ads_that_cannot_run(void)
{
    static const char *const cases[][2] = {
        {"Iwd = \"/data\"", "Cmd"},
        {"Cmd = \"/bin/run\"\nIwd = \"data\"", "Iwd"},
        {RUNNABLE "\nArguments = \"'open\"", "quote"},
        {RUNNABLE "\nEnvironment = \"'open\"", "quote"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(program_for(cases[i][0], &error));
        g_assert_nonnull(strstr(error->message, cases[i][1]));
    }
}

static void test_stop_signals(void)
{
    static const struct {
        const char *job;
        int on_vacate, on_remove, on_hold;
    } cases[] = {
        {"", SIGTERM, SIGTERM, SIGTERM},
        {"KillSig = \"SIGINT\"", SIGINT, SIGINT, SIGINT},
        {"KillSig = \"usr1\"\nRemoveKillSig = 1", SIGUSR1, SIGHUP, SIGHUP},
        {"RemoveKillSig = \"2\"\nHoldKillSig = \"SigQuit\"", SIGTERM, SIGINT, SIGQUIT},
        {"WantGracefulRemoval = false", SIGTERM, SIGKILL, SIGKILL},
        {"KillSig = \"SIGNONE\"\nRemoveKillSig = -9\nHoldKillSig = 1000", SIGTERM, SIGTERM, SIGTERM},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) job = ad_of_lines(cases[i].job);
        g_assert_cmpint(program_stop_plan(job, job, ACTION_VACATE).signal_number, ==, cases[i].on_vacate);
        g_assert_cmpint(program_stop_plan(job, job, ACTION_REMOVE).signal_number, ==, cases[i].on_remove);
        g_assert_cmpint(program_stop_plan(job, job, ACTION_HOLD).signal_number, ==, cases[i].on_hold);
    }
}

static void test_vacate_times(void)
{
    static const struct {
        const char *job, *slot;
        double seconds;
    } cases[] = {
        {"", "MachineMaxVacateTime = 60", 60},
        {"JobMaxVacateTime = 5", "MachineMaxVacateTime = 60", 5},
        {"JobMaxVacateTime = 500", "MachineMaxVacateTime = 60", 60},
        {"JobMaxVacateTime = -1", "MachineMaxVacateTime = 60", 0},
        {"JobMaxVacateTime = \"soon\"", "MachineMaxVacateTime = TARGET.Missing", 600},
        {"Size = 4", "MachineMaxVacateTime = 10 * TARGET.Size", 40},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) job = ad_of_lines(cases[i].job);
        g_autoptr(Ad) slot = ad_of_lines(cases[i].slot);
        g_assert_cmpfloat(program_stop_plan(job, slot, ACTION_VACATE).grace, ==, cases[i].seconds);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/program/command-and-streams", test_command_and_streams);
    g_test_add_func("/program/environment", test_environment);
    g_test_add_func("/program/remote-directory-moves-no-stream", test_remote_directory_moves_no_stream);
    g_test_add_func("/program/output-is-kept-only-for-a-restart-that-asks",
                    test_output_is_kept_only_for_a_restart_that_asks);
    g_test_add_func("/program/named-units", test_named_units);
    g_test_add_func("/program/ads-that-cannot-run", test_ads_that_cannot_run);
    g_test_add_func("/program/stop-signals", test_stop_signals);
    g_test_add_func("/program/vacate-times", test_vacate_times);
    return g_test_run();
}

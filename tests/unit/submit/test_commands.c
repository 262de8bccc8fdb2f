/* What the submit commands put in a job's ad, what they refuse, and what they warn of. */
#include "outcome.h"
#include "submit/commands.h"

#define PLATFORM "ARCH = A\nOPSYS = O\n"
#define ON_PLATFORM "(TARGET.Arch == \"A\") && (TARGET.OpSys == \"O\")"
#define ROOM "(TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory)"
#define SHARED "(TARGET.FileSystemDomain == MY.FileSystemDomain)"
#define TRANSFERS "(TARGET.HasFileTransfer)"
#define EITHER "(" SHARED " || " TRANSFERS ")"

static void test_program(void)
{
    outcome_write("w/in", "");
    g_setenv("KUNTUR_TEST_A", "it's", TRUE);
    g_setenv("KUNTUR_TEST_B", "2", TRUE);
    g_setenv("KUNTUR_TEST_C", "two\nlines", TRUE);
    outcome_check((const Case[]){
        GIVES("Iwd = w/\nlog = ./l\nstdout = a//b\nout = c", "Cmd Iwd UserLog Out",
              "\"@/run\" \"@/w/\" \"@/w/./l\" \"a//b\""),
        GIVES("executable = there\ntransfer_executable = False", "Cmd", "\"there\""),
        GIVES("shell = ls | wc", "Cmd Arguments", "\"/bin/sh\" \"-c ls' '|' 'wc\""),
        GIVES("queue arguments from (\na  b\n\"'a b'\"\n)", "Args Arguments",
              "\"a b\" undefined | undefined \"a' 'b\""),
        GIVES("getenv = kuntur_test_*, !*B\nenvironment = Z=1;A=2", "Environment", "\"A=2 KUNTUR_TEST_A=it''''s Z=1\""),
        GIVES("queue hold in (true false)", "JobStatus HoldReasonCode", "5 15 | 1 undefined"),
        GIVES("kill_sig = 2\nhold_kill_sig = sigusr1", "KillSig HoldKillSig", "\"SIGINT\" \"SIGUSR1\""),
        GIVES("+ProcId = 4\n+JobStatus = 2", "ProcId JobStatus", "0 1"),
        {0},
    });
}

static void test_resources(void)
{
    outcome_check((const Case[]){
        GIVES("queue request_memory from (\n512.0\n.5 gb\n1025K\n2 * 3\n)", "RequestMemory", "512 | 512 | 2 | 2 * 3"),
        GIVES("queue request_disk in (7 1.5m 1T undefined)", "RequestDisk", "7 | 1536 | 1073741824 | undefined"),
        GIVES("request_memory = 1G, 2G, 3G", "RequestMemory RetryRequestMemory", "1024 { 2048,3072 }"),
        GIVES("request_memory = 1G\nretry_request_memory_increase = 512", "NextRequestMemory MaxRequestMemory",
              "RequestMemory + 512 1536"),
        GIVES("retry_request_disk_increase = RequestDisk * 2\nretry_request_disk_max = 1G",
              "NextRequestDisk MaxRequestDisk", "RequestDisk * 2 1048576"),
        GIVES("request_gpus = 1\nrequire_gpus = A || B\ngpus_minimum_runtime = 12.1", "GPUsMinRuntime RequireGPUs",
              "12010 (A || B) && MaxSupportedVersion >= GPUsMinRuntime"),
        GIVES("request_cpu = 2\nrequest_Tapes = 3", "Requestcpu RequestTapes", "undefined 3"),
        {0},
    });
}

static void test_requirements(void)
{
    outcome_check((const Case[]){
        {"", "Requirements", ON_PLATFORM " && " ROOM " && " EITHER, PLATFORM},
        {"queue should_transfer_files in (yes no)", "Requirements",
         ON_PLATFORM " && " ROOM " && " TRANSFERS " | " ON_PLATFORM " && " ROOM " && " SHARED, PLATFORM},
        {"requirements = FileSystemDomain == 1", "Requirements",
         "(FileSystemDomain == 1) && " ON_PLATFORM " && " ROOM " && " TRANSFERS, PLATFORM},
        {"universe = local", "Requirements", ON_PLATFORM " && " ROOM, PLATFORM},
        {"requirements = OpSysAndVer == 1 || Arch == 2\nshould_transfer_files = YES", "Requirements",
         "(OpSysAndVer == 1 || Arch == 2) && " ROOM " && " TRANSFERS, PLATFORM},
        {"request_cpus = 2\nrequest_gpus = 1\nrequest_tapes = 1\nrequest_none = 0", "Requirements",
         "(X) && " ON_PLATFORM " && " ROOM " && (TARGET.Cpus >= RequestCpus) && (TARGET.GPUs >= RequestGPUs) && "
         "(TARGET.tapes >= Requesttapes) && " EITHER,
         PLATFORM "APPEND_REQUIREMENTS = X"},
        GIVES("requirements = A\n+Requirements = B", "Requirements", "B"),
        {0},
    });
}

static void test_policy_and_transfer(void)
{
    outcome_check((const Case[]){
        GIVES("retry_until = 9\non_exit_remove = A ? B : C", "JobMaxRetries OnExitRemove",
              "2 NumJobCompletions > JobMaxRetries || ExitCode =?= 0 || ExitCode =?= 9 || (A ? B : C)"),
        GIVES("nice_user = true\naccounting_group_user = u", "AccountingGroup", "\"nice-user.u\""),
        GIVES("max_per_machine = 2\nmax_per_machine_key = io", "MaxPerMachine MaxPerMachineKey", "2 \"io\""),
        GIVES("cron_hour = 3\ncron_window = 60", "CronHour DeferralWindow DeferralPrepTime", "\"3\" 60 300"),
        GIVES("when_to_transfer_output = on_exit_or_evict", "ShouldTransferFiles", "\"YES\""),
        GIVES("should_transfer_files = ALWAYS\ntransfer_input_files = osdf:///a, b, http://c, osdf:///d",
              "ShouldTransferFiles WantTransferPluginMethods", "\"YES\" \"http,osdf\""),
        GIVES("container_image = images/a.sif\ntransfer_input_files = x y, z", "ContainerImage TransferInput",
              "\"a.sif\" \"x y,z,images/a.sif\""),
        {0},
    });
}

static void test_settings(void)
{
    outcome_check((const Case[]){
        {"", "RequestCpus RequestMemory RequestDisk JobLeaseDuration Rank FileSystemDomain", "2 2048 5 60 Mips \"fs\"",
         "JOB_DEFAULT_REQUESTCPUS = 2\nJOB_DEFAULT_REQUESTMEMORY = 2048\nJOB_DEFAULT_REQUESTDISK = 5\n"
         "JOB_DEFAULT_LEASE_DURATION = 60\nDEFAULT_RANK = Mips\nFILESYSTEM_DOMAIN = fs"},
        {"queue\nnotification = never\nqueue", "JobNotification", "3 | 0", "JOB_DEFAULT_NOTIFICATION = Error"},
        {"+Lab = 3", "Site Lab", "1 3", "Site = 1\nLab = 2\nSUBMIT_ATTRS = Site, Lab, Unset"},
        GIVES("input = absent\noutput = absent/o", "In", "\"absent\""),
        {"input = absent", NULL, "job.sub:1: input = absent: cannot read @/absent", "SUBMIT_SKIP_FILECHECKS = false"},
        {"output = o\nerror = no/e", NULL, "job.sub:2: error = no/e: cannot write", "SUBMIT_SKIP_FILECHECKS = false"},
        {0},
    });
}

static void test_mistakes(void)
{
    outcome_write("windows", "#!/bin/sh\r\n");
    outcome_write("empty", "");
    outcome_check((const Case[]){
        REFUSED("executable =\nqueue", "job.sub:2: the job has no executable"),
        REFUSED("executable = absent", "job.sub:1: executable = absent: cannot find @/absent"),
        REFUSED("executable = empty", "job.sub:1: executable = empty: @/empty is empty"),
        REFUSED("executable = windows", "job.sub:1: executable = windows: the script has Windows line endings"),
        REFUSED("initialdir = run", "job.sub:1: initialdir = run: cannot enter @/run"),
        REFUSED("initialdir = d$(Cluster)", "job.sub:1: initialdir = d7: cannot enter"),
        REFUSED("log = absent/log", "job.sub:1: log = absent/log: cannot write @/absent/log"),
        REFUSED("universe = parallel", "job.sub:1: universe = parallel: Kuntur does not have"),
        REFUSED("machine_count = 2", "job.sub:1: machine_count = 2: a job runs on one machine"),
        REFUSED("request_memory = 2GiB", "job.sub:1: request_memory = 2GiB: write a number and K, M, G or T"),
        REFUSED("request_disk = 99999999999999T", "job.sub:1: request_disk = "),
        REFUSED("requirements = Requirements && A",
                "job.sub:1: requirements = Requirements && A: the expression refers"),
        REFUSED("kill_sig = TERM", "job.sub:1: kill_sig = TERM: write a signal's name"),
        REFUSED("max_per_machine = 0", "job.sub:1: max_per_machine = 0: the job could start nowhere"),
        REFUSED("max_per_machine_key = io", "job.sub:1: max_per_machine_key = io: this needs max_per_machine"),
        REFUSED("cron_hour = 24\ncron_month = 1", "job.sub:1: cron_hour = 24: write *, numbers from 0 to 23"),
        REFUSED("cron_day_of_month = 30\ncron_month = 2", "job.sub:1: cron_day_of_month = 30: the job's schedule"),
        REFUSED("job_machine_attrs_history_length = -1", "job.sub:1: job_machine_attrs_history_length = -1: write"),
        REFUSED("deferral_time = -5", "job.sub:1: deferral_time = -5: write a whole number of seconds"),
        REFUSED("should_transfer_files = no\ntransfer_output_files = a",
                "job.sub:2: transfer_output_files = a: this contradicts"),
        {0},
    });
}

static void test_warnings(void)
{
    static const char *const cases[][2] = {
        {"notification = NEVER\nshould_transfer_files = if_needed\nwhen_to_transfer_output = ON_EXIT\n"
         "stream_output = true\nmachine_count = 1\nperiodic_remove = False\nrequest_gpus = 0\nx = 1\n+X = $(x)\nqueue",
         ""},
        {"request_tapes = 1\nperiodic_remove = A\narguments = $$(Cpus)\ntransfer_input_files = a\nqueue", ""},
        {"\nnext_job_start_delay = $(Process)\nqueue 3\nqueue",
         "job.sub:2: next_job_start_delay is not supported: the next job starts at once"},
        {"manifest = True\nqueue", "job.sub:1: manifest = True is not supported: no manifest is written"},
        {"transfer_input_files = https://a/b\nqueue",
         "job.sub:1: a URL in transfer_input_files is not supported: a job that has to transfer it is held"},
        {"log = $$(Cpus)\nqueue", "job.sub:1: $$() in log stays as it is, because the log is begun before any match"},
        {"vm_type = kvm\nqueue",
         "job.sub:1: vm_type has no effect: it belongs to a universe that Kuntur does not have"},
        {"Ouptut = o\nqueue",
         "job.sub:1: Ouptut is not a submit command, and no job refers to it; did you mean output?"},
        {"colour = red\nqueue", "job.sub:1: colour is not a submit command, and no job refers to it"},
        {"queue\nrank = 1", "job.sub:2: rank has no effect on any job of this submission"},
        {"request_memroy = 1\nqueue",
         "job.sub:1: request_memroy asks for a custom resource named memroy; did you mean request_memory?"},
        {"queue a, b from (1;2)",
         "job.sub:1: the item \"1;2\" has only one column; part the columns with commas or blanks"},
        {"queue from echo '#1' |", "job.sub:1: the item \"#1\" makes a job, because a file of items has no comments"},
        {"transfer_executable = no\nqueue", "job.sub:1: transfer_executable = no counts as true; write false"},
        {"request_memory = 4,096\nqueue",
         "job.sub:1: request_memory asks for 4 at first, since a comma parts two sizes; write one as 4096 or 1.5G"},
        {"request_memory = 512,2048\nrequest_disk = 1G,2G\ntransfer_executable = False\nqueue", ""},
        {"queue 0", "job.sub describes no jobs, so none is queued"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Outcome) outcome = outcome_new(cases[i][0], NULL);
        g_assert_no_error(outcome->error);
        g_assert_cmpstr(outcome->warnings, ==, cases[i][1]);
    }
}

/* A row without a setter relies on another's to read it, and no two rows may claim one spelling. */
static void test_every_command_is_read(void)
{
    for (const SubmitCommand *command = submit_commands; command->name; command++) {
        g_autofree char *description =
            g_strdup_printf("request_gpus = 1\ndeferral_time = 1\nlog = l\n%s = 1\nqueue", command->name);
        g_autoptr(Outcome) outcome = outcome_new(description, NULL);
        g_autofree char *unread = g_strdup_printf("%s has no effect", command->name);
        g_assert_true(submit_command_find(name_intern(command->name)) == command);
        g_assert_null(strstr(outcome->warnings, unread));
        if (command->instead && !command->harmless && !outcome->error)
            g_assert_nonnull(strstr(outcome->warnings, command->instead));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/commands/program", test_program);
    g_test_add_func("/commands/resources", test_resources);
    g_test_add_func("/commands/requirements", test_requirements);
    g_test_add_func("/commands/policy-and-transfer", test_policy_and_transfer);
    g_test_add_func("/commands/settings", test_settings);
    g_test_add_func("/commands/mistakes", test_mistakes);
    g_test_add_func("/commands/warnings", test_warnings);
    g_test_add_func("/commands/every-command-is-read", test_every_command_is_read);
    return outcome_run_tests();
}

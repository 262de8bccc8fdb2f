#include "submit/commands.h"
#include "submit/setters.h"

enum { MOST_SPELLINGS = 5 };

/* When the pool learns to obey a command, its WARNS goes. */
#define WARNS(text) .instead = (text)
#define WARNS_UNLESS(values, text) .instead = (text), .harmless = (values)
#define ALSO(names) .aliases = (names)

#define OFF "false 0"
#define ON "true 1"

static const char all_alike[] = "all files travel in the same way";
static const char no_credential[] = "no credential is handed to the job";
static const char plain_events[] = "the job's log has the usual events";
static const char only_recorded[] = "it is only recorded in the job's ad";

/* The manual is made from these rows; run `make docs` after a change. */
/* clang-format off */
const SubmitCommand submit_commands[] = {
    {"universe", "JobUniverse", set_universe, .section = "The program and its files",
     .help = "`vanilla`, `container` or `docker`; `local` and `scheduler` run on the server's host; "
             "any other is refused"},
    {"machine_count", "MachineCount", NULL, ALSO("node_count"), .help = "only 1 is accepted"},
    {"initialdir", "Iwd", set_initial_folder, ALSO("initial_dir job_iwd"),
     .help = "the folder that the job runs in, and that its other paths start from; by default the current one"},
    {"executable", "Cmd", set_executable, .help = "the program, found from the current folder"},
    {"shell", NULL, NULL, .help = "a line for `/bin/sh`, in place of `executable` and `arguments`"},
    {"transfer_executable", "TransferExecutable", NULL,
     .help = "if false, the executable's path is the worker's and is not checked"},
    {"arguments", "Args", set_arguments, ALSO("arguments2"), .help = "plain (`a b`) or quoted (`\"a 'b c'\"`)"},
    {"environment", "Env", set_environment, ALSO("environment2"),
     .help = "plain (`A=1;B=2`) or quoted (`\"A=1 B='x y'\"`)"},
    {"getenv", NULL, NULL, ALSO("get_env"),
     .help = "copies the submitter's variables: `true`, or patterns such as `PATH, CONDA_*, !*TOKEN`"},
    {"input", NULL, set_stream, ALSO("stdin"), .help = "the file for standard input"},
    {"stream_input", "StreamIn", NULL, WARNS_UNLESS(OFF, "a sandbox gets a copy of the input at the start"),
     .help = "asks that the input be read from the submitter's file as the job runs"},
    {"transfer_input", "TransferIn", NULL, .help = "if false, the input's path is the worker's"},
    {"output", NULL, set_stream, ALSO("stdout"), .help = "the file for standard output"},
    {"stream_output", "StreamOut", NULL, .help = "whether that file grows while a job in a sandbox runs"},
    {"transfer_output", "TransferOut", NULL, .help = "if false, the output's path is the worker's"},
    {"error", NULL, set_stream, ALSO("stderr"), .help = "the file for standard error"},
    {"stream_error", "StreamErr", NULL, .help = "whether that file grows while a job in a sandbox runs"},
    {"transfer_error", "TransferErr", NULL, .help = "if false, the error file's path is the worker's"},
    {"log", "UserLog", set_log,
     .help = "the file for the job's [events](commands.md#the-event-log); jobs may share one"},
    {"skip_filechecks", NULL, NULL, .help = "overrides the setting `SUBMIT_SKIP_FILECHECKS`"},
    {"remote_initialdir", "RemoteIwd", set_string,
     .help = "the working directory; `input`, `output` and `error` stay where they were"},
    {"erase_output_and_error_on_restart", "EraseOutputAndErrorOnRestart", set_bool,
     .help = "if false, a later run appends to the output files"},
    {"coresize", "CoreSize", set_int, ALSO("core_size"), .help = "the soft limit on a core file, in bytes"},
    {"stack_size", "StackSize", set_expr, .help = "the soft limit on the stack, in bytes"},
    {"run_as_owner", "RunAsOwner", set_bool, WARNS_UNLESS(ON, "the job runs as its owner"),
     .help = "if false, asks for an account other than the submitter's"},
    {"primary_unix_group", "PrimaryUnixGroup", set_string, WARNS("the job has its owner's usual group"),
     .help = "asks for another primary group"},
    {"load_profile", "LoadProfile", set_bool, WARNS_UNLESS(OFF, only_recorded),
     .help = "asks for the user's Windows profile"},
    {"want_io_proxy", "WantIOProxy", set_bool, WARNS_UNLESS(OFF, "the job cannot use condor_chirp"),
     .help = "asks for access to the submitter's files through Chirp"},
    {"want_job_networking", "WantJobNetworking", set_bool, WARNS_UNLESS(ON, "the job has its worker's network"),
     .help = "if false, asks that the job have no network"},

    {"batch_name", "JobBatchName", set_unquoted, .section = "Names, order and accounting",
     .help = "the name under which `q` groups the jobs"},
    {"batch_id", "JobBatchId", set_unquoted, .help = "an id for the batch"},
    {"description", "JobDescription", set_string, .help = "what listings show in place of the command"},
    {"project_name", "ProjectName", set_string, .help = "a label for the job's project"},
    {"jobset", "JobSetName", set_unquoted, WARNS(only_recorded), .help = "names a set of jobs"},
    {"priority", "JobPrio", set_int, ALSO("prio"),
     .help = "a whole number; of one submitter's jobs, the highest starts first"},
    {"hold", NULL, set_hold, .help = "whether the job is queued on hold"},
    {"max_job_retirement_time", "MaxJobRetirementTime", set_expr,
     .help = "the most seconds that the job asks to run before it can be evicted"},
    {"accounting_group", "AccountingGroup", set_accounting,
     .help = "the [group](scheduling.md) that the job is charged to"},
    {"accounting_group_user", "AcctGroupUser", NULL,
     .help = "the submitter that it is charged to; by default its owner"},
    {"nice_user", "NiceUser", NULL, .help = "whether the job gives way to everyone else's"},
    {"concurrency_limits", NULL, set_concurrency_limits,
     .help = "the pool's limits that the job takes units of: `licence, database.read:2`"},
    {"concurrency_limits_expr", NULL, NULL, .help = "an expression that gives such a list"},
    {"max_per_machine", "MaxPerMachine", set_per_machine,
     .help = "at most this many of the submitter's jobs that set it run on one machine"},
    {"max_per_machine_key", "MaxPerMachineKey", NULL, .help = "jobs with different keys are counted apart"},
    {"max_materialize", "JobMaterializeLimit", set_int,
     .help = "how many of the cluster's jobs show in the queue at once"},
    {"max_idle", "JobMaterializeMaxIdle", set_expr, ALSO("materialize_max_idle"),
     .help = "how many of the cluster's jobs show as waiting at once"},

    {"container_image", "ContainerImage", set_container, .section = "Containers",
     .help = "a SIF file, a folder or a `docker://` address to [run in](containers.md)"},
    {"docker_image", "DockerImage", NULL, .help = "an image for Docker or Podman"},
    {"transfer_container", "TransferContainer", set_bool, .help = "if false, the image is at that path on the machine"},
    {"container_is_common", "ContainerIsCommon", set_bool, WARNS_UNLESS(OFF, "each job gets its own copy"),
     .help = "asks that a cluster's jobs share one copy of the image"},
    {"container_target_dir", "ContainerTargetDir", set_unquoted, .help = "the working directory's path inside"},
    {"container_service_names", "ContainerServiceNames", set_string, WARNS("no port is published"),
     .help = "names ports to publish"},
    {"docker_network_type", "DockerNetworkType", set_string,
     .help = "`host`, `none`, `bridge` or one of `DOCKER_NETWORKS`"},
    {"docker_pull_policy", "DockerPullPolicy", set_string,
     .help = "with `always`, the engine asks the registry each time"},
    {"docker_override_entrypoint", "DockerOverrideEntrypoint", set_bool,
     .help = "whether the executable replaces the image's entry point"},
    {"mount_under_scratch", "MountUnderScratch", set_unquoted, WARNS("no folder is mounted for it"),
     .help = "names folders to replace with private ones"},

    {"should_transfer_files", "ShouldTransferFiles", set_transfer_mode, .section = "File transfer",
     .help = "`YES` for a [sandbox](transfer.md), `NO` to run in place, or `IF_NEEDED`, the default"},
    {"when_to_transfer_output", "WhenToTransferOutput", NULL,
     .help = "`ON_EXIT`, the default, `ON_EXIT_OR_EVICT` or `ON_SUCCESS`"},
    {"transfer_input_files", "TransferInputFiles", set_input_files,
     .help = "files and folders to put in the sandbox; commas part them, so a name may hold blanks"},
    {"transfer_output_files", "TransferOutputFiles", set_output_files,
     .help = "those to bring back; by default the new and changed files at its top"},
    {"transfer_output_remaps", "TransferOutputRemaps", set_unquoted,
     .help = "other names for them: `\"a = logs/a.1; b = old/\"`"},
    {"output_destination", "OutputDestination", set_string, WARNS("a job that has to transfer files is held"),
     .help = "a URL for the outputs"},
    {"transfer_checkpoint_files", "TransferCheckpoint", set_string, .help = "the files that make up a checkpoint"},
    {"transfer_plugins", "TransferPlugins", set_plugins, WARNS("no plug-in is run"),
     .help = "names programs that transfer URLs"},
    {"public_input_files", "PublicInputFiles", set_list, WARNS("only transfer_input_files are sent"),
     .help = "names inputs that may be fetched over HTTP"},
    {"preserve_relative_paths", "PreserveRelativePaths", set_bool,
     .help = "whether `data/a.txt` keeps its folder when it is transferred"},
    {"output_directory", "OutputDirectory", set_path, .help = "where outputs go, in place of the initial folder"},
    {"checkpoint_destination", "CheckpointDestination", set_string, WARNS("the server keeps the checkpoint"),
     .help = "a URL for checkpoints"},
    {"max_transfer_input_mb", "MaxTransferInputMB", set_expr, .help = "a job whose inputs are larger is held"},
    {"max_transfer_output_mb", "MaxTransferOutputMB", set_expr, .help = "a job whose outputs are larger is held"},
    {"encrypt_input_files", "EncryptInputFiles", set_string, WARNS(all_alike),
     .help = "names inputs to encrypt on their way"},
    {"encrypt_output_files", "EncryptOutputFiles", set_string, WARNS(all_alike),
     .help = "names outputs to encrypt on their way"},
    {"dont_encrypt_input_files", "DontEncryptInputFiles", set_string, WARNS(all_alike),
     .help = "names inputs not to encrypt"},
    {"dont_encrypt_output_files", "DontEncryptOutputFiles", set_string, WARNS(all_alike),
     .help = "names outputs not to encrypt"},
    {"encrypt_execute_directory", "EncryptExecuteDirectory", set_bool, WARNS_UNLESS(OFF, "nothing is encrypted"),
     .help = "asks for an encrypted scratch folder"},
    {"manifest", "ManifestDesired", set_bool, WARNS_UNLESS(OFF, "no manifest is written"),
     .help = "asks for a record of the job's environment and files"},
    {"manifest_dir", "ManifestDir", set_string, WARNS("no manifest is written"), .help = "the folder for that record"},
    {"skip_if_dataflow", "SkipIfDataflow", set_bool, WARNS_UNLESS(OFF, "the job runs even if its output is current"),
     .help = "asks to skip a job whose outputs are newer than its inputs"},

    {"x509userproxy", "x509userproxy", set_path, .section = "Credentials", WARNS(no_credential),
     .help = "the file of an X.509 proxy"},
    {"use_x509userproxy", NULL, set_nothing, WARNS_UNLESS(OFF, no_credential),
     .help = "asks for the submitter's usual proxy"},
    {"scitokens_file", "ScitokensFile", set_path, WARNS(no_credential), .help = "the file of a SciToken"},
    {"use_scitokens", NULL, set_nothing, WARNS_UNLESS(OFF, no_credential), ALSO("use_scitoken"),
     .help = "asks for the submitter's usual SciToken"},
    {"use_oauth_services", "OAuthServicesNeeded", set_list, WARNS(no_credential), ALSO("use_oauth_service"),
     .help = "names services to get OAuth tokens for"},
    {"aws_region", "AWSRegion", set_string, WARNS(no_credential), .help = "the region for `s3://` URLs"},
    {"aws_access_key_id_file", "EC2AccessKeyId", set_string, WARNS(no_credential),
     ALSO("s3_access_key_id_file gs_access_key_id_file"), .help = "the file of a key's id for such URLs"},
    {"aws_secret_access_key_file", "EC2SecretAccessKey", set_string, WARNS(no_credential),
     ALSO("s3_secret_access_key_file gs_secret_access_key_file"), .help = "the file of that key's secret"},

    {"image_size", "ImageSize", set_sizes, .section = "Resources and matching",
     .help = "a first estimate of the job's memory, in KiB"},
    {"disk_usage", "DiskUsage", NULL, .help = "a first estimate of its disk, in KiB"},
    {"request_cpus", "RequestCpus", set_cpus, .help = "cores: a number or an expression"},
    {"request_memory", "RequestMemory", set_memory,
     .help = "a size in `K`, `M`, `G` or `T`, a number of MiB, or an expression"},
    {"retry_request_memory", NULL, NULL,
     .help = "larger sizes to try when the job outgrows its request; `request_memory = 1G, 4G` is short for this"},
    {"retry_request_memory_increase", NULL, NULL,
     .help = "a step by which to raise the request instead, or an expression for the next size"},
    {"retry_request_memory_max", NULL, NULL,
     .help = "the size at which the steps end; either of the two alone makes one step"},
    {"request_disk", "RequestDisk", set_disk,
     .help = "a size in `K`, `M`, `G` or `T`, a number of KiB, or an expression"},
    {"retry_request_disk", NULL, NULL, .help = "as `retry_request_memory`, for disk"},
    {"retry_request_disk_increase", NULL, NULL, .help = "as `retry_request_memory_increase`, for disk"},
    {"retry_request_disk_max", NULL, NULL, .help = "as `retry_request_memory_max`, for disk"},
    {"request_gpus", "RequestGPUs", set_gpus, .help = "the number of [GPUs](gpus.md)"},
    {"require_gpus", "RequireGPUs", NULL, .help = "an expression that each GPU's properties must meet"},
    {"gpus_minimum_capability", "GPUsMinCapability", NULL, .help = "the lowest `Capability` that a GPU may have"},
    {"gpus_maximum_capability", "GPUsMaxCapability", NULL, .help = "the highest"},
    {"gpus_minimum_memory", "GPUsMinMemory", NULL, .help = "the least memory that a GPU may have"},
    {"gpus_minimum_runtime", "GPUsMinRuntime", NULL, .help = "a version of CUDA that the GPU's driver must support"},
    {"cuda_version", "CUDAVersion", set_cuda_version, .help = "likewise"},
    {"rank", NULL, set_rank, ALSO("preferences"), .help = "an expression over the machine; the highest is preferred"},
    /* Read last of all, since it depends on the requests. */
    {"requirements", NULL, NULL,
     .help = "an expression that the machine must meet; clauses for the platform, requests and files are added"},
    {"job_machine_attrs", "JobMachineAttrs", set_machine_history,
     .help = "machine attributes to record as `MachineAttrX0`, `MachineAttrX1`... for the latest runs"},
    {"job_machine_attrs_history_length", "JobMachineAttrsHistoryLength", NULL, .help = "for how many runs"},
    {"match_list_length", "LastMatchListLength", set_int, WARNS("only LastRemoteHost is kept"),
     .help = "asks that so many past machines be recorded"},
    {"keep_claim_idle", "KeepClaimIdle", set_expr, WARNS("a machine is free again as soon as the job ends"),
     .help = "asks that the machine wait so many seconds for the submitter's next job"},
    {"next_job_start_delay", "NextJobStartDelay", set_expr, WARNS("the next job starts at once"),
     .help = "asks for a pause before the next job starts"},

    {"job_lease_duration", "JobLeaseDuration", set_lease, .section = "Stopping",
     .help = "seconds for which the job runs on while its worker has no contact with the server"},
    {"kill_sig", "KillSig", set_signal, .help = "the signal that asks the job to exit; by default `SIGTERM`"},
    {"remove_kill_sig", "RemoveKillSig", set_signal, .help = "that signal when the job is removed"},
    {"hold_kill_sig", "HoldKillSig", set_signal, .help = "that signal when the job is held"},
    {"job_max_vacate_time", "JobMaxVacateTime", set_expr,
     .help = "the most seconds that the job asks for between that signal and `SIGKILL`"},
    {"kill_sig_timeout", "KillSigTimeout", set_int, WARNS("job_max_vacate_time sets the wait"),
     .help = "an older way to ask for that time"},
    {"want_graceful_removal", "WantGracefulRemoval", set_expr,
     .help = "if false, `hold` and `rm` kill the job at once"},

    {"periodic_hold", "PeriodicHold", set_expr, .section = "Policy",
     .help = "when to hold the job; [jobs.md](jobs.md#rules) says when each rule is evaluated"},
    {"periodic_hold_reason", "PeriodicHoldReason", set_expr, .help = "an expression for the `HoldReason` then"},
    {"periodic_hold_subcode", "PeriodicHoldSubCode", set_expr,
     .help = "an expression for the `HoldReasonSubCode` then"},
    {"periodic_release", "PeriodicRelease", set_expr, .help = "when to release it"},
    {"periodic_remove", "PeriodicRemove", set_expr, .help = "when to remove it"},
    {"periodic_vacate", "PeriodicVacate", set_expr, .help = "when to evict it"},
    {"on_exit_remove", "OnExitRemove", set_exit_policy,
     .help = "whether a job that has exited leaves the queue; if not, it runs again"},
    {"on_exit_hold", "OnExitHold", NULL, .help = "whether a job that has exited is held"},
    {"max_retries", "JobMaxRetries", NULL, .help = "how many more times to run a job that fails"},
    {"retry_until", NULL, NULL, .help = "an exit code, or an expression, that ends the retries"},
    {"success_exit_code", "JobSuccessExitCode", NULL, .help = "the exit code that is no failure; by default 0"},
    {"on_exit_hold_reason", "OnExitHoldReason", set_expr,
     .help = "an expression for the `HoldReason` of `on_exit_hold`"},
    {"on_exit_hold_subcode", "OnExitHoldSubCode", set_expr, .help = "an expression for its `HoldReasonSubCode`"},
    {"checkpoint_exit_code", "SuccessCheckpointExitCode", set_checkpoint,
     .help = "the exit code at which a [checkpoint](transfer.md#checkpoints) is kept and the job starts again"},
    {"leave_in_queue", "LeaveJobInQueue", set_expr,
     .help = "while this is true, a job that is over stays in the queue"},
    {"allowed_job_duration", "AllowedJobDuration", set_expr,
     .help = "seconds, with file transfer, after which a run is held"},
    {"allowed_execute_duration", "AllowedExecuteDuration", set_expr,
     .help = "the same without file transfer, counted afresh at each checkpoint"},
    {"noop_job", "IsNoopJob", set_expr, WARNS_UNLESS(OFF, "the job runs; in a DAG, mark its node as NOOP"),
     .help = "asks that the job end without running"},
    {"noop_job_exit_code", "NoopJobExitCode", set_expr, WARNS("the job runs"), .help = "the exit code to record then"},
    {"noop_job_exit_signal", "NoopJobExitSignal", set_expr, WARNS("the job runs"), .help = "the signal to record then"},
    {"deferral_time", "DeferralTime", set_deferral,
     .help = "the time before which the job does not start, in seconds since 1970"},
    {"deferral_window", "DeferralWindow", NULL, ALSO("cron_window"),
     .help = "how many seconds late it may still start"},
    {"deferral_prep_time", "DeferralPrepTime", NULL,
     WARNS_UNLESS("0", "the job takes a machine only when its time has come"), ALSO("cron_prep_time"),
     .help = "asks for a machine so many seconds early"},
    {"cron_minute", "CronMinute", NULL, .help = "the minutes of a [schedule](submit.md#schedules), 0 to 59"},
    {"cron_hour", "CronHour", NULL, .help = "its hours, 0 to 23"},
    {"cron_day_of_month", "CronDayOfMonth", NULL, .help = "its days of the month, 1 to 31"},
    {"cron_month", "CronMonth", NULL, .help = "its months, 1 to 12"},
    {"cron_day_of_week", "CronDayOfWeek", NULL, .help = "its days of the week; Sunday is 0 or 7"},

    {"notification", "JobNotification", set_notification, .section = "Mail and logs",
     .help = "when to send [mail](jobs.md#mail): `never`, `always`, `complete`, `error` or `start`"},
    {"notify_user", "NotifyUser", set_string, .help = "to whom; by default the owner"},
    {"email_attributes", "EmailAttributes", set_list, .help = "attributes of the job to add to the mail"},
    {"log_xml", "UserLogUseXML", set_bool, .help = "whether the event log is in XML"},
    {"submit_event_notes", "SubmitEventNotes", set_string, .help = "a line for the event of the submission"},
    {"submit_event_user_notes", "SubmitEventUserNotes", set_string, .help = "a second line for it"},
    {"submit_event_notes_attrs", "SubmitEventNotesAttrs", set_string, WARNS(plain_events),
     .help = "names attributes to add to that event"},
    {"job_ad_information_attrs", "JobAdInformationAttrs", set_string, WARNS(plain_events),
     .help = "names attributes to log with each event"},
    {"ulog_execute_attrs", "UserLogExecuteEventAttrs", set_string, WARNS(plain_events),
     .help = "names machine attributes to add to the event of a start"},
    {"dagman_log", "DAGManNodesLog", set_path,
     .help = "a second event log, in text; `+DAGManNodesMask = \"0,5\"` chooses its events"},
    {"dag_node_name", "DAGNodeName", set_string, .help = "marks the job as this node of a [DAG](dagman.md)"},
    {"dagman_job_id", "DAGManJobId", set_int, .help = "the cluster of that DAG's own job"},
    {"starter_log", "JobStarterLog", set_path, WARNS("only the worker's own log is written"),
     .help = "a file for a log of how the job was run"},
    {"starter_debug", "JobStarterDebug", set_unquoted, WARNS("only the worker's own log is written"),
     .help = "what to write in it"},
    {0},
};
/* clang-format on */

static GHashTable *by_spelling; /* a name's key -> SubmitCommand */
static Name spellings[G_N_ELEMENTS(submit_commands)][MOST_SPELLINGS + 1];

static void index_command(const SubmitCommand *command)
{
    g_autofree char *text =
        g_strjoin(" ", command->name, command->aliases ? command->aliases : command->name, command->attribute, NULL);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    Name *names = spellings[command - submit_commands];

    g_assert(g_strv_length(words) <= MOST_SPELLINGS);
    for (char **word = words; *word; word++) {
        Name name = name_intern(*word);
        if (g_hash_table_insert(by_spelling, GUINT_TO_POINTER(name.key), (void *)command))
            *names++ = name;
    }
}

const SubmitCommand *submit_command_find(Name spelling)
{
    if (!by_spelling) {
        by_spelling = g_hash_table_new(NULL, NULL);
        for (const SubmitCommand *command = submit_commands; command->name; command++)
            index_command(command);
    }
    return g_hash_table_lookup(by_spelling, GUINT_TO_POINTER(spelling.key));
}

const Name *submit_command_spellings(const SubmitCommand *command)
{
    return spellings[command - submit_commands];
}

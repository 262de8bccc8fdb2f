#include "submit/commands.h"
#include "submit/setters.h"

enum { MOST_SPELLINGS = 5 };

/* The last column of a row. When the pool learns to obey a command, its WARNS becomes OBEYED. */
#define OBEYED .instead = NULL
#define WARNS(text) .instead = (text)
#define WARNS_UNLESS(values, text) .instead = (text), .harmless = (values)
#define ALSO(names) .aliases = (names)

#define OFF "false 0"
#define ON "true 1"

static const char all_alike[] = "all files travel in the same way";
static const char no_credential[] = "no credential is handed to the job";
static const char plain_events[] = "the job's log has the usual events";
static const char only_recorded[] = "it is only recorded in the job's ad";

/* clang-format off */
const SubmitCommand submit_commands[] = {
    /* The program and its files */
    {"universe", "JobUniverse", set_universe, OBEYED},
    {"machine_count", "MachineCount", NULL, OBEYED, ALSO("node_count")},
    {"initialdir", "Iwd", set_initial_folder, OBEYED, ALSO("initial_dir job_iwd")},
    {"executable", "Cmd", set_executable, OBEYED},
    {"shell", NULL, NULL, OBEYED},
    {"transfer_executable", "TransferExecutable", NULL, OBEYED},
    {"arguments", "Args", set_arguments, OBEYED, ALSO("arguments2")},
    {"environment", "Env", set_environment, OBEYED, ALSO("environment2")},
    {"getenv", NULL, NULL, OBEYED, ALSO("get_env")},
    {"input", NULL, set_stream, OBEYED, ALSO("stdin")},
    {"stream_input", "StreamIn", NULL, WARNS_UNLESS(OFF, "a sandbox gets a copy of the input at the start")},
    {"transfer_input", "TransferIn", NULL, OBEYED},
    {"output", NULL, set_stream, OBEYED, ALSO("stdout")},
    {"stream_output", "StreamOut", NULL, OBEYED},
    {"transfer_output", "TransferOut", NULL, OBEYED},
    {"error", NULL, set_stream, OBEYED, ALSO("stderr")},
    {"stream_error", "StreamErr", NULL, OBEYED},
    {"transfer_error", "TransferErr", NULL, OBEYED},
    {"log", "UserLog", set_log, OBEYED},
    {"skip_filechecks", NULL, NULL, OBEYED},
    {"remote_initialdir", "RemoteIwd", set_string, OBEYED},
    {"erase_output_and_error_on_restart", "EraseOutputAndErrorOnRestart", set_bool, OBEYED},
    {"coresize", "CoreSize", set_int, OBEYED, ALSO("core_size")},
    {"stack_size", "StackSize", set_expr, OBEYED},
    {"run_as_owner", "RunAsOwner", set_bool, WARNS_UNLESS(ON, "the job runs as its owner")},
    {"primary_unix_group", "PrimaryUnixGroup", set_string, WARNS("the job has its owner's usual group")},
    {"load_profile", "LoadProfile", set_bool, WARNS_UNLESS(OFF, only_recorded)},
    {"want_io_proxy", "WantIOProxy", set_bool, WARNS_UNLESS(OFF, "the job cannot use condor_chirp")},
    {"want_job_networking", "WantJobNetworking", set_bool, WARNS_UNLESS(ON, "the job has its worker's network")},

    /* Names, order and accounting */
    {"batch_name", "JobBatchName", set_unquoted, OBEYED},
    {"batch_id", "JobBatchId", set_unquoted, OBEYED},
    {"description", "JobDescription", set_string, OBEYED},
    {"project_name", "ProjectName", set_string, OBEYED},
    {"jobset", "JobSetName", set_unquoted, WARNS(only_recorded)},
    {"priority", "JobPrio", set_int, OBEYED, ALSO("prio")},
    {"hold", NULL, set_hold, OBEYED},
    {"max_job_retirement_time", "MaxJobRetirementTime", set_expr, OBEYED},
    {"accounting_group", "AccountingGroup", set_accounting, OBEYED},
    {"accounting_group_user", "AcctGroupUser", NULL, OBEYED},
    {"nice_user", "NiceUser", NULL, OBEYED},
    {"concurrency_limits", NULL, set_concurrency_limits, OBEYED},
    {"concurrency_limits_expr", NULL, NULL, OBEYED},
    {"max_per_machine", "MaxPerMachine", set_per_machine, OBEYED},
    {"max_per_machine_key", "MaxPerMachineKey", NULL, OBEYED},
    {"max_materialize", "JobMaterializeLimit", set_int, OBEYED},
    {"max_idle", "JobMaterializeMaxIdle", set_expr, OBEYED, ALSO("materialize_max_idle")},

    /* Containers */
    {"container_image", "ContainerImage", set_container, OBEYED},
    {"docker_image", "DockerImage", NULL, OBEYED},
    {"transfer_container", "TransferContainer", set_bool, OBEYED},
    {"container_is_common", "ContainerIsCommon", set_bool, WARNS_UNLESS(OFF, "each job gets its own copy")},
    {"container_target_dir", "ContainerTargetDir", set_unquoted, OBEYED},
    {"container_service_names", "ContainerServiceNames", set_string, WARNS("no port is published")},
    {"docker_network_type", "DockerNetworkType", set_string, OBEYED},
    {"docker_pull_policy", "DockerPullPolicy", set_string, OBEYED},
    {"docker_override_entrypoint", "DockerOverrideEntrypoint", set_bool, OBEYED},
    {"mount_under_scratch", "MountUnderScratch", set_unquoted, WARNS("no folder is mounted for it")},

    /* File transfer */
    {"should_transfer_files", "ShouldTransferFiles", set_transfer_mode, OBEYED},
    {"when_to_transfer_output", "WhenToTransferOutput", NULL, OBEYED},
    {"transfer_input_files", "TransferInputFiles", set_input_files, OBEYED},
    {"transfer_output_files", "TransferOutputFiles", set_output_files, OBEYED},
    {"transfer_output_remaps", "TransferOutputRemaps", set_unquoted, OBEYED},
    {"output_destination", "OutputDestination", set_string, WARNS("a job that has to transfer files is held")},
    {"transfer_checkpoint_files", "TransferCheckpoint", set_string, OBEYED},
    {"transfer_plugins", "TransferPlugins", set_plugins, WARNS("no plug-in is run")},
    {"public_input_files", "PublicInputFiles", set_list, WARNS("only transfer_input_files are sent")},
    {"preserve_relative_paths", "PreserveRelativePaths", set_bool, OBEYED},
    {"output_directory", "OutputDirectory", set_path, OBEYED},
    {"checkpoint_destination", "CheckpointDestination", set_string, WARNS("the server keeps the checkpoint")},
    {"max_transfer_input_mb", "MaxTransferInputMB", set_expr, OBEYED},
    {"max_transfer_output_mb", "MaxTransferOutputMB", set_expr, OBEYED},
    {"encrypt_input_files", "EncryptInputFiles", set_string, WARNS(all_alike)},
    {"encrypt_output_files", "EncryptOutputFiles", set_string, WARNS(all_alike)},
    {"dont_encrypt_input_files", "DontEncryptInputFiles", set_string, WARNS(all_alike)},
    {"dont_encrypt_output_files", "DontEncryptOutputFiles", set_string, WARNS(all_alike)},
    {"encrypt_execute_directory", "EncryptExecuteDirectory", set_bool, WARNS_UNLESS(OFF, "nothing is encrypted")},
    {"manifest", "ManifestDesired", set_bool, WARNS_UNLESS(OFF, "no manifest is written")},
    {"manifest_dir", "ManifestDir", set_string, WARNS("no manifest is written")},
    {"skip_if_dataflow", "SkipIfDataflow", set_bool, WARNS_UNLESS(OFF, "the job runs even if its output is current")},

    /* Credentials */
    {"x509userproxy", "x509userproxy", set_path, WARNS(no_credential)},
    {"use_x509userproxy", NULL, set_nothing, WARNS_UNLESS(OFF, no_credential)},
    {"scitokens_file", "ScitokensFile", set_path, WARNS(no_credential)},
    {"use_scitokens", NULL, set_nothing, WARNS_UNLESS(OFF, no_credential), ALSO("use_scitoken")},
    {"use_oauth_services", "OAuthServicesNeeded", set_list, WARNS(no_credential), ALSO("use_oauth_service")},
    {"aws_region", "AWSRegion", set_string, WARNS(no_credential)},
    {"aws_access_key_id_file", "EC2AccessKeyId", set_string, WARNS(no_credential),
     ALSO("s3_access_key_id_file gs_access_key_id_file")},
    {"aws_secret_access_key_file", "EC2SecretAccessKey", set_string, WARNS(no_credential),
     ALSO("s3_secret_access_key_file gs_secret_access_key_file")},

    /* Resources and matching */
    {"image_size", "ImageSize", set_sizes, OBEYED},
    {"disk_usage", "DiskUsage", NULL, OBEYED},
    {"request_cpus", "RequestCpus", set_cpus, OBEYED},
    {"request_memory", "RequestMemory", set_memory, OBEYED},
    {"retry_request_memory", NULL, NULL, OBEYED},
    {"retry_request_memory_increase", NULL, NULL, OBEYED},
    {"retry_request_memory_max", NULL, NULL, OBEYED},
    {"request_disk", "RequestDisk", set_disk, OBEYED},
    {"retry_request_disk", NULL, NULL, OBEYED},
    {"retry_request_disk_increase", NULL, NULL, OBEYED},
    {"retry_request_disk_max", NULL, NULL, OBEYED},
    {"request_gpus", "RequestGPUs", set_gpus, OBEYED},
    {"require_gpus", "RequireGPUs", NULL, OBEYED},
    {"gpus_minimum_capability", "GPUsMinCapability", NULL, OBEYED},
    {"gpus_maximum_capability", "GPUsMaxCapability", NULL, OBEYED},
    {"gpus_minimum_memory", "GPUsMinMemory", NULL, OBEYED},
    {"gpus_minimum_runtime", "GPUsMinRuntime", NULL, OBEYED},
    {"cuda_version", "CUDAVersion", set_cuda_version, OBEYED},
    {"rank", NULL, set_rank, OBEYED, ALSO("preferences")},
    {"requirements", NULL, NULL, OBEYED}, /* read last of all, since it depends on the requests */
    {"job_machine_attrs", "JobMachineAttrs", set_machine_history, OBEYED},
    {"job_machine_attrs_history_length", "JobMachineAttrsHistoryLength", NULL, OBEYED},
    {"match_list_length", "LastMatchListLength", set_int, WARNS("only LastRemoteHost is kept")},
    {"keep_claim_idle", "KeepClaimIdle", set_expr, WARNS("a machine is free again as soon as the job ends")},
    {"next_job_start_delay", "NextJobStartDelay", set_expr, WARNS("the next job starts at once")},

    /* Stopping */
    {"job_lease_duration", "JobLeaseDuration", set_lease, OBEYED},
    {"kill_sig", "KillSig", set_signal, OBEYED},
    {"remove_kill_sig", "RemoveKillSig", set_signal, OBEYED},
    {"hold_kill_sig", "HoldKillSig", set_signal, OBEYED},
    {"job_max_vacate_time", "JobMaxVacateTime", set_expr, OBEYED},
    {"kill_sig_timeout", "KillSigTimeout", set_int, WARNS("job_max_vacate_time sets the wait")},
    {"want_graceful_removal", "WantGracefulRemoval", set_expr, OBEYED},

    /* Policy */
    {"periodic_hold", "PeriodicHold", set_expr, OBEYED},
    {"periodic_hold_reason", "PeriodicHoldReason", set_expr, OBEYED},
    {"periodic_hold_subcode", "PeriodicHoldSubCode", set_expr, OBEYED},
    {"periodic_release", "PeriodicRelease", set_expr, OBEYED},
    {"periodic_remove", "PeriodicRemove", set_expr, OBEYED},
    {"periodic_vacate", "PeriodicVacate", set_expr, OBEYED},
    {"on_exit_remove", "OnExitRemove", set_exit_policy, OBEYED},
    {"on_exit_hold", "OnExitHold", NULL, OBEYED},
    {"max_retries", "JobMaxRetries", NULL, OBEYED},
    {"retry_until", NULL, NULL, OBEYED},
    {"success_exit_code", "JobSuccessExitCode", NULL, OBEYED},
    {"on_exit_hold_reason", "OnExitHoldReason", set_expr, OBEYED},
    {"on_exit_hold_subcode", "OnExitHoldSubCode", set_expr, OBEYED},
    {"checkpoint_exit_code", "SuccessCheckpointExitCode", set_checkpoint, OBEYED},
    {"leave_in_queue", "LeaveJobInQueue", set_expr, OBEYED},
    {"allowed_job_duration", "AllowedJobDuration", set_expr, OBEYED},
    {"allowed_execute_duration", "AllowedExecuteDuration", set_expr, OBEYED},
    {"noop_job", "IsNoopJob", set_expr, WARNS_UNLESS(OFF, "the job runs; in a DAG, mark its node as NOOP")},
    {"noop_job_exit_code", "NoopJobExitCode", set_expr, WARNS("the job runs")},
    {"noop_job_exit_signal", "NoopJobExitSignal", set_expr, WARNS("the job runs")},
    {"deferral_time", "DeferralTime", set_deferral, OBEYED},
    {"deferral_window", "DeferralWindow", NULL, OBEYED, ALSO("cron_window")},
    {"deferral_prep_time", "DeferralPrepTime", NULL,
     WARNS_UNLESS("0", "the job takes a machine only when its time has come"), ALSO("cron_prep_time")},
    {"cron_minute", "CronMinute", NULL, OBEYED},
    {"cron_hour", "CronHour", NULL, OBEYED},
    {"cron_day_of_month", "CronDayOfMonth", NULL, OBEYED},
    {"cron_month", "CronMonth", NULL, OBEYED},
    {"cron_day_of_week", "CronDayOfWeek", NULL, OBEYED},

    /* Mail and logs */
    {"notification", "JobNotification", set_notification, OBEYED},
    {"notify_user", "NotifyUser", set_string, OBEYED},
    {"email_attributes", "EmailAttributes", set_list, OBEYED},
    {"log_xml", "UserLogUseXML", set_bool, OBEYED},
    {"submit_event_notes", "SubmitEventNotes", set_string, OBEYED},
    {"submit_event_user_notes", "SubmitEventUserNotes", set_string, OBEYED},
    {"submit_event_notes_attrs", "SubmitEventNotesAttrs", set_string, WARNS(plain_events)},
    {"job_ad_information_attrs", "JobAdInformationAttrs", set_string, WARNS(plain_events)},
    {"ulog_execute_attrs", "UserLogExecuteEventAttrs", set_string, WARNS(plain_events)},
    {"dagman_log", "DAGManNodesLog", set_path, OBEYED},
    {"dag_node_name", "DAGNodeName", set_string, OBEYED},
    {"dagman_job_id", "DAGManJobId", set_int, OBEYED},
    {"starter_log", "JobStarterLog", set_path, WARNS("only the worker's own log is written")},
    {"starter_debug", "JobStarterDebug", set_unquoted, WARNS("only the worker's own log is written")},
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

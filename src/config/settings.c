#include "config/settings.h"

#include <float.h>

#define MAX_MIB 1e12

/* docs/configuration.md has the same rows; a test compares the two. */
const Setting settings[] = {
    {"LOCAL_CONFIG_DIR", SETTING_LIST, FOR_ALL, "", .finds_files = true,
     .help = "folders whose files are read after the main one, in order of name"},
    {"LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", SETTING_STRING, FOR_ALL,
     "^[.#]|~$|\\.(pl|py|sh|rpmsave|rpmnew|dpkg-old|dpkg-dist|cfsaved)$", .finds_files = true,
     .help = "names to skip in those folders"},
    {"LOCAL_CONFIG_FILE", SETTING_LIST, FOR_ALL, "", .finds_files = true, .help = "files to read after those folders"},
    {"REQUIRE_LOCAL_CONFIG_FILE", SETTING_BOOL, FOR_ALL, "true", .finds_files = true,
     .help = "whether a missing local file is an error"},
    {"UID_DOMAIN", SETTING_STRING, FOR_ALL, "$(FULL_HOSTNAME)", .help = "the domain in submitters' names"},
    {"FILESYSTEM_DOMAIN", SETTING_STRING, FOR_ALL, "$(FULL_HOSTNAME)",
     .help = "machines with the same value see the same files"},
    {"ARCH", SETTING_STRING, FOR_ALL, "$(DETECTED_ARCH)",
     .help = "the machine's `Arch`, and the one that jobs ask for"},
    {"OPSYS", SETTING_STRING, FOR_ALL, "LINUX", .help = "the machine's `OpSys`, and the one that jobs ask for"},

    {"NUM_CPUS", SETTING_INT, FOR_WORKER, "$(DETECTED_CPUS)", .least = 1, .most = 1e6, .help = "cores to offer"},
    {"MEMORY", SETTING_INT, FOR_WORKER, "$(DETECTED_MEMORY)", .least = 1, .most = MAX_MIB,
     .help = "MiB of memory to offer"},
    {"RESERVED_MEMORY", SETTING_INT, FOR_WORKER, "0", .most = MAX_MIB, .help = "MiB of that to keep from jobs"},
    {"DISK", SETTING_INT, FOR_WORKER, "0", .most = MAX_MIB * 1000,
     .help = "KiB of disk to offer; 0 for what is free in `EXECUTE`"},
    {"RESERVED_DISK", SETTING_INT, FOR_WORKER, "0", .most = MAX_MIB, .help = "MiB of that to keep from jobs"},
    {"EXECUTE", SETTING_STRING, FOR_WORKER, "$(KUNTUR_HOME)/execute", .help = "the folder for jobs' scratch folders"},
    {"STARTD_ATTRS", SETTING_LIST, FOR_WORKER, "", .names_macros = true, .help = "macros to add to the machine's ad"},
    {"START", SETTING_EXPR, FOR_WORKER, "true", .help = "which jobs the machine accepts"},
    {"RANK", SETTING_EXPR, FOR_WORKER, "0", .help = "which jobs the machine prefers"},
    {"MachineMaxVacateTime", SETTING_EXPR, FOR_WORKER, "600",
     .help = "seconds that a job may take to exit before it is killed"},
    {"SLOT_WEIGHT", SETTING_EXPR, FOR_SERVER | FOR_WORKER, "Cpus",
     .help = "what a running job counts for in fair share"},

    {"PRIORITY_HALFLIFE", SETTING_REAL, FOR_SERVER, "86400", .least = 0.001, .most = DBL_MAX,
     .help = "seconds after which past usage counts half"},
    {"DEFAULT_PRIO_FACTOR", SETTING_REAL, FOR_SERVER, "1000", .least = 1, .most = DBL_MAX,
     .help = "a submitter's priority factor, unless `userprio` sets one"},
    {"NICE_USER_PRIO_FACTOR", SETTING_REAL, FOR_SERVER, "1e10", .least = 1, .most = DBL_MAX,
     .help = "the factor for `nice_user` jobs"},
    {"NEGOTIATOR_PRE_JOB_RANK", SETTING_EXPR, FOR_SERVER, "",
     .help = "orders machines before the job's `rank` does; unset, the machine's `RANK`"},
    {"NEGOTIATOR_POST_JOB_RANK", SETTING_EXPR, FOR_SERVER, "",
     .help = "orders machines that tie after the job's `rank`; unset, the tightest fit"},
    {"ENABLE_USERLOG_FSYNC", SETTING_BOOL, FOR_SERVER, "true", .help = "whether jobs' event logs are synced to disk"},
    {"MAX_JOBS_PER_SUBMISSION", SETTING_INT, FOR_SERVER | FOR_SUBMIT, "5000000", .least = 1, .most = INT_MAX,
     .help = "a larger submission is refused whole"},

    {"JOB_DEFAULT_REQUESTCPUS", SETTING_EXPR, FOR_SUBMIT, "1", .help = "`request_cpus` of a job that gives none"},
    {"JOB_DEFAULT_REQUESTMEMORY", SETTING_EXPR, FOR_SUBMIT, "128",
     .help = "`request_memory` of a job that gives none, in MiB"},
    {"JOB_DEFAULT_REQUESTDISK", SETTING_EXPR, FOR_SUBMIT, "MAX({1024, (TransferInputSizeMB+1) * 1.25}) * 1024",
     .help = "`request_disk` of a job that gives none, in KiB"},
    {"JOB_DEFAULT_LEASE_DURATION", SETTING_INT, FOR_SUBMIT, "2400", .most = INT_MAX,
     .help = "`job_lease_duration` of a job that gives none, in seconds"},
    {"SUBMIT_ATTRS", SETTING_LIST, FOR_SUBMIT, "", .names_macros = true, .help = "macros to add to every job's ad"},
    {"APPEND_REQUIREMENTS", SETTING_EXPR, FOR_SUBMIT, "", .help = "a clause to add to every job's `requirements`"},
    {"DEFAULT_RANK", SETTING_EXPR, FOR_SUBMIT, "", .help = "`rank` of a job that gives none"},
    {"SUBMIT_SKIP_FILECHECKS", SETTING_BOOL, FOR_SUBMIT, "true",
     .help = "whether to submit without checking that input and output files can be opened"},
    {"SUBMIT_PREVENT_MULTI_QUEUE", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether to refuse a second `queue` statement"},
    {0},
};

static const char *const subsystems[][3] = {
    [READER_TOOL] = {"TOOL"},
    [READER_SUBMIT] = {"SUBMIT"},
    [READER_SERVER] = {"SCHEDD", "NEGOTIATOR"},
    [READER_WORKER] = {"STARTD", "STARTER"},
};

const Setting *setting_find(const char *name)
{
    for (const Setting *setting = settings; setting->name; setting++) {
        if (g_ascii_strcasecmp(setting->name, name) == 0)
            return setting;
    }
    return NULL;
}

const char *const *reader_subsystems(Reader reader)
{
    return subsystems[reader];
}

bool reader_of_subsystem(const char *subsystem, Reader *reader)
{
    g_autofree char *upper = g_ascii_strup(subsystem, -1);

    for (size_t index = 0; index < G_N_ELEMENTS(subsystems); index++) {
        if (g_strv_contains(subsystems[index], upper)) {
            *reader = index;
            return true;
        }
    }
    return false;
}

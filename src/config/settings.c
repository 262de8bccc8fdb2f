#include "config/settings.h"

#include <float.h>

#define MAX_MIB 1e12
#define ABOVE_ZERO .least = 0.001, .most = DBL_MAX

/* Each of HTCondor's expressions over all jobs may be several, told apart by tags. */
// clang-format off
#define JOB_POLICY(name, meaning) \
    {name, SETTING_EXPR, FOR_SERVER, "", .help = (meaning)}, \
    {name "_REASON", SETTING_EXPR, FOR_SERVER, "", .help = "the reason to record when it applies"}, \
    {name "_SUBCODE", SETTING_EXPR, FOR_SERVER, "", .help = "the subcode to record then"}, \
    {name "_NAMES", SETTING_LIST, FOR_SERVER, "", .help = "the tags of further such expressions"}, \
    {name "_*", SETTING_EXPR, FOR_SERVER, "", .listed_in = name "_NAMES", .help = "a tag's expression"}, \
    {name "_*_REASON", SETTING_EXPR, FOR_SERVER, "", .listed_in = name "_NAMES", .help = "a tag's reason"}, \
    {name "_*_SUBCODE", SETTING_EXPR, FOR_SERVER, "", .listed_in = name "_NAMES", .help = "a tag's subcode"}
// clang-format on

/* The manual is made from these rows, in their order; run `make docs` after a change. */
const Setting settings[] = {
    {"LOCAL_CONFIG_DIR", SETTING_LIST, FOR_ALL, "", .finds_files = true,
     .help = "folders whose files are read after the main one, in order of name", .section = "Every program"},
    {"LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", SETTING_STRING, FOR_ALL,
     "^[.#]|~$|\\.(pl|py|sh|rpmsave|rpmnew|dpkg-old|dpkg-dist|cfsaved)$", .finds_files = true,
     .help = "names to skip in those folders"},
    {"LOCAL_CONFIG_FILE", SETTING_LIST, FOR_ALL, "", .finds_files = true, .help = "files to read after those folders"},
    {"REQUIRE_LOCAL_CONFIG_FILE", SETTING_BOOL, FOR_ALL, "true", .finds_files = true,
     .help = "whether a missing local file is an error"},
    {"UID_DOMAIN", SETTING_STRING, FOR_ALL, "$(FULL_HOSTNAME)", .help = "the domain in submitters' names"},
    {"FILESYSTEM_DOMAIN", SETTING_STRING, FOR_ALL, "$(FULL_HOSTNAME)",
     .help = "machines with the same value see the same files"},
    {"SERVER_LISTEN", SETTING_STRING, FOR_SERVER, "",
     .help = "`host:port` for [other machines](pools.md), read at start; unset, no port is open"},
    {"SERVER_ADDRESS", SETTING_STRING, FOR_SERVER, "", .help = "the `host[:port]` in new tokens, if it differs"},
    {"WEB_LISTEN", SETTING_STRING, FOR_SERVER, "",
     .help = "`host:port` for the dashboard, its [API and metrics](api.md); port 0 picks one; unset, they are off"},
    {"WEB_PUBLIC", SETTING_BOOL, FOR_SERVER, "false", .help = "whether they need no token"},
    {"ARCH", SETTING_STRING, FOR_ALL, "$(DETECTED_ARCH)",
     .help = "the machine's `Arch`, and the one that jobs ask for"},
    {"OPSYS", SETTING_STRING, FOR_ALL, "LINUX", .help = "the machine's `OpSys`, and the one that jobs ask for"},

    {"NUM_CPUS", SETTING_INT, FOR_WORKER, "$(DETECTED_CPUS)", .least = 1, .most = 1e6, .help = "cores to offer",
     .section = "The worker: what it offers"},
    {"MEMORY", SETTING_INT, FOR_WORKER, "$(DETECTED_MEMORY)", .least = 1, .most = MAX_MIB,
     .help = "MiB of memory to offer"},
    {"RESERVED_MEMORY", SETTING_INT, FOR_WORKER, "0", .most = MAX_MIB, .help = "MiB of that to keep from jobs"},
    {"DISK", SETTING_INT, FOR_WORKER, "0", .most = MAX_MIB * 1000,
     .help = "KiB of disk to offer; 0 for what is free in `EXECUTE`"},
    {"RESERVED_DISK", SETTING_INT, FOR_WORKER, "0", .most = MAX_MIB, .help = "MiB of that to keep from jobs"},
    {"MACHINE_RESOURCE_*", SETTING_STRING, FOR_WORKER, "", .listed_in = "MACHINE_RESOURCE_NAMES",
     .list_is_optional = true, .help = "a custom resource: a count, or its units' names"},
    {"MACHINE_RESOURCE_NAMES", SETTING_LIST, FOR_WORKER, "", .help = "the custom resources to offer; unset, all"},
    {"STARTD_ATTRS", SETTING_LIST, FOR_WORKER, "", .names_macros = true, .help = "macros to add to the machine's ad"},
    {"EXECUTE", SETTING_STRING, FOR_WORKER, "$(KUNTUR_HOME)/execute", .help = "the folder for jobs' scratch folders"},
    {"STARTD_DETECT_GPUS", SETTING_STRING, FOR_WORKER, "true",
     .help = "whether to look for GPUs; empty or `false` for no"},
    {"BASE_CGROUP", SETTING_STRING, FOR_WORKER, "kuntur",
     .help = "begins the name of the jobs' cgroup; empty for none"},
    {"CGROUP_MEMORY_LIMIT_POLICY", SETTING_STRING, FOR_WORKER, "hard", .choices = "hard soft custom none",
     .help = "a job's memory limit: `hard`, `soft`, `custom` or `none`"},
    {"CGROUP_HARD_MEMORY_LIMIT_EXPR", SETTING_EXPR, FOR_WORKER, "", .help = "the limit in MiB, under `custom`"},
    {"SINGULARITY", SETTING_STRING, FOR_WORKER, "apptainer", .help = "Apptainer's program; empty for none"},
    {"DOCKER", SETTING_STRING, FOR_WORKER, "docker", .help = "Docker's client; empty for none"},
    {"PODMAN", SETTING_STRING, FOR_WORKER, "podman", .help = "Podman's program; empty for none"},
    {"DOCKER_NETWORKS", SETTING_LIST, FOR_WORKER, "", .help = "further values for `docker_network_type`"},
    {"STARTER_JOB_ENVIRONMENT", SETTING_STRING, FOR_WORKER, "", .help = "variables to give every job"},

    {"START", SETTING_EXPR, FOR_WORKER, "true", .help = "which jobs the machine accepts",
     .section = "The worker: which jobs it runs, and for how long",
     .section_note = "In these expressions `MY` is the slot and `TARGET` is the job."},
    {"RANK", SETTING_EXPR, FOR_WORKER, "0", .help = "which jobs the machine prefers"},
    {"PREEMPT", SETTING_EXPR, FOR_WORKER, "", .help = "when the machine evicts a job"},
    {"WANT_HOLD", SETTING_EXPR, FOR_WORKER, "", .help = "when it puts a job on hold"},
    {"WANT_HOLD_REASON", SETTING_EXPR, FOR_WORKER, "", .help = "the `HoldReason` then"},
    {"WANT_HOLD_SUBCODE", SETTING_EXPR, FOR_WORKER, "", .help = "the `HoldReasonSubCode` then"},
    {"MAXJOBRETIREMENTTIME", SETTING_EXPR, FOR_WORKER, "0", .help = "seconds that a job may run before it is evicted"},
    {"MachineMaxVacateTime", SETTING_EXPR, FOR_WORKER, "600",
     .help = "seconds that a job may take to exit before it is killed"},
    {"STARTER_UPDATE_INTERVAL", SETTING_REAL, FOR_WORKER, "5", ABOVE_ZERO,
     .help = "seconds between looks at what a job uses"},

    {"SHARE_POLICY", SETTING_STRING, FOR_SERVER, "usage", .choices = "usage job_count",
     .help = "what orders submitters: `usage` or `job_count`", .section = "The server: who goes next, and where",
     .section_note = "[scheduling.md](scheduling.md) gives the rules, and [policies.md](policies.md) has recipes."},
    {"SUBMITTER_SORT_EXPR", SETTING_EXPR, FOR_SERVER, "", .help = "a key that replaces it; the smallest goes first"},
    {"SLOT_WEIGHT", SETTING_EXPR, FOR_SERVER | FOR_WORKER, "Cpus",
     .help = "what a running job counts for in fair share; as in HTCondor, its worker's value counts, and the server's "
             "only while that worker is away"},
    {"PRIORITY_HALFLIFE", SETTING_REAL, FOR_SERVER, "86400", ABOVE_ZERO,
     .help = "seconds after which past usage counts half"},
    {"DEFAULT_PRIO_FACTOR", SETTING_REAL, FOR_SERVER, "1000", .least = 1, .most = DBL_MAX,
     .help = "a submitter's priority factor, unless `userprio` sets one"},
    {"NICE_USER_PRIO_FACTOR", SETTING_REAL, FOR_SERVER, "1e10", .least = 1, .most = DBL_MAX,
     .help = "the factor for `nice_user` jobs"},
    {"NEGOTIATOR_PRE_JOB_RANK", SETTING_EXPR, FOR_SERVER, "",
     .help = "orders machines before the job's `rank` does; unset, the machine's `RANK`"},
    {"NEGOTIATOR_POST_JOB_RANK", SETTING_EXPR, FOR_SERVER, "",
     .help = "orders machines that tie after the job's `rank`; unset, the tightest fit"},

    {"JOB_COUNT_STEP", SETTING_REAL, FOR_SERVER, "0.2", .most = DBL_MAX,
     .help = "what each recent job takes off `JobCountPriority`", .section = "The server: floods of short jobs"},
    {"JOB_COUNT_WINDOW", SETTING_REAL, FOR_SERVER, "604800", ABOVE_ZERO, .help = "seconds for which a job is recent"},
    {"JOB_COUNT_THROTTLE", SETTING_REAL, FOR_SERVER, "", .least = -1e15, .most = 1e15,
     .help = "a job whose `JobCountPriority` is below this waits"},
    {"JOB_START_CHARGE", SETTING_REAL, FOR_SERVER, "0", .most = DBL_MAX,
     .help = "weight-seconds of usage that each start costs"},
    {"EXPRESS_MAX_DURATION", SETTING_REAL, FOR_SERVER, "", .most = DBL_MAX,
     .help = "a job whose `allowed_execute_duration` is at most this goes first"},
    {"EXPRESS_JOBS", SETTING_INT, FOR_SERVER, "3", .most = INT_MAX, .help = "such starts for each submitter"},
    {"EXPRESS_WINDOW", SETTING_REAL, FOR_SERVER, "3600", ABOVE_ZERO, .help = "seconds over which they are counted"},

    {"SUBMITTER_CEILING", SETTING_EXPR, FOR_SERVER, "", .help = "the weight that a submitter may use at once",
     .section = "The server: limits that make a job wait",
     .section_note = "Each `SUBMITTER_` setting is an expression over the submitter's ad; `undefined` is no limit."},
    {"SUBMITTER_MAX_RUNNING", SETTING_EXPR, FOR_SERVER, "", .help = "the jobs that a submitter may run at once"},
    {"SUBMITTER_START_RATE", SETTING_EXPR, FOR_SERVER, "", .help = "a submitter's starts in a second"},
    {"SUBMITTER_START_BURST", SETTING_EXPR, FOR_SERVER, "",
     .help = "starts that a submitter may save up; unset, one second's worth"},
    {"MAX_JOBS_RUNNING", SETTING_INT, FOR_SERVER, "", .most = INT_MAX,
     .help = "the jobs that the pool may run at once"},
    {"JOB_START_COUNT", SETTING_INT, FOR_SERVER, "1", .least = 1, .most = INT_MAX,
     .help = "the pool's starts in each `JOB_START_DELAY`"},
    {"JOB_START_DELAY", SETTING_REAL, FOR_SERVER, "0", .most = DBL_MAX,
     .help = "seconds between such bursts; 0 for no throttle"},
    {"*_LIMIT", SETTING_REAL, FOR_SERVER, "", .most = DBL_MAX, .help = "the units of a concurrency limit"},
    {"CONCURRENCY_LIMIT_DEFAULT", SETTING_REAL, FOR_SERVER, "2308032", .most = DBL_MAX,
     .help = "the units of a limit that is not set"},
    {"CONCURRENCY_LIMIT_DEFAULT_*", SETTING_REAL, FOR_SERVER, "", .most = DBL_MAX,
     .help = "the same for the limits `<set>.<name>` of one set"},
    {"START_LOCAL_UNIVERSE", SETTING_EXPR, FOR_SERVER, "TotalLocalJobsRunning < 200",
     .help = "when a local universe job may start"},
    {"START_SCHEDULER_UNIVERSE", SETTING_EXPR, FOR_SERVER, "TotalSchedulerJobsRunning < 500",
     .help = "when a scheduler universe job may start"},

    {"GROUP_NAMES", SETTING_LIST, FOR_SERVER, "", .help = "the accounting groups; a dot makes a subgroup",
     .section = "The server: groups"},
    {"GROUP_QUOTA_*", SETTING_REAL, FOR_SERVER, "", .most = DBL_MAX, .listed_in = "GROUP_NAMES",
     .help = "a group's quota, in weight"},
    {"GROUP_QUOTA_DYNAMIC_*", SETTING_REAL, FOR_SERVER, "", .most = 1, .listed_in = "GROUP_NAMES",
     .help = "its quota as a fraction of its parent's"},
    {"GROUP_ACCEPT_SURPLUS", SETTING_BOOL, FOR_SERVER, "false",
     .help = "whether groups may use the quota that their siblings leave"},
    {"GROUP_ACCEPT_SURPLUS_*", SETTING_BOOL, FOR_SERVER, "$(GROUP_ACCEPT_SURPLUS)", .listed_in = "GROUP_NAMES",
     .help = "the same for one group"},
    {"GROUP_AUTOREGROUP", SETTING_BOOL, FOR_SERVER, "false",
     .help = "whether groups' jobs also compete with those of no group"},
    {"GROUP_AUTOREGROUP_*", SETTING_BOOL, FOR_SERVER, "$(GROUP_AUTOREGROUP)", .listed_in = "GROUP_NAMES",
     .help = "the same for one group"},
    {"GROUP_PRIO_FACTOR_*", SETTING_REAL, FOR_SERVER, "", .least = 1, .most = DBL_MAX, .listed_in = "GROUP_NAMES",
     .help = "the priority factor of a group's submitters"},
    {"GROUP_SORT_EXPR", SETTING_EXPR, FOR_SERVER, "", .help = "orders groups; unset, the fraction of the quota in use"},
    {"NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION", SETTING_BOOL, FOR_SERVER, "true",
     .help = "whether quotas may add up to more than there is; if not, they are scaled down"},

    {"NEGOTIATOR_CONSIDER_PREEMPTION", SETTING_BOOL, FOR_SERVER, "true",
     .help = "whether machines' `RANK` and the next setting may evict jobs", .section = "The server: making room"},
    {"PREEMPTION_REQUIREMENTS", SETTING_EXPR, FOR_SERVER, "",
     .help = "when a job may evict that of a submitter with a worse priority"},
    {"PREEMPTION_RANK", SETTING_EXPR, FOR_SERVER, "", .help = "which job to evict; the highest goes first"},
    {"RESERVE_AFTER", SETTING_REAL, FOR_SERVER, "600", .most = DBL_MAX,
     .help = "seconds of being overtaken after which a job gets a machine reserved"},
    {"RESERVE_MACHINES", SETTING_INT, FOR_SERVER, "", .most = INT_MAX,
     .help = "machines reserved at once; unset, 2% of the pool and at least 1"},

    {"SERVICE_ACCOUNT", SETTING_STRING, FOR_SERVER, "kuntur", .help = "the account of a system pool's server",
     .section = "The server: what enters the queue"},
    {"QUEUE_SUPER_USERS", SETTING_LIST, FOR_SERVER, "", .help = "administrators besides root and the pool's account"},
    {"MAX_JOBS_PER_SUBMISSION", SETTING_INT, FOR_SERVER | FOR_SUBMIT, "5000000", .least = 1, .most = INT_MAX,
     .help = "a larger submission is refused whole; `submit` reads it too"},
    {"MAX_JOBS_PER_OWNER", SETTING_INT, FOR_SERVER, "", .most = INT_MAX,
     .help = "an account's jobs in the queue; more are refused"},
    {"SUBMITTER_MAX_JOBS", SETTING_EXPR, FOR_SERVER, "", .help = "a submitter's jobs in the queue; more are refused"},
    {"MAX_JOBS_SUBMITTED", SETTING_INT, FOR_SERVER, "", .most = INT_MAX,
     .help = "all jobs in the queue; more are refused"},
    {"JOB_TRANSFORM_NAMES", SETTING_LIST, FOR_SERVER, "", .help = "the transforms to apply to every job, in order"},
    {"JOB_TRANSFORM_*", SETTING_RAW, FOR_SERVER, "", .listed_in = "JOB_TRANSFORM_NAMES",
     .help = "a transform's statements"},
    {"SUBMIT_REQUIREMENT_NAMES", SETTING_LIST, FOR_SERVER, "", .help = "the requirements that every job must meet"},
    {"SUBMIT_REQUIREMENT_*", SETTING_EXPR, FOR_SERVER, "", .listed_in = "SUBMIT_REQUIREMENT_NAMES",
     .help = "a requirement"},
    {"SUBMIT_REQUIREMENT_*_REASON", SETTING_EXPR, FOR_SERVER, "", .listed_in = "SUBMIT_REQUIREMENT_NAMES",
     .help = "what to tell a user whose job fails it"},
    {"SUBMIT_REQUIREMENT_*_IS_WARNING", SETTING_BOOL, FOR_SERVER, "false", .listed_in = "SUBMIT_REQUIREMENT_NAMES",
     .help = "whether such a job is accepted all the same"},

    {"PERIODIC_EXPR_INTERVAL", SETTING_REAL, FOR_SERVER, "60", .most = DBL_MAX,
     .help = "seconds between evaluations of the periodic expressions; 0 for never",
     .section = "The server: rules for every job"},
    JOB_POLICY("SYSTEM_PERIODIC_HOLD", "when to hold a job"),
    JOB_POLICY("SYSTEM_PERIODIC_RELEASE", "when to release a held job"),
    JOB_POLICY("SYSTEM_PERIODIC_REMOVE", "when to remove a job"),
    JOB_POLICY("SYSTEM_PERIODIC_VACATE", "when to evict a running job"),
    JOB_POLICY("SYSTEM_ON_EXIT_HOLD", "whether to hold a job that has exited"),
    JOB_POLICY("SYSTEM_ON_EXIT_REMOVE", "whether a job that has exited may leave the queue"),
    {"SYSTEM_JOB_MACHINE_ATTRS", SETTING_LIST, FOR_SERVER, "Cpus, SlotWeight",
     .help = "machine attributes to record in every job that runs"},
    {"SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH", SETTING_INT, FOR_SERVER, "1", .most = 1000,
     .help = "for how many of its runs"},

    {"HISTORY_MAX_JOBS", SETTING_INT, FOR_SERVER, "2000000", .most = 1e15,
     .help = "finished jobs to remember; 0 for all", .section = "The server: history, logs and mail"},
    {"LOG_MAX_SIZE", SETTING_INT, FOR_SERVER | FOR_WORKER, "10000000", .most = 1e18,
     .help = "bytes at which `server.log` or `worker.log` in the home moves to `*.old`; 0 for never"},
    {"ENABLE_USERLOG_FSYNC", SETTING_BOOL, FOR_SERVER, "true", .help = "whether jobs' event logs are synced to disk"},
    {"DEFAULT_USERLOG_FORMAT_OPTIONS", SETTING_LIST, FOR_SERVER, "", .help = "the format of jobs' own event logs"},
    {"EVENT_LOG", SETTING_STRING, FOR_SERVER, "", .help = "a file for the events of all jobs"},
    {"EVENT_LOG_MAX_SIZE", SETTING_INT, FOR_SERVER, "1000000", .most = 1e18,
     .help = "bytes at which it is rotated; 0 for never"},
    {"EVENT_LOG_MAX_ROTATIONS", SETTING_INT, FOR_SERVER, "1", .most = 1e6,
     .help = "old files to keep; 0 for no rotation"},
    {"EVENT_LOG_FORMAT_OPTIONS", SETTING_LIST, FOR_SERVER, "", .help = "its format"},
    {"EVENT_LOG_USE_XML", SETTING_BOOL, FOR_SERVER, "false", .help = "whether it is in XML"},
    {"EVENT_LOG_FSYNC", SETTING_BOOL, FOR_SERVER, "false", .help = "whether it is synced to disk"},
    {"MAIL", SETTING_STRING, FOR_SERVER, "/usr/bin/mail", .help = "the program that sends notifications"},
    {"EMAIL_DOMAIN", SETTING_STRING, FOR_SERVER, "",
     .help = "the domain of an address that has none; unset, `UID_DOMAIN`"},

    {"JOB_DEFAULT_REQUESTCPUS", SETTING_EXPR, FOR_SUBMIT, "1", .help = "`request_cpus` of a job that gives none",
     .section = "Submission"},
    {"JOB_DEFAULT_REQUESTMEMORY", SETTING_EXPR, FOR_SUBMIT, "128",
     .help = "`request_memory` of a job that gives none, in MiB"},
    {"JOB_DEFAULT_REQUESTDISK", SETTING_EXPR, FOR_SUBMIT, "MAX({1024, (TransferInputSizeMB+1) * 1.25}) * 1024",
     .help = "`request_disk` of a job that gives none, in KiB"},
    {"JOB_DEFAULT_LEASE_DURATION", SETTING_INT, FOR_SUBMIT, "2400", .most = INT_MAX,
     .help = "`job_lease_duration` of a job that gives none, in seconds"},
    {"JOB_DEFAULT_NOTIFICATION", SETTING_STRING, FOR_SUBMIT, "NEVER", .choices = "never always complete error start",
     .help = "`notification` of a job that gives none"},
    {"SUBMIT_ATTRS", SETTING_LIST, FOR_SUBMIT, "", .names_macros = true, .help = "macros to add to every job's ad"},
    {"APPEND_REQUIREMENTS", SETTING_EXPR, FOR_SUBMIT, "", .help = "a clause to add to every job's `requirements`"},
    {"RUN_OUTPUT_DIR", SETTING_STRING, FOR_SUBMIT, "",
     .help = "a shared folder through which `kuntur run` gets its jobs' output; unset, the user's home"},
    {"DEFAULT_RANK", SETTING_EXPR, FOR_SUBMIT, "", .help = "`rank` of a job that gives none"},
    {"SUBMIT_SKIP_FILECHECKS", SETTING_BOOL, FOR_SUBMIT, "true",
     .help = "whether to submit without checking that input and output files can be opened"},
    {"SUBMIT_PREVENT_MULTI_QUEUE", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether to refuse a second `queue` statement"},

    {"DAGMAN_CONFIG_FILE", SETTING_STRING, FOR_SUBMIT, "",
     .help = "a file of settings for a DAG that names none of its own", .section = "DAG files",
     .section_note = "A DAG's [`CONFIG` file](dags.md#settings) overrides these."},
    {"DAGMAN_AUTO_RESCUE", SETTING_BOOL, FOR_SUBMIT, "true", .help = "whether a DAG starts from its last rescue file"},
    {"DAGMAN_MAX_RESCUE_NUM", SETTING_INT, FOR_SUBMIT, "100", .most = 999,
     .help = "the highest number of a rescue file; 0 to write none"},
    {"DAGMAN_RESET_RETRIES_UPON_RESCUE", SETTING_BOOL, FOR_SUBMIT, "true",
     .help = "whether a rescued node has all its retries again"},
    {"DAGMAN_DEFAULT_APPEND_VARS", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether plain `VARS` override the submit file"},
    {"DAGMAN_ALLOW_ANY_NODE_NAME_CHARACTERS", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether a node's name may hold a `+`"},
    {"DAGMAN_MUNGE_NODE_NAMES", SETTING_BOOL, FOR_SUBMIT, "true",
     .help = "whether the nodes of several DAG files get the file's number"},
    {"DAGMAN_INSERT_SUB_FILE", SETTING_STRING, FOR_SUBMIT, "",
     .help = "a file of lines to add to each `DAG.condor.sub`"},
    {"DAGMAN_MANAGER_JOB_APPEND_GETENV", SETTING_STRING, FOR_SUBMIT, "",
     .help = "more variables for the DAG's own job; `true` for all"},
    {"DAGMAN_ON_EXIT_REMOVE", SETTING_STRING, FOR_SUBMIT, "",
     .help = "when the DAG's own job has ended; unset, on exit codes 0 to 2"},

    {"DAGMAN_MAX_JOBS_SUBMITTED", SETTING_INT, FOR_SUBMIT, "0", .most = INT_MAX,
     .help = "nodes of a DAG with jobs in the queue at once, as `-maxjobs`; 0 for no limit",
     .section = "A running DAG"},
    {"DAGMAN_MAX_JOBS_IDLE", SETTING_INT, FOR_SUBMIT, "1000", .most = INT_MAX,
     .help = "idle and held jobs at which a DAG stops submitting, as `-maxidle`"},
    {"DAGMAN_MAX_PRE_SCRIPTS", SETTING_INT, FOR_SUBMIT, "20", .most = INT_MAX,
     .help = "PRE scripts at once, as `-maxpre`"},
    {"DAGMAN_MAX_POST_SCRIPTS", SETTING_INT, FOR_SUBMIT, "20", .most = INT_MAX,
     .help = "POST scripts at once, as `-maxpost`"},
    {"DAGMAN_MAX_HOLD_SCRIPTS", SETTING_INT, FOR_SUBMIT, "20", .most = INT_MAX,
     .help = "HOLD scripts at once, as `-maxhold`"},
    {"DAGMAN_MAX_SUBMIT_ATTEMPTS", SETTING_INT, FOR_SUBMIT, "6", .least = 1, .most = 16,
     .help = "tries for a node that the server refuses, 1, 2, 4... seconds apart"},
    {"DAGMAN_SUBMIT_DELAY", SETTING_INT, FOR_SUBMIT, "0", .most = INT_MAX,
     .help = "seconds between two nodes' submissions"},
    {"DAGMAN_MAX_JOB_HOLDS", SETTING_INT, FOR_SUBMIT, "100", .most = INT_MAX,
     .help = "holds after which a node's jobs are removed; 0 for no limit"},
    {"DAGMAN_NODE_JOB_FAILURE_TOLERANCE", SETTING_INT, FOR_SUBMIT, "0", .most = INT_MAX,
     .help = "how many of a node's jobs may fail before it does"},
    {"DAGMAN_REMOVE_JOB_LIST_ON_FAILURE", SETTING_BOOL, FOR_SUBMIT, "true",
     .help = "whether its other jobs are then removed"},
    {"DAGMAN_ALWAYS_RUN_POST", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether a POST script runs after a failed PRE script"},
    {"DAGMAN_SUBMIT_DEPTH_FIRST", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether the node that became ready last goes first"},
    {"DAGMAN_RETRY_NODE_FIRST", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether a node that is retried goes before others of its priority"},
    {"DAGMAN_SUPPRESS_JOB_LOGS", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether to ignore the `log` of nodes' descriptions"},
    {"DAGMAN_SUPPRESS_NOTIFICATION", SETTING_BOOL, FOR_SUBMIT, "false",
     .help = "whether to ignore their `notification`"},
    {"DAGMAN_INHERIT_ATTRS", SETTING_LIST, FOR_SUBMIT, "",
     .help = "attributes of the DAG's job to copy to its nodes' jobs"},
    {"DAGMAN_DEFAULT_NODE_LOG", SETTING_STRING, FOR_SUBMIT, "@(DAG_DIR)/@(DAG_FILE).nodes.log",
     .help = "the event log that a DAG follows"},
    {"DAGMAN_VERBOSITY", SETTING_INT, FOR_SUBMIT, "3", .most = INT_MAX,
     .help = "below 3, `DAG.dagman.out` has no lines on single nodes, as with `-debug`"},
    {0},
};

static const char *const subsystems[][3] = {
    [READER_TOOL] = {"TOOL"},
    [READER_SUBMIT] = {"SUBMIT"},
    [READER_SERVER] = {"SCHEDD", "NEGOTIATOR"},
    [READER_WORKER] = {"STARTD", "STARTER"},
};

bool setting_is_for(const Setting *setting, Reader reader)
{
    return setting && setting->readers & 1U << reader;
}

bool setting_is_family(const Setting *setting)
{
    return strchr(setting->name, '*');
}

/* The length of what stands for the family's star in the name; 0 if the name is no member. */
static size_t measure_member(const Setting *family, const char *name)
{
    const char *star = strchr(family->name, '*');
    size_t length = strlen(name), fixed = strlen(family->name) - 1;

    if (!star || length <= fixed || g_ascii_strncasecmp(name, family->name, star - family->name) != 0)
        return 0;
    return g_ascii_strcasecmp(name + length - strlen(star + 1), star + 1) == 0 ? length - fixed : 0;
}

char *setting_member(const Setting *family, const char *name)
{
    return g_strndup(name + strcspn(family->name, "*"), measure_member(family, name));
}

/* A few of HTCondor's other settings look like members of a family. */
static bool is_lookalike(const char *name)
{
    static const char *const starts[] = {"GROUP_QUOTA_MAX_ALLOCATION_ROUNDS", "GROUP_QUOTA_ROUND_ROBIN_RATE",
                                         "MACHINE_RESOURCE_INVENTORY_"};

    for (size_t index = 0; index < G_N_ELEMENTS(starts); index++) {
        if (g_ascii_strncasecmp(name, starts[index], strlen(starts[index])) == 0)
            return true;
    }
    return false;
}

const Setting *setting_find(const char *name)
{
    const Setting *best = NULL;

    for (const Setting *setting = settings; setting->name; setting++) {
        if (g_ascii_strcasecmp(setting->name, name) == 0)
            return setting;
        if (measure_member(setting, name) && (!best || strlen(setting->name) > strlen(best->name)))
            best = setting;
    }
    return is_lookalike(name) ? NULL : best;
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

Scoped setting_scope(const char *name)
{
    const char *dot = strchr(name, '.');
    g_autofree char *prefix = dot ? g_strndup(name, dot - name) : NULL;
    Scoped scoped = {.bare = name};

    scoped.has_prefix = prefix && reader_of_subsystem(prefix, &scoped.reader);
    if (scoped.has_prefix)
        scoped.bare = dot + 1;
    return scoped;
}

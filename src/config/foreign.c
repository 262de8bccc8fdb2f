#include "config/foreign.h"

#include <glib.h>

/* The first row that covers a name gives the reason. Names are in upper case, with a blank between two. */
static const struct {
    const char *reason, *names;
} kinds[] = {
    {"preemption always takes what it needs of a partitionable slot", "ALLOW_PSLOT_PREEMPTION"},
    {"a job starts as soon as there is room for it, so there is no negotiation cycle to tune",
     "NEGOTIATOR_*INTERVAL NEGOTIATOR_CYCLE_DELAY NEGOTIATOR_MAX_TIME_* NEGOTIATOR_PREFETCH_* NEGOTIATOR_MATCHLIST_* "
     "NEGOTIATOR_RESOURCE_REQUEST_* NEGOTIATOR_UPDATE_* NEGOTIATE_ALL_JOBS_IN_CLUSTER SCHEDD_INTERVAL* "
     "SCHEDD_MIN_INTERVAL *_SEND_RESCHEDULE *SIGNIFICANT_ATTRIBUTES* USE_RESOURCE_REQUEST_COUNTS "
     "GROUP_QUOTA_MAX_ALLOCATION_ROUNDS GROUP_QUOTA_ROUND_ROBIN_RATE"},
    {"nothing stays claimed: each job's cores and memory are handed out afresh when it ends",
     "CLAIM_RECYCLING_CONSIDER_LIMITS CLAIM_* *_CLAIM_TIME* SHADOW_WORKLIFE MATCH_TIMEOUT "
     "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION"},
    {"NEGOTIATOR_POST_JOB_RANK decides between filling machines and spreading jobs", "NEGOTIATOR_DEPTH_FIRST"},
    {"SLOT_WEIGHT always applies", "*_USE_SLOT_WEIGHT* SCHEDD_SLOT_WEIGHT NEGOTIATOR_USE_WEIGHTED_DEMAND"},
    {"a machine is one partitionable slot, sized by NUM_CPUS, MEMORY and DISK",
     "NUM_SLOTS* SLOT_TYPE_* SLOT?_* SLOT??_* SLOTS_* MAX_SLOT_TYPES CONSUMPTION_* STARTD_SLOT_ATTRS "
     "COUNT_HYPERTHREAD_CPUS MAX_NUM_CPUS"},
    {"a job gets what it requests; a job transform can round a request up", "*MODIFY_REQUEST_EXPR*"},
    {"a machine is reserved for a wide job that waits, so none is drained in advance; see RESERVE_AFTER", "DEFRAG*"},
    {"no script is run to find resources; GPUs are detected, and others named in MACHINE_RESOURCE_<name>",
     "MACHINE_RESOURCE_INVENTORY_* GPU_* ENVIRONMENT_FOR_* ENVIRONMENT_VALUE_FOR_*"},
    {"a machine has no owner at its keyboard and suspends no job by itself; PREEMPT and WANT_HOLD end a job",
     "WANT_SUSPEND* SUSPEND CONTINUE IS_OWNER KBDD* CONSOLE_DEVICES KEYBOARD_CPUS *BACKFILL*"},
    {"an evicted job is always asked to exit, and killed after MachineMaxVacateTime",
     "WANT_VACATE* KILL KILLING_TIMEOUT GRACEFULLY_REMOVE_JOBS"},
    {"an administrator writes a job transform or a submit requirement for this",
     "APPEND_RANK* APPEND_REQ_* DEFAULT_RANK_* *IMMUTABLE_JOB_ATTRS *PROTECTED_JOB_ATTRS"},
    {"this is its old name; use STARTD_ATTRS or SUBMIT_ATTRS", "STARTD_EXPRS SUBMIT_EXPRS"},
    {"a pool has one server, and sends no job to another pool or batch system",
     "*FLOCK* JOB_ROUTER* GRIDMANAGER* *GAHP* BLAHPD_* ANNEX_* REMOTE_PRIO_FACTOR CONDOR_VIEW_* HAD HAD_* HA_* "
     "REPLICATION*"},
    {"Kuntur does not use HTCondor's authentication or its lists of who may do what",
     "SEC_* ALLOW_* DENY_* HOSTALLOW_* HOSTDENY_* AUTH_* GSI_* KERBEROS_* SCITOKENS_* CERTIFICATE_* TRUST_* "
     "SOFT_UID_DOMAIN QUEUE_SUPER_USER_MAY_IMPERSONATE QUEUE_ALL_USERS_TRUSTED "
     "CREDD* CREDMON_* DELEGATE_* CONDOR_IDS "
     "SEC_IMPERSONATION_TOKEN_LIMITS SEC_TOKEN_REQUEST_LIMITS FS_* USER_MAPFILE SETTABLE_ATTRS* ENABLE_RUNTIME_CONFIG "
     "ENABLE_PERSISTENT_CONFIG"},
    {"Kuntur does not use HTCondor's addresses, ports or connection brokers; see SERVER_LISTEN",
     "CONDOR_HOST COLLECTOR_HOST SCHEDD_HOST *NETWORK_* BIND_ALL_INTERFACES *SHARED_PORT* CCB_* *LOWPORT *HIGHPORT "
     "*_IPV4 *_IPV6 NO_DNS DEFAULT_DOMAIN_NAME HOST_ALIAS WANT_UDP_COMMAND_SOCKET TCP_* *_WITH_TCP *_ADDRESS_FILE"},
    {"the server and each worker write one log, to standard error or, after `kuntur start`, in KUNTUR_HOME; "
     "LOG_MAX_SIZE bounds it",
     "LOG *_LOG *_DEBUG *_LOG_ON_OPEN LOG_TO_SYSLOG LOGS_USE_TIMESTAMP DEBUG_TIME_FORMAT"},
    {"the queue, the history and the priorities are in one database in KUNTUR_HOME; HISTORY_MAX_JOBS bounds it",
     "LOCAL_DIR SPOOL LOCK RUN HISTORY* *_HISTORY *_HISTORY_* *ACCOUNTANT_* QUEUE_CLEAN_INTERVAL"},
    {"Kuntur is one program, whose server and workers are started by `kuntur start`, `server` and `worker`",
     "DAEMON_LIST DC_DAEMON_LIST MASTER MASTER_* COLLECTOR COLLECTOR_* NEGOTIATOR SCHEDD STARTD STARTER SHADOW "
     "SHADOW_* PREEN PREEN_* *PROCD* RELEASE_DIR BIN SBIN LIB LIBEXEC INCLUDE SHUTDOWN_* CONDOR_ADMIN"},
    {"a worker tells the server of each change as it happens",
     "UPDATE_INTERVAL UPDATE_OFFSET POLLING_INTERVAL ALIVE_INTERVAL CLASSAD_LIFETIME"},
    {"Kuntur runs no benchmarks, cron jobs or hooks", "RUNBENCHMARKS BENCHMARKS_* *_CRON_* *_HOOK_* USER_JOB_WRAPPER"},
    {"a job's cgroup has only a memory limit and a CPU weight, and it gets no private mounts",
     "*CGROUP* MOUNT_* LVM_* USE_PID_NAMESPACES ASSIGN_CPU_AFFINITY STARTD_ENFORCE_DISK_LIMITS"},
    {"a container gets the job's own image and folders, with fixed options", "DOCKER_* SINGULARITY_* CONTAINER_*"},
    {"Kuntur does not have this universe", "JAVA* VM_* XEN_* *MPI_* DEDICATEDSCHEDULER DEDICATED_SCHEDULER_*"},
    {"Kuntur does not have this monitoring daemon", "GANGLIA* METRICD* ADSTASH* ROOSTER* HIBERNAT* STATISTICS_*"},
    {"mail goes through the program that MAIL names", "SENDMAIL SMTP_SERVER MAIL_FROM"},
    {"a DAG submits a node as soon as it is ready, so there is no cycle to tune",
     "DAGMAN_*_INTERVAL DAGMAN_AGGRESSIVE_SUBMIT DAGMAN_HOLD_CLAIM_TIME"},
    {"a DAG submits and removes its nodes itself", "DAGMAN_USE_DIRECT_SUBMIT DAGMAN_CONDOR_*_EXE"},
    {"it is one of HTCondor's settings that Kuntur lacks",
     "NEGOTIATOR_* SCHEDD_* STARTD_* STARTER_* DAGMAN_* CONDOR_Q_* CLASSAD_* PERIODIC_* MAX_PERIODIC_EXPR_INTERVAL "
     "MAX_CONCURRENT_* MAX_TRANSFER_* FILE_TRANSFER_* FILETRANSFER_* EVENT_LOG_* ENABLE_* JOB_RENICE_INCREMENT "
     "RESERVED_SWAP SUBMIT_* SYSTEM_* DEFAULT_UNIVERSE DEFAULT_JOB_MAX_RETRIES USE_NFS CREATE_CORE_FILES "
     "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER JOB_INHERITS_STARTER_ENVIRONMENT"},
};

const char *foreign_reason(const char *name, bool by_pattern)
{
    g_autofree char *upper = g_ascii_strup(name, -1);

    for (size_t index = 0; index < G_N_ELEMENTS(kinds); index++) {
        g_auto(GStrv) names = g_strsplit(kinds[index].names, " ", -1);
        for (char **known = names; *known; known++) {
            if (by_pattern ? g_pattern_match_simple(*known, upper) : g_str_equal(*known, upper))
                return kinds[index].reason;
        }
    }
    return NULL;
}

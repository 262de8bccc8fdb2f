#include "dag/dagman.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/version.h"
#include "classad/eval.h"
#include "dag/debug_log.h"
#include "dag/dot.h"
#include "dag/driver.h"
#include "dag/recovery.h"
#include "dag/snapshots.h"
#include "job/attr.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* Before an exit for want of a server, which would otherwise start the job again as fast as it can. */
enum { PAUSE_MILLISECONDS = 1000 };

typedef struct {
    DagDriver driver;
    char *nodes_log;
    LogbookPast past;
    DagMetrics metrics;
} Dagman;

static void dagman_clear(Dagman *dagman)
{
    DagDriver *driver = &dagman->driver;

    g_clear_pointer(&driver->submitter, node_submitter_free);
    g_clear_pointer(&driver->scripts, scripts_free);
    g_clear_pointer(&driver->engine, engine_free);
    g_clear_pointer(&driver->jobstate, jobstate_free);
    g_clear_pointer(&driver->known_ends, g_array_unref);
    g_clear_pointer(&driver->log, nodes_log_free);
    g_clear_pointer(&driver->logbook, logbook_free);
    g_clear_pointer(&driver->loop, event_base_free);
    g_clear_pointer(&driver->dag, dag_free);
    g_clear_pointer(&driver->config, config_free);
    own_job_clear(&driver->own);
    fd_close(&driver->signals);
    g_free(driver->halt_file);
    g_free(dagman->past.dag.records);
    g_free(dagman->nodes_log);
    debug_log_close();
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dagman, dagman_clear)

static Fd catch_signals(void)
{
    const int numbers[] = {SIGTERM, SIGINT, SIGUSR1, SIGCHLD};
    sigset_t caught;

    sigemptyset(&caught);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&caught, numbers[i]);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void greet(const OwnJob *own)
{
    debug_log(DEBUG_ALWAYS, "******************************************************");
    debug_log(DEBUG_ALWAYS, "** condor_scheduniv_exec.%d.%d (CONDOR_DAGMAN) STARTING UP", own->id.cluster,
              own->id.proc);
    debug_log(DEBUG_ALWAYS, "** %s", CONDOR_VERSION_STRING);
    debug_log(DEBUG_ALWAYS, "** PID = %d", getpid());
    debug_log(DEBUG_ALWAYS, "******************************************************");
}

/* Reading the DAG */

static int flag_or_setting(int flag, const Config *config, const char *name)
{
    return flag == DAG_UNSET ? (int)config_int(config, name) : flag;
}

static DagPolicy policy_of(const DagOptions *options, const Config *config)
{
    return (DagPolicy){
        .max_jobs = flag_or_setting(options->max_jobs, config, "DAGMAN_MAX_JOBS_SUBMITTED"),
        .max_idle = flag_or_setting(options->max_idle, config, "DAGMAN_MAX_JOBS_IDLE"),
        .max_scripts = {flag_or_setting(options->max_pre, config, "DAGMAN_MAX_PRE_SCRIPTS"),
                        flag_or_setting(options->max_post, config, "DAGMAN_MAX_POST_SCRIPTS"),
                        flag_or_setting(options->max_hold, config, "DAGMAN_MAX_HOLD_SCRIPTS")},
        .max_holds = (int)config_int(config, "DAGMAN_MAX_JOB_HOLDS"),
        .submit_attempts = (int)config_int(config, "DAGMAN_MAX_SUBMIT_ATTEMPTS"),
        .submit_delay = (int)config_int(config, "DAGMAN_SUBMIT_DELAY"),
        .tolerance = (int)config_int(config, "DAGMAN_NODE_JOB_FAILURE_TOLERANCE"),
        .fails_fast = config_bool(config, "DAGMAN_REMOVE_JOB_LIST_ON_FAILURE"),
        .always_runs_post = options->always_run_post == DAG_UNSET ? config_bool(config, "DAGMAN_ALWAYS_RUN_POST")
                                                                  : options->always_run_post,
        .depth_first = config_bool(config, "DAGMAN_SUBMIT_DEPTH_FIRST"),
        .retries_first = config_bool(config, "DAGMAN_RETRY_NODE_FIRST"),
        .all_noop = options->dry_run,
    };
}

static char *nodes_log_path(const DagDriver *driver)
{
    const char *first = driver->options->dag_files->pdata[0];
    g_autofree char *folder = g_path_get_dirname(first);
    g_autofree char *file = g_path_get_basename(first);
    g_autofree char *cluster = g_strdup_printf("%d", driver->own.id.cluster);
    g_autofree char *here = getcwd(NULL, 0);
    g_autoptr(GString) path = g_string_new(config_string(driver->config, "DAGMAN_DEFAULT_NODE_LOG"));
    const char *const macros[][2] = {{"@(DAG_DIR)", folder},
                                     {"@(DAG_FILE)", file},
                                     {"@(CLUSTER)", cluster},
                                     {"@(OWNER)", g_get_user_name()},
                                     {"@(NODE_NAME)", ad_get_string(driver->own.ad, ATTR(DAGNodeName), "undef")}};

    for (size_t i = 0; i < G_N_ELEMENTS(macros); i++)
        g_string_replace(path, macros[i][0], macros[i][1], 0);
    if (g_path_is_absolute(path->str))
        return g_strdup(path->str);
    return g_build_filename(here ? here : ".", path->str + (g_str_has_prefix(path->str, "./") ? 2 : 0), NULL);
}

static bool read_rescue(Dagman *dagman, GError **error)
{
    const DagDriver *driver = &dagman->driver;
    g_autofree char *path = NULL;

    if (!rescue_choose(driver->options, driver->config, &path, error))
        return false;
    if (!path)
        return true;

    const char *suffix = g_strrstr(path, ".rescue");
    dagman->metrics.rescue_number = suffix ? (int)g_ascii_strtoll(suffix + strlen(".rescue"), NULL, 10) : 0;
    debug_log(DEBUG_ALWAYS, "USING RESCUE DAG %s", path);
    return rescue_read(driver->dag, path, error);
}

static bool read_dag(Dagman *dagman, GError **error)
{
    DagDriver *driver = &dagman->driver;
    const DagOptions *options = driver->options;

    if (!(driver->config = dag_config_load(options, error)))
        return false;
    debug_log_set_level(flag_or_setting(options->debug_level, driver->config, "DAGMAN_VERBOSITY"));
    driver->own.nodes_log = dagman->nodes_log = nodes_log_path(driver);
    debug_log(DEBUG_ALWAYS, "Default node log file is: <%s>", dagman->nodes_log);
    debug_log(DEBUG_ALWAYS, "Parsing %u dagfiles", options->dag_files->len);
    for (guint i = 0; i < options->dag_files->len; i++)
        debug_log(DEBUG_ALWAYS, "Parsing %s ...", (const char *)options->dag_files->pdata[i]);
    if (!(driver->dag = dag_read(options, driver->config, error)) || !read_rescue(dagman, error))
        return false;
    for (guint i = 0; i < driver->dag->warnings->len; i++)
        debug_log(DEBUG_ALWAYS, "Warning: %s", (const char *)driver->dag->warnings->pdata[i]);
    debug_log(DEBUG_ALWAYS, "Dag contains %u total nodes", driver->dag->nodes->len);
    return true;
}

/* Beginning */

static bool open_files(Dagman *dagman, GError **error)
{
    DagDriver *driver = &dagman->driver;
    const DagOptions *options = driver->options;
    g_autofree char *lock = dag_lock_name(options);
    g_autofree char *job = own_job_identity(&driver->own);
    bool starts_over =
        !options->recovery && (options->force || options->rescue_from || options->rescue_file || options->save_file);

    if (!(driver->logbook = logbook_open(lock, driver->dag, job, starts_over, &dagman->past, error)))
        return false;

    bool is_new = !dagman->past.exists && !options->recovery;
    if (is_new && options->rescue_from && !rescue_put_aside(options, options->rescue_from, error))
        return false;
    return (driver->log = nodes_log_open(driver->loop, dagman->nodes_log, is_new, error)) &&
           (driver->jobstate = jobstate_open(driver->dag->jobstate_log, error));
}

/* Pegasus passes over what is between the two lines, so the events that it has yet to see come after them. */
static bool recover(Dagman *dagman, GError **error)
{
    DagDriver *driver = &dagman->driver;
    NodeRecord **records = &dagman->past.dag.records;

    debug_log(DEBUG_ALWAYS, "Running in RECOVERY mode... >>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>");
    jobstate_note(driver->jobstate, "RECOVERY_STARTED");
    if (!*records && !(*records = recovery_read_log(driver->dag, dagman->nodes_log, error)))
        return false;
    if (!(driver->known_ends = recovery_settle(&driver->own, driver->dag, dagman->nodes_log, *records, error)))
        return false;
    driver->events_seen_before = dagman->past.events_seen;
    jobstate_note(driver->jobstate, "RECOVERY_FINISHED");
    debug_log(DEBUG_ALWAYS, "    ...done with RECOVERY mode <<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<");
    return true;
}

static bool begin(Dagman *dagman, GError **error)
{
    DagDriver *driver = &dagman->driver;
    DagPolicy policy = policy_of(driver->options, driver->config);

    jobstate_note(driver->jobstate, "DAGMAN_STARTED %d.%d", driver->own.id.cluster, driver->own.id.proc);
    if ((dagman->past.exists || driver->options->recovery) && !recover(dagman, error))
        return false;
    driver->engine = engine_new(driver->dag, &policy, driver_listen, driver);

    NodeSetting setting = {driver->options, driver->config, &driver->own, engine_tally(driver->engine),
                           dagman->nodes_log};
    driver->submitter = node_submitter_new(&setting, &driver->own, driver->engine, driver->logbook);
    driver->scripts = scripts_new(driver->engine, driver->own.id.cluster);
    driver->views = (Views){driver->dag, driver->options, driver->engine, .own = &driver->own};
    driver->halt_file = dag_file_name(driver->options, ".halt");
    engine_begin(driver->engine, &dagman->past.dag);
    g_clear_pointer(&dagman->past.dag.records, g_free);
    return views_renew_all(&driver->views, false, error);
}

/* Ending */

/* The logbook may go only when the job's ad says that there is nothing left to run. */
static bool finish(Dagman *dagman, GError **error)
{
    DagDriver *driver = &dagman->driver;
    int exit_code = engine_tally(driver->engine)->exit_code;
    GError *fault = NULL;

    if (exit_code == DAG_EXIT_OK)
        debug_log(DEBUG_ALWAYS, "All jobs Completed!");
    dagman->metrics.id = driver->own.id.cluster;
    dagman->metrics.parent_id = (int)ad_get_int(driver->own.ad, ATTR(DAGManJobId), 0);
    snapshot_metrics(driver->dag, driver->options, driver->engine, &dagman->metrics, &fault);
    debug_log_warning(&fault);
    if (!views_renew_all(&driver->views, true, error) || !own_job_conclude(&driver->own, exit_code, error))
        return false;
    logbook_delete(driver->logbook);
    return true;
}

static int deliver_exit_again(const DagDriver *driver)
{
    g_autofree char *lock = dag_lock_name(driver->options);

    debug_log(DEBUG_ALWAYS, "The DAG had ended before the server could hear of it");
    if (!lock_holder(lock))
        unlink(lock);
    return own_job_undelivered_exit(&driver->own);
}

static bool write_picture(const Dag *dag, GError **error)
{
    g_autoptr(DagEngine) engine = engine_new(dag, &(DagPolicy){0}, NULL, NULL);
    DagProgress progress = snapshot_progress(engine);

    if (!dag->dot.file)
        return fail(error, "-dot needs a DOT line in the DAG file, to name the file to write");
    return dag_write_dot(dag, &progress, &(unsigned){0}, error);
}

/* -1 on error. */
static int run(Dagman *dagman, GError **error)
{
    DagDriver *driver = &dagman->driver;

    if (own_job_undelivered_exit(&driver->own) >= 0)
        return deliver_exit_again(driver);
    if (!read_dag(dagman, error))
        return -1;
    if (driver->options->dot_only)
        return write_picture(driver->dag, error) ? DAG_EXIT_OK : -1;
    if (!open_files(dagman, error) || !begin(dagman, error) || !driver_run(driver, error))
        return -1;
    if (driver->state == DRIVER_STOPPED)
        return DAG_EXIT_RESTART;
    return finish(dagman, error) ? engine_tally(driver->engine)->exit_code : -1;
}

int dagman_run(const DagOptions *options, GError **error)
{
    g_auto(Dagman) dagman = {.driver = {options, .loop = event_base_new(), .signals = catch_signals()},
                             .metrics.start_time = clock_wall()};
    DagDriver *driver = &dagman.driver;
    g_autofree char *debug_file = dag_debug_log_name(options);

    if (!debug_log_open(debug_file, error) || !own_job_init(&driver->own, options, error))
        return DAG_EXIT_FAILED;
    greet(&driver->own);

    int exit_code = run(&dagman, error);
    if (exit_code < 0) {
        debug_log(DEBUG_ALWAYS, "ERROR: %s", (*error)->message);
        exit_code = driver->own.is_cut_off ? DAG_EXIT_RESTART : DAG_EXIT_FAILED;
    }
    if (driver->own.is_cut_off && driver->own.id.cluster)
        poll(&(struct pollfd){driver->signals, POLLIN, 0}, 1, PAUSE_MILLISECONDS);
    if (driver->jobstate)
        jobstate_note(driver->jobstate, "DAGMAN_FINISHED %d", exit_code);
    debug_log(DEBUG_ALWAYS, "**** condor_scheduniv_exec.%d.%d (condor_DAGMAN) pid %d EXITING WITH STATUS %d",
              driver->own.id.cluster, driver->own.id.proc, getpid(), exit_code);
    return exit_code;
}

#include "dag/driver.h"
#include "base/clock.h"
#include "dag/debug_log.h"
#include "dag/snapshots.h"

#include <math.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { LONGEST_SLEEP = 86400 };

static void write_save_point(const DagDriver *driver, const DagNode *node)
{
    DagProgress progress = snapshot_progress(driver->engine);
    GError *fault = NULL;
    g_autofree char *path = save_point_write(driver->dag, driver->options, node, &progress, &fault);

    if (path)
        debug_log(DEBUG_NODES, "Wrote save point file %s for node %s", path, node->name);
    debug_log_warning(&fault);
}

void driver_listen(const DagNews *news, void *data)
{
    DagDriver *driver = data;

    if (news->kind == NEWS_RECORD)
        logbook_note_node(driver->logbook, news->run);
    else if (news->kind == NEWS_ENDING)
        logbook_note_ending(driver->logbook, engine_tally(driver->engine));
    else if (news->kind == NEWS_FIRST_START && news->run->node->save_file)
        write_save_point(driver, news->run->node);
    debug_log_news(news);
    jobstate_news(driver->jobstate, news);
    views_note_change(&driver->views);
}

/* The logbook goes last: a line that a crash has a later process repeat is better than one that it never writes. */
static bool record(DagDriver *driver, GError **error)
{
    debug_log_flush();
    jobstate_flush(driver->jobstate);
    return logbook_write(driver->logbook, false, error);
}

/* What has happened */

static bool take_signal(DagDriver *driver, unsigned number, GError **error)
{
    bool is_removed = false;

    if (number == SIGCHLD)
        return true;
    debug_log(DEBUG_ALWAYS, "Received SIG%s", sigabbrev_np((int)number));
    if (number == SIGUSR1 && !own_job_is_removed(&driver->own, &is_removed, error))
        return false;
    if (is_removed)
        engine_stop(driver->engine, DAG_REMOVED, DAG_EXIT_REMOVED);
    else
        driver->state = DRIVER_STOPPED;
    return true;
}

static bool take_signals(DagDriver *driver, GError **error)
{
    for (struct signalfd_siginfo info; read(driver->signals, &info, sizeof info) > 0;) {
        if (!take_signal(driver, info.ssi_signo, error))
            return false;
    }
    return true;
}

static bool take_events(DagDriver *driver, GError **error)
{
    GError *fault = NULL;

    for (NodeEvent event; nodes_log_next(driver->log, &event, &fault);) {
        event.is_replayed = ++driver->events <= driver->events_seen_before;
        if (event.event == EVENT_EDITED)
            views_note_change(&driver->views); /* a renewal of the job's ad brings its limits */
        else
            engine_job_event(driver->engine, &event);
    }
    logbook_note_events(driver->logbook, driver->events);
    for (guint i = 0; driver->known_ends && i < driver->known_ends->len; i++)
        engine_job_event(driver->engine, &g_array_index(driver->known_ends, NodeEvent, i));
    g_clear_pointer(&driver->known_ends, g_array_unref);
    if (fault)
        g_propagate_error(error, fault);
    return !fault;
}

/* A new halt file matters only when something else has happened, but its deletion is an event in itself. */
static void look_for_halt(DagDriver *driver)
{
    nodes_log_watch_too(driver->log, driver->halt_file);

    bool is_halted = access(driver->halt_file, F_OK) == 0;

    if (is_halted != driver->is_halted)
        debug_log(DEBUG_ALWAYS, is_halted ? "DAG is halted because halt file %s exists" : "Halt file %s is gone",
                  driver->halt_file);
    driver->is_halted = is_halted;
    engine_halt(driver->engine, is_halted);
}

static bool look_at_provisioner(DagDriver *driver, GError **error)
{
    const NodeRun *provisioner = engine_awaited_provisioner(driver->engine);
    bool is_ready = false;

    if (!provisioner)
        return true;
    if (!own_job_is_provisioned(&driver->own, provisioner->now.cluster, &is_ready, error))
        return false;
    if (is_ready)
        engine_provisioned(driver->engine);
    return true;
}

/* Orders */

/* Those that go to the server, gathered so that each kind costs one exchange. */
typedef struct {
    GArray *removals;       /* of JobId */
    GPtrArray *submissions; /* of NodeRun */
} Bundle;

static void bundle_clear(Bundle *bundle)
{
    g_array_unref(bundle->removals);
    g_ptr_array_unref(bundle->submissions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bundle, bundle_clear)

static void write_rescue(const DagDriver *driver, bool replaces)
{
    DagProgress progress = snapshot_progress(driver->engine);
    GError *fault = NULL;
    g_autofree char *path = rescue_write(driver->dag, driver->options, driver->config, &progress, replaces, &fault);

    debug_log_failures(driver->dag, driver->engine);
    debug_log(DEBUG_ALWAYS, "Aborting DAG...");
    if (path)
        debug_log(DEBUG_ALWAYS, "Writing Rescue DAG to %s...", path);
    debug_log_warning(&fault);
}

static bool carry_out(DagDriver *driver, const DagOrder *order, const Bundle *bundle, GError **error)
{
    switch (order->kind) {
    case DAG_RUN_SCRIPT:
        if (!record(driver, error))
            return false;
        scripts_start(driver->scripts, order->run, order->script);
        break;
    case DAG_SUBMIT:
        g_ptr_array_add(bundle->submissions, order->run);
        break;
    case DAG_REMOVE:
        g_array_append_vals(bundle->removals, &(JobId){order->cluster, WHOLE_CLUSTER}, 1);
        break;
    case DAG_WIND_UP:
        scripts_kill_abandoned(driver->scripts);
        break;
    case DAG_RESCUE:
    case DAG_RESCUE_AGAIN:
        write_rescue(driver, order->kind == DAG_RESCUE_AGAIN);
        break;
    case DAG_EXIT:
        driver->state = DRIVER_FINISHED;
        break;
    }
    return true;
}

static const char *removal_reason(const DagTally *tally)
{
    if (!tally->is_ending)
        return "Node Error: too many of the DAG node's jobs have failed or been held.";
    if (tally->status == DAG_REMOVED)
        return "DAG Removed: User removed scheduler job from queue.";
    return tally->exit_code ? "DAG Abort: DAG is exiting and writing rescue file." : "DAG Complete: DAG is exiting.";
}

/* Sets *has_submitted, after which there may be further orders at once. */
static bool take_orders(DagDriver *driver, bool *has_submitted, GError **error)
{
    g_auto(Bundle) bundle = {g_array_new(FALSE, FALSE, sizeof(JobId)), g_ptr_array_new()};
    DagOrder order;

    while (bundle.submissions->len < SUBMITTER_LANES && engine_next_order(driver->engine, clock_boot(), &order)) {
        if (!carry_out(driver, &order, &bundle, error))
            return false;
    }
    *has_submitted = bundle.submissions->len;
    return record(driver, error) &&
           own_job_remove(&driver->own, bundle.removals, removal_reason(engine_tally(driver->engine)), error) &&
           (!*has_submitted || node_submitter_send(driver->submitter, bundle.submissions, error));
}

/* The loop */

/* A stop comes before all else, since the scripts that die of it have not failed. */
static bool take_turn(DagDriver *driver, bool *may_sleep, GError **error)
{
    bool has_submitted = false;

    if (!take_signals(driver, error))
        return false;
    if (driver->state == DRIVER_STOPPED)
        return true;
    scripts_reap(driver->scripts);
    if (!take_events(driver, error) || !look_at_provisioner(driver, error))
        return false;
    look_for_halt(driver);
    if (!take_orders(driver, &has_submitted, error))
        return false;

    /* A renewal comes soon after the last submission of a burst, and may bring new limits. */
    bool renews = driver->state == DRIVER_RUNNING && views_wake_time(&driver->views) <= clock_boot();
    *may_sleep = !has_submitted && !renews;
    if (!renews)
        return true;
    node_submitter_rest(driver->submitter);
    return views_renew(&driver->views, error);
}

static double seconds_to_sleep(const DagDriver *driver)
{
    double wake = fmin(engine_wake_time(driver->engine), views_wake_time(&driver->views));

    return fmin(wake - clock_boot(), LONGEST_SLEEP);
}

/* Each turn looks at everything, so it is enough that there be one. */
static void on_wake(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

bool driver_run(DagDriver *driver, GError **error)
{
    struct event *wake = event_new(driver->loop, driver->signals, EV_READ, on_wake, NULL);
    bool succeeded;

    for (bool may_sleep = false;
         (succeeded = take_turn(driver, &may_sleep, error)) && driver->state == DRIVER_RUNNING;) {
        timer_set(wake, seconds_to_sleep(driver));
        event_base_loop(driver->loop, may_sleep ? EVLOOP_ONCE : EVLOOP_NONBLOCK);
    }
    event_free(wake);
    return succeeded && record(driver, error);
}

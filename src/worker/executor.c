#include "worker/executor.h"
#include "base/clock.h"
#include "base/log.h"
#include "proc/keeper.h"
#include "proc/scratch.h"
#include "worker/results.h"
#include "worker/tail.h"
#include "worker/tenancy.h"

#include <math.h>
#include <unistd.h>

/* When this many keepers in a row each die within so many seconds, another would too. */
enum { MOST_BRIEF_KEEPERS = 10, BRIEF_LIFE = 1 };

struct Executor {
    ExecutorSetting setting;
    Runs *runs;
    Keeper *keeper; /* NULL once it has failed or is closed */
    double keeper_since;
    int brief_keepers;
    double beat; /* of the latest renewal, for the next keeper */
    Errands *errands;
    Couriers *couriers;
    Pilot *pilot;
};

static void tell_server(void *owner, const Message *message)
{
    const Executor *executor = owner;

    executor->setting.handlers->tell(executor->setting.owner, message);
}

static void tell_progress(const Executor *executor)
{
    executor->setting.handlers->progressed(executor->setting.owner);
}

/* The keeper's side. */

static void start_run(void *owner, int64_t run, const Program *program, double lease)
{
    Executor *executor = owner;

    if (executor->pilot)
        pilot_note_start(executor->pilot, lease);
    keeper_start(executor->keeper, run, program, lease);
}

static void stop_run(void *executor, int64_t run, int signal_number, double grace)
{
    keeper_stop(((Executor *)executor)->keeper, run, signal_number, grace);
}

static void freeze_run(void *executor, int64_t run, bool frozen)
{
    keeper_freeze(((Executor *)executor)->keeper, run, frozen);
}

static void on_run_started(void *executor, int64_t run)
{
    runs_react(((Executor *)executor)->runs, run, &(LifeEvent){.type = KEEPER_STARTED});
}

static void on_run_measured(void *executor, int64_t run, const RunEnd *use)
{
    runs_react(((Executor *)executor)->runs, run, &(LifeEvent){KEEPER_MEASURED, .end = use});
}

static void on_run_froze(void *executor, int64_t run, bool frozen, unsigned count)
{
    runs_react(((Executor *)executor)->runs, run, &(LifeEvent){KEEPER_FROZE, .frozen = frozen, .count = count});
}

static void take_end(void *executor, int64_t run, const RunEnd *end)
{
    runs_react(((Executor *)executor)->runs, run, &(LifeEvent){KEEPER_ENDED, .end = end});
    tell_progress(executor);
}

static void on_run_ended(void *owner, int64_t run, const RunEnd *end)
{
    Executor *executor = owner;

    if (executor->pilot)
        pilot_take_end(executor->pilot, run, end);
    else
        take_end(executor, run, end);
}

static bool hire_keeper(Executor *executor, GError **error);

static bool replace_keeper(Executor *executor, bool jobs_are_dead, GError **error)
{
    if (!jobs_are_dead)
        return fail(error, "some processes of jobs outlive SIGKILL; start this worker again when they are gone");
    RunEnd end = {.message = "The process that kept the job on its worker died"};
    runs_react_all(executor->runs, &(LifeEvent){KEEPER_LOST, .end = &end});
    errands_settle(executor->errands);
    executor->brief_keepers = clock_boot() - executor->keeper_since < BRIEF_LIFE ? executor->brief_keepers + 1 : 0;
    if (executor->brief_keepers == MOST_BRIEF_KEEPERS)
        return fail(error, "the process that keeps the jobs dies as soon as it starts; see the lines above");
    return hire_keeper(executor, error);
}

static void on_keeper_lost(void *owner, bool jobs_are_dead)
{
    Executor *executor = owner;
    GError *error = NULL;

    log_warning("the process that keeps the jobs died, so they were killed");
    g_clear_pointer(&executor->keeper, keeper_free);
    if (replace_keeper(executor, jobs_are_dead, &error))
        tell_progress(executor);
    else
        executor->setting.handlers->failed(executor->setting.owner, error);
}

/* No run has a use for what is in the scratch folders by now. */
static bool hire_keeper(Executor *executor, GError **error)
{
    static const KeeperHandlers handlers = {{on_run_started, on_run_ended, on_run_measured, on_run_froze},
                                            on_keeper_lost};
    g_autoptr(GError) leftover = NULL;

    machine_clear_leftovers(executor->setting.survey);
    if (!scratch_empty(executor->setting.folder->scratch_root, &leftover))
        log_warning("%s", leftover->message);
    executor->keeper =
        keeper_new(executor->setting.loop, executor->setting.folder->jobs_lock, &handlers, executor, error);
    executor->keeper_since = clock_boot();
    if (!executor->keeper)
        return false;
    keeper_renew(executor->keeper, executor->beat);
    executor_follow_terms(executor);
    return true;
}

/* The couriers' side. */

static void send_courier(void *executor, int64_t run, Sandbox *sandbox, Trip trip)
{
    couriers_send(((Executor *)executor)->couriers, run, sandbox, trip);
}

static void dismiss_courier(void *executor, int64_t run, Sandbox *sandbox, const char *scratch)
{
    couriers_dismiss(((Executor *)executor)->couriers, run, sandbox, scratch);
}

static void on_courier_returned(void *executor, int64_t run, const SandboxResult *result)
{
    runs_react(((Executor *)executor)->runs, run, &(LifeEvent){COURIER_RETURNS, .result = result});
    tell_progress(executor);
}

/* The owner's side. */

Executor *executor_new(const ExecutorSetting *setting, GError **error)
{
    static const LifeDriver driver = {start_run, stop_run, freeze_run, send_courier, dismiss_courier, tell_server};
    g_autofree Executor *executor = g_memdup2(&(Executor){*setting, .beat = -INFINITY}, sizeof(Executor));

    if (!hire_keeper(executor, error))
        return NULL;

    g_autoptr(GPtrArray) inherited = results_take(setting->folder->results);
    executor->errands = errands_new(setting->loop);
    executor->couriers = couriers_new(setting->loop, executor->errands, on_courier_returned, executor);
    executor->runs = runs_new(setting->terms, setting->folder->scratch_root, &driver, executor);
    executor->pilot = pilot_begin(setting->loop, take_end, executor);
    if (setting->folder->has_tenants)
        runs_take_tenants(executor->runs, tenancy_serves_root());
    runs_import(executor->runs, inherited);
    return g_steal_pointer(&executor);
}

void executor_close(Executor *executor)
{
    g_autoptr(GPtrArray) undelivered = runs_export(executor->runs);

    results_save(executor->setting.folder->results, undelivered);
    g_clear_pointer(&executor->keeper, keeper_free);
}

/* The pilot goes first: an end that it holds back could otherwise come when the runs are gone. */
void executor_free(Executor *executor)
{
    g_clear_pointer(&executor->pilot, pilot_free);
    runs_free(executor->runs);
    couriers_free(executor->couriers);
    errands_free(executor->errands);
    rmdir(executor->setting.folder->scratch_root);
    g_free(executor);
}

Runs *executor_runs(const Executor *executor)
{
    return executor->runs;
}

Pilot *executor_pilot(const Executor *executor)
{
    return executor->pilot;
}

void executor_renew(Executor *executor, double beat)
{
    executor->beat = fmax(executor->beat, beat);
    keeper_renew(executor->keeper, beat);
}

void executor_rouse(Executor *executor)
{
    keeper_rouse(executor->keeper);
}

void executor_follow_terms(Executor *executor)
{
    keeper_measure_every(executor->keeper, executor->setting.terms->sample_interval);
}

void executor_tail(Executor *executor, const Message *request)
{
    const Login *login = NULL;
    g_autofree char *path = runs_tail_path(executor->runs, request, &login);

    tail_answer(executor->errands, request, path, login, tell_server, executor);
}

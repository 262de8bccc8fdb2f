#include "server/local.h"
#include "base/clock.h"
#include "base/home.h"
#include "base/log.h"
#include "base/self.h"
#include "job/attr.h"
#include "server/spawner.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* The jobs that could not start are looked at again when the numbers change, and otherwise this often. */
static const double RETRY_SECONDS = 1;

/* `kuntur stop` stops the workers before the server, which should not start this one again meanwhile. */
static const double RESPAWN_SECONDS = 2;

struct LocalUniverse {
    const Rulebook *rulebook;
    Queue *queue;
    RunTable *runs;
    Fleet *fleet;
    GPid worker;       /* 0 if there is none */
    double next_spawn; /* by clock_boot */
    double next_look;
    int waiting; /* as of the last dispatch */
    guint running;
};

LocalUniverse *local_universe_new(const Rulebook *rulebook, Queue *queue, RunTable *runs, Fleet *fleet)
{
    LocalUniverse *local = g_new(LocalUniverse, 1);

    *local = (LocalUniverse){rulebook, queue, runs, fleet, .worker = 0};
    return local;
}

void local_universe_free(LocalUniverse *local)
{
    g_free(local);
}

static void stop_with_parent(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void keep_worker(LocalUniverse *local)
{
    const char *words[] = {"worker", "--name", local_worker_name(), NULL};
    g_autoptr(GError) error = NULL;

    local->next_spawn = clock_boot() + RETRY_SECONDS;
    if (spawner_is_present()) {
        spawner_start_local_worker();
        return;
    }
    if (local->worker && waitpid(local->worker, NULL, WNOHANG) == 0)
        return;

    /* A system pool may have started since this one, and changed the default. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "KUNTUR_HOME", home_directory(), TRUE);
    local->worker = self_spawn(words, environment, stop_with_parent, -1, -1, &error);
    if (!local->worker)
        log_warning("cannot start the worker for local jobs: %s", error->message);
}

static bool is_scheduler_job(const Job *job)
{
    return ad_get_int(job->ad, ATTR(JobUniverse), 0) == JOB_UNIVERSE_SCHEDULER;
}

static void count(Ad *server, const Job *job)
{
    Name total = is_scheduler_job(job) ? ATTR(TotalSchedulerJobsRunning) : ATTR(TotalLocalJobsRunning);

    ad_set_int(server, total, ad_get_int(server, total, 0) + 1);
}

static Ad *describe_server(const Host *host)
{
    Ad *server = ad_new(host->ad);

    ad_set_int(server, ATTR(TotalLocalJobsRunning), 0);
    ad_set_int(server, ATTR(TotalSchedulerJobsRunning), 0);
    for (guint i = 0; i < host->slots->len; i++) {
        const Run *run = host->slots->pdata[i];
        if (run)
            count(server, run->job);
    }
    return server;
}

static bool is_ready(const Job *job, const Ad *server)
{
    const Expr *requirements = ad_lookup(job->ad, ATTR(Requirements));

    return ad_get_real(job->ad, ATTR(DeferralTime), 0) <= clock_wall() &&
           (!requirements || expr_holds(requirements, job->ad, server, NULL));
}

static void start_jobs(LocalUniverse *local, Host *host)
{
    g_autoptr(Ad) server = describe_server(host);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const Expr *const gates[] = {config_expr(local->rulebook->config, "START_LOCAL_UNIVERSE"),
                                 config_expr(local->rulebook->config, "START_SCHEDULER_UNIVERSE")};

    for (GTreeNode *node = g_tree_node_first(queue_local_jobs(local->queue)); node; node = g_tree_node_next(node)) {
        Job *job = g_tree_node_key(node);
        if (expr_holds(gates[is_scheduler_job(job)], server, job->ad, NULL) && is_ready(job, server)) {
            g_ptr_array_add(chosen, job);
            count(server, job);
        }
    }
    for (guint i = 0; i < chosen->len; i++)
        run_start(local->runs, chosen->pdata[i], host, &(Resources){0});
}

void local_universe_dispatch(LocalUniverse *local)
{
    GTree *jobs = queue_local_jobs(local->queue);
    guint running;
    Host *host = fleet_local_host(local->fleet, &running);
    double now = clock_boot();

    if (!host) {
        /* Runs of an earlier worker are over only when a new one joins without them. */
        if ((running || g_tree_nnodes(jobs)) && now >= local->next_spawn)
            keep_worker(local);
        local->next_look = 0;
        return;
    }
    local->next_spawn = now + RESPAWN_SECONDS;
    if (g_tree_nnodes(jobs) &&
        (local->waiting != g_tree_nnodes(jobs) || local->running != running || now >= local->next_look)) {
        start_jobs(local, host);
        local->next_look = now + RETRY_SECONDS;
    }
    local->waiting = g_tree_nnodes(jobs);
    local->running = host->run_count;
}

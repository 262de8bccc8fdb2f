#include "server/sweep.h"
#include "base/clock.h"

/* A round through a long queue takes at most a fifth of the loop's time, and delays no turn by much. */
static const double SLICE_SECONDS = 0.0005, REST_SECONDS = 0.002;

struct Sweep {
    const Rulebook *rulebook;
    Queue *queue;
    RunTable *runs;
    struct event *timer;
    JobId next;
};

static void judge(Sweep *sweep, Job *job)
{
    int64_t now = (int64_t)clock_wall();
    g_auto(Order) order = {0};

    if (job->dormant || job->leaving)
        return;
    if (job_missed_deferral(job->ad, now, &order) ||
        job_rules_periodic(sweep->rulebook->job_rules, job->ad, now, &order))
        run_table_act(sweep->runs, job, &order);
    else
        queue_review(sweep->queue, job);
}

static void wait_for(Sweep *sweep, double seconds)
{
    struct timeval delay = clock_delay(seconds);

    evtimer_add(sweep->timer, &delay);
}

static void wait_for_next_round(Sweep *sweep)
{
    double interval = config_real(sweep->rulebook->config, "PERIODIC_EXPR_INTERVAL");

    sweep->next = (JobId){0};
    if (interval > 0)
        wait_for(sweep, interval);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Sweep *sweep = data;
    double deadline = clock_boot() + SLICE_SECONDS;

    for (Job *job; (job = table_first_from(queue_table(sweep->queue), sweep->next));) {
        sweep->next = job_id_after(job->id);
        judge(sweep, job);
        if (clock_boot() > deadline) {
            wait_for(sweep, REST_SECONDS);
            return;
        }
    }
    wait_for_next_round(sweep);
}

Sweep *sweep_new(struct event_base *loop, const Rulebook *rulebook, Queue *queue, RunTable *runs)
{
    Sweep *sweep = g_new(Sweep, 1);

    *sweep = (Sweep){rulebook, queue, runs, evtimer_new(loop, on_timer, sweep), {0}};
    wait_for_next_round(sweep);
    return sweep;
}

void sweep_free(Sweep *sweep)
{
    event_free(sweep->timer);
    g_free(sweep);
}

void sweep_restart(Sweep *sweep)
{
    sweep->next = (JobId){0};
    wait_for(sweep, 0);
}

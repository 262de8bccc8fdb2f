#include "server/periodic.h"
#include "base/clock.h"

/* A round through a long queue takes at most a fifth of the loop's time, and delays no turn by much. */
static const double SLICE_SECONDS = 0.0005, REST_SECONDS = 0.002;

struct Periodic {
    const Rulebook *rulebook;
    Queue *queue;
    RunTable *runs;
    struct event *timer;
    JobId next;
};

static void judge(Periodic *periodic, Job *job)
{
    int64_t now = (int64_t)clock_wall();
    g_auto(Order) order = {0};

    if (job->dormant || job->leaving)
        return;
    if (job_missed_deferral(job->ad, now, &order) ||
        job_rules_periodic(periodic->rulebook->job_rules, job->ad, now, &order))
        run_table_act(periodic->runs, job, &order);
    else
        queue_review(periodic->queue, job);
}

static void wait_for_next_round(Periodic *periodic)
{
    double interval = config_real(periodic->rulebook->config, "PERIODIC_EXPR_INTERVAL");

    periodic->next = (JobId){0};
    if (interval > 0)
        timer_set(periodic->timer, interval);
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Periodic *periodic = data;
    double deadline = clock_boot() + SLICE_SECONDS;

    for (Job *job; (job = table_first_from(queue_table(periodic->queue), periodic->next));) {
        periodic->next = job_id_after(job->id);
        judge(periodic, job);
        if (clock_boot() > deadline) {
            timer_set(periodic->timer, REST_SECONDS);
            return;
        }
    }
    wait_for_next_round(periodic);
}

Periodic *periodic_new(struct event_base *loop, const Rulebook *rulebook, Queue *queue, RunTable *runs)
{
    Periodic *periodic = g_new(Periodic, 1);

    *periodic = (Periodic){rulebook, queue, runs, evtimer_new(loop, on_timer, periodic), {0}};
    wait_for_next_round(periodic);
    return periodic;
}

void periodic_free(Periodic *periodic)
{
    event_free(periodic->timer);
    g_free(periodic);
}

void periodic_restart(Periodic *periodic)
{
    periodic->next = (JobId){0};
    timer_set(periodic->timer, 0);
}

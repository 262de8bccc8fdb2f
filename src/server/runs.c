#include "server/runs.h"
#include "base/clock.h"
#include "job/attr.h"
#include "job/meter.h"
#include "store/load.h"

#include <math.h>

static const char RUN_COUNTER[] = "last run";

enum {
    DEFAULT_LEASE = 2400,
    LONGEST_TIMER = 86400,
    REPORT_SECONDS = 1, /* for a worker that has just joined to tell what has happened meanwhile */
};

struct RunTable {
    struct event_base *loop;
    Journal *journal;
    Queue *queue;
    GHashTable *runs; /* a set of Run, by id */
    int64_t last_id;
};

static void run_free(void *item)
{
    Run *run = item;

    g_clear_pointer(&run->deadline, event_free);
    g_free(run);
}

RunTable *run_table_new(struct event_base *loop, Journal *journal, Queue *queue)
{
    RunTable *table = g_new(RunTable, 1);

    *table = (RunTable){loop, journal, queue, g_hash_table_new_full(g_int64_hash, g_int64_equal, run_free, NULL), 0};
    return table;
}

void run_table_free(RunTable *table)
{
    g_hash_table_unref(table->runs);
    g_free(table);
}

/* A store that is new, or restored from a backup, must not hand out the ids that a worker remembers from another. */
bool run_table_load(RunTable *table, Store *store, GError **error)
{
    if (!store_load_counter(store, RUN_COUNTER, &table->last_id, error))
        return false;
    table->last_id = MAX(table->last_id, g_get_real_time());
    return true;
}

Run *run_find(const RunTable *table, int64_t id)
{
    return g_hash_table_lookup(table->runs, &id);
}

/* Limits on a run's duration */

static void watch_deadline(Run *run, double not_before);

static void on_deadline(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Run *run = data;
    g_auto(Order) order = {0};

    if (!run->host->peer)
        return; /* the job may have ended in time; its worker's return sets the timer again */
    if (job_is_overdue(run->job->ad, (int64_t)clock_wall(), &order))
        run_table_act(run->table, run->job, &order);
    else
        watch_deadline(run, 0);
}

/* `not_before` is in seconds from now. */
static void watch_deadline(Run *run, double not_before)
{
    int64_t deadline = job_deadline(run->job->ad);

    if (deadline == INT64_MAX || !job_allows(run->job->ad, ACTION_HOLD) || job_is_stopping(run->job->ad))
        return;
    if (!run->deadline)
        run->deadline = evtimer_new(run->table->loop, on_deadline, run);

    timer_set(run->deadline, CLAMP((double)deadline + 1 - clock_wall(), not_before, LONGEST_TIMER));
}

/* Beginning and ending */

static Run *add_run(RunTable *table, Job *job, Host *host, guint slot)
{
    Run *run = g_new(Run, 1);
    int64_t asked = ad_get_int(job->ad, ATTR(JobLeaseDuration), 0);
    int64_t lease = asked > 0 ? asked : DEFAULT_LEASE; /* every run needs one */

    *run = (Run){job_run(job->ad), table, job, host, slot, .lease = CLAMP(lease, SHORTEST_LEASE, INT32_MAX)};
    g_ptr_array_set_size(host->slots, (int)MAX(slot, host->slots->len));
    host->slots->pdata[slot - 1] = run;
    host->run_count++;
    g_hash_table_add(table->runs, run);
    watch_deadline(run, 0);
    return run;
}

static void end_run(Run *run, const RunEnd *end)
{
    queue_end_run(run->table->queue, run->job, end);
    run->host->slots->pdata[run->slot - 1] = NULL;
    run->host->run_count--;
    g_hash_table_remove(run->table->runs, run);
}

static guint free_slot(const Host *host)
{
    guint index = host->slots->len;

    if (host->run_count < host->slots->len)
        g_ptr_array_find(host->slots, NULL, &index);
    return index + 1;
}

void run_start(RunTable *table, Job *job, Host *host, const Resources *grant)
{
    g_auto(Order) hold = {0};

    if (job_missed_deferral(job->ad, (int64_t)clock_wall(), &hold)) {
        queue_act(table->queue, job, &hold);
        return;
    }
    Placement placement = {++table->last_id, host->ad, free_slot(host), *grant};
    g_autoptr(Message) order = message_about_run(MSG_START, placement.run);
    g_autoptr(GError) error = NULL;
    bool startable = queue_start(table->queue, job, &placement, order, &error);
    Run *run = add_run(table, job, host, placement.slot);

    batch_set_counter(journal_batch(table->journal), RUN_COUNTER, table->last_id);
    ad_set_int(order->head, FIELD(Lease), run->lease);
    if (startable)
        peer_send(host->peer, order);
    else
        end_run(run, &(RunEnd){.outcome = RUN_FAILED, .message = error->message, .time = clock_wall()});
}

void run_restore(RunTable *table, Job *job, Host *host, guint slot)
{
    add_run(table, job, host, slot);
}

void run_lose(Run *run, const char *cause)
{
    end_run(run, &(RunEnd){.outcome = RUN_EVICTED, .message = cause, .time = clock_wall()});
}

/* Orders */

static void send_stop(const Run *run, JobAction action)
{
    g_autoptr(Message) order = message_about_run(MSG_STOP, run->id);

    ad_set_int(order->head, FIELD(Action), action);
    if (run->host->peer)
        peer_send(run->host->peer, order);
}

static void send_freeze(const Run *run, bool frozen)
{
    g_autoptr(Message) order = message_about_run(MSG_FREEZE, run->id);

    ad_set_bool(order->head, FIELD(Frozen), frozen);
    if (run->host->peer)
        peer_send(run->host->peer, order);
}

void run_remind(Run *run)
{
    const Ad *job = run->job->ad;
    JobStatus status = job_status(job);

    watch_deadline(run, REPORT_SECONDS);
    if (job_is_stopping(job))
        send_stop(run, status == JOB_REMOVED ? ACTION_REMOVE : status == JOB_HELD ? ACTION_HOLD : ACTION_VACATE);
    else if (status == JOB_SUSPENDED || ad_get_int(job, ATTR(TotalSuspensions), 0))
        send_freeze(run, status == JOB_SUSPENDED);
}

void run_table_act(RunTable *table, Job *job, const Order *order)
{
    Run *run = run_find(table, job_run(job->ad));
    bool was_stopping = job_is_stopping(job->ad);

    queue_act(table->queue, job, order);
    if (!run)
        return;
    if (order->action == ACTION_SUSPEND || order->action == ACTION_CONTINUE)
        send_freeze(run, order->action == ACTION_SUSPEND);
    else if (order->action == ACTION_VACATE_FAST || order->action == ACTION_FORCE_REMOVE)
        send_stop(run, ACTION_VACATE_FAST);
    else if (!was_stopping)
        send_stop(run, order->action);
    if (order->action == ACTION_FORCE_REMOVE)
        run_lose(run, order->reason);
}

void run_table_edit(RunTable *table, Job *job, const Ad *edited)
{
    Run *run = run_find(table, job_run(job->ad));

    queue_edit(table->queue, job, edited);
    if (run)
        watch_deadline(run, 0);
}

void run_table_step_time(RunTable *table, double seconds)
{
    GHashTableIter runs;

    g_hash_table_iter_init(&runs, table->runs);
    for (Run *run; g_hash_table_iter_next(&runs, (void **)&run, NULL);) {
        meter_step_time(run->job->ad, llround(seconds));
        batch_put_job(journal_batch(table->journal), run->job->id, run->job->ad);
        if (run->job->scheduled)
            sched_step_job(run->job->scheduled, seconds);
        watch_deadline(run, 0);
    }
}

/* Reports */

void run_report(Run *run, const Message *report)
{
    Queue *queue = run->table->queue;
    const Ad *fields = report->head;

    if (report->type == MSG_STARTED) {
        queue_execute(queue, run->job, ad_get_int(fields, FIELD(Time), 0));
        watch_deadline(run, 0);
        if (job_status(run->job->ad) == JOB_SUSPENDED)
            send_freeze(run, true); /* it had no process to stop when it was suspended */
    } else if (report->type == MSG_FREEZE) {
        queue_freeze(queue, run->job, ad_get_bool(fields, FIELD(Frozen), false), ad_get_int(fields, FIELD(Count), 0));
    } else {
        RunEnd figures = run_end_read(fields);
        if (report->type == MSG_USAGE)
            queue_measure(queue, run->job, &figures);
        else
            end_run(run, &figures);
    }
}

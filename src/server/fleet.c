#include "server/fleet.h"
#include "base/clock.h"
#include "base/log.h"
#include "job/attr.h"
#include "server/slot.h"
#include "store/load.h"

#include <math.h>

static const char RUN_COUNTER[] = "last run";

enum {
    DEFAULT_LEASE = 2400,
    LEASE_MARGIN = 2,   /* seconds for a keeper to kill a job whose lease is over */
    SILENCE_LIMIT = 15, /* seconds after which a worker is given no more jobs, and must join again */
};

/* A machine is known while its worker is connected or it has runs. */
typedef struct {
    Fleet *fleet;
    char *name;
    Peer *peer;              /* NULL while it is away */
    Ad *ad;                  /* as of its last JOIN */
    SchedMachine *scheduled; /* NULL while it takes no jobs */
    double last_heard;       /* by clock_boot; never before the sending of a beat that was echoed */
    GPtrArray *slots;        /* its runs, by slot number less one; NULL where a number is free */
    guint run_count;
} Machine;

typedef struct {
    int64_t id;
    Job *job;
    Machine *machine;
    guint slot;
    int64_t lease;
} Run;

struct Fleet {
    Journal *journal;
    Queue *queue;
    Sched *sched;
    GTree *machines;  /* name -> Machine */
    GHashTable *runs; /* a set of Run, by id */
    int64_t last_run;
    struct event *patrol_timer;
    struct event *wake_timer;
};

/* Runs */

static Run *add_run(Machine *machine, int64_t id, guint slot, Job *job)
{
    Run *run = g_new(Run, 1);
    int64_t lease = ad_get_int(job->ad, ATTR(JobLeaseDuration), DEFAULT_LEASE);

    *run = (Run){id, job, machine, slot, CLAMP(lease, SHORTEST_LEASE, INT32_MAX)};
    g_ptr_array_set_size(machine->slots, (int)MAX(slot, machine->slots->len));
    machine->slots->pdata[slot - 1] = run;
    machine->run_count++;
    g_hash_table_add(machine->fleet->runs, run);
    return run;
}

/* The run that a worker's message names; NULL if that is stale. */
static Run *find_run(const Machine *machine, const Ad *fields)
{
    int64_t id = ad_get_int(fields, FIELD(Run), 0);
    Run *run = g_hash_table_lookup(machine->fleet->runs, &id);

    return run && run->machine == machine ? run : NULL;
}

static void end_run(Run *run, const RunEnd *end)
{
    Machine *machine = run->machine;

    queue_end_run(machine->fleet->queue, run->job, end);
    machine->slots->pdata[run->slot - 1] = NULL;
    machine->run_count--;
    g_hash_table_remove(machine->fleet->runs, run);
}

static void lose_run(Run *run, const char *cause)
{
    log_warning("job %d.%d is lost on %s: %s", run->job->id.cluster, run->job->id.proc, run->machine->name, cause);
    end_run(run, &(RunEnd){.outcome = RUN_EVICTED, .message = cause, .time = clock_wall()});
}

static void order_stop(const Run *run)
{
    g_autoptr(Message) order = message_about_run(MSG_STOP, run->id);

    ad_set_int(order->head, FIELD(Action), job_status(run->job->ad) == JOB_REMOVED ? ACTION_REMOVE : ACTION_HOLD);
    peer_send(run->machine->peer, order);
}

void fleet_stop_run(Fleet *fleet, int64_t id)
{
    const Run *run = g_hash_table_lookup(fleet->runs, &id);

    if (run->machine->peer)
        order_stop(run);
}

static guint free_slot(const Machine *machine)
{
    guint index = machine->slots->len;

    if (machine->run_count < machine->slots->len)
        g_ptr_array_find(machine->slots, NULL, &index);
    return index + 1;
}

static void start_run(Fleet *fleet, Job *job, Machine *machine, const Resources *grant)
{
    const Run *run = add_run(machine, ++fleet->last_run, free_slot(machine), job);
    g_autofree char *name = slot_name(machine->name, run->slot);
    g_autoptr(Message) order = message_about_run(MSG_START, run->id);

    queue_start(fleet->queue, job, run->id, name, grant);
    ad_set_int(order->head, FIELD(Lease), run->lease);
    g_ptr_array_add(order->ads, ad_flatten(job->ad));
    g_ptr_array_add(order->ads, slot_dynamic(machine->ad, run->slot, job));
    peer_send(machine->peer, order);
}

void fleet_dispatch(Fleet *fleet)
{
    int64_t last_run = fleet->last_run;
    double now = clock_wall();

    sched_set_time(fleet->sched, now);
    for (SchedStart start; sched_next_start(fleet->sched, &start);)
        start_run(fleet, start.job, start.machine, &start.grant);
    if (fleet->last_run != last_run)
        batch_set_counter(journal_batch(fleet->journal), RUN_COUNTER, fleet->last_run);

    double wake = sched_wake_time(fleet->sched);
    if (isfinite(wake)) {
        struct timeval delay = clock_delay(wake - now);
        evtimer_add(fleet->wake_timer, &delay);
    }
}

/* Machines */

static void machine_free(void *item)
{
    Machine *machine = item;

    g_free(machine->name);
    g_clear_pointer(&machine->peer, peer_free);
    g_clear_pointer(&machine->ad, ad_unref);
    g_ptr_array_unref(machine->slots);
    g_free(machine);
}

static Machine *machine_named(Fleet *fleet, const char *name)
{
    Machine *machine = g_tree_lookup(fleet->machines, name);

    if (!machine) {
        machine = g_new(Machine, 1);
        *machine = (Machine){fleet, g_strdup(name), .last_heard = clock_boot(), .slots = g_ptr_array_new()};
        g_tree_insert(fleet->machines, machine->name, machine);
    }
    return machine;
}

static void withdraw(Machine *machine)
{
    if (machine->scheduled)
        sched_remove_machine(machine->fleet->sched, g_steal_pointer(&machine->scheduled));
}

static void disconnect(Machine *machine, const char *cause)
{
    if (!machine->peer)
        return;
    log_info("%s is away with %u running jobs: %s", machine->name, machine->run_count, cause);
    withdraw(machine);
    g_clear_pointer(&machine->peer, peer_free);
}

static void on_ended(Machine *machine, const Ad *fields)
{
    Run *run = find_run(machine, fields);
    RunEnd end = run_end_read(fields);
    g_autoptr(Message) receipt = message_about_run(MSG_STORED, ad_get_int(fields, FIELD(Run), 0));

    if (run)
        end_run(run, &end);
    peer_send(machine->peer, receipt);
}

static void on_started(Machine *machine, const Ad *fields)
{
    const Run *run = find_run(machine, fields);

    if (run)
        queue_execute(machine->fleet->queue, run->job, ad_get_int(fields, FIELD(Time), 0));
}

static void on_received(void *owner, const Message *message)
{
    Machine *machine = owner;

    machine->last_heard = clock_boot();
    switch (message->type) {
    case MSG_BEAT:
        peer_send(machine->peer, message);
        break;
    case MSG_STARTED:
        on_started(machine, message->head);
        break;
    case MSG_ENDED:
        on_ended(machine, message->head);
        break;
    case MSG_LEAVING:
        withdraw(machine);
        break;
    default:
        disconnect(machine, "it sent a message that no worker should");
    }
}

static void on_closed(void *machine, const char *fault)
{
    disconnect(machine, fault ? fault : "it hung up");
}

/* Compares the runs that a joining worker lists with those on record. Adds the void ones to the welcome. */
static void reconcile(Machine *machine, const Message *join, Message *welcome)
{
    g_autoptr(GHashTable) confirmed = g_hash_table_new(NULL, NULL);

    for (guint i = 1; i < join->ads->len; i++) {
        Run *run = find_run(machine, join->ads->pdata[i]);
        if (run)
            g_hash_table_add(confirmed, run);
        else
            message_add(welcome, join->ads->pdata[i]);
    }
    for (guint i = 0; i < machine->slots->len; i++) {
        Run *run = machine->slots->pdata[i];
        if (run && !g_hash_table_contains(confirmed, run))
            lose_run(run, "its worker came back without it");
    }
}

static void resume_runs(Machine *machine)
{
    for (guint i = 0; i < machine->slots->len; i++) {
        const Run *run = machine->slots->pdata[i];
        if (!run)
            continue;
        sched_place_job(machine->fleet->sched, run->job->scheduled, machine->scheduled);
        if (job_status(run->job->ad) != JOB_RUNNING)
            order_stop(run);
    }
}

void fleet_join(Fleet *fleet, Peer *peer, const Message *join)
{
    static const LinkHandlers handlers = {on_received, on_closed, NULL};
    const char *name = join->ads->len ? ad_get_string(join->ads->pdata[0], ATTR(Machine), NULL) : NULL;

    if (!name) {
        peer_refuse(peer, "a worker's ad must name its Machine");
        return;
    }
    /* A lock in the home keeps a name to one worker, so an older connection under this one is dead. */
    Machine *machine = machine_named(fleet, name);
    disconnect(machine, "it has connected again");
    g_clear_pointer(&machine->ad, ad_unref);
    machine->ad = ad_ref(join->ads->pdata[0]);
    machine->peer = peer;
    machine->last_heard = clock_boot();
    peer_own(peer, &handlers, machine);

    g_autoptr(Message) welcome = message_new(MSG_WELCOME);
    ad_update(welcome->head, join->head);
    reconcile(machine, join, welcome);
    peer_send(peer, welcome);
    machine->scheduled = sched_add_machine(fleet->sched, machine->ad, machine);
    resume_runs(machine);
    log_info("%s has joined with %u running jobs", name, machine->run_count);
}

static void enforce_leases(Machine *machine)
{
    double silence = clock_boot() - machine->last_heard;

    if (silence > SILENCE_LIMIT)
        disconnect(machine, "it has fallen silent");
    for (guint i = 0; silence > SHORTEST_LEASE && i < machine->slots->len; i++) {
        Run *run = machine->slots->pdata[i];
        if (run && silence > (double)(run->lease + LEASE_MARGIN)) {
            /* No later beat may be echoed before a WELCOME has told the worker that this run is void. */
            disconnect(machine, "it has fallen silent");
            lose_run(run, "its worker was silent for longer than the job's lease");
        }
    }
}

static void on_patrol(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Fleet *fleet = data;

    for (GTreeNode *node = g_tree_node_first(fleet->machines); node;) {
        Machine *machine = g_tree_node_value(node);
        node = g_tree_node_next(node);
        enforce_leases(machine);
        if (!machine->peer && !machine->run_count) {
            g_autofree char *name = g_strdup(machine->name);
            g_tree_remove(fleet->machines, name);
            node = g_tree_upper_bound(fleet->machines, name);
        }
    }
}

static gboolean describe_machine(void *name G_GNUC_UNUSED, void *item, void *ads)
{
    const Machine *machine = item;

    if (!machine->scheduled)
        return FALSE;
    Resources free = sched_machine_free(machine->scheduled);
    g_ptr_array_add(ads, slot_partitionable(machine->ad, &free, machine->run_count));
    for (guint i = 0; i < machine->slots->len; i++) {
        const Run *run = machine->slots->pdata[i];
        if (run)
            g_ptr_array_add(ads, slot_dynamic(machine->ad, run->slot, run->job));
    }
    return FALSE;
}

GPtrArray *fleet_describe(const Fleet *fleet)
{
    GPtrArray *ads = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);

    g_tree_foreach(fleet->machines, describe_machine, ads);
    return ads;
}

/* Starting and stopping */

static int compare_names(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

/* Every turn of the loop ends in a dispatch, so it is enough that there be a turn. */
static void on_wake(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

Fleet *fleet_new(struct event_base *loop, Journal *journal, Queue *queue, Sched *sched)
{
    Fleet *fleet = g_new(Fleet, 1);

    *fleet = (Fleet){
        .journal = journal,
        .queue = queue,
        .sched = sched,
        .machines = g_tree_new_full(compare_names, NULL, NULL, machine_free),
        .runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        /* A new store must not hand out the ids that a worker may remember from a deleted one. */
        .last_run = g_get_real_time(),
        .patrol_timer = event_new(loop, -1, EV_PERSIST, on_patrol, fleet),
        .wake_timer = evtimer_new(loop, on_wake, NULL),
    };
    evtimer_add(fleet->patrol_timer, &(struct timeval){.tv_sec = BEAT_INTERVAL});
    return fleet;
}

void fleet_free(Fleet *fleet)
{
    event_free(fleet->patrol_timer);
    event_free(fleet->wake_timer);
    g_hash_table_unref(fleet->runs);
    g_tree_unref(fleet->machines);
    g_free(fleet);
}

bool fleet_load(Fleet *fleet, Store *store, GError **error)
{
    for (Job *job = queue_first_from(fleet->queue, (JobId){0}); job;
         job = queue_first_from(fleet->queue, job_id_after(job->id))) {
        const char *machine;
        guint slot;
        if (!job_run(job->ad))
            continue;
        if (!slot_name_parse(ad_get_string(job->ad, ATTR(RemoteHost), ""), &machine, &slot))
            return fail(error, "the store is damaged: job %d.%d runs on no machine", job->id.cluster, job->id.proc);
        add_run(machine_named(fleet, machine), job_run(job->ad), slot, job);
    }
    return store_load_counter(store, RUN_COUNTER, &fleet->last_run, error);
}

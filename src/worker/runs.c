#include "worker/runs.h"
#include "base/clock.h"
#include "worker/program.h"

#include <math.h>
#include <signal.h>

static const char LEAVING[] = "The job's worker was shut down";

typedef enum {
    UNKNOWN,  /* not in the table */
    STARTING, /* the keeper has it */
    RUNNING,
    ENDED,  /* no process is left, and the server has yet to store that */
    VOIDED, /* the server has given it up, and the keeper is killing it */
    STATE_COUNT,
} State;

typedef enum {
    SERVER_STARTS,
    SERVER_STOPS,
    SERVER_STORED,
    SERVER_VOIDS,
    SERVER_WELCOMES,
    KEEPER_STARTED,
    KEEPER_ENDED,
    WORKER_LEAVES,
    EVENT_COUNT,
} EventType;

typedef struct {
    EventType type;
    const Message *order; /* for SERVER_STARTS and SERVER_STOPS */
    const RunEnd *end;    /* for KEEPER_ENDED */
    double grace;         /* for WORKER_LEAVES */
} Event;

typedef struct {
    int64_t id;
    State state;
    Ad *job; /* this and the slot are kept while it may have to be stopped */
    Ad *slot;
    Message *started; /* the reports so far */
    Message *ended;
} Run;

struct Runs {
    GHashTable *table; /* id -> Run; owns them */
    const Ad *machine;
    const char *scratch_root;
    const RunsDriver *driver;
    void *owner;
    bool leaving;
};

/* Acts on an event, and returns the run's next state. */
typedef State Reaction(Runs *runs, Run *run, const Event *event);

static void run_free(Run *run)
{
    g_clear_pointer(&run->job, ad_unref);
    g_clear_pointer(&run->slot, ad_unref);
    g_clear_pointer(&run->started, message_free);
    g_clear_pointer(&run->ended, message_free);
    g_free(run);
}

static State ignore(Runs *runs G_GNUC_UNUSED, Run *run, const Event *event G_GNUC_UNUSED)
{
    return run->state;
}

static State forget(Runs *runs G_GNUC_UNUSED, Run *run G_GNUC_UNUSED, const Event *event G_GNUC_UNUSED)
{
    return UNKNOWN;
}

static State impossible(Runs *runs G_GNUC_UNUSED, Run *run, const Event *event)
{
    g_error("run %" G_GINT64_FORMAT " met event %d in state %d", run->id, event->type, run->state);
    return run->state;
}

static State conclude(Runs *runs, Run *run, const RunEnd *end)
{
    g_clear_pointer(&run->job, ad_unref);
    g_clear_pointer(&run->slot, ad_unref);
    run->ended = message_about_run(MSG_ENDED, run->id);
    run_end_write(end, run->ended->head);
    runs->driver->tell(runs->owner, run->ended);
    return ENDED;
}

static bool launch(Runs *runs, Run *run, const Message *order, GError **error)
{
    if (order->ads->len < 2)
        return fail(error, "the server sent no ads for the job and its slot");
    run->job = ad_ref(order->ads->pdata[0]);
    run->slot = ad_new(runs->machine);
    ad_update(run->slot, order->ads->pdata[1]);

    g_autofree char *scratch = g_strdup_printf("%s/dir_%" G_GINT64_FORMAT, runs->scratch_root, run->id);
    g_autoptr(Program) program = program_for_job(run->job, run->slot, scratch, error);
    if (program)
        runs->driver->start(runs->owner, run->id, program, ad_get_real(order->head, FIELD(Lease), SHORTEST_LEASE));
    return program;
}

static State start(Runs *runs, Run *run, const Event *event)
{
    g_autoptr(GError) error = NULL;

    if (runs->leaving)
        return conclude(runs, run, &(RunEnd){RUN_EVICTED, .message = LEAVING, .time = clock_wall()});
    if (launch(runs, run, event->order, &error))
        return STARTING;
    g_prefix_error(&error, "Failed to start: ");
    return conclude(
        runs, run,
        &(RunEnd){RUN_FAILED, .reason = REASON_CANNOT_EXECUTE, .message = error->message, .time = clock_wall()});
}

static State stop(Runs *runs, Run *run, const Event *event)
{
    int signal_number = program_stop_signal(run->job, (int)ad_get_int(event->order->head, FIELD(Action), 0));

    runs->driver->stop(runs->owner, run->id, signal_number, program_vacate_time(run->job, run->slot));
    return run->state;
}

static State vacate(Runs *runs, Run *run, const Event *event)
{
    double grace = fmin(event->grace, program_vacate_time(run->job, run->slot));

    runs->driver->stop(runs->owner, run->id, program_stop_signal(run->job, 0), grace);
    return run->state;
}

static State abandon(Runs *runs, Run *run, const Event *event G_GNUC_UNUSED)
{
    runs->driver->stop(runs->owner, run->id, SIGKILL, 0);
    return VOIDED;
}

static State report_start(Runs *runs, Run *run, const Event *event G_GNUC_UNUSED)
{
    run->started = message_about_run(MSG_STARTED, run->id);
    ad_set_real(run->started->head, FIELD(Time), clock_wall());
    runs->driver->tell(runs->owner, run->started);
    return RUNNING;
}

static State report_end(Runs *runs, Run *run, const Event *event)
{
    RunEnd end = *event->end;

    if (end.outcome == RUN_EVICTED && !end.message && runs->leaving)
        end.message = LEAVING;
    return conclude(runs, run, &end);
}

static State report_again(Runs *runs, Run *run, const Event *event G_GNUC_UNUSED)
{
    if (run->started)
        runs->driver->tell(runs->owner, run->started);
    if (run->ended)
        runs->driver->tell(runs->owner, run->ended);
    return run->state;
}

/* clang-format off */
static Reaction *const REACTIONS[EVENT_COUNT][STATE_COUNT] = {
    [SERVER_STARTS] =
        {[UNKNOWN] = start, [STARTING] = ignore, [RUNNING] = ignore, [ENDED] = report_again, [VOIDED] = ignore},
    [SERVER_STOPS] =
        {[UNKNOWN] = ignore, [STARTING] = stop, [RUNNING] = stop, [ENDED] = ignore, [VOIDED] = ignore},
    [SERVER_STORED] =
        {[UNKNOWN] = ignore, [STARTING] = abandon, [RUNNING] = abandon, [ENDED] = forget, [VOIDED] = ignore},
    [SERVER_VOIDS] =
        {[UNKNOWN] = ignore, [STARTING] = abandon, [RUNNING] = abandon, [ENDED] = forget, [VOIDED] = ignore},
    [SERVER_WELCOMES] =
        {[UNKNOWN] = ignore, [STARTING] = ignore, [RUNNING] = report_again, [ENDED] = report_again, [VOIDED] = ignore},
    [KEEPER_STARTED] =
        {[UNKNOWN] = impossible, [STARTING] = report_start, [RUNNING] = impossible, [ENDED] = impossible,
         [VOIDED] = ignore},
    [KEEPER_ENDED] =
        {[UNKNOWN] = impossible, [STARTING] = report_end, [RUNNING] = report_end, [ENDED] = ignore, [VOIDED] = forget},
    [WORKER_LEAVES] =
        {[UNKNOWN] = ignore, [STARTING] = vacate, [RUNNING] = vacate, [ENDED] = ignore, [VOIDED] = ignore},
};
/* clang-format on */

static Run *find_or_add(Runs *runs, int64_t id)
{
    Run *run = g_hash_table_lookup(runs->table, &id);

    if (!run) {
        run = g_memdup2(&(Run){.id = id, .state = UNKNOWN}, sizeof *run);
        g_hash_table_insert(runs->table, &run->id, run);
    }
    return run;
}

static void react(Runs *runs, int64_t id, const Event *event)
{
    Run *run = find_or_add(runs, id);

    run->state = REACTIONS[event->type][run->state](runs, run, event);
    if (run->state == UNKNOWN)
        g_hash_table_remove(runs->table, &id);
}

static void react_all(Runs *runs, const Event *event)
{
    g_autoptr(GList) all = g_hash_table_get_values(runs->table);

    for (const GList *item = all; item; item = item->next)
        react(runs, ((const Run *)item->data)->id, event);
}

static int64_t run_id(const Ad *ad)
{
    return ad_get_int(ad, FIELD(Run), 0);
}

Runs *runs_new(const Ad *machine, const char *scratch_root, const RunsDriver *driver, void *owner)
{
    Runs *runs = g_new(Runs, 1);

    *runs = (Runs){g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)run_free),
                   .machine = machine, .scratch_root = scratch_root, .driver = driver, .owner = owner};
    return runs;
}

void runs_free(Runs *runs)
{
    g_hash_table_unref(runs->table);
    g_free(runs);
}

void runs_obey(Runs *runs, const Message *order)
{
    EventType type = order->type == MSG_START ? SERVER_STARTS : order->type == MSG_STOP ? SERVER_STOPS : SERVER_STORED;

    react(runs, run_id(order->head), &(Event){type, .order = order});
}

void runs_welcome(Runs *runs, const Message *welcome)
{
    for (guint i = 0; i < welcome->ads->len; i++)
        react(runs, run_id(welcome->ads->pdata[i]), &(Event){.type = SERVER_VOIDS});
    react_all(runs, &(Event){.type = SERVER_WELCOMES});
}

void runs_started(Runs *runs, int64_t id)
{
    react(runs, id, &(Event){.type = KEEPER_STARTED});
}

void runs_ended(Runs *runs, int64_t id, const RunEnd *end)
{
    react(runs, id, &(Event){KEEPER_ENDED, .end = end});
}

void runs_lost(Runs *runs, const char *cause)
{
    react_all(runs, &(Event){KEEPER_ENDED, .end = &(RunEnd){RUN_EVICTED, .message = cause, .time = clock_wall()}});
}

void runs_leave(Runs *runs, double grace)
{
    runs->leaving = true;
    react_all(runs, &(Event){WORKER_LEAVES, .grace = grace});
}

static void list_run(void *id G_GNUC_UNUSED, void *item, void *join)
{
    const Run *run = item;
    g_autoptr(Ad) ad = ad_new(NULL);

    ad_set_int(ad, FIELD(Run), run->id);
    if (run->state != VOIDED)
        message_add(join, ad);
}

void runs_list(const Runs *runs, Message *join)
{
    g_hash_table_foreach(runs->table, list_run, join);
}

static gboolean has_processes(void *id G_GNUC_UNUSED, void *run, void *data G_GNUC_UNUSED)
{
    return ((const Run *)run)->state != ENDED;
}

bool runs_have_processes(const Runs *runs)
{
    return g_hash_table_find(runs->table, has_processes, NULL);
}

bool runs_are_empty(const Runs *runs)
{
    return g_hash_table_size(runs->table) == 0;
}

static void export_run(void *id G_GNUC_UNUSED, void *item, void *reports)
{
    const Run *run = item;

    if (run->state != ENDED)
        return;
    if (run->started)
        g_ptr_array_add(reports, run->started);
    g_ptr_array_add(reports, run->ended);
}

GPtrArray *runs_export(const Runs *runs)
{
    GPtrArray *reports = g_ptr_array_new();

    g_hash_table_foreach(runs->table, export_run, reports);
    return reports;
}

static Message *copy_report(const Message *report)
{
    Message *copy = message_new(report->type);

    ad_update(copy->head, report->head);
    return copy;
}

void runs_import(Runs *runs, const GPtrArray *reports)
{
    for (guint i = 0; i < reports->len; i++) {
        const Message *report = reports->pdata[i];
        const Message *before = i > 0 ? reports->pdata[i - 1] : NULL;
        int64_t id = run_id(report->head);
        if (report->type != MSG_ENDED || g_hash_table_contains(runs->table, &id))
            continue;
        Run *run = find_or_add(runs, id);
        run->state = ENDED;
        run->ended = copy_report(report);
        if (before && before->type == MSG_STARTED)
            run->started = copy_report(before);
    }
}

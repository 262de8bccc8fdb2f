#include "worker/life.h"
#include "base/clock.h"
#include "base/log.h"
#include "job/attr.h"
#include "job/id.h"

#include <errno.h>
#include <math.h>
#include <signal.h>

enum {
    LONGEST_WANT = 300,        /* seconds */
    LARGEST_REFETCH = 1 << 20, /* larger inputs may be what fills the disk */
};

static const char LEAVING[] = "The job's worker was shut down";

/* Acts on an event, and returns the next state. */
typedef LifeState Reaction(const Habitat *habitat, Life *life, const LifeEvent *event);

static void tell(const Habitat *habitat, const Message *message)
{
    habitat->driver->tell(habitat->owner, message);
}

static void send_courier(const Habitat *habitat, const Life *life, TripKind kind)
{
    const Stay *stay = life->stay;

    habitat->driver->send(habitat->owner, life->id, stay->sandbox, (Trip){kind, stay->total.outcome, stay->total.code});
}

static void end_stay(const Habitat *habitat, Life *life)
{
    Stay *stay = g_steal_pointer(&life->stay);

    if (!stay)
        return;
    if (stay->shares_scratch)
        habitat->driver->dismiss(habitat->owner, life->id, stay->sandbox, stay->scratch);
    stay_free(stay);
}

/* The ways to end. */

static LifeState conclude(const Habitat *habitat, Life *life, RunEnd end)
{
    life->ended = message_about_run(MSG_ENDED, life->id);
    run_end_write(&end, life->ended->head);
    tell(habitat, life->ended);
    end_stay(habitat, life);
    return LIFE_ENDED;
}

static LifeState conclude_evicted(const Habitat *habitat, Life *life, const char *cause)
{
    return conclude(habitat, life, stay_eviction(life->stay, !cause && habitat->leaving ? LEAVING : cause));
}

static LifeState conclude_failed(const Habitat *habitat, Life *life, ReasonCode reason, int code, const char *message)
{
    RunEnd end = {RUN_FAILED, code, .reason = reason, .message = message, .time = clock_wall()};

    return conclude(habitat, life, life->stay ? stay_sum(life->stay, &end) : end);
}

/* A void run is reported like any other, and the server, which alone knows, ignores the report. */
static LifeState conclude_transfer(const Habitat *habitat, Life *life, const SandboxResult *result)
{
    if (result->outcome == SANDBOX_VOID)
        return conclude_evicted(habitat, life, NULL);
    return conclude_failed(habitat, life, result->reason, result->error_number, result->message);
}

static LifeState lose(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    return conclude_evicted(habitat, life, event->end->message);
}

static LifeState forget(const Habitat *habitat G_GNUC_UNUSED, Life *life G_GNUC_UNUSED,
                        const LifeEvent *event G_GNUC_UNUSED)
{
    return LIFE_UNKNOWN;
}

static LifeState abandon(const Habitat *habitat, Life *life, const LifeEvent *event G_GNUC_UNUSED)
{
    habitat->driver->stop(habitat->owner, life->id, SIGKILL, 0);
    return LIFE_VOIDED;
}

/* From the order to a running program. */

static LifeState launch(const Habitat *habitat, Life *life)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Program) program = stay_program(life->stay, habitat->terms, &error);
    const Stay *stay = life->stay;

    if (!program || !program_contain(program, stay->job, stay->slot, stay_plan(stay), habitat->terms, &error)) {
        g_prefix_error(&error, "Failed to start: ");
        return conclude_failed(habitat, life, REASON_CANNOT_EXECUTE, 0, error->message);
    }
    habitat->driver->start(habitat->owner, life->id, program, life->stay->lease);
    return LIFE_STARTING;
}

static bool is_tenant(const Habitat *habitat, const Ad *job)
{
    return habitat->has_tenants && !(habitat->serves_root && g_str_equal(ad_get_string(job, ATTR(Owner), ""), "root"));
}

static LifeState admit(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    const GPtrArray *ads = event->order->ads;
    g_autoptr(GError) error = NULL;

    if (ads->len < 2)
        return conclude_failed(habitat, life, REASON_CANNOT_EXECUTE, 0,
                               "Failed to start: the server sent no ads for the job and its slot");
    life->stay = stay_new(life->id, ads->pdata[0], ads->pdata[1], habitat->terms->machine, habitat->scratch_root);
    life->stay->lease = ad_get_real(event->order->head, FIELD(Lease), SHORTEST_LEASE);
    if (habitat->leaving)
        return conclude_evicted(habitat, life, NULL);
    if (is_tenant(habitat, life->stay->job) && !stay_give_to_owner(life->stay, &error)) {
        g_prefix_error(&error, "Failed to start: this worker is root, so it runs each job as its submitter, but ");
        return conclude_failed(habitat, life, REASON_CANNOT_EXECUTE, 0, error->message);
    }
    if (!life->stay->sandbox)
        return launch(habitat, life);
    send_courier(habitat, life, TRIP_FETCH);
    return LIFE_FETCHING;
}

/* A machine that has run out would otherwise hold every job of the queue, one after another. */
static bool waits_for_means(Life *life, int fault, const char *message)
{
    Stay *stay = life->stay;

    if ((fault != ENOSPC && fault != EDQUOT && fault != EMFILE && fault != ENFILE) || stay->stopped)
        return false;
    if (!stay->wanting_since) {
        JobId id = job_id_of(stay->job);
        stay->wanting_since = clock_boot();
        log_warning("job %d.%d waits up to %d s to start: %s", id.cluster, id.proc, LONGEST_WANT, message);
    }
    stay->lacks_inputs = life->state == LIFE_FETCHING;
    stay->shares_scratch = true; /* the keeper may have lacked the means to delete it too */
    return clock_boot() < stay->wanting_since + LONGEST_WANT;
}

static LifeState try_again(const Habitat *habitat, Life *life, const LifeEvent *event G_GNUC_UNUSED)
{
    if (!life->stay->lacks_inputs)
        return launch(habitat, life);
    send_courier(habitat, life, TRIP_FETCH);
    return LIFE_FETCHING;
}

static LifeState fetched(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    const SandboxResult *result = event->result;

    if (result->outcome != SANDBOX_DONE && result->bytes < LARGEST_REFETCH &&
        waits_for_means(life, result->error_number, result->message))
        return LIFE_WANTING;
    life->stay->total.bytes_in += event->result->bytes;
    if (event->result->outcome != SANDBOX_DONE)
        return conclude_transfer(habitat, life, event->result);
    life->stay->resumes = event->result->resumes;
    return launch(habitat, life);
}

/* A start after a checkpoint belongs to the same execution. */
static LifeState started(const Habitat *habitat, Life *life, const LifeEvent *event G_GNUC_UNUSED)
{
    if (!life->started) {
        stay_begin(life->stay);
        life->started = message_about_run(MSG_STARTED, life->id);
        ad_set_real(life->started->head, FIELD(Time), life->stay->started);
        tell(habitat, life->started);
    }
    life->stay->wanting_since = 0;
    if (life->stay->frozen_since)
        habitat->driver->freeze(habitat->owner, life->id, true);
    return LIFE_RUNNING;
}

/* While it runs. */

static LifeState stop_processes(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    StopPlan plan = stay_stop(life->stay, event->action, event->seconds);

    habitat->driver->stop(habitat->owner, life->id, plan.signal_number, plan.grace);
    return life->state;
}

static void report_use(const Habitat *habitat, const Life *life)
{
    g_autoptr(Message) usage = message_about_run(MSG_USAGE, life->id);

    run_end_write(&life->stay->reported, usage->head);
    tell(habitat, usage);
}

static LifeState measured(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    if (stay_measure(life->stay, event->end))
        report_use(habitat, life);
    if (stay_review(life->stay, habitat->terms))
        stop_processes(habitat, life, &(LifeEvent){.action = ACTION_VACATE, .seconds = INFINITY});
    return life->state;
}

static LifeState echo_freeze(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    g_autoptr(Message) echo = message_about_run(MSG_FREEZE, life->id);

    ad_set_bool(echo->head, FIELD(Frozen), event->frozen);
    ad_set_int(echo->head, FIELD(Count), event->count);
    if (!life->stay->stopped)
        tell(habitat, echo);
    return life->state;
}

static LifeState freeze(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    stay_freeze(life->stay, event->frozen);
    habitat->driver->freeze(habitat->owner, life->id, event->frozen);
    return life->state;
}

/* With no process there is nothing to do, until one starts. */
static LifeState freeze_later(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    stay_freeze(life->stay, event->frozen);
    return echo_freeze(habitat, life, event);
}

static LifeState stream(const Habitat *habitat, Life *life, const LifeEvent *event G_GNUC_UNUSED)
{
    if (life->stay->sandbox && stay_plan(life->stay)->streams)
        send_courier(habitat, life, TRIP_STREAM);
    return life->state;
}

/* From the program's end to the run's. */

static LifeState resume(const Habitat *habitat, Life *life)
{
    if (life->stay->stopped)
        return conclude_evicted(habitat, life, NULL);
    life->stay->resumes = true;
    life->stay->total.program_outcome = 0;
    life->stay->total.resumed = life->stay->reported.resumed = clock_wall();
    report_use(habitat, life); /* allowed_execute_duration counts from now */
    return launch(habitat, life);
}

/* A job that was killed when its time was up has files that may be half written, and are not sent. */
static LifeState send_files(const Habitat *habitat, Life *life, TripKind kind)
{
    if (clock_boot() >= life->stay->files_by)
        return conclude_evicted(habitat, life, NULL);
    send_courier(habitat, life, kind);
    return kind == TRIP_DELIVER ? LIFE_DELIVERING : LIFE_SAVING;
}

static LifeState ended(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    Stay *stay = life->stay;
    RunEnd end = stay_sum(stay, event->end);

    stay->total = end;
    stay->total.message = NULL;
    if (end.outcome == RUN_EVICTED) {
        /* The keeper names a cause only if it was not the stop. */
        bool was_stopped = life->state == LIFE_RUNNING && stay->stopped && !end.message;
        if (was_stopped && stay->sandbox && stay_plan(stay)->saves_on_evict)
            return send_files(habitat, life, TRIP_CHECKPOINT);
        return conclude_evicted(habitat, life, end.message);
    }
    if (program_ended_for_checkpoint(stay->job, &end))
        return stay->sandbox ? send_files(habitat, life, TRIP_CHECKPOINT) : resume(habitat, life);
    if (stay->sandbox && end.outcome != RUN_FAILED)
        return send_files(habitat, life, TRIP_DELIVER);
    return conclude(habitat, life, end);
}

static LifeState ended_unstarted(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    const RunEnd *end = event->end;

    if (end->outcome == RUN_FAILED && end->reason == REASON_CANNOT_EXECUTE &&
        waits_for_means(life, end->code, end->message))
        return LIFE_WANTING;
    return ended(habitat, life, event);
}

static LifeState saved(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    life->stay->total.bytes_out += event->result->bytes;
    if (event->result->outcome != SANDBOX_DONE)
        return conclude_transfer(habitat, life, event->result);
    return resume(habitat, life);
}

static LifeState delivered(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    RunEnd *total = &life->stay->total;

    total->bytes_out += event->result->bytes;
    if (event->result->outcome != SANDBOX_DONE)
        return conclude_transfer(habitat, life, event->result);
    total->time = clock_wall();
    return conclude(habitat, life, *total);
}

static LifeState check_deadline(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    return event->seconds < life->stay->files_by ? life->state : conclude_evicted(habitat, life, NULL);
}

/* A checkpoint is worth its vacate time, and so are the outputs of a job that would otherwise run again. */
static LifeState stop_transfer(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    bool is_wanted = life->state == LIFE_SAVING || (life->state == LIFE_DELIVERING && event->action == ACTION_VACATE);

    stay_stop(life->stay, event->action, is_wanted ? event->seconds : 0);
    return check_deadline(habitat, life, &(LifeEvent){.seconds = clock_boot()});
}

static LifeState report_again(const Habitat *habitat, Life *life, const LifeEvent *event G_GNUC_UNUSED)
{
    if (life->started)
        tell(habitat, life->started);
    if (life->ended) {
        tell(habitat, life->ended);
        return life->state;
    }
    life->stay->server_is_behind = true;
    if (life->stay->reported.resumed)
        report_use(habitat, life);
    return life->state;
}

/* A state ignores the events that its row does not name. */
/* clang-format off */
static Reaction *const REACTIONS[LIFE_STATE_COUNT][LIFE_EVENT_COUNT] = {
    [LIFE_UNKNOWN] = {
        [SERVER_STARTS] = admit,
    },
    [LIFE_FETCHING] = {
        [SERVER_STOPS] = stop_transfer,  [SERVER_FREEZES] = freeze_later, [SERVER_DROPS] = forget,
        [KEEPER_LOST] = lose,            [COURIER_RETURNS] = fetched,
    },
    [LIFE_WANTING] = {
        [SERVER_STOPS] = stop_transfer,  [SERVER_FREEZES] = freeze_later, [SERVER_DROPS] = forget,
        [SERVER_WELCOMES] = report_again,
        [KEEPER_LOST] = lose,            [SECOND_PASSES] = try_again,
    },
    [LIFE_STARTING] = {
        [SERVER_STOPS] = stop_processes, [SERVER_FREEZES] = freeze_later, [SERVER_DROPS] = abandon,
        [SERVER_WELCOMES] = report_again,
        [KEEPER_LOST] = lose,            [KEEPER_STARTED] = started,      [KEEPER_ENDED] = ended_unstarted,
    },
    [LIFE_RUNNING] = {
        [SERVER_STOPS] = stop_processes, [SERVER_FREEZES] = freeze,       [SERVER_DROPS] = abandon,
        [SERVER_WELCOMES] = report_again,
        [KEEPER_LOST] = lose,            [KEEPER_MEASURED] = measured,    [KEEPER_FROZE] = echo_freeze,
        [KEEPER_ENDED] = ended,          [SECOND_PASSES] = stream,
    },
    [LIFE_SAVING] = {
        [SERVER_STOPS] = stop_transfer,  [SERVER_FREEZES] = freeze_later, [SERVER_DROPS] = forget,
        [SERVER_WELCOMES] = report_again,
        [KEEPER_LOST] = lose,            [COURIER_RETURNS] = saved,       [SECOND_PASSES] = check_deadline,
    },
    [LIFE_DELIVERING] = {
        [SERVER_STOPS] = stop_transfer,  [SERVER_FREEZES] = freeze_later, [SERVER_DROPS] = forget,
        [SERVER_WELCOMES] = report_again,
        [KEEPER_LOST] = lose,            [COURIER_RETURNS] = delivered,   [SECOND_PASSES] = check_deadline,
    },
    [LIFE_ENDED] = {
        [SERVER_STARTS] = report_again,  [SERVER_DROPS] = forget,         [SERVER_WELCOMES] = report_again,
    },
    [LIFE_VOIDED] = {
        [KEEPER_LOST] = forget,          [KEEPER_ENDED] = forget,
    },
};
/* clang-format on */

void life_react(const Habitat *habitat, Life *life, const LifeEvent *event)
{
    Reaction *reaction = REACTIONS[life->state][event->type];

    if (reaction)
        life->state = reaction(habitat, life, event);
}

void life_clear(const Habitat *habitat, Life *life)
{
    end_stay(habitat, life);
    g_clear_pointer(&life->started, message_free);
    g_clear_pointer(&life->ended, message_free);
}

char *life_output_path(const Life *life, int descriptor)
{
    if (!life->started || !life->stay)
        return NULL;
    return program_output_path(life->stay->job, stay_plan(life->stay), descriptor);
}

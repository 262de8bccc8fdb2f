#include "server/machine.h"
#include "base/clock.h"
#include "base/log.h"
#include "job/attr.h"
#include "server/slot.h"

enum {
    LEASE_MARGIN = 2,   /* seconds for a keeper to kill a job whose lease is over */
    SILENCE_LIMIT = 15, /* seconds after which a worker is given no more jobs, and must join again */
};

typedef struct {
    int64_t ticket;
    Message *reply;
    Effect answered;
} Question;

Machine *machine_new(const MachineContext *context, const char *name, bool is_local)
{
    Machine *machine = g_new(Machine, 1);

    *machine = (Machine){{.slots = g_ptr_array_new()}, context, g_strdup(name), is_local, .last_heard = clock_boot()};
    return machine;
}

void machine_free(Machine *machine)
{
    lease_renewer_dismiss(machine->context->renewer, &machine->holder);
    g_clear_pointer(&machine->host.peer, peer_free);
    g_clear_pointer(&machine->host.ad, ad_unref);
    g_ptr_array_unref(machine->host.slots);
    g_queue_clear_full(&machine->questions, g_free);
    incumbent_clear(&machine->incumbent);
    g_free(machine->name);
    g_free(machine);
}

/* The next run from slot *index on, which it advances; NULL at the end. Runs may end meanwhile. */
static Run *next_run(const Machine *machine, guint *index)
{
    while (*index < machine->host.slots->len) {
        Run *run = machine->host.slots->pdata[(*index)++];
        if (run)
            return run;
    }
    return NULL;
}

/* The run that a worker's message names; NULL if that is stale. */
static Run *named_run(const Machine *machine, const Ad *fields)
{
    Run *run = run_find(machine->context->runs, ad_get_int(fields, FIELD(Run), 0));

    return run && run->host == &machine->host && !run->stranded ? run : NULL;
}

/* Gives the machine to the scheduler, or takes it back, as its state asks. */
static void update_offer(Machine *machine)
{
    Sched *sched = machine->context->sched;
    bool is_present = machine->host.peer && !machine->is_local && !machine->is_leaving;
    bool offered = is_present && machine->mode == MACHINE_OPEN, is_closed = is_present && !offered;
    guint index = 0;

    sched_count_closed_machine(sched, is_closed - machine->counts_as_closed);
    machine->counts_as_closed = is_closed;
    if (!offered && machine->scheduled)
        sched_remove_machine(sched, g_steal_pointer(&machine->scheduled));
    if (!offered || machine->scheduled)
        return;
    sched_set_time(sched, clock_wall());
    machine->scheduled = sched_add_machine(sched, machine->host.ad, &machine->host);
    for (const Run *run; (run = next_run(machine, &index));)
        sched_place_job(sched, run->job->scheduled, machine->scheduled);
}

/* Questions */

void machine_ask(Machine *machine, Message *question, Message *reply, Effect answered)
{
    static int64_t last_ticket;
    Question asked = {++last_ticket, reply, answered};

    ad_set_int(question->head, FIELD(Ticket), asked.ticket);
    g_queue_push_tail(&machine->questions, g_memdup2(&asked, sizeof asked));
    peer_send(machine->host.peer, question);
}

static void settle_question(Machine *machine, GList *link, const Ad *answer)
{
    g_autofree Question *question = link->data;

    g_queue_delete_link(&machine->questions, link);
    ad_update(question->reply->head, answer);
    question->reply->type = ad_lookup(answer, FIELD(Message)) ? MSG_FAILED : MSG_DONE;
    effect_run(question->answered);
}

static void take_answer(Machine *machine, const Ad *answer)
{
    for (GList *link = machine->questions.head; link; link = link->next) {
        if (((const Question *)link->data)->ticket == ad_get_int(answer, FIELD(Ticket), 0)) {
            settle_question(machine, link, answer);
            return;
        }
    }
}

/* The connection */

static void mark_runs(Machine *machine, bool adrift)
{
    guint index = 0;

    for (Run *run; (run = next_run(machine, &index));) {
        if (run->stranded)
            continue;
        if (run->adrift != adrift)
            queue_mention(machine->context->queue, run->job, adrift ? EVENT_DISCONNECTED : EVENT_RECONNECTED);
        run->adrift = adrift;
    }
}

static void credit_renewals(Machine *machine)
{
    machine->last_heard = MAX(machine->last_heard, lease_renewer_vouched(machine->context->renewer, &machine->holder));
}

static void hang_up(Machine *machine)
{
    g_autoptr(Message) no_answer = message_failed("the job's worker went away before it answered");

    lease_renewer_dismiss(machine->context->renewer, &machine->holder);
    credit_renewals(machine);
    g_clear_pointer(&machine->host.peer, peer_free);
    update_offer(machine);
    while (machine->questions.head)
        settle_question(machine, machine->questions.head, no_answer->head);
}

static void disconnect(Machine *machine, const char *cause)
{
    if (machine->host.peer)
        log_info("%s is away with %u running jobs: %s", machine->name, machine->host.run_count, cause);
    hang_up(machine);
    mark_runs(machine, true);
}

static void lose(Machine *machine, Run *run, const char *cause)
{
    g_autoptr(Ad) ad = ad_new(run->job->ad);

    log_warning("job %d.%d is lost on %s: %s", run->job->id.cluster, run->job->id.proc, machine->name, cause);
    ad_set_string(ad, ATTR(VacateReason), cause);
    if (run->adrift)
        queue_mention(machine->context->queue, &(Job){.ad = ad}, EVENT_RECONNECT_FAILED);
    run_lose(run, cause);
}

static void take_report(Machine *machine, const Message *report)
{
    Run *run = named_run(machine, report->head);

    if (run)
        run_report(run, report);
    if (report->type == MSG_ENDED) {
        g_autoptr(Message) receipt = message_about_run(MSG_STORED, ad_get_int(report->head, FIELD(Run), 0));
        peer_send(machine->host.peer, receipt);
    }
}

static void note_beat(Machine *machine, const Message *message)
{
    lease_renewer_hear(machine->context->renewer, &machine->holder, machine->host.peer,
                       ad_get_real(message->head, FIELD(Beat), 0));
}

static void on_received(void *owner, const Message *message)
{
    Machine *machine = owner;

    machine->last_heard = clock_boot();
    switch (message->type) {
    case MSG_BEAT:
        ad_set_real(message->head, FIELD(Time), clock_wall());
        peer_send_in_turn(machine->host.peer, message); /* behind every START, which a leaving worker relies on */
        note_beat(machine, message);
        break;
    case MSG_STARTED:
    case MSG_USAGE:
    case MSG_FREEZE:
    case MSG_ENDED:
        take_report(machine, message);
        break;
    case MSG_TAILED:
        take_answer(machine, message->head);
        break;
    case MSG_LEAVING:
        machine->is_leaving = true;
        update_offer(machine);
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
    guint index = 0;

    for (guint i = 1; i < join->ads->len; i++) {
        Run *run = named_run(machine, join->ads->pdata[i]);
        if (run)
            g_hash_table_add(confirmed, run);
        else
            message_add(welcome, join->ads->pdata[i]);
    }
    for (Run *run; (run = next_run(machine, &index));) {
        if (!run->stranded && !g_hash_table_contains(confirmed, run))
            lose(machine, run, "its worker came back without it");
    }
}

/* The worker that started them may be alive and cut off, so they keep their places until their leases are over. */
static void strand_foreign_runs(Machine *machine)
{
    guint index = 0;

    for (Run *run; (run = next_run(machine, &index));) {
        if (incumbent_started(machine->host.ad, run->job->ad)) {
            run->stranded = 0;
        } else if (!run->stranded) {
            run->stranded = machine->last_heard;
            if (!run->adrift)
                queue_mention(machine->context->queue, run->job, EVENT_DISCONNECTED);
            run->adrift = true;
        }
    }
}

void machine_join(Machine *machine, Peer *peer, const Message *join)
{
    static const LinkHandlers handlers = {on_received, on_closed, NULL};
    g_autoptr(Message) welcome = message_new(MSG_WELCOME);
    bool is_alive = machine->host.peer && clock_boot() - machine->last_heard < SHORTEST_LEASE;
    guint index = 0;

    if (!incumbent_yields(&machine->incumbent, is_alive, join)) {
        g_autoptr(Message) refusal = incumbent_refusal(machine->name);
        peer_refuse_with(peer, refusal);
        return;
    }
    hang_up(machine);
    g_clear_pointer(&machine->host.ad, ad_unref);
    machine->host.ad = ad_ref(join->ads->pdata[0]);
    incumbent_replace(&machine->incumbent, join, machine->host.ad);
    strand_foreign_runs(machine);
    machine->host.peer = peer;
    machine->is_leaving = false;
    machine->last_heard = clock_boot();
    peer_own(peer, &handlers, machine);

    ad_set_real(welcome->head, FIELD(Beat), machine->incumbent.joined);
    ad_set_real(welcome->head, FIELD(Time), clock_wall());
    reconcile(machine, join, welcome);
    mark_runs(machine, false);
    peer_send(peer, welcome);
    note_beat(machine, join);
    for (Run *run; (run = next_run(machine, &index));)
        run_remind(run);
    update_offer(machine);
    log_info("%s has joined with %u running jobs", machine->name, machine->host.run_count);
}

/* A worker that still beats would be sent jobs for ever, and start none. */
static void check_reading(Machine *machine)
{
    LinkLoad load = machine->host.peer ? link_load(peer_link(machine->host.peer)) : (LinkLoad){0};

    machine->deaf_patrols = load.unwritten && load.written == machine->written ? machine->deaf_patrols + 1 : 0;
    machine->written = load.written;
    if (machine->deaf_patrols > SILENCE_LIMIT)
        disconnect(machine, "it has stopped reading");
}

static void enforce_leases(Machine *machine)
{
    double silence = clock_boot() - machine->last_heard;
    guint index = 0;

    if (machine->host.peer && silence > SILENCE_LIMIT)
        disconnect(machine, "it has fallen silent");
    for (Run *run; (run = next_run(machine, &index));) {
        if ((run->stranded ? clock_boot() - run->stranded : silence) > (double)(run->lease + LEASE_MARGIN)) {
            /* No later beat may be echoed before a WELCOME has told the worker that this run is void. */
            if (!run->stranded && (machine->host.peer || !run->adrift))
                disconnect(machine, "it has fallen silent");
            lose(machine, run, "its worker was silent for longer than the job's lease");
        }
    }
}

/* Draining */

static bool has_retired(const Machine *machine, const Ad *job)
{
    const Expr *granted = machine->host.ad ? ad_lookup(machine->host.ad, ATTR(MaxJobRetirementTime)) : NULL;
    g_auto(Value) value = granted ? expr_eval(granted, machine->host.ad, job, NULL) : UNDEFINED_VALUE;
    double seconds = 0;

    value_to_real(&value, &seconds);
    seconds = MIN(seconds, ad_get_real(job, ATTR(MaxJobRetirementTime), seconds));
    return machine->host.ad && clock_wall() >= ad_get_real(job, ATTR(JobCurrentStartDate), 0) + seconds;
}

static void evict_for_mode(Machine *machine, JobAction action)
{
    Order order = {action, (char *)"the machine is being drained", REASON_UNSPECIFIED, 0};
    guint index = 0;

    for (const Run *run; machine->mode > MACHINE_PEACEFUL && (run = next_run(machine, &index));) {
        if (job_allows(run->job->ad, action) &&
            (machine->mode != MACHINE_GRACEFUL || has_retired(machine, run->job->ad)))
            run_table_act(machine->context->runs, run->job, &order);
    }
}

void machine_set_mode(Machine *machine, MachineMode mode, bool resumes)
{
    Batch *batch = journal_batch(machine->context->journal);
    g_autoptr(Ad) record = ad_new(NULL);

    machine->mode = mode;
    machine->resumes = resumes && mode != MACHINE_OPEN;
    ad_set_string(record, FIELD(Machine), machine->name);
    ad_set_int(record, FIELD(Mode), mode);
    ad_set_bool(record, FIELD(Resume), resumes);
    if (mode == MACHINE_OPEN)
        batch_drop_record(batch, RECORD_MACHINE, machine->name);
    else
        batch_put_record(batch, RECORD_MACHINE, machine->name, record);
    update_offer(machine);
    evict_for_mode(machine, mode == MACHINE_FAST ? ACTION_VACATE_FAST : ACTION_VACATE);
}

void machine_write_off(Machine *machine, const char *cause)
{
    guint index = 0;

    disconnect(machine, cause);
    for (Run *run; (run = next_run(machine, &index));)
        lose(machine, run, cause);
    machine_set_mode(machine, MACHINE_OPEN, false);
}

bool machine_patrol(Machine *machine, double lateness)
{
    machine->last_heard = MIN(machine->last_heard + lateness, clock_boot());
    credit_renewals(machine);
    check_reading(machine);
    enforce_leases(machine);
    evict_for_mode(machine, ACTION_VACATE);
    if (machine->resumes && !machine->host.run_count)
        machine_set_mode(machine, MACHINE_OPEN, false);
    return machine->host.peer || machine->host.run_count || machine->mode != MACHINE_OPEN;
}

void machine_list_slots(const Machine *machine, bool with_dynamic, GPtrArray *ads)
{
    guint index = 0;

    if (!machine->host.peer || machine->is_local || machine->is_leaving)
        return;

    g_autoptr(GPtrArray) dynamic = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    for (const Run *run; (with_dynamic || !machine->scheduled) && (run = next_run(machine, &index));)
        g_ptr_array_add(dynamic, slot_dynamic(machine->host.ad, run->slot, run->job));
    g_ptr_array_add(ads, slot_partitionable(machine->host.ad, machine->host.run_count, machine->scheduled, dynamic));
    if (with_dynamic)
        g_ptr_array_extend_and_steal(ads, g_steal_pointer(&dynamic));
}

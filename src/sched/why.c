#include "sched/why.h"
#include "job/attr.h"
#include "sched/aside.h"
#include "sched/mismatch.h"
#include "sched/obstacle.h"
#include "sched/prospect.h"
#include "sched/quota.h"
#include "sched/scope.h"
#include "sched/victim.h"

/* A listing may ask about thousands of jobs, so each is paired with no more running jobs than about this. */
enum { MOST_VICTIMS_TRIED = 500 };

/* Jobs that agree on all of this have the same machines. */
typedef struct {
    uint64_t version;
    const ClassQueue *queue;
    Resources request;
    int64_t duration, priority, closed_machines;
} Likeness;

/* A listing asks about many alike jobs in a row, so the latest findings are kept. */
struct Explainer {
    Board *board;
    const Reservations *reservations;
    const Preemptor *preemptor;

    Likeness likeness;
    Scope scope;
    WaitReason reason;
    bool is_reusable; /* the reason and the text hold for the next such job too */
    Gate gate;
    JobId id;
    GString *text;
};

Explainer *explainer_new(Board *board, const Reservations *reservations, const Preemptor *preemptor)
{
    Explainer *explainer = g_new(Explainer, 1);

    *explainer = (Explainer){board, reservations, preemptor, .scope = scope_empty(), .text = g_string_new(NULL)};
    return explainer;
}

void explainer_free(Explainer *explainer)
{
    scope_clear(&explainer->scope);
    g_string_free(explainer->text, TRUE);
    g_free(explainer);
}

/* Whether the queue's jobs wait for the same thing as one with this turn: room, the pool's gates or its group's quota.
 */
static bool is_in_line_with(Board *board, const ClassQueue *queue, const Turn *turn)
{
    const Need *least = &queue->place.need;

    if (!resources_fit(&least->request, &board->pool->largest) || !classes_may_match(board->classes, queue->class))
        return false;

    Gate gate = gate_check_own(board, queue, least, board_least_weight(board, &least->request));
    return gate == GATE_OPEN || (gate == GATE_QUOTA && queue->submitter->group == turn->submitter->group);
}

/* Counts the other submitters who are in line in *others, and returns how many of them are ahead. */
static guint count_ahead(Board *board, const Turn *turn, guint *others)
{
    guint ahead = 0;

    for (guint i = 0; i < board->ledger->submitters->len; i++) {
        const Submitter *submitter = board->ledger->submitters->pdata[i];
        bool is_in_line = false, is_ahead = false;
        for (const GList *link = submitter->queues.head; link && submitter != turn->submitter && !is_ahead;
             link = link->next) {
            if (!is_in_line_with(board, link->data, turn))
                continue;
            Turn theirs = turn_at_best(board, link->data);
            is_in_line = true;
            is_ahead = turn_precedes(board, &theirs, turn);
        }
        *others += is_in_line;
        ahead += is_ahead;
    }
    return ahead;
}

static void append_place_in_line(Board *board, const Turn *turn, GString *text)
{
    Submitter *submitter = turn->submitter;
    guint others = 0, ahead = count_ahead(board, turn, &others);

    g_string_append_printf(text, " %s is number %u in line of %u with waiting jobs.", submitter->name, ahead + 1,
                           others + 1);
    if (rules_apply(board->rules, submitter, SUBMITTER_SORT_EXPR)->failed)
        g_string_append(text, " SUBMITTER_SORT_EXPR evaluates to an error for them, so they go last.");
    if (submitter->preemption_failed)
        g_string_append(text, " PREEMPTION_REQUIREMENTS evaluates to an error for them, so they evict nobody.");
    quota_sort_key(board, submitter->group);
    if (submitter->group->key_failed)
        g_string_append(text, " GROUP_SORT_EXPR evaluates to an error for their group, so it goes last.");
}

static void append_retirement(const Explainer *explainer, const SchedJob *job, const Bid *bid)
{
    Board *board = explainer->board;
    Contender newcomer = {(SchedJob *)job, *bid};

    if (preemptor_due_time(explainer->preemptor) == INFINITY || bid->turn.stage == STAGE_BORROWING)
        return;
    for (guint i = 0, tried = 0; i < explainer->scope.machines->len && tried < MOST_VICTIMS_TRIED; i++) {
        SchedMachine *machine = explainer->scope.machines->pdata[i];
        double wait = ouster_retirement_end(board, &newcomer, machine) - board->clock;
        tried += machine->jobs.length;
        if (wait > 0) {
            g_string_append_printf(
                explainer->text,
                " It may preempt on %s within %.0f s, once the jobs there have run for their MaxJobRetirementTime.",
                machine_name(machine), ceil(wait));
            return;
        }
    }
}

static WaitReason explain_busy(const Explainer *explainer, const SchedJob *job, const Bid *bid)
{
    Board *board = explainer->board;
    const SchedMachine *promised = preemptor_machine_of(explainer->preemptor, job);
    const SchedMachine *reserved = reservations_machine_of(explainer->reservations, job);
    const Group *group = bid->turn.submitter->group;

    if (bid_yields_to_groups(board, bid))
        return obstacle_explain_borrowing(board, group, explainer->text);
    mismatch_explain_shortage(board, job, explainer->scope.machines, explainer->text);
    if (promised)
        g_string_append_printf(explainer->text, "Jobs are leaving %s to make room for it.", machine_name(promised));
    else if (reserved)
        g_string_append_printf(explainer->text, "%s is reserved for it, and it starts when enough jobs there end.",
                               machine_name(reserved));
    else
        g_string_append(explainer->text, "It can start when running jobs end, or a machine is added.");
    if (!promised)
        append_retirement(explainer, job, bid);
    return WAITS_BUSY;
}

static WaitReason explain_seats(const Explainer *explainer, const SchedJob *job)
{
    Board *board = explainer->board;
    Bid first;
    Refusal refusal = scope_refusal(&explainer->scope, board, job, &first);
    bool is_promised = preemptor_machine_of(explainer->preemptor, job);
    WaitReason reason = WAITS_BUSY;

    if (refusal.seat == SEAT_FREE)
        g_string_append(explainer->text, "The job can start now, when its turn comes.");
    else if (refusal.seat == SEAT_NO_MATCH || is_promised)
        reason = explain_busy(explainer, job, &first);
    else
        reason =
            obstacle_explain_seat(board, explainer->preemptor, refusal.seat, job, refusal.machine, explainer->text);
    append_place_in_line(board, &first.turn, explainer->text);
    return reason;
}

static void append_closed_machines(const Explainer *explainer)
{
    int count = explainer->board->closed_machines;

    if (count)
        g_string_append_printf(explainer->text, " This leaves out %d %s draining or off; `kuntur on` opens a machine.",
                               count, count == 1 ? "machine that is" : "machines that are");
}

/* For a job that neither a machine nor a prospect would take. */
static WaitReason explain_misfit(const Explainer *explainer, const SchedJob *job)
{
    Board *board = explainer->board;

    if (board->pool->machines.length + board->prospects.length == 0) {
        g_string_append(explainer->text, board->closed_machines
                                             ? "Every machine is draining or off. `kuntur on` opens one again."
                                             : "No worker is connected. Start one with `kuntur worker`.");
        return WAITS_NO_MACHINES;
    }

    WaitReason reason = mismatch_explain(board, job, explainer->text);
    append_closed_machines(explainer);
    return reason;
}

/* For a job whose gates are open. */
static WaitReason explain_room(const Explainer *explainer, const SchedJob *job)
{
    WaitReason reason = explainer->board->pool->machines.length == 0 ? WAITS_NO_MACHINES : WAITS_BUSY;

    if (explainer->scope.machines->len > 0) {
        reason = explain_seats(explainer, job);
    } else {
        g_string_append(explainer->text, "No worker that suits the job is connected.");
        append_closed_machines(explainer);
    }
    for (guint i = 0; i < explainer->scope.prospects->len; i++)
        g_string_append_printf(explainer->text, " %s",
                               ((const SchedProspect *)explainer->scope.prospects->pdata[i])->news);
    return reason;
}

static WaitReason explain_waiting(const Explainer *explainer, const SchedJob *job)
{
    Board *board = explainer->board;

    if (scope_is_empty(&explainer->scope))
        return explain_misfit(explainer, job);
    if (explainer->gate == GATE_OPEN)
        return explain_room(explainer, job);

    WaitReason reason = obstacle_explain_gate(board, explainer->gate, job, explainer->scope.weight, explainer->text);
    Turn turn = turn_at_best(board, job->batch->queue);
    if (explainer->gate == GATE_POOL_LIMIT || explainer->gate == GATE_POOL_RATE || explainer->gate == GATE_QUOTA)
        append_place_in_line(board, &turn, explainer->text);
    return reason;
}

static WaitReason explain_aside(const Board *board, const SchedJob *job, GString *text)
{
    if (job->state == SCHED_JOB_HELD) {
        g_string_printf(text, "The job is held: %s. `kuntur release %d.%d` lets it run.",
                        ad_get_string(job->ad, ATTR(HoldReason), "no reason was given"), job->id.cluster, job->id.proc);
        return WAITS_HELD;
    }
    g_string_printf(text, "The job's DeferralTime (deferral_time) is %.0f, so it can start in %.0f s.",
                    job->aside->until, ceil(job->aside->until - board->clock));
    return WAITS_DEFERRED;
}

/* A throttle's numbers are each job's own, and a reservation parts the jobs before it from those after. */
static bool answer_holds(const Explainer *explainer, const SchedJob *job, Gate gate)
{
    const Board *board = explainer->board;
    bool none_kept = board->reserved_machines == 0 && board->promises == 0;

    if (!explainer->is_reusable || gate != explainer->gate || gate == GATE_THROTTLE)
        return false;
    return gate != GATE_OPEN || none_kept ||
           (job_id_compare(job->id, job_id_after(explainer->id)) == 0 && !board->policy->shares_by_job_count);
}

static bool has_machine_kept(const Explainer *explainer, const SchedJob *job)
{
    return reservations_machine_of(explainer->reservations, job) || preemptor_machine_of(explainer->preemptor, job);
}

SchedWhy explainer_why(Explainer *explainer, const SchedJob *job)
{
    Board *board = explainer->board;

    if (job->state != SCHED_JOB_WAITS) {
        explainer->is_reusable = false;
        WaitReason reason = explain_aside(board, job, explainer->text);
        return (SchedWhy){reason, explainer->text->str};
    }

    Need need = job_need(job);
    Likeness likeness = {board->ledger->version, job->batch->queue,          need.request,
                         need.duration,          job->batch->place.priority, board->closed_machines};
    if (memcmp(&likeness, &explainer->likeness, sizeof likeness) != 0) {
        explainer->likeness = likeness;
        explainer->is_reusable = false;
        scope_survey(&explainer->scope, board, job);
    }

    Gate gate = scope_is_empty(&explainer->scope) ? GATE_OPEN
                                                  : gate_check(board, likeness.queue, &need, explainer->scope.weight);
    bool is_special = has_machine_kept(explainer, job);
    if (is_special || !answer_holds(explainer, job, gate)) {
        explainer->gate = gate;
        g_string_truncate(explainer->text, 0);
        explainer->reason = explain_waiting(explainer, job);
        explainer->likeness.version = board->ledger->version; /* trying out evictions changes nothing else */
    }
    explainer->is_reusable = !is_special;
    explainer->id = job->id;
    return (SchedWhy){explainer->reason, explainer->text->str};
}

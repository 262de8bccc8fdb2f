/* The scheduler's events and questions. This file owns the parts and the jobs, and joins them. */
#include "sched/sched.h"
#include "job/attr.h"
#include "sched/account.h"
#include "sched/aside.h"
#include "sched/demand.h"
#include "sched/departure.h"
#include "sched/gate.h"
#include "sched/inside.h"
#include "sched/intake.h"
#include "sched/jobcount.h"
#include "sched/prospect.h"
#include "sched/record.h"
#include "sched/why.h"

struct Sched {
    Board board;
    GSequence *aside;
    Intake *intake;
    Reservations *reservations;
    Preemptor *preemptor;
    Explainer *explainer;
};

Sched *sched_new(Policy *policy, double now)
{
    Sched *sched = g_new(Sched, 1);

    *sched = (Sched){.aside = g_sequence_new(NULL)};
    board_init(&sched->board, policy, now);
    sched->intake = intake_new(&sched->board);
    sched->reservations = reservations_new(&sched->board);
    sched->preemptor = preemptor_new(&sched->board);
    sched->explainer = explainer_new(&sched->board, sched->reservations, sched->preemptor);
    return sched;
}

Board *sched_board(Sched *sched)
{
    return &sched->board;
}

static SchedJob *new_job(Sched *sched, JobId id, const Ad *ad, void *owner)
{
    SchedJob *job = g_new(SchedJob, 1);

    *job = (SchedJob){.link.data = owner, .id = id, .ad = ad_ref(ad)};
    intake_count_job(sched->intake, ad, 1);
    return job;
}

static void free_job(Sched *sched, SchedJob *job)
{
    preemptor_forget_job(sched->preemptor, job);
    reservations_forget_job(sched->reservations, job);
    intake_count_job(sched->intake, job->ad, -1);
    ad_unref(job->ad);
    g_free(job);
}

void sched_free(Sched *sched)
{
    GQueue waiting = backlog_take_all(sched->board.backlog);
    g_autoptr(GPtrArray) running = claims_running_jobs(&sched->board);

    while (waiting.head)
        free_job(sched, job_of_link(g_queue_pop_head_link(&waiting)));
    for (guint i = 0; i < running->len; i++)
        sched_remove_job(sched, running->pdata[i]);
    for (SchedJob *job; (job = aside_first(sched->aside));)
        sched_remove_job(sched, job);
    explainer_free(sched->explainer);
    preemptor_free(sched->preemptor);
    reservations_free(sched->reservations);
    intake_free(sched->intake);
    g_sequence_free(sched->aside);
    board_clear(&sched->board);
    g_free(sched);
}

/* Machines */

SchedMachine *sched_add_machine(Sched *sched, const Ad *ad, void *owner)
{
    return board_add_machine(&sched->board, ad, owner);
}

void sched_remove_machine(Sched *sched, SchedMachine *machine)
{
    preemptor_forget_machine(sched->preemptor, machine);
    reservations_release(sched->reservations, machine);
    for (GList *link; (link = g_queue_pop_head_link(&machine->jobs));) {
        job_of_link(link)->claim->machine = NULL;
        g_queue_push_tail_link(&sched->board.unplaced, link);
    }
    prospects_count_machine(&sched->board, machine, -1);
    pool_remove(sched->board.pool, machine);
    board_follow_pool(&sched->board);
}

void sched_count_closed_machine(Sched *sched, int change)
{
    sched->board.closed_machines += change;
}

SchedProspect *sched_add_prospect(Sched *sched, const Ad *ad, unsigned most)
{
    return prospect_add(&sched->board, ad, most);
}

void sched_remove_prospect(Sched *sched, SchedProspect *prospect)
{
    prospect_remove(&sched->board, prospect);
}

void sched_set_prospect_news(Sched *sched, SchedProspect *prospect, const char *news)
{
    g_free(prospect->news);
    prospect->news = g_strdup(news);
    sched->board.ledger->version++;
}

void sched_forecast(Sched *sched, SchedDemand *demands, guint count)
{
    demand_forecast(&sched->board, sched->reservations, demands, count);
}

/* Policy and time */

void sched_set_policy(Sched *sched, Policy *policy)
{
    board_set_policy(&sched->board, policy);
    reservations_follow_policy(sched->reservations);
}

void sched_set_time(Sched *sched, double now)
{
    Board *board = &sched->board;

    board_set_time(board, now);
    for (SchedJob *job; (job = aside_first(sched->aside)) && job->aside->until <= now;) {
        aside_remove(board, job);
        backlog_add(board->backlog, job);
    }
    board_update_classes(&sched->board);
}

void sched_step_time(Sched *sched, double seconds)
{
    Board *board = &sched->board;

    board->clock += seconds;
    tally_step_time(&board->starts, seconds);
    ledger_step_time(board->ledger, seconds);
    departures_step_time(board->pool, seconds);
    reservations_step_time(sched->reservations, seconds);
    preemptor_step_time(sched->preemptor, seconds);
    backlog_ring_alarms(board->backlog, INFINITY);
    sched_set_time(sched, board->clock);
}

void sched_step_job(SchedJob *job, double seconds)
{
    job->claim->start_time += seconds;
}

/* Jobs */

static Submitter *submitter_of(const SchedJob *job)
{
    if (job->state == SCHED_JOB_WAITS)
        return job->batch->queue->submitter;
    return job->state == SCHED_JOB_RUNS ? job->claim->submitter : job->aside->submitter;
}

static double deferral_time(const Board *board, const Ad *job)
{
    const Expr *expr = ad_lookup(job, ATTR(DeferralTime));
    double time;

    if (!expr)
        return 0;
    g_auto(Value) value = expr_eval(expr, job, NULL, &board->world);
    return value_to_real(&value, &time) && isfinite(time) ? time : 0;
}

SchedJob *sched_add_job(Sched *sched, JobId id, const Ad *ad, void *owner)
{
    SchedJob *job = new_job(sched, id, ad, owner);
    double time = deferral_time(&sched->board, ad);

    if (time > sched->board.clock)
        aside_add(sched->aside, &sched->board, job, time);
    else
        backlog_add(sched->board.backlog, job);
    submitter_of(job)->listed = true;
    board_update_classes(&sched->board);
    return job;
}

SchedJob *sched_add_held_job(Sched *sched, JobId id, const Ad *ad, void *owner)
{
    SchedJob *job = new_job(sched, id, ad, owner);

    aside_add(sched->aside, &sched->board, job, INFINITY);
    submitter_of(job)->listed = true;
    return job;
}

SchedJob *sched_add_running_job(Sched *sched, JobId id, const Ad *ad, const Resources *grant, void *owner)
{
    SchedJob *job = new_job(sched, id, ad, owner);

    claim_open(&sched->board, job, claim_from_ad(&sched->board, ad, grant));
    return job;
}

void sched_place_job(Sched *sched, SchedJob *job, SchedMachine *machine)
{
    Claim *claim = claim_close(&sched->board, job);

    claim->machine = machine;
    claim_open(&sched->board, job, claim);
}

void sched_remove_job(Sched *sched, SchedJob *job)
{
    if (job->state == SCHED_JOB_WAITS)
        backlog_remove(sched->board.backlog, job);
    else if (job->state == SCHED_JOB_RUNS)
        claim_free(claim_close(&sched->board, job));
    else
        aside_remove(&sched->board, job);
    free_job(sched, job);
}

void sched_end_job(Sched *sched, SchedJob *job, double time)
{
    Submitter *submitter = submitter_of(job);

    submitter->ended_jobs++;
    submitter->run_time += fmax(time - job->claim->start_time, 0);
    sched_remove_job(sched, job);
}

void sched_backdate_end(Sched *sched, SchedJob *job, double time)
{
    Board *board = &sched->board;
    const Claim *claim = job->claim;

    ledger_touch(board->ledger, claim->submitter);
    usage_refund(&claim->submitter->usage, claim->weight, fmax(board->clock - fmax(time, claim->start_time), 0),
                 board->policy->half_life);
}

/* Submissions */

void sched_count_local_job(Sched *sched, const void *owner, const Ad *ad, bool is_queued)
{
    intake_count_local_job(sched->intake, owner, ad, is_queued);
}

bool sched_admit(Sched *sched, const GPtrArray *jobs, GError **error)
{
    return intake_admit(sched->intake, jobs, error);
}

GArray *sched_take_submissions(Sched *sched)
{
    return intake_take_submissions(sched->intake);
}

void sched_restore_submission(Sched *sched, const SchedSubmission *submission)
{
    Submitter *submitter = ledger_find(sched->board.ledger, submission->submitter);

    tally_restore(&submitter->submitted, submission->time, submission->serial, submission->jobs);
}

double sched_submissions_expiry(const Sched *sched)
{
    return sched->board.ledger->now - sched->board.policy->job_count_window;
}

/* Decisions */

static bool choose(Sched *sched, Choice *choice)
{
    Board *board = &sched->board;

    board->recheck_time = INFINITY;
    reservations_review(sched->reservations);

    Gate gate = gate_check_pool(board);
    if (gate == GATE_POOL_RATE)
        board_recheck_at(board, gate_pool_ready_time(board));
    if (gate != GATE_OPEN)
        return false;
    if (preemptor_next_start(sched->preemptor, choice))
        return true;
    if (g_tree_nnodes(board->pool->with_room) == 0 || !choose_next(board, choice))
        return false;
    reservations_note_start(sched->reservations, &choice->turn, choice->claim->machine);
    return true;
}

bool sched_next_start(Sched *sched, SchedStart *start)
{
    Board *board = &sched->board;
    Choice choice;

    if (!choose(sched, &choice))
        return false;
    preemptor_forget_job(sched->preemptor, choice.job);
    reservations_forget_job(sched->reservations, choice.job);
    matcher_shake_dice(board->matcher);
    choice_carry_out(board, &choice);
    *start = (SchedStart){choice.job->link.data, choice.claim->machine->owner, choice.claim->grant.amounts};
    return true;
}

bool sched_next_eviction(Sched *sched, SchedEviction *eviction)
{
    return preemptor_next_eviction(sched->preemptor, eviction);
}

char *sched_next_warning(Sched *sched)
{
    return faults_take(sched->board.faults);
}

double sched_wake_time(const Sched *sched)
{
    const Board *board = &sched->board;
    const SchedJob *deferred = aside_first(sched->aside);
    double time = fmin(board->recheck_time, backlog_next_alarm(board->backlog));

    if (board->classes->in_state[CLASS_AWAITS_ROOM_OR_CLOCK].head)
        time = fmin(time, board_next_second(board));
    if (deferred)
        time = fmin(time, deferred->aside->until);
    return fmin(time, fmin(reservations_due_time(sched->reservations), preemptor_due_time(sched->preemptor)));
}

/* Questions */

void sched_describe_grant(const SchedJob *job, Ad *slot)
{
    const Claim *claim = job->claim;
    g_autoptr(GArray) closed_stock = claim->machine ? NULL : stock_of_machine(slot);
    const GArray *stock = claim->machine ? claim->machine->stock : closed_stock;

    resources_publish(&claim->grant.amounts, slot);
    ad_set_int(slot, ATTR(TotalSlotCpus), claim->grant.amounts.amount[RESOURCE_CPUS]);
    ad_set_int(slot, ATTR(TotalSlotMemory), claim->grant.amounts.amount[RESOURCE_MEMORY]);
    ad_set_int(slot, ATTR(TotalSlotDisk), claim->grant.amounts.amount[RESOURCE_DISK]);
    portions_publish(claim->grant.portions, stock, slot);
    for (guint i = 0; i < stock_size(stock); i++) {
        Name name = stock_item(stock, i)->name;
        ad_set_int(slot, name_with_affixes("TotalSlot", name, ""), portions_amount(claim->grant.portions, name));
    }
}

void sched_provision_job(const SchedJob *job, Ad *ad)
{
    claim_provision(job->claim, ad);
}

int64_t sched_job_count_priority(Sched *sched, const Ad *job)
{
    return job_count_priority(sched->board.ledger, ledger_find_for_job(sched->board.ledger, job), job_serial(job));
}

SchedWhy sched_why(Sched *sched, const SchedJob *job)
{
    return explainer_why(sched->explainer, job);
}

const char *sched_job_submitter(const SchedJob *job)
{
    return submitter_of(job)->name;
}

guint sched_job_group(const Sched *sched, const SchedJob *job)
{
    guint index;

    g_ptr_array_find(sched->board.ledger->groups, submitter_of(job)->group, &index);
    return index;
}

/* Submitters */

bool sched_change_submitter(Sched *sched, const char *submitter, SubmitterChange change, double value, GError **error)
{
    return accounts_change(&sched->board, submitter, change, value, error);
}

GPtrArray *sched_describe_submitters(Sched *sched)
{
    return accounts_describe(&sched->board);
}

GPtrArray *sched_take_changed_submitters(Sched *sched)
{
    return ledger_take_changed(sched->board.ledger);
}

/* Only the latest start is known, so the window of JOB_START_DELAY is taken to have been full at that time. */
void sched_restore_submitter(Sched *sched, const Ad *record)
{
    Board *board = &sched->board;
    double last_start = ad_get_real(record, ATTR(LastStartTime), 0) + 1; /* it is in whole seconds */

    ledger_restore(board->ledger, record);
    if (board->policy->start_delay > 0)
        tally_add(&board->starts, fmin(last_start, board->clock), board->policy->start_count, 0);
}

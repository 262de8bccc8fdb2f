#include "sched/preempt.h"
#include "sched/gate.h"
#include "sched/victim.h"

/* A search for victims pairs waiting jobs with running ones, so unlike a start it does not follow every event. One that
 * finds none is followed by a pause of a second, or longer if it looked at more pairs than this. */
enum { PAIRS_PER_SECOND = 20000 };

/* How many different requests of one queue are tried. */
enum { REQUESTS_TRIED = 8 };

typedef struct {
    SchedJob *job;
    Claim *claim; /* a draft, which its machine lists as promised */
    GList link;
} Promise;

typedef struct {
    const SchedJob *job;
    char *reason;
} Notice;

struct Preemptor {
    Board *board;
    GQueue promises; /* oldest first */
    GHashTable *by_job;
    GArray *notices; /* the evictions not yet given */
    char *given;     /* the latest reason */
    double next_search;
    double pairs; /* looked at since the latest pause */
};

Preemptor *preemptor_new(Board *board)
{
    Preemptor *preemptor = g_new(Preemptor, 1);

    *preemptor = (Preemptor){
        .board = board,
        .by_job = g_hash_table_new(NULL, NULL),
        .notices = g_array_new(FALSE, FALSE, sizeof(Notice)),
    };
    return preemptor;
}

void preemptor_free(Preemptor *preemptor)
{
    g_hash_table_unref(preemptor->by_job);
    g_array_unref(preemptor->notices);
    g_free(preemptor->given);
    g_free(preemptor);
}

static void take_back(Preemptor *preemptor, Promise *promise)
{
    g_queue_remove(&promise->claim->machine->promised, promise->claim);
    g_queue_unlink(&preemptor->promises, &promise->link);
    g_hash_table_remove(preemptor->by_job, promise->job);
    preemptor->board->promises--;
    preemptor->board->ledger->version++;
    claim_free(promise->claim);
    g_free(promise);
}

void preemptor_forget_job(Preemptor *preemptor, const SchedJob *job)
{
    Promise *promise = g_hash_table_lookup(preemptor->by_job, job);

    if (promise)
        take_back(preemptor, promise);
    for (guint i = preemptor->notices->len; i-- > 0;) {
        if (g_array_index(preemptor->notices, Notice, i).job == job) {
            g_free(g_array_index(preemptor->notices, Notice, i).reason);
            g_array_remove_index(preemptor->notices, i);
        }
    }
}

const SchedMachine *preemptor_machine_of(const Preemptor *preemptor, const SchedJob *job)
{
    const Promise *promise = g_hash_table_lookup(preemptor->by_job, job);

    return promise ? promise->claim->machine : NULL;
}

const SchedJob *preemptor_newcomer_on(const Preemptor *preemptor, const SchedMachine *machine)
{
    const GList *link = preemptor->promises.head;

    while (((const Promise *)link->data)->claim->machine != machine)
        link = link->next;
    return ((const Promise *)link->data)->job;
}

void preemptor_forget_machine(Preemptor *preemptor, const SchedMachine *machine)
{
    while (machine->promised.head)
        preemptor_forget_job(preemptor, preemptor_newcomer_on(preemptor, machine));
}

static bool can_start(Board *board, const Promise *promise, Bid *bid, Match *match)
{
    const Need *need = &promise->job->batch->place.need;
    SchedMachine *machine = promise->claim->machine;

    return resources_fit(&need->request, &machine->free) && bid_for_job(board, promise->job, bid) &&
           seat_suits(board, bid, need, machine, match) == SEAT_FREE;
}

bool preemptor_next_start(Preemptor *preemptor, Choice *choice)
{
    Board *board = preemptor->board;

    for (GList *link = preemptor->promises.head, *next; link; link = next) {
        Promise *promise = link->data;
        SchedMachine *machine = promise->claim->machine;
        Match match;
        Bid bid = {0};
        next = link->next;

        bool fits = can_start(board, promise, &bid, &match);
        double ready = fits ? gate_submitter_ready_time(board, bid.turn.submitter) : INFINITY;
        if (fits && ready <= board->clock) {
            const Need *need = &promise->job->batch->place.need;
            *choice = (Choice){promise->job, bid.turn, claim_draft(board, bid.queue, need, &match, machine)};
            return true;
        }
        board_recheck_at(board, ready);
        if (ready == INFINITY && machine->leaving == 0)
            take_back(preemptor, promise);
    }
    return false;
}

/* The jobs of one queue to try: in order, each first one that asks for less of something than the one before. */
typedef struct {
    Preemptor *preemptor;
    GArray *contenders;
    Resources tried;
    int left;
} Muster;

static void enlist(Muster *muster, const JobBatch *batch)
{
    Board *board = muster->preemptor->board;
    GList *link = batch->jobs.head;

    while (link && g_hash_table_contains(muster->preemptor->by_job, link))
        link = link->next;
    if (!link)
        return;

    Contender contender = {.job = job_of_link(link)};
    muster->tried = batch->place.need.request;
    muster->left--;
    if (bid_for_job(board, contender.job, &contender.bid) && contender.bid.turn.stage != STAGE_BORROWING)
        g_array_append_val(muster->contenders, contender);
}

static bool is_worth_trying(const Muster *muster, const Need *need)
{
    return muster->left > 0 && !resources_fit(&muster->tried, &need->request) &&
           resources_fit(&need->request, &muster->preemptor->board->pool->largest);
}

static void muster_batches(Muster *muster, const Place *batches)
{
    for (; batches && is_worth_trying(muster, &batches->least); batches = batches->after) {
        muster_batches(muster, batches->before);
        if (is_worth_trying(muster, &batches->need))
            enlist(muster, (const JobBatch *)batches);
    }
}

/* Each promise will spend a start, and room that is cleared for more than the rate allows would stand idle. */
static bool has_start_to_spare(const Preemptor *preemptor, Submitter *submitter)
{
    double left = gate_starts_left(preemptor->board, submitter);

    for (const GList *link = preemptor->promises.head; link && isfinite(left); link = link->next)
        left -= ((const Promise *)link->data)->claim->submitter == submitter;
    return left >= 1;
}

static GArray *gather_contenders(Preemptor *preemptor)
{
    Board *board = preemptor->board;
    GArray *contenders = g_array_new(FALSE, FALSE, sizeof(Contender));

    for (guint i = 0; i < board->ledger->submitters->len; i++) {
        Submitter *submitter = board->ledger->submitters->pdata[i];
        submitter->preemption_failed = false;
        if (!submitter->queues.head || !has_start_to_spare(preemptor, submitter))
            continue;
        for (const GList *link = submitter->queues.head; link; link = link->next) {
            const ClassQueue *queue = link->data;
            Muster muster = {preemptor, contenders, {{RESOURCE_UNMEETABLE}}, REQUESTS_TRIED};
            if (classes_may_match(board->classes, queue->class))
                muster_batches(&muster, queue->batches);
        }
    }
    contenders_sort(board, contenders);
    return contenders;
}

static Ouster *best_ouster(Preemptor *preemptor, const Contender *contender)
{
    Ouster *best = NULL;

    for (const GList *link = preemptor->board->pool->machines.head; link; link = link->next) {
        SchedMachine *machine = link->data;
        Ouster *ouster = ouster_plan(preemptor->board, contender, machine);
        preemptor->pairs += machine->jobs.length;
        if (ouster && (!best || ouster_is_better(ouster, best))) {
            g_clear_pointer(&best, ouster_free);
            best = ouster;
        } else if (ouster) {
            ouster_free(ouster);
        }
    }
    return best;
}

/* A new array of the claims that are leaving. */
static GPtrArray *leaving_claims(const Board *board)
{
    GPtrArray *claims = g_ptr_array_new();

    for (const GList *link = board->pool->machines.head; link; link = link->next) {
        const SchedMachine *machine = link->data;
        for (GList *job = machine->jobs.head; job && machine->leaving; job = job->next) {
            if (job_of_link(job)->claim->leaving)
                g_ptr_array_add(claims, job_of_link(job)->claim);
        }
    }
    return claims;
}

/* Keys, caps and limits are judged as they will be when the evictions under way are done. `sign` -1 undoes that. */
static void count_future(Preemptor *preemptor, const GPtrArray *leaving, int sign)
{
    for (const GList *link = preemptor->promises.head; link; link = link->next)
        claim_count(preemptor->board, ((const Promise *)link->data)->claim, sign);
    for (guint i = 0; i < leaving->len; i++)
        claim_count(preemptor->board, leaving->pdata[i], -sign);
}

static void carry_out(Preemptor *preemptor, SchedJob *job, Ouster *ouster)
{
    Promise *promise = g_new(Promise, 1);

    *promise = (Promise){job, g_steal_pointer(&ouster->claim), {.data = promise}};
    g_queue_push_tail_link(&preemptor->promises, &promise->link);
    g_queue_push_tail(&promise->claim->machine->promised, promise->claim);
    g_hash_table_insert(preemptor->by_job, job, promise);
    preemptor->board->promises++;
    /* The victims' room now counts toward other promises too, which may let a job start at once. */
    board_recheck_at(preemptor->board, preemptor->board->clock);
    for (guint i = 0; i < ouster->victims->len; i++) {
        const Victim *victim = &g_array_index(ouster->victims, Victim, i);
        Notice notice = {victim->job, g_strdup_printf("Preempted for job %d.%d of %s, %s", job->id.cluster,
                                                      job->id.proc, promise->claim->submitter->name,
                                                      victim->by_rank ? "which the machine's RANK prefers"
                                                                      : "who has the better priority")};
        claim_mark_leaving(victim->job->claim);
        g_array_append_val(preemptor->notices, notice);
    }
}

/* Makes room for the first job in the order that may have it. */
static bool make_room(Preemptor *preemptor)
{
    g_autoptr(GPtrArray) leaving = leaving_claims(preemptor->board);
    g_autoptr(Ouster) ouster = NULL;
    SchedJob *job = NULL;

    count_future(preemptor, leaving, 1);

    g_autoptr(GArray) contenders = gather_contenders(preemptor);
    for (guint i = 0; i < contenders->len && !ouster; i++) {
        job = g_array_index(contenders, Contender, i).job;
        ouster = best_ouster(preemptor, &g_array_index(contenders, Contender, i));
    }
    count_future(preemptor, leaving, -1);
    if (ouster)
        carry_out(preemptor, job, ouster);
    return ouster != NULL;
}

void preemptor_step_time(Preemptor *preemptor, double seconds)
{
    preemptor->next_search += seconds;
}

double preemptor_due_time(const Preemptor *preemptor)
{
    const Board *board = preemptor->board;
    bool is_on = board->policy->preempts && (board->policy->preemption_requirements || board->pool->ranking > 0);

    if (!is_on || board->running == 0 || !classes_have_jobs(board->classes))
        return INFINITY;
    return preemptor->next_search;
}

static void search(Preemptor *preemptor)
{
    Board *board = preemptor->board;

    if (gate_check_pool(board) == GATE_OPEN && preemptor->pairs < 5 * PAIRS_PER_SECOND && make_room(preemptor))
        return;
    preemptor->next_search = board->ledger->now + fmax(preemptor->pairs / PAIRS_PER_SECOND, 1);
    preemptor->pairs = 0;
}

bool preemptor_next_eviction(Preemptor *preemptor, SchedEviction *eviction)
{
    while (preemptor->notices->len == 0 && preemptor_due_time(preemptor) <= preemptor->board->ledger->now)
        search(preemptor);
    if (preemptor->notices->len == 0)
        return false;

    Notice notice = g_array_index(preemptor->notices, Notice, 0);
    g_array_remove_index(preemptor->notices, 0);
    g_free(preemptor->given);
    preemptor->given = notice.reason;
    *eviction = (SchedEviction){notice.job->link.data, notice.reason};
    return true;
}

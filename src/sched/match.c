#include "sched/match.h"
#include "job/attr.h"
#include "sched/trace.h"

#include <math.h>

typedef enum { TERM_CLAUSE, TERM_REQUEST, TERM_RANK } TermKind;

typedef struct {
    TermKind kind;
    unsigned index;   /* a Resource or a Rank */
    Side side;        /* whose ad is MY */
    const Expr *expr; /* borrowed from a signature or the policy */
} Term;

typedef struct Verdict {
    Match settled;
    GArray *live; /* of Term; NULL if there is none */
    bool rolls_dice;
    bool asks_for_stock;
} Verdict;

struct Matcher {
    const Policy *policy;
    const World *world;
    Faults *faults;
    const GArray *stock; /* of the machines being judged */
    uint32_t shakes;
    Trace traces[SIDE_COUNT]; /* scratch */
    GPtrArray *clauses;       /* scratch */
};

/* Every lasting refusal is this one verdict. */
static Verdict refusal;

static void free_verdict(void *data)
{
    Verdict *verdict = data;

    if (verdict == &refusal)
        return;
    g_clear_pointer(&verdict->live, g_array_unref);
    g_free(verdict);
}

void verdicts_init(Verdicts *verdicts, const Signature *job)
{
    *verdicts = (Verdicts){.job = job, .by_class = g_hash_table_new_full(NULL, NULL, NULL, free_verdict)};
}

void verdicts_clear(Verdicts *verdicts)
{
    g_hash_table_unref(verdicts->by_class);
}

void verdicts_forget(Verdicts *verdicts, const MachineClass *class)
{
    const Verdict *verdict = g_hash_table_lookup(verdicts->by_class, class);

    verdicts->latest = NULL;
    verdicts->hopeful -= verdict && verdict != &refusal;
    g_hash_table_remove(verdicts->by_class, class);
}

Matcher *matcher_new(const Policy *policy, const World *world, Faults *faults)
{
    Matcher *matcher = g_new(Matcher, 1);

    *matcher = (Matcher){.policy = policy, .world = world, .faults = faults, .clauses = g_ptr_array_new()};
    trace_init(&matcher->traces[SIDE_JOB]);
    trace_init(&matcher->traces[SIDE_MACHINE]);
    return matcher;
}

void matcher_free(Matcher *matcher)
{
    trace_clear(&matcher->traces[SIDE_JOB]);
    trace_clear(&matcher->traces[SIDE_MACHINE]);
    g_ptr_array_unref(matcher->clauses);
    g_free(matcher);
}

void matcher_shake_dice(Matcher *matcher)
{
    matcher->shakes++;
}

/* What a job's own expressions do is its owner's affair, and shows in `why`. */
static void note_fault(const Matcher *matcher, const Term *term)
{
    const char *rank = term->index == RANK_POST_JOB    ? "NEGOTIATOR_POST_JOB_RANK"
                       : matcher->policy->pre_job_rank ? "NEGOTIATOR_PRE_JOB_RANK"
                                                       : "RANK";

    if (term->kind == TERM_CLAUSE)
        faults_note(matcher->faults, "START", "a job", "the machine does not take it");
    else
        faults_note(matcher->faults, rank, "a job", "it counts as 0");
}

static void apply_term(const Matcher *matcher, const Term *term, const Ad *const ads[SIDE_COUNT], Match *match)
{
    g_auto(Value) value = expr_eval(term->expr, ads[term->side], ads[other_side(term->side)], matcher->world);
    bool holds;
    double rank;

    if (term->side == SIDE_MACHINE && value.type == VALUE_ERROR)
        note_fault(matcher, term);
    switch (term->kind) {
    case TERM_CLAUSE:
        match->accepted = value_to_bool(&value, &holds) && holds;
        break;
    case TERM_REQUEST:
        match->needs.amount[term->index] = resource_needed(&value);
        match->accepted = match->needs.amount[term->index] != RESOURCE_UNMEETABLE;
        break;
    case TERM_RANK:
        match->rank[term->index] = value_to_real(&value, &rank) && !isnan(rank) ? rank : 0;
        break;
    }
}

/* Follows a term back and forth between the two ads. Returns whether its value can change, and in *reads why. */
static bool is_live(Matcher *matcher, const Term *term, const Ad *const ads[SIDE_COUNT], Reads *reads)
{
    Trace *job = &matcher->traces[SIDE_JOB], *machine = &matcher->traces[SIDE_MACHINE];

    trace_restart(job, ads[SIDE_JOB]);
    trace_restart(machine, ads[SIDE_MACHINE]);
    trace_expr(&matcher->traces[term->side], term->expr);
    do
        trace_names(machine, &job->foreign);
    while (trace_names(job, &machine->foreign));

    *reads = job->reads | machine->reads;
    return *reads != 0 || names_what_is_free(&machine->own, matcher->stock);
}

static void judge_term(Matcher *matcher, Term term, const Ad *const ads[SIDE_COUNT], Verdict *verdict)
{
    Reads reads;

    if (!term.expr || !verdict->settled.accepted)
        return;
    if (!is_live(matcher, &term, ads, &reads)) {
        apply_term(matcher, &term, ads, &verdict->settled);
        return;
    }
    if (!verdict->live)
        verdict->live = g_array_new(FALSE, FALSE, sizeof(Term));
    g_array_append_val(verdict->live, term);
    verdict->rolls_dice |= (reads & (READS_RANDOM | READS_UNNAMED)) != 0;
    verdict->settled.changes_with_time |= reads && term.kind != TERM_RANK;
}

static void judge_clauses(Matcher *matcher, Side side, const Ad *const ads[SIDE_COUNT], Verdict *verdict)
{
    g_ptr_array_set_size(matcher->clauses, 0);
    signature_clauses(ads[side], side, matcher->clauses);
    for (guint i = 0; i < matcher->clauses->len; i++)
        judge_term(matcher, (Term){TERM_CLAUSE, 0, side, matcher->clauses->pdata[i]}, ads, verdict);
}

static void judge_ranks(Matcher *matcher, const Ad *const ads[SIDE_COUNT], Verdict *verdict)
{
    const Policy *policy = matcher->policy;
    const Expr *first = policy->pre_job_rank ? policy->pre_job_rank : ad_lookup(ads[SIDE_MACHINE], ATTR(Rank));

    judge_term(matcher, (Term){TERM_RANK, RANK_PRE_JOB, SIDE_MACHINE, first}, ads, verdict);
    judge_term(matcher, (Term){TERM_RANK, RANK_JOB, SIDE_JOB, ad_lookup(ads[SIDE_JOB], ATTR(Rank))}, ads, verdict);
    judge_term(matcher, (Term){TERM_RANK, RANK_POST_JOB, SIDE_MACHINE, policy->post_job_rank}, ads, verdict);
}

/* Sees nothing but the two signatures, so the verdict holds for every member of both classes. */
static Verdict *judge(Matcher *matcher, const Signature *job, const MachineClass *machines)
{
    const Ad *const ads[SIDE_COUNT] = {[SIDE_JOB] = job->ad, [SIDE_MACHINE] = machines->signature.ad};
    Verdict *verdict = g_new(Verdict, 1);

    *verdict = (Verdict){.settled.accepted = true};
    matcher->stock = machines->stock;
    for (guint i = 0; i < stock_size(machines->stock); i++)
        verdict->asks_for_stock |= ad_lookup(job->ad, stock_item(machines->stock, i)->request_name) != NULL;
    judge_clauses(matcher, SIDE_JOB, ads, verdict);
    judge_clauses(matcher, SIDE_MACHINE, ads, verdict);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        const Expr *request = ad_lookup(job->ad, resource_request_name(resource));
        if (job->request_varies[resource])
            judge_term(matcher, (Term){TERM_REQUEST, resource, SIDE_JOB, request}, ads, verdict);
    }
    judge_ranks(matcher, ads, verdict);
    if (verdict->settled.accepted)
        return verdict;
    free_verdict(verdict);
    return &refusal;
}

static const Verdict *verdict_on(Matcher *matcher, Verdicts *verdicts, const MachineClass *class)
{
    if (class == verdicts->latest)
        return verdicts->on_latest;

    Verdict *verdict = g_hash_table_lookup(verdicts->by_class, class);
    if (!verdict) {
        verdict = judge(matcher, verdicts->job, class);
        g_hash_table_insert(verdicts->by_class, (void *)class, verdict);
        verdicts->hopeful += verdict != &refusal;
    }
    verdicts->latest = class;
    return verdicts->on_latest = verdict;
}

bool matcher_may_match(Matcher *matcher, Verdicts *verdicts, const MachineClass *class)
{
    return verdict_on(matcher, verdicts, class) != &refusal;
}

static void seed_dice(const Matcher *matcher, const SchedMachine *machine)
{
    uint64_t seed = (uint64_t)matcher->world->now;

    seed = (seed * 0x9e3779b1U + matcher->shakes) * 0x9e3779b1U + machine->serial;
    g_rand_set_seed(matcher->world->random, (guint32)seed);
}

static Match match_live(Matcher *matcher, const Verdict *verdict, const Ad *job, SchedMachine *machine)
{
    const Ad *const ads[SIDE_COUNT] = {[SIDE_JOB] = job, [SIDE_MACHINE] = machine_current_ad(machine)};
    Match match = verdict->settled;

    if (verdict->rolls_dice)
        seed_dice(matcher, machine);
    for (guint i = 0; match.accepted && i < verdict->live->len; i++)
        apply_term(matcher, &g_array_index(verdict->live, Term, i), ads, &match);
    return match;
}

Match matcher_match(Matcher *matcher, Verdicts *verdicts, SchedMachine *machine)
{
    const Verdict *verdict = verdict_on(matcher, verdicts, machine->class);
    const Ad *job = verdicts->job->ad;

    if (!verdict->live && !verdict->asks_for_stock && resources_fit(&verdict->settled.needs, &machine->free))
        return verdict->settled;

    Match match = verdict->live ? match_live(matcher, verdict, job, machine) : verdict->settled;
    match.accepted = match.accepted && resources_fit(&match.needs, &machine->free);
    if (match.accepted && verdict->asks_for_stock)
        match.accepted = !stock_shortage(machine->stock, job, machine_current_ad(machine), matcher->world);
    return match;
}

static bool is_constant(const Expr *rank)
{
    Value value;

    return !rank || expr_as_literal(rank, &value);
}

bool matcher_ranks_vary(const Matcher *matcher, const Signature *job, const Pool *pool)
{
    const Policy *policy = matcher->policy;
    bool first_varies = policy->pre_job_rank ? !is_constant(policy->pre_job_rank) : pool->ranking > 0;

    return first_varies || !is_constant(ad_lookup(job->ad, ATTR(Rank))) || !is_constant(policy->post_job_rank);
}

bool match_outranks(const Match *match, const Match *other)
{
    for (Rank rank = 0; rank < RANK_COUNT; rank++) {
        if (match->rank[rank] != other->rank[rank])
            return match->rank[rank] > other->rank[rank];
    }
    return false;
}

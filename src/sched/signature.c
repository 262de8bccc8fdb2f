#include "sched/signature.h"
#include "job/attr.h"
#include "sched/probe.h"
#include "sched/stock.h"

struct Signer {
    const Policy *policy;
    NameSet read[SIDE_COUNT]; /* of each side, by the other */
    bool reads_whole_jobs;    /* a machine reads attributes that it does not name */
    Probes *probes;
    bool outdated[SIDE_COUNT];
    Trace trace;        /* scratch */
    GPtrArray *clauses; /* scratch */

    /* Of the job signed last. */
    Trace last_job;      /* all that bore on its signature and its requests */
    Trace submitter;     /* and on whose it is */
    Resources needs;     /* for the requests that are no literals, and do not vary */
    Signature signature; /* without an ad if it cannot be used again */
    GArray *grounds;     /* of Attribute: what the signature was made from; an expression is NULL if it was missing */
};

void signature_clear(Signature *signature)
{
    g_clear_pointer(&signature->ad, ad_unref);
}

guint signature_hash(const void *signature)
{
    return ((const Signature *)signature)->hash;
}

gboolean signature_equal(const void *a, const void *b)
{
    const Ad *ad = ((const Signature *)a)->ad, *other = ((const Signature *)b)->ad;

    return ad == other || extracts_equal(ad, other);
}

static Name condition_name(Side side)
{
    return side == SIDE_JOB ? ATTR(Requirements) : ATTR(Start);
}

/* Whether an expression in an ad of one side is a reference to a name that belongs to the owner's side. A bare name
 * leads to the other side only if the ad lacks it. */
static bool refers_to(const Expr *expr, const Ad *ad, Side side, Name name, Side owner)
{
    Reference reference;

    if (!expr_as_reference(expr, &reference) || !name_equal(reference.name, name))
        return false;
    if (side == owner)
        return reference.scope != SCOPE_TARGET;
    return reference.scope == SCOPE_TARGET || (reference.scope == SCOPE_ANY && !ad_lookup(ad, name));
}

static bool is_resource_clause(const Expr *clause, const Ad *ad, Side side)
{
    const Expr *larger, *smaller;

    if (!expr_as_at_least(clause, &larger, &smaller))
        return false;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (refers_to(larger, ad, side, resource_name(resource), SIDE_MACHINE) &&
            refers_to(smaller, ad, side, resource_request_name(resource), SIDE_JOB))
            return true;
    }
    return false;
}

void signature_clauses(const Ad *ad, Side side, GPtrArray *clauses)
{
    const Expr *condition = ad_lookup(ad, condition_name(side));
    guint kept = clauses->len;

    if (condition)
        expr_split_and(condition, clauses);
    for (guint i = kept; i < clauses->len; i++) {
        if (!is_resource_clause(clauses->pdata[i], ad, side))
            clauses->pdata[kept++] = clauses->pdata[i];
    }
    g_ptr_array_set_size(clauses, (gint)kept);
}

Signer *signer_new(const Policy *policy)
{
    Signer *signer = g_new0(Signer, 1);

    signer->policy = policy;
    signer->probes = probes_new();
    name_set_init(&signer->read[SIDE_JOB]);
    name_set_init(&signer->read[SIDE_MACHINE]);
    trace_init(&signer->trace);
    trace_init(&signer->last_job);
    trace_init(&signer->submitter);
    signer->clauses = g_ptr_array_new();
    signer->grounds = attributes_new();
    return signer;
}

void signer_free(Signer *signer)
{
    name_set_clear(&signer->read[SIDE_JOB]);
    name_set_clear(&signer->read[SIDE_MACHINE]);
    trace_clear(&signer->trace);
    trace_clear(&signer->last_job);
    trace_clear(&signer->submitter);
    g_ptr_array_unref(signer->clauses);
    g_array_unref(signer->grounds);
    signature_clear(&signer->signature);
    probes_free(signer->probes);
    g_free(signer);
}

void signer_reset(Signer *signer)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        name_set_empty(&signer->read[side]);
        signer->outdated[side] = true;
    }
    signer->reads_whole_jobs = false;
    signature_clear(&signer->signature);
    probes_free(signer->probes);
    signer->probes = probes_new();
}

/* Starts the trace with what matching reads of either side. What a machine's probes read of it goes into `probed`. */
static void start_signing(Signer *signer, const Ad *ad, Side side, Ad *probed)
{
    trace_restart(&signer->trace, ad);
    g_ptr_array_set_size(signer->clauses, 0);
    signature_clauses(ad, side, signer->clauses);
    for (guint i = 0; i < signer->clauses->len; i++) {
        const Expr *clause = signer->clauses->pdata[i];
        if (!probed || !probes_take(signer->probes, clause, ad, probed, &signer->outdated[SIDE_JOB]))
            trace_expr(&signer->trace, clause);
    }
    trace_name(&signer->trace, ATTR(Rank));
    trace_names(&signer->trace, &signer->read[side]);
}

/* Learns what the traced ad reads of the other side, and returns the part of it that was reached. */
static Ad *finish_signing(Signer *signer, Side side)
{
    const Trace *trace = &signer->trace;
    const Expr *condition = ad_lookup(trace->ad, condition_name(side));
    Side other = other_side(side);

    signer->outdated[other] |= name_set_add_all(&signer->read[other], &trace->foreign);
    if (side == SIDE_JOB && (trace->reads & READS_UNNAMED))
        return ad_flatten(trace->ad);

    Ad *extract = trace_extract(trace);
    if (condition)
        ad_set(extract, condition_name(side), expr_ref(condition));
    return extract;
}

static bool is_literal(const Expr *expr)
{
    Value value;

    return expr && expr_as_literal(expr, &value);
}

static bool varies(Signer *signer, const Ad *job, Name name)
{
    if (is_literal(ad_lookup(job, name)))
        return false;
    trace_name(&signer->last_job, name);
    trace_restart(&signer->trace, job);
    trace_name(&signer->trace, name);
    return signer->trace.reads || signer->trace.foreign.names->len > 0;
}

static void note_last_job(Signer *signer)
{
    Trace *last_job = &signer->last_job;

    trace_names(last_job, &signer->trace.own);
    last_job->reads |= signer->trace.reads;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        trace_name(last_job, resource_name(resource)); /* a job's own Memory would hide the machine's */
}

static void add_ground(Signer *signer, const Ad *job, Name name)
{
    const Expr *expr = ad_lookup(job, name);

    g_array_append_vals(signer->grounds, &(Attribute){name, expr ? expr_ref(expr) : NULL}, 1);
}

static void remember(Signer *signer, const Ad *job, const Signature *signature)
{
    const GArray *names = signer->last_job.own.names;

    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        Name name = resource_request_name(resource);
        if (signature->request_varies[resource] || is_literal(ad_lookup(job, name)))
            continue;
        g_auto(Value) request = ad_eval(job, name);
        signer->needs.amount[resource] = resource_needed(&request);
    }
    signature_clear(&signer->signature);
    if (signer->last_job.reads & READS_UNNAMED)
        return;
    signer->signature = *signature;
    ad_ref(signature->ad);
    g_array_set_size(signer->grounds, 0);
    add_ground(signer, job, ATTR(Requirements));
    for (guint i = 0; i < names->len; i++)
        add_ground(signer, job, g_array_index(names, Name, i));
}

/* Workflow engines submit job after job that differ only in what matching never reads, each as its own cluster. */
static bool has_same_grounds(const Signer *signer, const Ad *job)
{
    for (guint i = 0; i < signer->grounds->len; i++) {
        const Attribute *ground = &g_array_index(signer->grounds, Attribute, i);
        const Expr *expr = ad_lookup(job, ground->name);
        if (expr != ground->expr && (!expr || !ground->expr || !expr_equal(expr, ground->expr)))
            return false;
    }
    return true;
}

/* A request that was a literal need be no ground, but then it must be a literal again. */
static bool signs_the_same(const Signer *signer, const Ad *job)
{
    if (!signer->signature.ad || !has_same_grounds(signer, job))
        return false;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        Name name = resource_request_name(resource);
        if (!name_set_has(&signer->last_job.own, name) && !is_literal(ad_lookup(job, name)))
            return false;
    }
    return true;
}

/* A request that anything else reads is in the signature already. */
static void add_stand_ins(Signer *signer, const Ad *job, Ad *extract)
{
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        Name name = resource_request_name(resource);
        if (!probes_read(signer->probes, resource) || ad_lookup(extract, name))
            continue;
        ad_set(extract, name, probes_stand_in(signer->probes, resource, job));
        trace_name(&signer->last_job, name);
    }
}

static Signature sign_afresh(Signer *signer, const Ad *job)
{
    Signature signature = {0};

    trace_restart(&signer->last_job, job);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        signature.request_varies[resource] = varies(signer, job, resource_request_name(resource));
    signature.limits_vary = varies(signer, job, ATTR(ConcurrencyLimits));
    signature.limits_read_clock = signature.limits_vary && signer->trace.reads;

    start_signing(signer, job, SIDE_JOB, NULL);
    trace_name(&signer->trace, ATTR(ConcurrencyLimits));
    trace_name(&signer->trace, ATTR(MaxPerMachine));
    trace_name(&signer->trace, ATTR(MaxPerMachineKey));
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (signature.request_varies[resource])
            trace_name(&signer->trace, resource_request_name(resource));
    }
    if (signer->reads_whole_jobs)
        signer->trace.reads |= READS_UNNAMED;
    signature.ad = finish_signing(signer, SIDE_JOB);
    add_stand_ins(signer, job, signature.ad);
    signature.hash = extract_hash(signature.ad);
    note_last_job(signer);
    remember(signer, job, &signature);
    return signature;
}

Signature signer_sign_job(Signer *signer, const Ad *job)
{
    const Name submitter[] = {ATTR(AccountingGroup), ATTR(AcctGroupUser), ATTR(Owner)};
    Signature signature = signer->signature;

    if (signs_the_same(signer, job))
        ad_ref(signature.ad);
    else
        signature = sign_afresh(signer, job);
    trace_restart(&signer->submitter, job);
    for (size_t i = 0; i < G_N_ELEMENTS(submitter); i++)
        trace_name(&signer->submitter, submitter[i]);
    return signature;
}

int64_t signer_need(const Signer *signer, const Ad *job, Resource resource)
{
    const Expr *request = ad_lookup(job, resource_request_name(resource));
    Value value;

    return request && expr_as_literal(request, &value) ? resource_needed(&value) : signer->needs.amount[resource];
}

/* A machine reads the request for each of its custom resources. */
static void trace_stock(Trace *trace)
{
    g_autoptr(GArray) stock = stock_of_machine(trace->ad);

    trace_name(trace, ATTR(MachineResources));
    for (guint i = 0; i < stock_size(stock); i++) {
        name_set_add(&trace->foreign, stock_item(stock, i)->request_name);
        if (stock_item(stock, i)->is_described)
            name_set_add(&trace->foreign, stock_item(stock, i)->choice_name);
    }
}

Signature signer_sign_machine(Signer *signer, const Ad *machine)
{
    g_autoptr(Ad) probed = ad_new(NULL);

    signature_clear(&signer->signature); /* the machine may read more of a job */
    start_signing(signer, machine, SIDE_MACHINE, probed);
    trace_stock(&signer->trace);
    trace_name(&signer->trace, ATTR(SlotWeight));
    trace_expr(&signer->trace, signer->policy->slot_weight);
    trace_expr(&signer->trace, signer->policy->pre_job_rank);
    trace_expr(&signer->trace, signer->policy->post_job_rank);
    if ((signer->trace.reads & READS_UNNAMED) && !signer->reads_whole_jobs)
        signer->reads_whole_jobs = signer->outdated[SIDE_JOB] = true;

    /* What reads the free resources is evaluated on the machine itself, so only their presence is kept. */
    Ad *extract = finish_signing(signer, SIDE_MACHINE);
    ad_update(extract, probed);
    resources_publish(&(Resources){0}, extract);
    return (Signature){.ad = extract, .hash = extract_hash(extract)};
}

bool signer_take_outdated(Signer *signer, Side side)
{
    bool outdated = signer->outdated[side];

    signer->outdated[side] = false;
    return outdated;
}

/* An attribute that bore on nothing may differ between literals. Not so an expression: it could be a request. */
static bool differs_harmlessly(const Signer *signer, const Ad *job, const Ad *other)
{
    for (size_t i = 0; i < ad_size(job); i++) {
        const Attribute *attribute = ad_attribute(job, i);
        const Expr *expr = ad_lookup(other, attribute->name);
        bool bore = name_set_has(&signer->last_job.own, attribute->name) ||
                    name_set_has(&signer->submitter.own, attribute->name) ||
                    name_equal(attribute->name, ATTR(Requirements));
        if (!bore && is_literal(attribute->expr) && (!expr || is_literal(expr)))
            continue;
        if (!expr || !expr_equal(expr, attribute->expr))
            return false;
    }
    return true;
}

bool signer_jobs_alike(const Signer *signer, const Ad *job, const Ad *other)
{
    return ad_parent(job) == ad_parent(other) &&
           !((signer->last_job.reads | signer->submitter.reads) & READS_UNNAMED) &&
           differs_harmlessly(signer, job, other) && differs_harmlessly(signer, other, job);
}

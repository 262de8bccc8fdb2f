#include "sched/choose.h"

typedef struct {
    Classes *classes;
    const Ledger *ledger;
    const Batch *best; /* of those seen so far whose first job could start */

    /* Of the class being searched. */
    JobClass *class;
    Resources known_room; /* what one matching machine has free */
    bool blocked;         /* every job so far has been found unable to start */
} Search;

static bool is_below_floor(const Submitter *submitter)
{
    return submitter->usage.weight < submitter->floor;
}

static bool submitter_precedes(const Ledger *ledger, Submitter *submitter, Submitter *other)
{
    if (is_below_floor(submitter) != is_below_floor(other))
        return is_below_floor(submitter);

    double key = ledger_key(ledger, submitter), other_key = ledger_key(ledger, other);
    if (key != other_key)
        return key < other_key;
    if (submitter->last_start_serial != other->last_start_serial)
        return submitter->last_start_serial < other->last_start_serial;
    return job_id_compare(backlog_oldest_job(submitter), backlog_oldest_job(other)) < 0;
}

static bool look_for_room(Search *search, const Resources *request)
{
    const SchedMachine *machine = classes_find_room(search->classes, search->class, request);

    if (machine)
        search->known_room = machine->free;
    return machine != NULL;
}

/* One machine with room usually answers for a whole class, so most of these cost three comparisons. */
static inline bool has_room(Search *search, const Resources *request)
{
    return resources_fit(request, &search->known_room) || look_for_room(search, request);
}

static const Batch *first_that_fits(Search *search, const Place *batches)
{
    if (!batches || !has_room(search, &batches->least))
        return NULL;

    const Batch *earlier = first_that_fits(search, batches->before);
    if (earlier)
        return earlier;
    return has_room(search, &batches->request) ? (const Batch *)batches : first_that_fits(search, batches->after);
}

/* A queue behind the leader is not looked into, so its class cannot be called blocked. */
static void search_queue(Search *search, const Queue *queue)
{
    Submitter *leader = search->best ? search->best->queue->submitter : NULL;

    if (leader && leader != queue->submitter && !submitter_precedes(search->ledger, queue->submitter, leader)) {
        search->blocked = false;
        return;
    }
    const Batch *batch = first_that_fits(search, queue->batches);
    if (!batch)
        return;
    search->blocked = false;
    if (leader != queue->submitter || place_precedes(&batch->place, &search->best->place))
        search->best = batch;
}

static void search_queues(Search *search, const Place *queues)
{
    for (; queues && has_room(search, &queues->least); queues = queues->after) {
        search_queues(search, queues->before);
        search_queue(search, (const Queue *)queues);
    }
}

static void search_class(Search *search, JobClass *class)
{
    search->class = class;
    search->known_room = (Resources){0};
    search->blocked = true;
    class_begin_search(class);
    search_queues(search, class->queues);
    if (search->blocked)
        classes_put_to_sleep(search->classes, class);
}

/* Machines come tightest first, so among equal ranks the first is the best. */
static SchedMachine *best_machine(const Classes *classes, const Batch *batch, Match *best)
{
    JobClass *class = batch->queue->class;
    bool ranks_vary = matcher_ranks_vary(classes->matcher, &class->signature, classes->pool);
    FitIter fits = pool_fits(classes->pool, &batch->place.request);
    SchedMachine *chosen = NULL;

    for (SchedMachine *machine; (!chosen || ranks_vary) && (machine = fit_iter_next(&fits));) {
        Match match = matcher_match(classes->matcher, &class->verdicts, machine);
        if (match.accepted && (!chosen || match_outranks(&match, best))) {
            chosen = machine;
            *best = match;
        }
    }
    return chosen;
}

static Choice place_batch(const Classes *classes, const Batch *batch)
{
    Match match = {0};
    SchedMachine *machine = best_machine(classes, batch, &match);
    Resources request = batch->place.request;

    g_assert(machine);
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        request.amount[resource] = MAX(request.amount[resource], match.needs.amount[resource]);
    return (Choice){job_of_link(batch->jobs.head), machine, resources_grant(&request, &machine->free)};
}

bool choose_next(Classes *classes, const Ledger *ledger, Choice *choice)
{
    Search search = {.classes = classes, .ledger = ledger};

    for (GList *link = classes->in_state[CLASS_AWAKE].head, *next; link; link = next) {
        next = link->next;
        search_class(&search, link->data);
    }
    if (search.best)
        *choice = place_batch(classes, search.best);
    return search.best != NULL;
}

#include "glidein/planner.h"

#include <math.h>

/* Seconds. */
enum {
    SHORTEST_POLL = 2, /* after a change; the pause then doubles, since each squeue costs Slurm's controller */
    LONGEST_POLL = 30,
    STRAY_WATCH = 300, /* a busy controller may queue a job well after its sbatch has given up */
    FIRST_BACKOFF = 5,
    LONGEST_BACKOFF = 600,
    INFANCY = 60,        /* a worker that fails within this has died at once */
    RETURN_GRACE = 15,   /* for a worker whose connection broke */
    JOIN_PATIENCE = 600, /* for one whose allocation runs; it gives up by itself long before, unless it hangs */
    SURPLUS_GRACE = 10,  /* engines submit in bursts, and a place in Slurm's queue is worth keeping */
};

struct Planner {
    char *prefix;
    GRand *dice;
    const PlannerHandlers *handlers;
    void *owner;
    double now;
    GPtrArray *squads, *allocations;
    GArray *strays, *ids; /* of int64_t */
    double list_time, list_pause, watch_until;
    char *list_trouble, *cancel_trouble;
};

static void set_text(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

static void free_squad(void *data)
{
    Squad *squad = data;

    glidein_kind_free(squad->kind);
    g_free(squad->fault);
    g_free(squad);
}

static void free_allocation(void *data)
{
    Allocation *allocation = data;

    g_free(allocation->name);
    g_free(allocation->token);
    g_free(allocation->reason);
    g_free(allocation);
}

Planner *planner_new(const char *prefix, GRand *dice, const PlannerHandlers *handlers, void *owner)
{
    Planner *planner = g_new(Planner, 1);

    *planner = (Planner){
        .prefix = g_strdup(prefix),
        .dice = dice,
        .handlers = handlers,
        .owner = owner,
        .squads = g_ptr_array_new_with_free_func(free_squad),
        .allocations = g_ptr_array_new_with_free_func(free_allocation),
        .strays = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .ids = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .list_time = INFINITY,
    };
    return planner;
}

void planner_free(Planner *planner)
{
    g_ptr_array_unref(planner->allocations);
    g_ptr_array_unref(planner->squads);
    g_array_unref(planner->strays);
    g_array_unref(planner->ids);
    g_rand_free(planner->dice);
    g_free(planner->list_trouble);
    g_free(planner->cancel_trouble);
    g_free(planner->prefix);
    g_free(planner);
}

void planner_set_time(Planner *planner, double now)
{
    planner->now = now;
}

const GPtrArray *planner_squads(const Planner *planner)
{
    return planner->squads;
}

const GPtrArray *planner_allocations(const Planner *planner)
{
    return planner->allocations;
}

bool planner_is_at_rest(const Planner *planner)
{
    return planner->squads->len + planner->allocations->len == 0 && planner->list_time == INFINITY;
}

const char *planner_trouble(const Planner *planner)
{
    return planner->list_trouble ? planner->list_trouble : planner->cancel_trouble;
}

static void list_within(Planner *planner, double seconds)
{
    planner->list_pause = SHORTEST_POLL;
    planner->list_time = fmin(planner->list_time, planner->now + seconds);
}

/* Squads and allocations */

Squad *planner_add_squad(Planner *planner, GlideinKind *kind, void *owner)
{
    Squad *squad = g_new(Squad, 1);

    *squad = (Squad){.kind = kind, .owner = owner, .surplus_since = INFINITY};
    g_ptr_array_add(planner->squads, squad);
    list_within(planner, 0); /* for what a pool that was deleted has left behind */
    return squad;
}

static void disown(Planner *planner, Allocation *allocation)
{
    allocation->squad = NULL;
    allocation->was_told = false;
    planner->handlers->changed(planner->owner, allocation);
}

void planner_remove_squad(Planner *planner, Squad *squad)
{
    for (guint i = 0; i < planner->allocations->len; i++) {
        if (((Allocation *)planner->allocations->pdata[i])->squad == squad)
            disown(planner, planner->allocations->pdata[i]);
    }
    g_ptr_array_remove(planner->squads, squad);
}

static Allocation *add_allocation(Planner *planner, Squad *squad, const char *name)
{
    Allocation *allocation = g_new(Allocation, 1);

    *allocation = (Allocation){.name = g_strdup(name), .squad = squad, .joined_time = NAN, .seen_time = NAN};
    g_ptr_array_add(planner->allocations, allocation);
    return allocation;
}

Allocation *planner_restore(Planner *planner, Squad *squad, const char *name, int64_t id)
{
    Allocation *allocation = add_allocation(planner, squad, name);

    allocation->id = id;
    allocation->is_inherited = true;
    planner->watch_until = planner->now + STRAY_WATCH;
    list_within(planner, 0);
    return allocation;
}

/* Allocations that were asked for together and fail together count once. */
static void back_off(Planner *planner, Squad *squad, const char *fault, bool is_of_sbatch)
{
    if (planner->now >= squad->retry_time)
        squad->retry_time = planner->now + fmin(FIRST_BACKOFF * exp2(squad->failures++), LONGEST_BACKOFF);
    set_text(&squad->fault, fault);
    squad->fault_is_of_sbatch = is_of_sbatch;
    squad->to_ask = 0;
}

static void end_allocation(Planner *planner, Allocation *allocation, bool failed)
{
    g_autofree char *cause = planner->handlers->ended(planner->owner, allocation, failed);

    if (failed)
        back_off(planner, allocation->squad, cause, false);
    else if (allocation->squad && !isnan(allocation->joined_time) && !allocation->squad->fault)
        allocation->squad->failures = 0;
    g_ptr_array_remove(planner->allocations, allocation);
}

bool planner_see_worker(Planner *planner, Allocation *allocation, WorkerPresence presence)
{
    bool is_new = presence != WORKER_ABSENT && isnan(allocation->joined_time);

    if (presence == WORKER_ABSENT && allocation->presence != WORKER_ABSENT)
        list_within(planner, SHORTEST_POLL);
    allocation->presence = presence;
    if (presence == WORKER_ABSENT)
        return false;
    allocation->seen_time = planner->now;
    allocation->said_farewell = presence == WORKER_LEAVING;
    if (is_new) {
        allocation->joined_time = planner->now;
        allocation->is_unwanted = false;
    }
    if (is_new && allocation->squad && !allocation->squad->fault_is_of_sbatch)
        g_clear_pointer(&allocation->squad->fault, g_free);
    return is_new;
}

/* Demand */

static bool is_coming(const Planner *planner, const Allocation *allocation)
{
    if (allocation->presence != WORKER_ABSENT || allocation->phase >= SLURM_ENDING || allocation->is_unwanted)
        return false;
    return isnan(allocation->seen_time) ||
           (!allocation->said_farewell && planner->now < allocation->seen_time + RETURN_GRACE);
}

void planner_ask(const Planner *planner, const Squad *squad, SchedDemand *demand)
{
    int64_t room = squad->kind->most;

    demand->coming = 0;
    for (guint i = 0; i < planner->allocations->len; i++) {
        const Allocation *allocation = planner->allocations->pdata[i];
        room -= allocation->squad == squad;
        demand->coming += allocation->squad == squad && is_coming(planner, allocation);
    }
    if (squad->fault)
        room = MIN(room, planner->now >= squad->retry_time && (squad->fault_is_of_sbatch || demand->coming == 0));
    demand->more = MAX(room, 0);
}

/* The newest go, since the oldest are nearest to their start. */
static void drop_surplus(Planner *planner, const Squad *squad, unsigned surplus)
{
    for (guint i = planner->allocations->len; i-- > 0 && surplus > 0;) {
        Allocation *allocation = planner->allocations->pdata[i];
        if (allocation->squad == squad && allocation->phase == SLURM_PENDING && isnan(allocation->joined_time) &&
            is_coming(planner, allocation)) {
            allocation->is_unwanted = true;
            surplus--;
        }
    }
}

void planner_answer(Planner *planner, Squad *squad, const SchedDemand *demand)
{
    squad->to_ask = demand->wanted - MIN(demand->coming, demand->wanted);
    squad->surplus_since = demand->wanted < demand->coming ? fmin(squad->surplus_since, planner->now) : INFINITY;
    if (planner->now >= squad->surplus_since + fmin((double)squad->kind->idle, SURPLUS_GRACE))
        drop_surplus(planner, squad, demand->coming - demand->wanted);
}

/* Commands */

static bool gather_ids(Planner *planner, StepKind kind)
{
    g_array_set_size(planner->ids, 0);
    if (kind == STEP_CANCEL) {
        g_array_append_vals(planner->ids, planner->strays->data, planner->strays->len);
        g_array_set_size(planner->strays, 0);
    }
    for (guint i = 0; i < planner->allocations->len; i++) {
        Allocation *allocation = planner->allocations->pdata[i];
        bool is_due = kind == STEP_CANCEL ? !allocation->squad : allocation->is_unwanted;
        if (is_due && allocation->id && !allocation->was_told && allocation->phase < SLURM_ENDING) {
            allocation->was_told = true;
            g_array_append_val(planner->ids, allocation->id);
        }
    }
    return planner->ids->len > 0;
}

static Step submit_next(Planner *planner)
{
    for (guint i = 0; i < planner->squads->len; i++) {
        Squad *squad = planner->squads->pdata[i];
        if (squad->to_ask == 0)
            continue;
        g_autofree char *name =
            g_strdup_printf("%s%s-%08x", planner->prefix, squad->kind->name, g_rand_int(planner->dice));
        squad->to_ask--;
        return (Step){STEP_SUBMIT, .allocation = add_allocation(planner, squad, name)};
    }
    return (Step){.kind = STEP_NONE};
}

Step planner_next(Planner *planner)
{
    if (gather_ids(planner, STEP_CANCEL))
        return (Step){STEP_CANCEL, .ids = planner->ids};
    if (gather_ids(planner, STEP_WITHDRAW))
        return (Step){STEP_WITHDRAW, .ids = planner->ids};
    return planner->now >= planner->list_time ? (Step){.kind = STEP_LIST} : submit_next(planner);
}

void planner_submitted(Planner *planner, Allocation *allocation, int64_t id)
{
    allocation->id = id;
    allocation->phase = SLURM_PENDING;
    if (allocation->squad && allocation->squad->fault_is_of_sbatch) {
        g_clear_pointer(&allocation->squad->fault, g_free);
        allocation->squad->fault_is_of_sbatch = false;
    }
    planner->handlers->changed(planner->owner, allocation);
    list_within(planner, SHORTEST_POLL);
}

void planner_refused(Planner *planner, Allocation *allocation, const char *failure, bool is_unsure)
{
    if (allocation->squad)
        back_off(planner, allocation->squad, failure, true);
    if (!is_unsure)
        end_allocation(planner, allocation, false);
    planner->watch_until = planner->now + STRAY_WATCH;
    list_within(planner, SHORTEST_POLL);
}

/* Otherwise a scancel that always fails would be tried as often as a change is looked for. */
void planner_cancelled(Planner *planner, const char *failure)
{
    set_text(&planner->cancel_trouble, failure);
    if (failure)
        planner->list_time = fmin(planner->list_time, planner->now + LONGEST_POLL);
    else
        list_within(planner, SHORTEST_POLL);
}

/* Listings */

static bool has_failed(const Allocation *allocation)
{
    if (!allocation->squad || allocation->is_inherited || allocation->is_unwanted || !allocation->id)
        return false;
    return isnan(allocation->joined_time) ||
           (allocation->phase == SLURM_FAILED && allocation->seen_time < allocation->joined_time + INFANCY);
}

static void take_in(Planner *planner, Allocation *allocation, const SlurmJob *job)
{
    if (allocation->phase != job->phase)
        allocation->phase_time = planner->now;
    allocation->phase = job->phase;
    allocation->is_unwanted &= job->phase != SLURM_RUNNING; /* it started before scancel came */
    set_text(&allocation->reason, job->reason);
    if (!allocation->id) {
        allocation->id = job->id;
        planner->handlers->changed(planner->owner, allocation);
    }
}

static bool hangs(const Planner *planner, const Allocation *allocation)
{
    return allocation->squad && allocation->phase == SLURM_RUNNING && isnan(allocation->joined_time) &&
           !allocation->is_inherited && planner->now > allocation->phase_time + JOIN_PATIENCE;
}

/* A worker that is still there has the last word, whatever Slurm says. */
static void review(Planner *planner, Allocation *allocation, const SlurmJob *job)
{
    allocation->was_told = false;
    if (job)
        take_in(planner, allocation, job);
    if ((!job || job->phase >= SLURM_OVER) && allocation->presence == WORKER_ABSENT) {
        end_allocation(planner, allocation, has_failed(allocation));
    } else if (hangs(planner, allocation)) {
        back_off(planner, allocation->squad, "an allocation ran for 10m without its worker joining", false);
        disown(planner, allocation);
    }
}

/* A new table of each allocation's job. The other jobs that are this pool's become strays. */
static GHashTable *match_jobs(Planner *planner, const GArray *jobs)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTable *found = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < planner->allocations->len; i++)
        g_hash_table_insert(by_name, ((Allocation *)planner->allocations->pdata[i])->name,
                            planner->allocations->pdata[i]);
    for (guint i = 0; i < jobs->len; i++) {
        SlurmJob *job = &g_array_index(jobs, SlurmJob, i);
        Allocation *allocation = g_hash_table_lookup(by_name, job->name);
        if (allocation && (allocation->id ? allocation->id == job->id : !g_hash_table_contains(found, allocation)))
            g_hash_table_insert(found, allocation, job);
        else if (g_str_has_prefix(job->name, planner->prefix) && job->phase < SLURM_ENDING)
            g_array_append_val(planner->strays, job->id);
    }
    return found;
}

void planner_listed(Planner *planner, const GArray *jobs, const char *failure)
{
    set_text(&planner->list_trouble, failure);
    if (jobs) {
        g_autoptr(GHashTable) found = match_jobs(planner, jobs);
        for (guint i = planner->allocations->len; i-- > 0;)
            review(planner, planner->allocations->pdata[i], g_hash_table_lookup(found, planner->allocations->pdata[i]));
        g_clear_pointer(&planner->cancel_trouble, g_free);
    }

    bool goes_on =
        planner->allocations->len > 0 || planner->now < planner->watch_until || (failure && planner->squads->len > 0);
    planner->list_time = goes_on ? planner->now + planner->list_pause : INFINITY;
    planner->list_pause = fmin(2 * planner->list_pause, LONGEST_POLL);
}

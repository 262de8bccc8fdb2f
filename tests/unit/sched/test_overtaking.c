/* What reservations remember between decisions, against a look at everything afresh. */
#include "rig.h"
#include "sched/berth.h"
#include "sched/inside.h"

enum { DEPTH = 5, STEPS = 1500, SEEDS = 12 };

static int64_t attribute(const Job *job, const char *name)
{
    return ad_get_int(job->ad, name_intern(name), 0);
}

static Job *any_job(const Rig *rig, GRand *dice, JobState state)
{
    guint first = (guint)g_rand_int_range(dice, 0, (gint32)rig->jobs->len);

    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[(first + i) % rig->jobs->len];
        if (job->state == state)
            return job;
    }
    return NULL;
}

static void remove_any(Rig *rig, GRand *dice, JobState state)
{
    Job *job = any_job(rig, dice, state);

    if (job)
        rig_remove(rig, job);
}

static int compare_jobs(const void *a, const void *b)
{
    const Job *job = *(Job *const *)a, *other = *(Job *const *)b;
    int64_t lead = attribute(other, "JobPrio") - attribute(job, "JobPrio");

    return lead ? (int)lead : job_id_compare(job->id, other->id);
}

/* Of the first few waiting jobs that ask for more than the free cores, adds those before the one that started. A job of
 * one core is the last in the order. */
static void add_overtaken(const Rig *rig, int64_t free, const Job *started, GHashTable *overtaken)
{
    g_autoptr(GPtrArray) wider = g_ptr_array_new();

    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        if (job->state == WAITING && attribute(job, "RequestCpus") > free)
            g_ptr_array_add(wider, job);
    }
    g_ptr_array_sort(wider, compare_jobs);
    for (guint i = 0; i < MIN(wider->len, DEPTH); i++) {
        if (attribute(started, "RequestCpus") == 1 || compare_jobs(&wider->pdata[i], &started) < 0)
            g_hash_table_add(overtaken, wider->pdata[i]);
    }
}

static void change_the_line(Rig *rig, GRand *dice)
{
    g_autofree char *wide = g_strdup_printf("RequestCpus = %d; JobPrio = %d", g_rand_int_range(dice, 2, 25),
                                            g_rand_int_range(dice, 0, 8) == 0);

    if (g_rand_int_range(dice, 0, 5) < 2)
        rig_submit(rig, "ann", g_rand_int_range(dice, 1, 4), wide);
    else
        remove_any(rig, dice, WAITING);
}

/* Cy's job fills all but some of the cores. Ann is next in the order; those of her jobs that fit start and end. */
static void test_the_first_few_are_overtaken(const void *seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(Rig) rig = rig_new("RESERVE_MACHINES = 5\n"
                                 "SUBMITTER_SORT_EXPR = UserName == \"cy\" ? 0 : size(UserName)");
    g_autoptr(GHashTable) overtaken = g_hash_table_new(NULL, NULL);

    rig_add_machine(rig, "n", "Cpus = 24");
    for (int step = 0; step < STEPS / 3; step++) {
        int free = g_rand_int_range(dice, 1, g_rand_boolean(dice) ? 4 : 13);
        g_autofree char *filling = g_strdup_printf("RequestCpus = %d", 24 - free);
        Job *filler = rig_submit(rig, "cy", 1, filling);
        g_assert_true(rig_start(rig) == filler);
        change_the_line(rig, dice);
        Job *narrow = rig_submit(rig, "bobby", 1, "");
        for (Job *job = NULL; job != narrow; rig_remove(rig, job)) {
            job = rig_start(rig);
            add_overtaken(rig, free, job, overtaken);
        }
        rig_remove(rig, filler);
        for (guint i = 0; i < rig->jobs->len; i++) {
            const Job *job = rig->jobs->pdata[i];
            if (job->state == WAITING)
                g_assert_cmpint(job->handle->was_overtaken, ==, g_hash_table_contains(overtaken, job));
        }
    }
    g_assert_cmpuint(g_hash_table_size(overtaken), >, 10 * DEPTH);
}

/* When the machine is sure to have the cores, by the duration limits of its jobs. */
static double time_of_room(const Rig *rig, const Machine *machine, int64_t cores)
{
    double soonest = INFINITY;

    for (GList *link = machine->handle->jobs.head; link; link = link->next) {
        double time = job_of_link(link)->claim->end_time;
        int64_t free = rig_free_on(machine).amount[RESOURCE_CPUS];
        for (GList *other = machine->handle->jobs.head; other; other = other->next) {
            const Claim *claim = job_of_link(other)->claim;
            free += claim->end_time <= time ? claim->grant.amounts.amount[RESOURCE_CPUS] : 0;
        }
        soonest = free >= cores ? fmin(soonest, time - rig->now) : soonest;
    }
    return soonest;
}

static SchedMachine *best_of_all(const Rig *rig, int64_t cores)
{
    SchedMachine *best = NULL;
    double best_time = INFINITY;
    int64_t best_free = -1;

    for (guint i = 0; i < rig->machines->len; i++) {
        const Machine *machine = rig->machines->pdata[i];
        if (!machine->handle || machine->handle->reserved_for || machine->handle->total.amount[RESOURCE_CPUS] < cores)
            continue;
        double time = time_of_room(rig, machine, cores);
        int64_t free = MIN(rig_free_on(machine).amount[RESOURCE_CPUS], cores);
        if (time < best_time || (time == best_time && free > best_free)) {
            best = machine->handle;
            best_time = time;
            best_free = free;
        }
    }
    return best;
}

static void change_the_pool(Rig *rig, GRand *dice)
{
    int roll = g_rand_int_range(dice, 0, 100);
    g_autofree char *size = g_strdup_printf("Cpus = %d", g_rand_int_range(dice, 2, 24));
    g_autofree char *job = g_strdup_printf("RequestCpus = %d; AllowedExecuteDuration = %d",
                                           g_rand_int_range(dice, 1, 9), 100 * g_rand_int_range(dice, 0, 9));

    if (roll < 2 || rig->machines->len < 5) {
        rig_add_machine(rig, "n", size);
    } else if (roll < 3) {
        Machine *machine = rig->machines->pdata[g_rand_int_range(dice, 0, (gint32)rig->machines->len)];
        if (machine->handle)
            rig_remove_machine(rig, machine);
    } else if (roll < 55 || rig->jobs->len == 0) {
        rig_submit(rig, roll % 2 ? "ann" : "bob", 1, job);
    } else {
        remove_any(rig, dice, RUNNING);
    }
    rig_pass(rig, 1);
    rig_starts(rig);
}

/* There are more widths than rankings are kept for, and the first few come most often. */
static void test_the_best_machine_is_reserved(const void *seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(Rig) rig = rig_new("RESERVE_AFTER = 3\nRESERVE_MACHINES = 2");
    Board *board = sched_board(rig->sched);
    Berths *berths = berths_new(board);

    for (int step = 0; step < STEPS; step++) {
        int cores = g_rand_int_range(dice, 1, g_rand_boolean(dice) ? 5 : 26);
        g_autofree char *request = g_strdup_printf("RequestCpus = %d", cores);
        change_the_pool(rig, dice);
        Job *job = rig_submit(rig, "cy", 1, request);
        Contender contender = {.job = job->handle};
        g_assert_true(bid_for_job(board, job->handle, &contender.bid));
        g_assert_true(berths_choose(berths, &contender) == best_of_all(rig, cores));
        rig_remove(rig, job);
    }
    berths_free(berths);
}

static void test_a_ranking_outlives_the_pools_memory(void)
{
    g_autoptr(Rig) rig = rig_new("");
    Board *board = sched_board(rig->sched);
    Berths *berths = berths_new(board);
    const Machine *first = rig_add_machine(rig, "a", "Cpus = 2"), *second = rig_add_machine(rig, "b", "Cpus = 2");
    Contender contender = {.job = rig_submit(rig, "cy", 1, "RequestCpus = 2; JobPrio = -1")->handle};

    g_assert_true(bid_for_job(board, contender.job, &contender.bid));
    g_assert_true(berths_choose(berths, &contender) == first->handle);
    rig_submit(rig, "cy", 1, "");
    g_assert_true(rig_start(rig)->machine == first);
    for (int change = 0; change < POOL_MEMORY; change++)
        pool_note_change(board->pool, second->handle);
    g_assert_true(berths_choose(berths, &contender) == second->handle);
    berths_free(berths);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (guint seed = 0; seed < SEEDS; seed++) {
        g_autofree char *marks = g_strdup_printf("/overtaking/the-first-few-are-overtaken/%u", seed);
        g_autofree char *berths = g_strdup_printf("/overtaking/the-best-machine-is-reserved/%u", seed);
        g_test_add_data_func(marks, GUINT_TO_POINTER(seed), test_the_first_few_are_overtaken);
        g_test_add_data_func(berths, GUINT_TO_POINTER(seed), test_the_best_machine_is_reserved);
    }
    g_test_add_func("/overtaking/a-ranking-outlives-the-pools-memory", test_a_ranking_outlives_the_pools_memory);
    return g_test_run();
}

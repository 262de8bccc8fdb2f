/* The planner against a model of Slurm, on a virtual clock. The trace has a word for each sbatch and scancel. */
#include "glidein/planner.h"

enum { MOST = 3 };

typedef enum { WORKS, FAILS, FAILS_BUT_QUEUES } Health;

typedef struct {
    Planner *planner;
    Squad *squad;
    GArray *jobs;        /* of SlurmJob; an id is its index and one */
    GHashTable *records; /* name -> id */
    GString *trace;
    int now;
    unsigned wanted, listings;
    Health sbatch;
    bool squeue_fails, scancel_fails, workers_join;
} Cluster;

static void store(void *cluster, const Allocation *allocation)
{
    g_hash_table_insert(((Cluster *)cluster)->records, g_strdup(allocation->name), GINT_TO_POINTER(allocation->id));
}

static char *drop(void *cluster, const Allocation *allocation, bool failed)
{
    g_hash_table_remove(((Cluster *)cluster)->records, allocation->name);
    return failed ? g_strdup("died") : NULL;
}

static void restore(void *name, void *id, void *data)
{
    Cluster *cluster = data;

    planner_restore(cluster->planner, cluster->squad, name, GPOINTER_TO_INT(id));
}

static void restart(Cluster *cluster)
{
    static const PlannerHandlers handlers = {store, drop};
    GlideinKind kind = {g_strdup("cpu"), .idle = 60, .most = MOST};

    g_clear_pointer(&cluster->planner, planner_free);
    cluster->planner = planner_new("ours-", g_rand_new_with_seed(cluster->now), &handlers, cluster);
    planner_set_time(cluster->planner, cluster->now);
    cluster->squad = planner_add_squad(cluster->planner, g_memdup2(&kind, sizeof kind), NULL);
    g_hash_table_foreach(cluster->records, restore, cluster);
}

static void clear_job(void *job)
{
    g_free(((SlurmJob *)job)->name);
}

static Cluster *cluster_new(unsigned wanted)
{
    Cluster *cluster = g_new(Cluster, 1);

    *cluster = (Cluster){.jobs = g_array_new(FALSE, FALSE, sizeof(SlurmJob)),
                         .records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                         .trace = g_string_new(NULL),
                         .wanted = wanted};
    g_array_set_clear_func(cluster->jobs, clear_job);
    restart(cluster);
    return cluster;
}

static void cluster_free(Cluster *cluster)
{
    planner_free(cluster->planner);
    g_array_unref(cluster->jobs);
    g_hash_table_unref(cluster->records);
    g_string_free(cluster->trace, TRUE);
    g_free(cluster);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cluster, cluster_free)

static SlurmJob *job_at(const Cluster *cluster, int64_t id)
{
    return &g_array_index(cluster->jobs, SlurmJob, id - 1);
}

static int64_t enqueue(Cluster *cluster, const char *name)
{
    SlurmJob job = {cluster->jobs->len + 1, SLURM_PENDING, g_strdup(name), NULL};

    g_array_append_val(cluster->jobs, job);
    return job.id;
}

static unsigned count_live(const Cluster *cluster)
{
    unsigned live = 0;

    for (guint id = 1; id <= cluster->jobs->len; id++)
        live += job_at(cluster, id)->phase < SLURM_OVER;
    return live;
}

static void submit(Cluster *cluster, Allocation *allocation)
{
    int64_t id = cluster->sbatch == FAILS ? 0 : enqueue(cluster, allocation->name);

    store(cluster, allocation);
    g_string_append_printf(cluster->trace, "%d:sbatch ", cluster->now);
    if (cluster->sbatch == WORKS)
        planner_submitted(cluster->planner, allocation, id);
    else
        planner_refused(cluster->planner, allocation, "refused", id != 0);
}

static void cancel(Cluster *cluster, const Step *step)
{
    for (guint i = 0; i < step->ids->len && !cluster->scancel_fails; i++) {
        SlurmJob *job = job_at(cluster, g_array_index(step->ids, int64_t, i));
        g_string_append_printf(cluster->trace, "%d:scancel-%d ", cluster->now, (int)job->id);
        if (step->kind == STEP_CANCEL || job->phase == SLURM_PENDING)
            job->phase = SLURM_OVER;
    }
    planner_cancelled(cluster->planner, cluster->scancel_fails ? "no" : NULL);
}

static void take_steps(Cluster *cluster)
{
    for (Step step; (step = planner_next(cluster->planner)).kind != STEP_NONE;) {
        cluster->listings += step.kind == STEP_LIST;
        if (step.kind == STEP_SUBMIT)
            submit(cluster, step.allocation);
        else if (step.kind != STEP_LIST)
            cancel(cluster, &step);
        else if (cluster->squeue_fails)
            planner_listed(cluster->planner, NULL, "down");
        else
            planner_listed(cluster->planner, cluster->jobs, NULL);
    }
}

/* Returns how many workers are there. */
static unsigned see_workers(Cluster *cluster)
{
    const GPtrArray *allocations = planner_allocations(cluster->planner);
    unsigned present = 0;

    for (guint i = 0; i < allocations->len; i++) {
        Allocation *allocation = allocations->pdata[i];
        bool is_there =
            cluster->workers_join && allocation->id && job_at(cluster, allocation->id)->phase == SLURM_RUNNING;
        planner_see_worker(cluster->planner, allocation, is_there ? WORKER_PRESENT : WORKER_ABSENT);
        present += is_there;
    }
    return present;
}

/* Returns the trace of those seconds. */
static const char *pass(Cluster *cluster, int seconds)
{
    g_string_truncate(cluster->trace, 0);
    for (; seconds > 0; seconds--, cluster->now++) {
        SchedDemand demand;
        planner_set_time(cluster->planner, cluster->now);
        unsigned present = see_workers(cluster);
        if (cluster->squad) {
            planner_ask(cluster->planner, cluster->squad, &demand);
            demand.wanted = MIN(cluster->wanted - MIN(present, cluster->wanted), demand.coming + demand.more);
            planner_answer(cluster->planner, cluster->squad, &demand);
        }
        take_steps(cluster);
    }
    return g_strchomp(cluster->trace->str);
}

#define assert_passes(cluster, seconds, trace) g_assert_cmpstr(pass(cluster, seconds), ==, trace)

static void test_asks_for_what_is_wanted_and_withdraws_the_rest(void)
{
    g_autoptr(Cluster) cluster = cluster_new(0);

    assert_passes(cluster, 100, "");
    g_assert_cmpuint(cluster->listings, ==, 1);
    cluster->wanted = 9;
    assert_passes(cluster, 100, "100:sbatch 100:sbatch 100:sbatch");
    g_assert_cmpuint(cluster->listings, <, 10);
    cluster->wanted = 1;
    assert_passes(cluster, 100, "210:scancel-2 210:scancel-3");
    g_assert_null(cluster->squad->fault);
}

static void test_backs_off_while_sbatch_fails(void)
{
    g_autoptr(Cluster) cluster = cluster_new(3);

    cluster->sbatch = FAILS;
    assert_passes(cluster, 1300,
                  "0:sbatch 5:sbatch 15:sbatch 35:sbatch 75:sbatch 155:sbatch 315:sbatch 635:sbatch 1235:sbatch");
    g_assert_cmpstr(cluster->squad->fault, ==, "refused");
    cluster->sbatch = WORKS;
    assert_passes(cluster, 600, "1835:sbatch 1836:sbatch 1836:sbatch");
    g_assert_null(cluster->squad->fault);
}

static void test_probes_with_one_after_workers_die(void)
{
    g_autoptr(Cluster) cluster = cluster_new(3);

    pass(cluster, 1);
    for (int id = 1; id <= 3; id++)
        job_at(cluster, id)->phase = SLURM_FAILED;
    assert_passes(cluster, 100, "7:sbatch");
    g_assert_cmpuint(cluster->squad->failures, ==, 1);
    job_at(cluster, 4)->phase = SLURM_RUNNING;
    cluster->workers_join = true;
    assert_passes(cluster, 1, "101:sbatch 101:sbatch");
    job_at(cluster, 4)->phase = SLURM_FAILED;
    pass(cluster, 5);
    g_assert_cmpuint(cluster->squad->failures, ==, 2);
}

static void test_gives_up_on_a_worker_that_hangs(void)
{
    g_autoptr(Cluster) cluster = cluster_new(1);

    pass(cluster, 1);
    job_at(cluster, 1)->phase = SLURM_RUNNING;
    assert_passes(cluster, 700, "632:scancel-1 637:sbatch");
}

static void test_adopts_its_own_and_cancels_only_its_strays(void)
{
    g_autoptr(Cluster) cluster = cluster_new(1);

    enqueue(cluster, "theirs-cpu-1");
    enqueue(cluster, "ours-cpu-stray");
    enqueue(cluster, "ours-cpu-queued");
    g_hash_table_insert(cluster->records, g_strdup("ours-cpu-queued"), NULL);
    g_hash_table_insert(cluster->records, g_strdup("ours-cpu-never"), NULL);
    restart(cluster);
    assert_passes(cluster, 100, "0:scancel-2");
    g_assert_cmpuint(g_hash_table_size(cluster->records), ==, 1);
    g_assert_cmpint(GPOINTER_TO_INT(g_hash_table_lookup(cluster->records, "ours-cpu-queued")), ==, 3);
}

static void upset(Cluster *cluster, GRand *dice)
{
    SlurmJob *job = cluster->jobs->len
                        ? job_at(cluster, (int64_t)cluster->jobs->len - g_rand_int(dice) % MIN(cluster->jobs->len, 4))
                        : NULL;

    cluster->wanted = g_rand_int_range(dice, 0, 6);
    cluster->sbatch = g_rand_boolean(dice) ? WORKS : (Health)g_rand_int_range(dice, 0, 3);
    cluster->squeue_fails = g_rand_int_range(dice, 0, 3) == 0;
    cluster->scancel_fails = g_rand_int_range(dice, 0, 3) == 0;
    cluster->workers_join = g_rand_int_range(dice, 0, 4) > 0;
    if (job && job->phase < SLURM_OVER)
        job->phase += g_rand_int_range(dice, 1, 3);
    if (g_rand_int_range(dice, 0, 8) == 0)
        restart(cluster);
}

static void test_never_too_many_and_none_left_behind(void)
{
    for (guint32 seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_autoptr(Cluster) cluster = cluster_new(0);
        for (int step = 0; step < 40; step++) {
            upset(cluster, dice);
            pass(cluster, g_rand_int_range(dice, 1, 14));
            g_assert_cmpuint(count_live(cluster), <=, MOST);
        }
        planner_remove_squad(cluster->planner, g_steal_pointer(&cluster->squad));
        pass(cluster, 50);
        cluster->squeue_fails = cluster->scancel_fails = false;
        for (guint id = 1; id <= cluster->jobs->len; id++)
            job_at(cluster, id)->phase += job_at(cluster, id)->phase == SLURM_ENDING;
        pass(cluster, 400);
        g_assert_cmpuint(count_live(cluster), ==, 0);
        g_assert_cmpuint(g_hash_table_size(cluster->records), ==, 0);
        g_assert_true(planner_is_at_rest(cluster->planner));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/planner/asks-for-what-is-wanted", test_asks_for_what_is_wanted_and_withdraws_the_rest);
    g_test_add_func("/planner/backs-off-while-sbatch-fails", test_backs_off_while_sbatch_fails);
    g_test_add_func("/planner/probes-with-one-after-workers-die", test_probes_with_one_after_workers_die);
    g_test_add_func("/planner/gives-up-on-a-worker-that-hangs", test_gives_up_on_a_worker_that_hangs);
    g_test_add_func("/planner/adopts-its-own", test_adopts_its_own_and_cancels_only_its_strays);
    g_test_add_func("/planner/never-too-many-and-none-left-behind", test_never_too_many_and_none_left_behind);
    return g_test_run();
}

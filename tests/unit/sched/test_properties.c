/* Random pools, jobs and orders of events, from fixed seeds. `-m thorough` tries many more. */
#include "naive.h"

#include <math.h>

#define PICK(dice, choices) ((choices)[g_rand_int_range(dice, 0, G_N_ELEMENTS(choices))])

static const char *const users[] = {"ann", "bob", "cy", "di"};

static const char *const settings[] = {
    "",
    "PRIORITY_HALFLIFE = 5",
    "PRIORITY_HALFLIFE = 50\nNEGOTIATOR_PRE_JOB_RANK = 1",
    "NEGOTIATOR_PRE_JOB_RANK = Speed == TARGET.Size",
    "NEGOTIATOR_POST_JOB_RANK = Memory",
};

static const char *const machine_traits[] = {
    "Cpus = 2",
    "Cpus = 4",
    "Cpus = 7",
    "Cpus = 12",
    "Memory = 700",
    "Memory = 2048",
    "Disk = 5000",
    "Speed = 1",
    "Speed = 2",
    "Speed = TotalCpus / 3",
    "Spare = Memory - 500",
    "Suits = TARGET.Size <= Speed",
    "Suits = Wanted",
    "Rank = Size",
    "Rank = 2",
    "Rank = TARGET.Owner == \"cy\" && Cpus > 1",
    "Start = Owner != \"ann\"",
    "Start = TARGET.RequestMemory <= Memory && RequestCpus <= MY.Cpus",
    "Start = RequestMemory > 200",
    "Start = Cpus > 1 || Size =?= 1",
    "Start = Suits =!= false && ProcId != 1",
    "Start = time() % 5 < 3",
    "Start = eval(\"TARGET.Size\") =!= 2",
};

static const char *const job_traits[] = {
    "RequestCpus = 2",
    "RequestCpus = 3.5",
    "RequestCpus = Size",
    "RequestCpus = TARGET.Cpus",
    "RequestMemory = 0",
    "RequestMemory = 300",
    "RequestMemory = 650",
    "RequestMemory = 1500",
    "RequestMemory = 200 * ProcId",
    "RequestMemory = TotalMemory / 2",
    "RequestMemory = 400 * (time() % 3)",
    "RequestDisk = 2500",
    "RequestDisk = 4500",
    "RequestDisk = error",
    "Size = 1",
    "Size = 2",
    "Size = ProcId",
    "Memory = 400",
    "Wanted = Size > 1",
    "Wanted = Suits",
    "JobPrio = 1",
    "JobPrio = -1",
    "JobPrio = ProcId % 2",
    "AccountingGroup = \"bob\"",
    "Rank = Speed",
    "Rank = TARGET.Cpus",
    "Requirements = true",
    "Requirements = Memory >= RequestMemory",
    "Requirements = Suits",
    "Requirements = Machine != \"m0\" && TARGET.Memory >= RequestMemory",
    "Requirements = TARGET.Speed >= Size || Spare > 0",
    "Requirements = TARGET.Cpus <= 2",
    "Requirements = CurrentTime % 4 == 0 && TotalCpus > 2",
};

typedef struct {
    Rig *rig;
    GRand *dice;
    GPtrArray *started;
} Trial;

static char *draw_traits(GRand *dice, const char *const *traits, int choices, int most)
{
    GString *text = g_string_new(NULL);

    for (int count = g_rand_int_range(dice, 0, most + 1); count > 0; count--)
        g_string_append_printf(text, "%s; ", traits[g_rand_int_range(dice, 0, choices)]);
    return g_string_free(text, FALSE);
}

static void *pick_any(GRand *dice, const GPtrArray *items)
{
    return items->len ? items->pdata[g_rand_int_range(dice, 0, (gint32)items->len)] : NULL;
}

static void add_machine(Trial *trial)
{
    g_autofree char *name = g_strdup_printf("m%u", trial->rig->machines->len);
    g_autofree char *traits = draw_traits(trial->dice, machine_traits, G_N_ELEMENTS(machine_traits), 6);

    rig_add_machine(trial->rig, name, traits);
}

static void remove_machine(Trial *trial)
{
    Machine *machine = pick_any(trial->dice, trial->rig->machines);

    if (machine && machine->handle)
        rig_remove_machine(trial->rig, machine);
}

static void submit(Trial *trial)
{
    g_autofree char *traits = draw_traits(trial->dice, job_traits, G_N_ELEMENTS(job_traits), 4);
    int count = g_rand_int_range(trial->dice, 1, 7);
    g_auto(GStrv) own = g_new0(char *, count + 1);

    for (int i = 0; i < count; i++)
        own[i] = draw_traits(trial->dice, job_traits, G_N_ELEMENTS(job_traits), 1);
    rig_submit_each(trial->rig, PICK(trial->dice, users), traits, (const char *const *)own);
}

static void end_jobs(Trial *trial)
{
    for (guint i = 0; i < trial->rig->jobs->len; i++) {
        Job *job = trial->rig->jobs->pdata[i];
        if (job->state != GONE && g_rand_int_range(trial->dice, 0, job->state == RUNNING ? 4 : 30) == 0)
            rig_remove(trial->rig, job);
    }
}

static void requeue(Trial *trial)
{
    Job *job = pick_any(trial->dice, trial->rig->jobs);

    if (job && job->state != GONE)
        rig_requeue(trial->rig, job);
}

/* Unless the scheduler has asked to be woken, the time that passes lets nothing start. */
static void pass_time(Trial *trial)
{
    Rig *rig = trial->rig;
    bool settled = !naive_decide(rig, trial->started).job && !rig_start(rig);
    double wake_time = sched_wake_time(rig->sched);

    rig_pass(rig, g_rand_double_range(trial->dice, 0, 3));
    if (settled && rig->now < wake_time)
        g_assert_null(naive_decide(rig, trial->started).job);
}

static void administer(Trial *trial)
{
    sched_set_factor(trial->rig->sched, PICK(trial->dice, users), 1000 * g_rand_int_range(trial->dice, 1, 4));
    sched_set_floor(trial->rig->sched, PICK(trial->dice, users), g_rand_int_range(trial->dice, 0, 4));
}

static void restart(Trial *trial)
{
    if (g_rand_int_range(trial->dice, 0, 4) == 0)
        rig_restart(trial->rig, 2);
}

static void assert_not_overfilled(const Rig *rig, const Machine *machine)
{
    Resources free = naive_free(rig, machine), reported = sched_machine_free(machine->handle);

    g_assert_true(resources_fit(&(Resources){0}, &free));
    g_assert_cmpmem(&reported, sizeof reported, &free, sizeof free);
}

/* When the naive scheduler finds no start there is none, so agreeing with it means that no job waits needlessly. */
static void compare_decisions(Trial *trial, int most)
{
    for (int i = 0; i < most; i++) {
        Decision wanted = naive_decide(trial->rig, trial->started);
        Job *job = rig_start(trial->rig);
        g_assert_true(job == wanted.job);
        if (!job)
            return;
        g_assert_cmpstr(job->machine->name, ==, wanted.machine->name);
        g_assert_cmpmem(&job->grant, sizeof job->grant, &wanted.grant, sizeof wanted.grant);
        assert_not_overfilled(trial->rig, job->machine);
        g_ptr_array_add(trial->started, job);
    }
}

static unsigned run_trial(guint32 seed)
{
    static void (*const events[])(Trial *) = {add_machine, add_machine, remove_machine, submit,   submit,
                                              submit,      end_jobs,    end_jobs,       end_jobs, requeue,
                                              pass_time,   pass_time,   administer,     restart};
    static const int decisions[] = {0, 1, INT_MAX, INT_MAX}; /* events may come before all starts are taken */
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(Rig) rig = rig_new(PICK(dice, settings));
    g_autoptr(GPtrArray) started = g_ptr_array_new();
    Trial trial = {rig, dice, started};

    g_test_message("seed %u", seed);
    for (int step = 0; step < 80; step++) {
        PICK(dice, events)(&trial);
        compare_decisions(&trial, PICK(dice, decisions));
    }
    return started->len;
}

static void test_decides_as_the_naive_scheduler(void)
{
    unsigned trials = g_test_thorough() ? 10000 : 100, starts = 0;

    for (guint32 seed = 1; seed <= trials; seed++)
        starts += run_trial(seed);
    g_assert_cmpuint(starts, >, 10 * trials);
}

/* Sends a tenth of the running jobs back to the queue, and fills the pool again. */
static void turn_over(Rig *rig, GRand *dice, GPtrArray *running)
{
    for (guint i = running->len; i-- > 0;) {
        if (g_rand_int_range(dice, 0, 10) == 0)
            rig_requeue(rig, g_ptr_array_steal_index_fast(running, i));
    }
    for (Job *job; (job = rig_start(rig));)
        g_ptr_array_add(running, job);
}

/* Shares are inverse to priority, and priority grows with the share: they settle inverse to the factors' roots. */
static void check_shares(guint32 seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(Rig) rig = rig_new("PRIORITY_HALFLIFE = 20");
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    double shares[G_N_ELEMENTS(users)], sum = 0;

    rig_add_machine(rig, "node", "Cpus = 120");
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        double factor = g_rand_double_range(dice, 1, 9);
        sched_set_factor(rig->sched, users[i], factor);
        sum += shares[i] = 1 / sqrt(factor);
        rig_submit(rig, users[i], 120, "");
        turn_over(rig, dice, running); /* so the first user takes the whole pool */
    }
    for (int second = 0; second < 400; second++) {
        rig_pass(rig, 1);
        turn_over(rig, dice, running);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(users); i++)
        g_assert_cmpfloat_with_epsilon(rig_number(rig, users[i], "RealPriority"), 120 * shares[i] / sum, 1);
}

static void test_shares_converge(void)
{
    for (guint32 seed = 1; seed <= 10; seed++)
        check_shares(seed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/properties/decides-as-the-naive-scheduler", test_decides_as_the_naive_scheduler);
    g_test_add_func("/properties/shares-converge", test_shares_converge);
    return g_test_run();
}

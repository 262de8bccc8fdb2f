/* Random pools, jobs and orders of events, from fixed seeds. `-m thorough` tries many more. */
#include "job/attr.h"
#include "naive.h"

#include <math.h>

#define PICK(dice, choices) ((choices)[g_rand_int_range(dice, 0, G_N_ELEMENTS(choices))])

static const char *const users[] = {"ann", "bob", "cy", "di"};
static const char *const submitters[] = {"ann", "bob", "a.x.cy", "a.x.di", "a.y.ed", "b.fay", "b.gus"};

/* What has left a window is forgotten, so these stay the same when a trial is reconfigured. */
static const char windows[] = "JOB_COUNT_WINDOW = 6\nEXPRESS_WINDOW = 4\nNEGOTIATOR_CONSIDER_PREEMPTION = false\n";

#define GROUPS \
    "GROUP_NAMES = a, a.x, a.y, b\nGROUP_QUOTA_a = 6\nGROUP_QUOTA_a.x = 5\nGROUP_QUOTA_a.y = 3\nGROUP_QUOTA_b = 4\n"

static const char *const settings[] = {
    "PRIORITY_HALFLIFE = 5",
    "PRIORITY_HALFLIFE = 50\nNEGOTIATOR_PRE_JOB_RANK = 1",
    "NEGOTIATOR_PRE_JOB_RANK = Speed == TARGET.Size",
    "NEGOTIATOR_POST_JOB_RANK = Memory",
    "LICENSE_LIMIT = 3",
    "LICENSE_LIMIT = 5\nDB.READ_LIMIT = 2",
    (GROUPS),
    (GROUPS "GROUP_AUTOREGROUP_b = true"),
    "SUBMITTER_CEILING = GroupName == \"b\" ? 3 : 6",
    "SUBMITTER_MAX_RUNNING = UserName == \"ann\" ? undefined : 2 + HeldJobs + RecentJobs / 4",
    "MAX_JOBS_RUNNING = 6",
    "JOB_START_COUNT = 3\nJOB_START_DELAY = 1.5",
    "SUBMITTER_START_RATE = size(Name) > 8 ? 0.5 : 2",
    "SUBMITTER_START_RATE = 1\nSUBMITTER_START_BURST = 3",
    "JOB_COUNT_STEP = 2500\nJOB_COUNT_THROTTLE = 3000",
    "SHARE_POLICY = job_count",
    "SUBMITTER_SORT_EXPR = IdleJobs - RunningJobs",
    "EXPRESS_MAX_DURATION = 20\nEXPRESS_JOBS = 2",
    "JOB_START_CHARGE = 20000",
};

/* What the naive scheduler does not know. */
static const char *const further_settings[] = {
    (GROUPS "GROUP_ACCEPT_SURPLUS_a.x = true\nGROUP_ACCEPT_SURPLUS_b = true"),
    (GROUPS "GROUP_ACCEPT_SURPLUS_a = true\nGROUP_ACCEPT_SURPLUS_a.y = true"),
    "RESERVE_AFTER = 1\nRESERVE_MACHINES = 2",
    "RESERVE_AFTER = 0",
    "NEGOTIATOR_CONSIDER_PREEMPTION = true",
    "NEGOTIATOR_CONSIDER_PREEMPTION = true\nPREEMPTION_REQUIREMENTS = true",
};

static const char *const machine_traits[] = {
    "Cpus = 2",
    "Cpus = 4",
    "Cpus = 7",
    "Cpus = 12",
    "Memory = 700",
    "Memory = 2048",
    "Disk = 5000",
    "MachineResources = \"Cpus Memory Disk Boards\"; Boards = 3",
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
    "ConcurrencyLimits = \"license\"",
    "ConcurrencyLimits = \"license\"",
    "ConcurrencyLimits = \"license:2\"",
    "ConcurrencyLimits = \"db.read,license\"",
    "ConcurrencyLimits = \"db.read\"",
    "AllowedExecuteDuration = 10",
    "AllowedExecuteDuration = 10 + 10 * ProcId",
    "MaxPerMachine = 1",
    "MaxPerMachine = 2",
    "RequestBoards = 1",
    "RequestBoards = 2",
    "DeferralTime = 1000000010",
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
    GArray *log;
    bool is_naive; /* the naive scheduler knows every setting in play */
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

static char *draw_settings(const Trial *trial)
{
    GString *text = g_string_new(windows);

    for (int count = g_rand_int_range(trial->dice, 0, 5); count > 0; count--)
        g_string_append_printf(text, "%s\n", PICK(trial->dice, settings));
    for (int count = trial->is_naive ? 0 : 3; count > 0; count--)
        g_string_append_printf(text, "%s\n", PICK(trial->dice, further_settings));
    return g_string_free(text, FALSE);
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
    rig_submit_each(trial->rig, PICK(trial->dice, submitters), traits, (const char *const *)own);
}

static void end_jobs(Trial *trial)
{
    for (guint i = 0; i < trial->rig->jobs->len; i++) {
        Job *job = trial->rig->jobs->pdata[i];
        if (job->state != GONE && g_rand_int_range(trial->dice, 0, job->state == RUNNING ? 4 : 30) == 0)
            rig_remove(trial->rig, job);
    }
}

static void hold_or_requeue(Trial *trial)
{
    Job *job = pick_any(trial->dice, trial->rig->jobs);

    if (job && job->state != GONE)
        (g_rand_boolean(trial->dice) ? rig_hold : rig_requeue)(trial->rig, job);
    rig_vacate(trial->rig);
}

static void administer(Trial *trial)
{
    GRand *dice = trial->dice;

    rig_change(trial->rig, PICK(dice, submitters), CHANGE_FACTOR, 1000 * g_rand_int_range(dice, 1, 4));
    rig_change(trial->rig, PICK(dice, submitters), CHANGE_FLOOR, g_rand_int_range(dice, 0, 4));
    rig_change(trial->rig, PICK(dice, submitters), CHANGE_CEILING, g_rand_int_range(dice, -4, 6));
}

static void restart_or_reconfigure(Trial *trial)
{
    int choice = g_rand_int_range(trial->dice, 0, 4);
    g_autofree char *text = draw_settings(trial);

    if (choice == 0)
        rig_restart(trial->rig, 2);
    else if (choice == 1)
        rig_reconfigure(trial->rig, text);
}

/* When the naive scheduler finds no start there is none, so agreeing with it means that no job waits needlessly. Where
 * it does not know every setting, a job may wait only for one of those. */
static bool compare_decision(Trial *trial)
{
    Decision wanted = trial->is_naive ? naive_decide(trial->rig, trial->log) : (Decision){0};
    Job *job = rig_start(trial->rig);

    g_assert_true(!trial->is_naive || job == wanted.job);
    if (!job)
        return false;
    naive_assert_within_bounds(trial->rig, job);
    if (trial->is_naive) {
        g_assert_cmpstr(job->machine->name, ==, wanted.machine->name);
        g_assert_cmpmem(&job->grant, sizeof job->grant, &wanted.grant, sizeof wanted.grant);
    }
    wanted.job = job;
    g_array_append_val(trial->log, wanted);
    return true;
}

/* A request that follows the machine has another weight on each, and so may meet another gate on each. */
static void compare_reasons(Trial *trial)
{
    for (guint i = 0; i < trial->rig->jobs->len; i++) {
        Job *job = trial->rig->jobs->pdata[i];
        if (job->state != WAITING && job->state != HELD)
            continue;
        SchedWhy why = sched_why(trial->rig->sched, job->handle);
        g_assert_null(strstr(why.message, "can start now"));
        if (trial->is_naive && ad_get_int(job->ad, ATTR(RequestCpus), 0) > 0)
            g_assert_cmpstr(wait_reason_word(why.reason), ==, naive_reason(trial->rig, trial->log, job));
    }
}

static void settle(Trial *trial)
{
    for (int round = 0; round == 0 || rig_sleep_time(trial->rig) <= 0; round++) {
        g_assert_cmpint(round, <, 10);
        while (compare_decision(trial))
            continue;
        compare_reasons(trial);
        rig_evictions(trial->rig);
    }
}

/* Unless the scheduler has asked to be woken, the time that passes lets nothing start. */
static void pass_time(Trial *trial)
{
    double seconds = g_rand_int_range(trial->dice, 1, 12) / 4.0;

    settle(trial);

    bool sleeps_through = seconds < rig_sleep_time(trial->rig);
    rig_pass(trial->rig, seconds);
    if (sleeps_through)
        g_assert_false(compare_decision(trial));
}

static unsigned run_trial(guint32 seed, bool is_naive)
{
    static void (*const events[])(Trial *) = {
        add_machine, add_machine, remove_machine,  submit,    submit,    submit,     end_jobs,
        end_jobs,    end_jobs,    hold_or_requeue, pass_time, pass_time, administer, restart_or_reconfigure,
    };
    static const int decisions[] = {0, 1, INT_MAX, INT_MAX}; /* events may come before all starts are taken */
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(GArray) log = g_array_new(FALSE, FALSE, sizeof(Decision));
    Trial trial = {.dice = dice, .log = log, .is_naive = is_naive};
    g_autofree char *text = draw_settings(&trial);
    g_autoptr(Rig) rig = rig_new(text);

    trial.rig = rig;
    g_test_message("seed %u", seed);
    for (int step = 0; step < 80; step++) {
        PICK(dice, events)(&trial);
        for (int left = PICK(dice, decisions); left > 0 && compare_decision(&trial); left--)
            continue;
    }
    return log->len;
}

static void run_trials(bool is_naive)
{
    unsigned trials = g_test_thorough() ? 10000 : 50, starts = 0;

    for (guint32 seed = 1; seed <= trials; seed++)
        starts += run_trial(seed, is_naive);
    g_assert_cmpuint(starts, >, 10 * trials);
}

static void test_decides_as_the_naive_scheduler(void)
{
    run_trials(true);
}

static void test_making_room_keeps_every_bound(void)
{
    run_trials(false);
}

/* Gives out the pool a sliver at a time: first within the quotas, then to the taker with the least surplus for its own.
 */
static void fill_by_slivers(const double *quotas, const double *demands, const bool *accepts, double *shares)
{
    const double sliver = 1.0 / 64;
    double left = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(users); i++) {
        shares[i] = fmin(quotas[i], demands[i]);
        left += quotas[i] - shares[i];
    }
    for (int slivers = (int)(left / sliver); slivers > 0; slivers--) {
        int best = -1;
        for (int i = 0; i < (int)G_N_ELEMENTS(users); i++) {
            if (accepts[i] && shares[i] < demands[i] &&
                (best < 0 || shares[i] / quotas[i] < shares[best] / quotas[best]))
                best = i;
        }
        if (best >= 0)
            shares[best] += sliver;
    }
}

/* Whatever the order of the groups, each ends within two jobs of its share, and no core idles that one may use. */
static void check_surplus(guint32 seed)
{
    enum { COUNT = G_N_ELEMENTS(users) };
    g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new("GROUP_NAMES = ann, bob, cy, di\n");
    double quotas[COUNT], demands[COUNT], shares[COUNT], pool = 0, unused = 0;
    bool accepts[COUNT];

    g_string_append(text, g_rand_boolean(dice) ? "GROUP_SORT_EXPR = GroupQuota\n" : "");
    for (size_t i = 0; i < COUNT; i++) {
        pool += quotas[i] = g_rand_int_range(dice, 1, 20);
        demands[i] = g_rand_int_range(dice, 1, 30);
        accepts[i] = g_rand_int_range(dice, 0, 4) > 0;
        g_string_append_printf(text, "GROUP_QUOTA_%s = %g\nGROUP_ACCEPT_SURPLUS_%s = %s\n", users[i], quotas[i],
                               users[i], accepts[i] ? "true" : "false");
    }

    g_autoptr(Rig) rig = rig_new(text->str);
    g_autofree char *size = g_strdup_printf("Cpus = %g", pool);
    rig_add_machine(rig, "node", size);
    for (size_t i = 0; i < COUNT; i++) {
        g_autofree char *submitter = g_strconcat(users[i], ".user", NULL);
        rig_submit(rig, submitter, (int)demands[i], "");
    }
    rig_starts(rig);
    fill_by_slivers(quotas, demands, accepts, shares);
    for (size_t i = 0; i < COUNT; i++) {
        double in_use = rig_number(rig, users[i], "ResourcesInUse");
        g_assert_cmpfloat_with_epsilon(in_use, shares[i], 2);
        unused += shares[i] - in_use;
    }
    g_assert_cmpfloat(unused, ==, 0);
}

static void test_surplus_is_shared_by_quota(void)
{
    for (guint32 seed = 1; seed <= (g_test_thorough() ? 10000 : 200); seed++)
        check_surplus(seed);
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
        rig_change(rig, users[i], CHANGE_FACTOR, factor);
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
    g_test_add_func("/properties/making-room-keeps-every-bound", test_making_room_keeps_every_bound);
    g_test_add_func("/properties/surplus-is-shared-by-quota", test_surplus_is_shared_by_quota);
    g_test_add_func("/properties/shares-converge", test_shares_converge);
    return g_test_run();
}

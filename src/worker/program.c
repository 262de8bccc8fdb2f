#include "worker/program.h"
#include "classad/print.h"
#include "job/attr.h"
#include "job/state.h"
#include "job/words.h"
#include "worker/container.h"
#include "worker/inventory.h"

#include <math.h>
#include <signal.h>
#include <unistd.h>

enum { DEFAULT_VACATE_TIME = 600 };
static const int64_t LARGEST_MEMORY_LIMIT = INT64_C(1) << 40; /* MiB */

/* By these, libraries learn how many threads to start. */
static const char *const THREAD_VARIABLES[] = {
    "CUBACORES",
    "GOMAXPROCS",
    "JULIA_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "PYTHON_CPU_COUNT",
    "ROOT_MAX_THREADS",
    "TF_LOOP_PARALLEL_ITERATIONS",
    "TF_NUM_THREADS",
};

static const char *const SCRATCH_VARIABLES[] = {
    "_CONDOR_SCRATCH_DIR", "TMPDIR", "TEMP", "TMP", "APPTAINER_CACHEDIR", "SINGULARITY_CACHEDIR",
};

static void set_default(GStrv *environment, const char *name, const char *value)
{
    *environment = g_environ_setenv(*environment, name, value, FALSE);
}

static void set_always(GStrv *environment, const char *name, const char *value)
{
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

/* An image has its own PATH, and not the user's home. */
static void add_defaults(GStrv *environment, const Venue *venue, const Ad *slot, bool has_image)
{
    g_autofree char *cores = g_strdup_printf("%" G_GINT64_FORMAT, ad_get_int(slot, ATTR(Cpus), 1));
    const char *home = venue->login ? venue->login->home : g_get_home_dir();

    for (char *const *variable = venue->environment; *variable; variable++) {
        g_auto(GStrv) sides = g_strsplit(*variable, "=", 2);
        set_default(environment, sides[0], sides[1]);
    }
    set_default(environment, "HOME", has_image ? venue->scratch : home);
    set_default(environment, "USER", venue->login ? venue->login->name : g_get_user_name());
    if (!has_image)
        set_default(environment, "PATH", "/usr/local/bin:/usr/bin:/bin");
    for (size_t i = 0; i < G_N_ELEMENTS(THREAD_VARIABLES); i++)
        set_default(environment, THREAD_VARIABLES[i], cores);
}

/* These win over the job's own, which `getenv = true` may have copied from another job or another machine. */
static void describe_run(GStrv *environment, const Program *program, const Ad *slot)
{
    const char *slot_name = ad_get_string(slot, ATTR(Name), "");
    g_autofree char *short_name = g_strndup(slot_name, strcspn(slot_name, "@"));
    g_autofree char *job_ad = g_build_filename(program->scratch, SCRATCH_JOB_AD, NULL);
    g_autofree char *machine_ad = g_build_filename(program->scratch, SCRATCH_MACHINE_AD, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(SCRATCH_VARIABLES); i++)
        set_always(environment, SCRATCH_VARIABLES[i], program->scratch);
    set_always(environment, "_CONDOR_JOB_AD", job_ad);
    set_always(environment, "_CONDOR_MACHINE_AD", machine_ad);
    set_always(environment, "_CONDOR_JOB_IWD", program->directory);
    set_always(environment, "_CONDOR_SLOT", short_name);
    set_always(environment, "BATCH_SYSTEM", "HTCondor");
    inventory_tell_job(environment, slot);
}

static char *ad_text(const Ad *ad)
{
    GString *text = g_string_new(NULL);

    ad_print_long(text, ad);
    return g_string_free(text, FALSE);
}

/* The path in the attribute, which may be relative to `base`; the fallback if there is none. */
static char *path_in(const Ad *job, Name attribute, const char *base, const char *fallback)
{
    g_autofree char *path = ad_eval_string(job, attribute);

    if (!path || !*path)
        return g_strdup(fallback);
    return g_path_is_absolute(path) ? g_steal_pointer(&path) : g_build_filename(base, path, NULL);
}

static char *stream_path(const Ad *job, Name attribute)
{
    g_autofree char *directory = ad_eval_string(job, ATTR(Iwd));

    return path_in(job, attribute, directory ? directory : "", "/dev/null");
}

char *program_output_path(const Ad *job, const SandboxPlan *plan, int descriptor)
{
    if (plan)
        return g_strdup(descriptor == STDERR_FILENO ? plan->errors : plan->output);
    return stream_path(job, descriptor == STDERR_FILENO ? ATTR(Err) : ATTR(Out));
}

static GStrv command_line(const Ad *job, const SandboxPlan *plan, GError **error)
{
    g_autofree char *command = plan ? g_strdup(plan->program) : ad_eval_string(job, ATTR(Cmd));
    g_auto(GStrv) arguments = job_arguments(job, error);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (!arguments)
        return NULL;
    if (!command || (!*command && !container_is_wanted(job))) {
        fail(error, "the job's Cmd names no program");
        return NULL;
    }
    g_strv_builder_add(words, command);
    g_strv_builder_addv(words, (const char **)arguments);
    return g_strv_builder_end(words);
}

/* A negative size is no limit. */
static SpawnLimit limit_in(const Ad *job, const char *attribute)
{
    g_auto(Value) value = ad_eval(job, name_intern(attribute));
    int64_t bytes;

    if (!value_to_int(&value, &bytes))
        return (SpawnLimit){0};
    return (SpawnLimit){true, bytes < 0 ? RLIM_INFINITY : (rlim_t)bytes};
}

static bool appends(const Ad *job, const Venue *venue)
{
    bool is_restart = ad_get_int(job, ATTR(NumJobStarts), 0) > 0;

    return venue->resumes || (is_restart && !ad_get_bool(job, name_intern("EraseOutputAndErrorOnRestart"), true));
}

static void fill_in_scratch(char **words, const char *scratch)
{
    for (; *words; words++) {
        if (!strstr(*words, SCRATCH_PLACEHOLDER))
            continue;
        GString *word = g_string_new(*words);
        g_string_replace(word, SCRATCH_PLACEHOLDER, scratch, 0);
        g_free(*words);
        *words = g_string_free(word, FALSE);
    }
}

Program *program_for_job(const Ad *job, const Ad *slot, const Venue *venue, GError **error)
{
    const SandboxPlan *plan = venue->plan;
    g_autofree char *base = plan ? g_strdup(plan->directory) : ad_eval_string(job, ATTR(Iwd));

    if (!base || !g_path_is_absolute(base)) {
        fail(error, "the job's Iwd is not an absolute path");
        return NULL;
    }
    g_autoptr(Program) program = g_new(Program, 1);
    *program = (Program){
        .directory = path_in(job, name_intern("RemoteIwd"), base, base),
        .input = plan ? g_strdup(plan->input) : stream_path(job, ATTR(In)),
        .output = program_output_path(job, plan, STDOUT_FILENO),
        .errors = program_output_path(job, plan, STDERR_FILENO),
        .scratch = g_strdup(venue->scratch),
        .user = venue->login ? g_strdup(venue->login->name) : NULL,
        .job_ad = ad_text(job),
        .machine_ad = ad_text(slot),
        .options = {appends(job, venue), .core = limit_in(job, "CoreSize"), .stack = limit_in(job, "StackSize")},
    };
    if (!(program->arguments = command_line(job, plan, error)) || !(program->environment = job_environment(job, error)))
        return NULL;
    fill_in_scratch(program->arguments, program->scratch);
    fill_in_scratch(program->environment, program->scratch);
    add_defaults(&program->environment, venue, slot, container_is_wanted(job));
    describe_run(&program->environment, program, slot);
    return g_steal_pointer(&program);
}

static CgroupLimits choose_limits(const Ad *job, const Ad *slot, const Terms *terms)
{
    g_auto(Value) value = terms->memory_limit ? expr_eval(terms->memory_limit, slot, job, NULL) : UNDEFINED_VALUE;
    int64_t limit;

    if (job_is_local(job))
        return (CgroupLimits){0};
    return (CgroupLimits){
        .memory_limit = value_to_int(&value, &limit) ? CLAMP(limit, 0, LARGEST_MEMORY_LIMIT) : 0,
        .memory_assured = terms->assures_memory ? ad_get_int(slot, ATTR(Memory), 0) : 0,
        .cores = ad_get_int(slot, ATTR(Cpus), 1),
    };
}

bool program_contain(Program *program, const Ad *job, const Ad *slot, const SandboxPlan *plan, const Terms *terms,
                     GError **error)
{
    program->cgroup = terms->cgroup ? g_strconcat(terms->cgroup, strrchr(program->scratch, '/'), NULL) : NULL;
    program->options.limits = choose_limits(job, slot, terms);
    return !container_is_wanted(job) || container_wrap(program, job, slot, plan, terms, error);
}

/* A number, or a name with or without its SIG. 0 if it is neither. */
static int signal_in(const Ad *job, Name attribute)
{
    g_autofree char *name = ad_eval_string(job, attribute);
    int64_t number = name ? g_ascii_strtoll(name, NULL, 10) : ad_get_int(job, attribute, 0);

    if (number > 0 && number < NSIG)
        return (int)number;
    const char *bare = name && g_ascii_strncasecmp(name, "SIG", 3) == 0 ? name + 3 : name;
    for (int candidate = 1; bare && candidate < NSIG; candidate++) {
        if (sigabbrev_np(candidate) && g_ascii_strcasecmp(bare, sigabbrev_np(candidate)) == 0)
            return candidate;
    }
    return 0;
}

static RunEnd checkpoint_end(const Ad *job)
{
    if (ad_get_bool(job, name_intern("SuccessCheckpointExitBySignal"), false))
        return (RunEnd){RUN_KILLED, .code = signal_in(job, name_intern("SuccessCheckpointExitSignal"))};
    return (RunEnd){RUN_EXITED, .code = (int)ad_get_int(job, ATTR(SuccessCheckpointExitCode), -1)};
}

bool program_ended_for_checkpoint(const Ad *job, const RunEnd *end)
{
    RunEnd wanted = checkpoint_end(job);

    return end->outcome == wanted.outcome && end->code == wanted.code;
}

static int stop_signal(const Ad *job, JobAction action)
{
    int number = action == ACTION_HOLD ? signal_in(job, ATTR(HoldKillSig)) : 0;

    /* HTCondor sends RemoveKillSig for a hold too. */
    if (!number && (action == ACTION_HOLD || action == ACTION_REMOVE))
        number = signal_in(job, ATTR(RemoveKillSig));
    if (!number)
        number = signal_in(job, ATTR(KillSig));
    return number ? number : SIGTERM;
}

static double seconds_in(const Ad *my, Name attribute, const Ad *target, double fallback)
{
    const Expr *expr = ad_lookup(my, attribute);
    double seconds;

    if (!expr)
        return fallback;
    g_auto(Value) value = expr_eval(expr, my, target, NULL);
    return value_to_real(&value, &seconds) ? fmax(seconds, 0) : fallback;
}

static double vacate_time(const Ad *job, const Ad *slot)
{
    double limit = seconds_in(slot, name_intern("MachineMaxVacateTime"), job, DEFAULT_VACATE_TIME);

    return fmin(limit, seconds_in(job, ATTR(JobMaxVacateTime), slot, limit));
}

StopPlan program_stop_plan(const Ad *job, const Ad *slot, JobAction action)
{
    bool is_removal = action == ACTION_HOLD || action == ACTION_REMOVE;

    if (action == ACTION_VACATE_FAST || (is_removal && !ad_get_bool(job, name_intern("WantGracefulRemoval"), true)))
        return (StopPlan){SIGKILL, 0};
    return (StopPlan){stop_signal(job, action), vacate_time(job, slot)};
}

double program_retirement_time(const Ad *job, const Ad *slot)
{
    double limit = seconds_in(slot, ATTR(MaxJobRetirementTime), job, 0);

    return fmin(limit, seconds_in(job, ATTR(MaxJobRetirementTime), slot, limit));
}

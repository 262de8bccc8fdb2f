#include "worker/program.h"
#include "classad/print.h"
#include "job/attr.h"
#include "job/words.h"

#include <math.h>
#include <signal.h>

enum { DEFAULT_VACATE_TIME = 600 };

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

static void add_defaults(GStrv *environment, const Ad *slot)
{
    g_autofree char *cores = g_strdup_printf("%" G_GINT64_FORMAT, ad_get_int(slot, ATTR(Cpus), 1));

    set_default(environment, "HOME", g_get_home_dir());
    set_default(environment, "USER", g_get_user_name());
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
}

static char *ad_text(const Ad *ad)
{
    GString *text = g_string_new(NULL);

    ad_print_long(text, ad);
    return g_string_free(text, FALSE);
}

static char *stream_path(const Ad *job, Name name)
{
    g_autofree char *path = ad_eval_string(job, name);

    return g_strdup(path && *path ? path : "/dev/null");
}

static GStrv command_line(const Ad *job, GError **error)
{
    g_autofree char *command = ad_eval_string(job, ATTR(Cmd));
    g_auto(GStrv) arguments = job_arguments(job, error);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (!arguments)
        return NULL;
    if (!command || !*command) {
        fail(error, "the job's Cmd names no program");
        return NULL;
    }
    g_strv_builder_add(words, command);
    g_strv_builder_addv(words, (const char **)arguments);
    return g_strv_builder_end(words);
}

Program *program_for_job(const Ad *job, const Ad *slot, const char *scratch, GError **error)
{
    g_autoptr(Program) program = g_new(Program, 1);

    *program = (Program){
        .directory = ad_eval_string(job, ATTR(Iwd)),
        .input = stream_path(job, ATTR(In)),
        .output = stream_path(job, ATTR(Out)),
        .errors = stream_path(job, ATTR(Err)),
        .scratch = g_strdup(scratch),
        .job_ad = ad_text(job),
        .machine_ad = ad_text(slot),
    };
    if (!program->directory || !g_path_is_absolute(program->directory)) {
        fail(error, "the job's Iwd is not an absolute path");
        return NULL;
    }
    if (!(program->arguments = command_line(job, error)) || !(program->environment = job_environment(job, error)))
        return NULL;
    add_defaults(&program->environment, slot);
    describe_run(&program->environment, program, slot);
    return g_steal_pointer(&program);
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

int program_stop_signal(const Ad *job, int action)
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

double program_vacate_time(const Ad *job, const Ad *slot)
{
    double limit = seconds_in(slot, name_intern("MachineMaxVacateTime"), job, DEFAULT_VACATE_TIME);

    return fmin(limit, seconds_in(job, ATTR(JobMaxVacateTime), slot, limit));
}

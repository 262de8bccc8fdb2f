/* kuntur simulate: replays a trace under one policy or two. No server takes part. */
#include "base/printable.h"
#include "cli/args.h"
#include "cli/progress_bar.h"
#include "cli/simulation_report.h"
#include "simulate/export.h"
#include "worker/machine.h"

#include <sys/stat.h>
#include <unistd.h>

enum { FLAG_CONFIG = 1, FLAG_MACHINES, FLAG_JSON, FLAG_JOBS_OUT, FLAG_HTML, FLAG_STEP };

static const Flag flags[] = {
    {FLAG_CONFIG, "c|onfig", "FILE", "the policy, as a main configuration file; give two to compare them"},
    {FLAG_MACHINES, "m|achines", "COUNTxCORES", "the pool; add xMEMORY in MiB, and repeat it for several kinds"},
    {FLAG_JSON, "js|on", NULL, "print the report as JSON"},
    {FLAG_JOBS_OUT, "jo|bs-out", "FILE", "write each job's start and end as CSV; once for each policy"},
    {FLAG_HTML, "ht|ml", "FILE", "write a page with charts"},
    {FLAG_STEP, "s|tep", "SECONDS", "when a look finds nothing to do, look again no sooner; faster, and less exact"},
    {0},
};

typedef struct {
    const char *trace, *html;
    const char *configs[MOST_POLICIES], *jobs_out[MOST_POLICIES];
    GArray *machines; /* of MachineOrder */
    bool as_json;
    double step;

    GPtrArray *scenarios, *schedules, *figures; /* one for each policy */
    Workload *workload;
} Study;

static void study_clear(Study *study)
{
    g_ptr_array_unref(study->figures);
    g_ptr_array_unref(study->schedules);
    g_ptr_array_unref(study->scenarios);
    g_clear_pointer(&study->workload, workload_free);
    g_array_unref(study->machines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

static bool add_path(const char **paths, size_t most, const Arg *arg, GError **error)
{
    for (size_t i = 0; i < most; i++) {
        if (!paths[i]) {
            paths[i] = arg->values[0];
            return true;
        }
    }
    return fail(error, "give %s at most %s", arg->text, most == 1 ? "once" : "twice");
}

static bool read_arg(Study *study, const Arg *arg, GError **error)
{
    MachineOrder order;

    switch (arg->id) {
    case FLAG_CONFIG:
        return add_path(study->configs, MOST_POLICIES, arg, error);
    case FLAG_JOBS_OUT:
        return add_path(study->jobs_out, MOST_POLICIES, arg, error);
    case FLAG_HTML:
        return add_path(&study->html, 1, arg, error);
    case FLAG_MACHINES:
        return machine_order_parse(arg->values[0], &order, error) && g_array_append_val(study->machines, order);
    case FLAG_STEP:
        return arg_real(arg, 0, 0, &study->step, error);
    case FLAG_JSON:
        return study->as_json = true;
    default:
        return study->trace ? arg_refuse(arg, error) : (study->trace = arg->text) != NULL;
    }
}

/* Of a file that need not exist yet. */
static char *real_name(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real_folder = realpath(folder, NULL);

    return g_build_filename(real_folder ? real_folder : folder, name, NULL);
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat status, other_status;

    if (stat(path, &status) == 0 && stat(other, &other_status) == 0)
        return S_ISREG(status.st_mode) && status.st_dev == other_status.st_dev && status.st_ino == other_status.st_ino;

    g_autofree char *name = real_name(path), *other_name = real_name(other);
    return g_str_equal(name, other_name);
}

static bool check_output(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path), *inside = g_build_filename(folder, ".", NULL);

    if (g_str_equal(path, "-"))
        return fail(error, "standard output has the report; name a file to write");
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, "\"%s\" is no file; name one to write", path);
    return access(access(path, F_OK) == 0 ? path : inside, W_OK) == 0 || fail_errno(error, "cannot write %s", path);
}

/* A replay can be long, so a file that cannot be written is found before it. */
static bool check_outputs(const Study *study, GError **error)
{
    const char *const paths[] = {study->jobs_out[0], study->jobs_out[1], study->html,
                                 study->trace,       study->configs[0],  study->configs[1]};

    for (size_t i = 0; i <= MOST_POLICIES; i++) {
        if (!paths[i])
            continue;
        if (!check_output(paths[i], error))
            return false;
        for (size_t other = i + 1; other < G_N_ELEMENTS(paths); other++) {
            if (paths[other] && is_same_file(paths[i], paths[other]))
                return fail(error, "%s is named twice, and would be overwritten; choose another file", paths[i]);
        }
    }
    return true;
}

static bool read_args(Study *study, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (!read_arg(study, &arg, error))
            return false;
    }
    if (!study->trace)
        return fail(error, "name a trace, as in `kuntur history -json | kuntur simulate - --machines 10x16`");
    if (study->jobs_out[1] && !study->configs[1])
        return fail(error, "there is one policy, so give --jobs-out once");
    if (study->jobs_out[0] && study->configs[1] && !study->jobs_out[1])
        fprintf(stderr, "warning: --jobs-out gets the first policy's jobs; give it again for the second's\n");
    return check_outputs(study, error);
}

static bool load_scenarios(Study *study, GError **error)
{
    for (guint i = 0; i < (study->configs[1] ? 2 : 1); i++) {
        Scenario *scenario = scenario_load(study->configs[i], error);
        if (!scenario)
            return false;
        g_ptr_array_add(study->scenarios, scenario);
    }
    return true;
}

static bool load_workload(Study *study, GError **error)
{
    g_auto(ProgressBar) bar = {.label = "Reading"};
    NameSet wanted;

    name_set_init(&wanted);
    for (guint i = 0; i < study->scenarios->len; i++)
        scenario_list_attributes(study->scenarios->pdata[i], &wanted);
    study->workload = workload_read(study->trace, &wanted, &(Progress){progress_bar_show, &bar}, error);
    name_set_clear(&wanted);
    if (!study->workload || study->machines->len > 0)
        return study->workload != NULL;
    if (study->workload->cores < 1 || study->workload->cores > INT32_MAX)
        return fail(error, "%s has no MaxProcs to size the pool by; add --machines COUNTxCORES, such as 10x16",
                    study->workload->name);
    return g_array_append_vals(study->machines, &(MachineOrder){.count = 1, .cores = study->workload->cores}, 1);
}

static bool build_pool(const Study *study, Scenario *scenario, GError **error)
{
    MachineSurvey survey = {"node", (int64_t)workload_start(study->workload), SCENARIO_PLENTY,
                            .total_disk = SCENARIO_PLENTY};
    g_autoptr(Ad) model = machine_describe(scenario->worker, &survey, error);

    for (guint i = 0; model && i < study->machines->len; i++) {
        if (!scenario_add_machines(scenario, &g_array_index(study->machines, MachineOrder, i), model, error))
            return false;
    }
    return model != NULL;
}

static void print_warnings(const Scenario *scenario, guint first)
{
    for (guint i = first; i < scenario->warnings->len; i++) {
        g_autoptr(GString) shown = g_string_new(NULL);
        printable_append(shown, scenario->warnings->pdata[i], SIZE_MAX);
        fprintf(stderr, "warning: %s\n", shown->str);
    }
}

static void replay_scenario(Study *study, Scenario *scenario)
{
    ProgressBar bar = {.label = "Replaying"};
    guint warned = scenario->warnings->len;

    print_warnings(scenario, 0);

    Schedule *schedule = replay_workload(study->workload, scenario, study->step, &(Progress){progress_bar_show, &bar});
    progress_bar_clear(&bar);
    print_warnings(scenario, warned);
    g_ptr_array_add(study->schedules, schedule);
    g_ptr_array_add(study->figures, figures_new(schedule));
}

/* With no schedule, it writes the page. */
static bool write_file(const Study *study, const char *path, const Schedule *schedule, GError **error)
{
    FILE *out = fopen(path, "we");

    if (!out)
        return fail_errno(error, "cannot write %s", path);
    if (schedule)
        export_jobs(schedule, out);
    else
        export_page(study->figures, out);

    bool failed = ferror(out);
    return (fclose(out) == 0 && !failed) || fail_errno(error, "cannot write all of %s", path);
}

static bool write_results(const Study *study, GError **error)
{
    for (guint i = 0; i < study->schedules->len && study->jobs_out[i]; i++) {
        if (!write_file(study, study->jobs_out[i], study->schedules->pdata[i], error))
            return false;
    }
    if (study->html && !write_file(study, study->html, NULL, error))
        return false;
    if (study->as_json) {
        json_auto_t *report = export_json(study->figures);
        json_dumpf(report, stdout, JSON_INDENT(2) | EXPORT_JSON_FLAGS);
        putchar('\n');
    } else {
        simulation_report_print(study->figures);
    }
    return true;
}

static bool simulate(Study *study, GError **error)
{
    if (!load_scenarios(study, error) || !load_workload(study, error))
        return false;
    for (guint i = 0; i < study->scenarios->len; i++) {
        if (!build_pool(study, study->scenarios->pdata[i], error))
            return false;
    }
    for (guint i = 0; i < study->scenarios->len; i++)
        replay_scenario(study, study->scenarios->pdata[i]);
    return write_results(study, error);
}

static int run(Args *args, GError **error)
{
    g_auto(Study) study = {
        .machines = g_array_new(FALSE, FALSE, sizeof(MachineOrder)),
        .scenarios = g_ptr_array_new_with_free_func((GDestroyNotify)scenario_free),
        .schedules = g_ptr_array_new_with_free_func((GDestroyNotify)schedule_free),
        .figures = g_ptr_array_new_with_free_func((GDestroyNotify)figures_free),
    };

    return read_args(&study, args, error) && simulate(&study, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_simulate = {
    .name = "simulate",
    .usage = "[FLAGS] TRACE",
    .summary = "Replay past jobs under a policy, to see what it would do",
    .examples = "kuntur history -json > jobs.json\n"
                "kuntur simulate jobs.json --machines 20x16 --config now.conf --config new.conf --html both.html",
    .details =
        "TRACE is a Standard Workload Format file, or what `kuntur history -json` or `condor_history -json`\n"
        "prints. It may be gzipped, and - is standard input. The scheduler is the server's own, on a virtual\n"
        "clock; no pool is touched. Without --config, the policy is the one that a pool here would read. Without\n"
        "--machines, the pool is one machine with the trace's MaxProcs cores.",
    .flags = {flags},
    .has_two_dashes = true,
    .run = run,
};

#include "simulate/scenario.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "submit/submit.h"

#include <sys/stat.h>

enum { MOST_WARNINGS = 200 };

/* They act on what a running job does, or on how it ends, and a trace tells neither. */
static const char *const worker_rules[] = {"PREEMPT", "WANT_HOLD", "MachineMaxVacateTime"};
static const char *const server_rules[] = {"SYSTEM_PERIODIC_HOLD",   "SYSTEM_PERIODIC_RELEASE",
                                           "SYSTEM_PERIODIC_REMOVE", "SYSTEM_PERIODIC_VACATE",
                                           "SYSTEM_ON_EXIT_HOLD",    "SYSTEM_ON_EXIT_REMOVE"};

void scenario_warn(Scenario *scenario, char *sentence)
{
    GPtrArray *warnings = scenario->warnings;

    if (warnings->len < MOST_WARNINGS && !g_ptr_array_find_with_equal_func(warnings, sentence, g_str_equal, NULL))
        g_ptr_array_add(warnings, sentence);
    else
        g_free(sentence);
}

static void warn_if_set(Scenario *scenario, const Config *config, const char *setting)
{
    if (!config_is_set(config, setting))
        return;

    Origin origin = config_origin(config, setting);
    g_autoptr(GError) note = NULL;
    fail_at(&note, &origin, "%s is not simulated", setting);
    scenario_warn(scenario, g_strdup(note->message));
}

static void name_unsimulated(Scenario *scenario)
{
    for (size_t i = 0; i < G_N_ELEMENTS(worker_rules); i++)
        warn_if_set(scenario, scenario->worker, worker_rules[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(server_rules); i++) {
        g_autofree char *tags = g_strconcat(server_rules[i], "_NAMES", NULL);
        warn_if_set(scenario, scenario->server, server_rules[i]);
        warn_if_set(scenario, scenario->server, tags);
    }
}

static Config *read_config(Scenario *scenario, Reader reader, const char *path, GError **error)
{
    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Config) config = config_examine(reader, path, errors, warnings);

    if (errors->len > 0) {
        fail(error, "%s", (const char *)errors->pdata[0]);
        return NULL;
    }
    for (guint i = 0; i < warnings->len; i++)
        scenario_warn(scenario, g_strdup(warnings->pdata[i]));
    return g_steal_pointer(&config);
}

static bool read_configs(Scenario *scenario, const char *path, GError **error)
{
    struct stat status;

    if (path && (g_str_equal(path, "-") || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))))
        return fail(error, "a pipe cannot be read once for each program; save the configuration in a file");
    return (scenario->server = read_config(scenario, READER_SERVER, path, error)) &&
           (scenario->worker = read_config(scenario, READER_WORKER, path, error)) &&
           (scenario->submit = read_config(scenario, READER_SUBMIT, path, error));
}

static bool begin_cluster(void *data G_GNUC_UNUSED, int *cluster, GError **error G_GNUC_UNUSED)
{
    *cluster = 1;
    return true;
}

static bool keep_plain_job(void *scenario, const Ad *job, GError **error G_GNUC_UNUSED)
{
    ((Scenario *)scenario)->plain_job = ad_flatten(job);
    return true;
}

static bool describe_plain_job(Scenario *scenario, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    SubmitOptions options = {
        .path = "a simulated job",
        .text = "executable = /simulated\ntransfer_executable = false\ninitialdir = /\nqueue\n",
        .owner = "nobody",
        .dry_run = true,
        .skip_file_checks = true,
    };

    return submit_jobs(&options, scenario->submit, &(JobSink){begin_cluster, keep_plain_job, scenario}, warnings,
                       error);
}

Scenario *scenario_load(const char *path, GError **error)
{
    g_autoptr(Scenario) scenario = g_new(Scenario, 1);

    *scenario = (Scenario){
        .name = g_strdup(path ? path : "current"),
        .machines = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    if (!read_configs(scenario, path, error) || !(scenario->admission = admission_new(scenario->server, error)) ||
        !describe_plain_job(scenario, error))
        return NULL;
    scenario->has_transforms = *config_list(scenario->server, "JOB_TRANSFORM_NAMES");
    scenario->uid_domain = config_string(scenario->server, "UID_DOMAIN");
    name_unsimulated(scenario);
    return g_steal_pointer(&scenario);
}

void scenario_free(Scenario *scenario)
{
    g_ptr_array_unref(scenario->warnings);
    g_ptr_array_unref(scenario->machines);
    ad_unref(scenario->plain_job);
    g_clear_pointer(&scenario->admission, admission_free);
    g_clear_pointer(&scenario->submit, config_free);
    g_clear_pointer(&scenario->worker, config_free);
    g_clear_pointer(&scenario->server, config_free);
    g_free(scenario->name);
    g_free(scenario);
}

static void add_words(const char *text, NameSet *names)
{
    static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_";

    for (text += strcspn(text, letters); *text; text += strcspn(text, letters)) {
        g_autofree char *word = g_strndup(text, strspn(text, letters));
        name_set_add(names, name_intern(word));
        text += strlen(word);
    }
}

/* A transform can read an attribute in several ways, but nearly all of them spell out its name. */
void scenario_list_attributes(const Scenario *scenario, NameSet *names)
{
    const Config *const configs[] = {scenario->server, scenario->worker, scenario->submit};

    for (size_t i = 0; i < G_N_ELEMENTS(configs); i++) {
        const MacroTable *macros = config_macros(configs[i]);
        for (size_t index = 0; index < macro_table_size(macros); index++) {
            const char *value = macro_table_at(macros, index)->value;
            add_words(value ? value : "", names);
        }
    }
}

bool machine_order_parse(const char *text, MachineOrder *order, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, "xX", -1);
    guint count = g_strv_length(parts);

    *order = (MachineOrder){0};
    if (count >= 2 && count <= 3 &&
        g_ascii_string_to_signed(parts[0], 10, 1, SCENARIO_MOST_MACHINES, &order->count, NULL) &&
        g_ascii_string_to_signed(parts[1], 10, 1, INT32_MAX, &order->cores, NULL) &&
        (count == 2 || g_ascii_string_to_signed(parts[2], 10, 1, SCENARIO_PLENTY, &order->memory, NULL)))
        return true;
    return fail(error,
                "\"%s\" names no machines; write 20x16 for 20 with 16 cores each, or 20x16x64000 to give each "
                "64000 MiB too, and at most %d machines",
                text, SCENARIO_MOST_MACHINES);
}

/* The figures must not depend on the machine that does the simulating. */
static Ad *resize_model(const Scenario *scenario, const MachineOrder *order, const Ad *model)
{
    const Name cores[] = {ATTR(Cpus), ATTR(TotalSlotCpus), name_intern("DetectedCpus")};
    const Name memories[] = {ATTR(Memory), ATTR(TotalMemory), ATTR(TotalSlotMemory), name_intern("DetectedMemory")};
    int64_t stated = config_is_set(scenario->worker, "MEMORY") ? ad_get_int(model, ATTR(Memory), 0) : SCENARIO_PLENTY;
    Ad *kind = ad_flatten(model);

    ad_set_real(kind, ATTR(TotalCpus), (double)order->cores);
    for (size_t i = 0; i < G_N_ELEMENTS(cores); i++)
        ad_set_int(kind, cores[i], order->cores);
    for (size_t i = 0; i < G_N_ELEMENTS(memories); i++)
        ad_set_int(kind, memories[i], order->memory ? order->memory : stated);
    return kind;
}

bool scenario_add_machines(Scenario *scenario, const MachineOrder *order, const Ad *model, GError **error)
{
    if (scenario->machines->len + order->count > SCENARIO_MOST_MACHINES)
        return fail(error, "a simulated pool has at most %d machines", SCENARIO_MOST_MACHINES);

    g_autoptr(Ad) kind = resize_model(scenario, order, model);
    for (int64_t i = 0; i < order->count; i++) {
        g_autofree char *slot = g_strdup_printf("slot1@node%u", scenario->machines->len + 1);
        Ad *machine = ad_new(kind);
        ad_set_string(machine, ATTR(Name), slot);
        ad_set_string(machine, ATTR(Machine), strchr(slot, '@') + 1);
        g_ptr_array_add(scenario->machines, machine);
    }
    scenario->cores += order->count * order->cores;
    scenario->widest = MAX(scenario->widest, order->cores);
    return true;
}

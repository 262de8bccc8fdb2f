/* kuntur check: reads a configuration as each program would, and reports all that is wrong with it or set in vain. */
#include "classad/eval.h"
#include "cli/args.h"
#include "cli/records.h"
#include "client/client.h"
#include "eventlog/style.h"
#include "job/attr.h"
#include "sched/policy.h"
#include "server/addresses.h"
#include "submit/admission.h"
#include "worker/terms.h"

#include <stdio.h>

enum { FLAG_JSON = 1 };

static const Flag flags[] = {{FLAG_JSON, "j|son", NULL, "print a JSON list, with each finding's Level and Message"},
                             {0}};

/* Sentences that start with a file and a line. */
typedef struct {
    GPtrArray *errors, *warnings;
} Findings;

typedef struct {
    const Expr *slot_weight;
    double total;
} Scales;

static void weigh_slot(const Ad *slot, void *data)
{
    Scales *scales = data;
    g_auto(Value) value = expr_eval(scales->slot_weight, slot, NULL, NULL);
    double weight;

    if (value_to_real(&value, &weight) && weight > 0)
        scales->total += weight;
}

/* The workers that are up are among the slots. */
static void weigh_glidein(const Ad *report, void *data)
{
    Scales *scales = data;
    int64_t absent = ad_get_int(report, name_intern("Max"), 0) - ad_get_int(report, name_intern("Running"), 0);

    scales->total += (double)absent * ad_get_real(report, name_intern("Weight"), ad_get_real(report, ATTR(Cpus), 0));
}

/* That of the running pool with every glide-in up, else the cores that the file offers; 0 if it is unknown. */
static double weigh_pool(const Config *server, const Config *worker)
{
    g_autoptr(Client) client = client_connect(NULL);
    Scales scales = {config_expr(server, "SLOT_WEIGHT"), 0};

    if (client && client_query(client, &(Query){.table = TABLE_SLOTS}, weigh_slot, &scales, NULL))
        client_query(client, &(Query){.table = TABLE_GLIDEINS}, weigh_glidein, &scales, NULL);
    if (scales.total > 0)
        return scales.total;
    if (config_is_set(worker, "NUM_CPUS") && !config_is_set(server, "SLOT_WEIGHT"))
        return config_real(worker, "NUM_CPUS");
    return 0;
}

/* Takes over the error, which may be NULL. */
static void add_error(const Findings *findings, GError *error)
{
    if (error)
        g_ptr_array_add(findings->errors, g_strdup(error->message));
    g_clear_error(&error);
}

static void add_bad_value(const Findings *findings, const char *name, const Origin *origin, GError *error)
{
    g_prefix_error(&error, "%s: ", name);
    error_locate(&error, origin);
    add_error(findings, error);
}

static void check_log_style(const Findings *findings, const Config *server, const char *setting)
{
    Origin origin = config_origin(server, setting);
    EventlogStyle style = {0};
    GError *error = NULL;

    if (!eventlog_style_parse(config_list(server, setting), &style, &error))
        add_bad_value(findings, setting, &origin, error);
}

static void check_reach(const Findings *findings, const Config *server)
{
    g_auto(Addresses) addresses = {0};
    GError *error = NULL;

    addresses_read(&addresses, server, &error);
    add_error(findings, error);
}

static void check_server(const Findings *findings, const Config *server, double pool_weight)
{
    GError *error = NULL;
    G_GNUC_UNUSED g_autoptr(Admission) admission = admission_new(server, &error);
    g_autoptr(GArray) contradictions = policy_check(server, pool_weight);

    add_error(findings, error);
    check_reach(findings, server);
    check_log_style(findings, server, "EVENT_LOG_FORMAT_OPTIONS");
    check_log_style(findings, server, "DEFAULT_USERLOG_FORMAT_OPTIONS");
    for (guint index = 0; index < contradictions->len; index++) {
        const PolicyFinding *found = &g_array_index(contradictions, PolicyFinding, index);
        g_ptr_array_add(found->is_error ? findings->errors : findings->warnings, g_strdup(found->message));
    }
}

/* The worker's disk may be on another machine, so it is taken to be large enough. */
static void check_worker(const Findings *findings, const Config *worker)
{
    GError *error = NULL;
    G_GNUC_UNUSED g_autoptr(Terms) terms =
        terms_read(worker, &(MachineSurvey){.name = g_get_host_name(), .free_disk = INT64_MAX}, &error);

    add_error(findings, error);
}

static void check_submit(const Findings *findings, const Config *submit)
{
    for (const char *const *entry = config_list(submit, "SUBMIT_ATTRS"); *entry; entry++) {
        const char *name = *entry + (**entry == '+');
        GError *error = NULL;
        Origin origin;
        g_autofree char *text = config_expand(submit, name, &origin, &error);
        g_autoptr(Expr) expr = text ? expr_parse(text, SYNTAX_OLD, &error) : NULL;
        if (text && !expr)
            add_bad_value(findings, name, &origin, error);
        else
            add_error(findings, error);
    }
}

static void check(const Findings *findings, const char *path)
{
    g_autoptr(Config) server = config_examine(READER_SERVER, path, findings->errors, findings->warnings);
    g_autoptr(Config) worker = config_examine(READER_WORKER, path, findings->errors, findings->warnings);
    g_autoptr(Config) submit = config_examine(READER_SUBMIT, path, findings->errors, findings->warnings);

    if (!server || !worker || !submit)
        return;
    check_server(findings, server, weigh_pool(server, worker));
    check_worker(findings, worker);
    check_submit(findings, submit);
}

static int compare_places(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* In order of file and line, and once each: the programs share most of what they read. They are added to
 * `records` if it is given, else printed. Returns their number. */
static unsigned report_findings(const char *label, GPtrArray *sentences, GPtrArray *records)
{
    unsigned count = 0;

    g_ptr_array_sort(sentences, compare_places);
    for (guint index = 0; index < sentences->len; index++) {
        if (index && g_str_equal(sentences->pdata[index], sentences->pdata[index - 1]))
            continue;
        if (records)
            ad_set_string(records_add(records, "Level", label), name_intern("Message"), sentences->pdata[index]);
        else
            printf("%s: %s\n", label, (const char *)sentences->pdata[index]);
        count++;
    }
    return count;
}

static bool read_arguments(Args *args, const char **path, bool *as_json, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == FLAG_JSON)
            *as_json = true;
        else if (*path)
            return arg_refuse(&arg, error);
        else
            *path = arg.text;
    }
    return g_strcmp0(*path, "-") != 0 ||
           fail(error, "name a file; standard input cannot be read once for each program");
}

static int run(Args *args, GError **error)
{
    const char *path = NULL;
    bool as_json = false;

    if (!read_arguments(args, &path, &as_json, error))
        return EXIT_FAILURE;

    g_autoptr(GPtrArray) errors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    check(&(Findings){errors, warnings}, path);

    g_autoptr(GPtrArray) records = as_json ? records_new() : NULL;
    unsigned warned = report_findings("warning", warnings, records), failed = report_findings("error", errors, records);
    if (records)
        records_print_json(records);
    else
        printf("%u error%s, %u warning%s\n", failed, failed == 1 ? "" : "s", warned, warned == 1 ? "" : "s");
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command cmd_check = {
    .name = "check",
    .usage = "[-json] [FILE]",
    .summary = "Find the mistakes in a configuration",
    .examples = "kuntur check  # the configuration that a pool here reads\n"
                "kuntur check new.conf  # a file that is not in use yet",
    .details = "Reads the configuration, or FILE as its main file, as the server, a worker and `submit` would. Syntax\n"
               "errors, bad values and misspelt settings are errors; what has no effect is a warning. Quotas are\n"
               "compared with the running pool with every glide-in up, or else with NUM_CPUS. The exit status is 1 if\n"
               "there is an error.",
    .flags = {flags},
    .run = run,
};

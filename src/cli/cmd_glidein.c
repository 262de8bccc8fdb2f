/* kuntur glidein: workers that the server runs as Slurm jobs. */
#include "base/duration.h"
#include "classad/print.h"
#include "cli/arg_units.h"
#include "cli/cells.h"
#include "cli/records.h"
#include "client/client.h"
#include "glidein/report.h"
#include "job/attr.h"
#include "job/words.h"
#include "worker/terms.h"

#include <stdio.h>

enum { FLAG_CPUS = 1, FLAG_MEMORY, FLAG_TIME, FLAG_MAX, FLAG_IDLE, FLAG_JSON };
enum { DEFAULT_IDLE = 300 };

static const Flag flags[] = {
    {FLAG_CPUS, "c|pus", "N", "add: the cores of each allocation"},
    {FLAG_MEMORY, "me|mory", "SIZE", "add: its memory, such as 8G; a bare number is MiB"},
    {FLAG_TIME, "t|ime", "DURATION", "add: its time limit, such as 4h"},
    {FLAG_MAX, "ma|x", "N", "add: the most allocations at once, pending ones included"},
    {FLAG_IDLE, "i|dle", "DURATION", "add: how long a worker waits for a job before it leaves (default 5m)"},
    {FLAG_JSON, "j|son", NULL, "list, describe: print JSON"},
    {0},
};

static bool read_value(const Arg *arg, int64_t *value, GError **error)
{
    if (arg->id == FLAG_MEMORY)
        return arg_mebibytes(arg, value, error);
    if (arg->id == FLAG_CPUS || arg->id == FLAG_MAX)
        return arg_int(arg, 0, 1, value, error);
    return arg_seconds(arg, value, error);
}

/* The server checks the ranges, and that nothing is missing. */
static bool read_definition(Args *args, Ad *definition, GError **error)
{
    static const char *const attributes[] = {[FLAG_CPUS] = "Cpus",
                                             [FLAG_MEMORY] = "Memory",
                                             [FLAG_TIME] = "TimeLimit",
                                             [FLAG_MAX] = "Max",
                                             [FLAG_IDLE] = "IdleTime"};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    ad_set_int(definition, name_intern("IdleTime"), DEFAULT_IDLE);
    for (Arg arg; args_next(args, &arg);) {
        int64_t value = 0;
        if (arg.id == ARG_WORD)
            g_strv_builder_add(builder, arg.text);
        else if (arg.id == FLAG_JSON)
            return arg_refuse(&arg, error);
        else if (read_value(&arg, &value, error))
            ad_set_int(definition, name_intern(attributes[arg.id]), value);
        else
            return false;
    }

    g_auto(GStrv) words = g_strv_builder_end(builder);
    if (!words[0])
        return fail(error, "give the glide-in a name, as in `kuntur glidein add cpu --cpus 8 ...`");

    g_autofree char *arguments = words_join((const char *const *)words + 1);
    ad_set_string(definition, ATTR(Name), words[0]);
    ad_set_string(definition, ATTR(Arguments), arguments);
    return true;
}

static bool add(Args *args, GError **error)
{
    g_autoptr(Ad) definition = ad_new(NULL);
    g_autoptr(Client) client = read_definition(args, definition, error) ? client_connect(error) : NULL;
    g_auto(GStrv) warnings = client ? client_add_glidein(client, definition, error) : NULL;

    if (!warnings)
        return false;
    for (char **warning = warnings; *warning; warning++)
        fprintf(stderr, "WARNING: %s\n", *warning);
    printf("Added glide-in %s. Its allocations are asked of Slurm when jobs wait for them.\n",
           ad_get_string(definition, ATTR(Name), ""));
    return true;
}

static bool remove_kind(Args *args, GError **error)
{
    Arg name;

    if (!args_next(args, &name) || name.id != ARG_WORD)
        return fail(error, "name the glide-in to remove; `kuntur glidein list` shows them");

    g_autoptr(Client) client = args_end(args, error) ? client_connect(error) : NULL;
    if (!client || !client_remove_glidein(client, name.text, error))
        return false;
    printf("Removed glide-in %s. Its allocations are being cancelled.\n", name.text);
    return true;
}

static void size_cell(GString *out, const Ad *ad, Name attribute)
{
    int64_t size = ad_get_int(ad, attribute, 0);

    g_string_append_printf(out, "%" G_GINT64_FORMAT "%c", size % 1024 ? size : size / 1024, size % 1024 ? 'M' : 'G');
}

static void duration_cell(GString *out, const Ad *ad, Name attribute)
{
    g_autofree char *text = duration_format(ad_get_int(ad, attribute, 0));

    g_string_append(out, text);
}

static void print_table(const GPtrArray *reports)
{
    const Name time = name_intern("TimeLimit"), idle = name_intern("IdleTime"), most = name_intern("Max"),
               pending = name_intern("Pending"), starting = name_intern("Starting"), running = name_intern("Running"),
               ending = name_intern("Ending");
    const Column columns[] = {
        {"NAME", -4, cell_value, &ATTR(Name)},
        {"CPUS", 4, cell_value, &ATTR(Cpus)},
        {"MEMORY", 6, size_cell, &ATTR(Memory)},
        {"TIME", 4, duration_cell, &time},
        {"IDLE", 4, duration_cell, &idle},
        {"MAX", 3, cell_value, &most},
        {"PENDING", 7, cell_value, &pending},
        {"STARTING", 8, cell_value, &starting},
        {"RUNNING", 7, cell_value, &running},
        {"ENDING", 6, cell_value, &ending},
        {"SBATCH", -6, cell_value, &ATTR(Arguments)},
        {0},
    };
    g_autoptr(Grid) grid = grid_new(columns, "  ", 0);

    grid_add_headings(grid);
    for (guint i = 0; i < reports->len; i++)
        grid_add_ad(reports->pdata[i], grid);
}

static void print_remarks(void *report, void *data G_GNUC_UNUSED)
{
    g_autofree char *words = report_in_words(report);

    if (ad_lookup(report, name_intern("Problem")) || ad_lookup(report, name_intern("PendingReason")))
        printf("\n%s\n", words);
}

static bool list(Args *args, GError **error)
{
    g_autoptr(GPtrArray) reports = records_new();
    bool as_json;
    g_autoptr(Client) client = args_end_with_flag(args, FLAG_JSON, &as_json, error) ? client_connect(error) : NULL;

    if (!client || !client_query(client, &(Query){.table = TABLE_GLIDEINS}, row_keep, reports, error))
        return false;
    if (as_json) {
        records_print_json(reports);
    } else {
        print_table(reports);
        g_ptr_array_foreach(reports, print_remarks, NULL);
    }
    return true;
}

static bool describe(Args *args, GError **error)
{
    bool as_json;

    if (!args_end_with_flag(args, FLAG_JSON, &as_json, error))
        return false;

    g_autoptr(Config) config = config_load(READER_WORKER, error);
    if (!config)
        return false;

    g_auto(MachineSurvey) survey = machine_imagine(config);
    g_autoptr(Terms) terms = terms_read(config, &survey, error);
    if (!terms)
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    (as_json ? ad_print_json : ad_print_long)(text, terms->machine);
    puts(g_strchomp(text->str));
    return true;
}

static int run(Args *args, GError **error)
{
    static const Verb verbs[] = {{"add", add}, {"list", list}, {"remove", remove_kind}, {"describe", describe}, {0}};

    return args_run_verb(args, verbs, error);
}

const Command cmd_glidein = {
    .name = "glidein",
    .usage = "add NAME FLAGS [-- SBATCH_ARGUMENT...] | list [--json] | remove NAME | describe [--json]",
    .summary = "Run workers as Slurm jobs, as many as the waiting jobs can fill",
    .examples = "kuntur glidein add cpu --cpus 16 --memory 64G --time 4h --max 20 -- --partition=short\n"
                "kuntur glidein list\n"
                "kuntur glidein remove cpu",
    .details =
        "`remove` cancels the allocations too, and their jobs wait to start elsewhere. `describe` prints the ad\n"
        "that the server expects of a worker until one has joined. Other machines need SERVER_LISTEN.",
    .verbs = "add list remove describe",
    .flags = {flags},
    .has_two_dashes = true,
    .run = run,
};

/* kuntur usage: what each user or group took from the pool, against what they asked for. */
#include "base/clock.h"
#include "base/csv.h"
#include "base/date.h"
#include "base/duration.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "cli/args.h"
#include "cli/consumption.h"
#include "cli/filter.h"
#include "cli/grid.h"
#include "cli/records.h"
#include "job/attr.h"
#include "wire/dial.h"

#include <inttypes.h>
#include <stdio.h>

enum { FLAG_SINCE = 1, FLAG_BY, FLAG_CONSTRAINT, FLAG_JSON, FLAG_CSV };

static const Flag flags[] = {
    {FLAG_SINCE, "s|ince", "DATE", "from 2026-12-01, \"2026-12-01 14:30\", today, yesterday, or a time ago: 7d"},
    {FLAG_BY, "b|y", "user|group", "a row for each user (the default) or each group"},
    {FLAG_CONSTRAINT, "co|nstraint", "EXPR", "only jobs for which the expression is true; may be repeated"},
    {FLAG_JSON, "j|son", NULL, "a JSON list, in seconds and MiB"},
    {FLAG_CSV, "cs|v", NULL, "the same as CSV"},
    {0},
};

typedef struct {
    int64_t now, since;
    bool by_group;
    bool is_narrowed; /* to some of the jobs */
    int form;         /* FLAG_JSON, FLAG_CSV or 0 */
} Options;

typedef enum { AS_COUNT, AS_HOURS, AS_PERCENT, AS_DURATION, AS_MEMORY } Unit;

/* What follows the name. The table leaves out those with no heading. */
static const struct {
    const char *attribute, *heading;
    Unit unit;
} figures[] = {
    {"Jobs", "JOBS", AS_COUNT},
    {"CoreHours", "CORE_H", AS_HOURS},
    {"CpuPercent", "CPU", AS_PERCENT},
    {"WaitMedian", "WAIT", AS_DURATION},
    {"Wait95", "WAIT_95", AS_DURATION},
    {"WaitMax", NULL, AS_DURATION},
    {"MemoryAskedMedian", "ASKED", AS_MEMORY},
    {"MemoryUsedMedian", "USED", AS_MEMORY},
    {"MemoryUsed95", "USED_95", AS_MEMORY},
    {"MemoryUsedMax", "PEAK", AS_MEMORY},
    {"MemoryPercent", "MEM", AS_PERCENT},
};

static char *format_figure(double value, Unit unit)
{
    if (value < 0)
        return g_strdup("-");
    if (unit == AS_DURATION)
        return duration_format_roughly(value);
    if (unit == AS_MEMORY)
        return value < 1024 ? g_strdup_printf("%.0fM", value) : g_strdup_printf("%.1fG", value / 1024);
    return g_strdup_printf("%.*f%s", unit == AS_HOURS && value < 100 ? 2 : 0, value, unit == AS_PERCENT ? "%" : "");
}

static void add_table_row(Grid *grid, const Ad *row)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(cells, ad_eval_string(row, ATTR(Name)));
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        if (figures[i].heading)
            g_ptr_array_add(cells,
                            format_figure(ad_get_real(row, name_intern(figures[i].attribute), -1), figures[i].unit));
    }
    grid_add(grid, (const char *const *)cells->pdata);
}

static void print_table(const GPtrArray *rows, const Ad *total, bool by_group)
{
    Column columns[G_N_ELEMENTS(figures) + 2] = {{.heading = by_group ? "GROUP" : "USER", .width = -8}};

    for (size_t i = 0, count = 1; i < G_N_ELEMENTS(figures); i++) {
        if (figures[i].heading)
            columns[count++] = (Column){.heading = figures[i].heading, .width = 5};
    }
    g_autoptr(Grid) grid = grid_new(columns, " ", 0);
    grid_add_headings(grid);
    for (guint i = 0; i < rows->len; i++)
        add_table_row(grid, rows->pdata[i]);
    if (rows->len > 1) {
        grid_add_rule(grid);
        add_table_row(grid, total);
    }
}

static void print_report(const Consumption *consumption, const GPtrArray *rows, const Options *options)
{
    g_autoptr(Ad) total = consumption_total(consumption);
    g_autofree char *date = date_format(options->since);
    g_autofree char *period = options->since ? g_strconcat("since ", date, NULL) : g_strdup("that the pool remembers");

    if (!rows->len) {
        printf(options->since ? "No %s has run %s.\n" : "No %s %s has run.\n",
               options->is_narrowed ? "such job" : "job", period);
        return;
    }
    printf("Usage by the jobs %s%s.\n\n", options->since ? "that ran " : "", period);
    print_table(rows, total, options->by_group);
    puts("\nWAIT, and memory ASKED and USED, are medians; 95 in 100 jobs stayed within _95.\n"
         "CPU and MEM say how much of what was asked for was used.");
}

static void print_csv_row(const Ad *row)
{
    g_autoptr(GString) name = g_string_new(NULL), line = g_string_new(NULL);

    printable_append(name, ad_get_string(row, ATTR(Name), ""), SIZE_MAX);
    csv_append_text(line, name->str);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        double value = ad_get_real(row, name_intern(figures[i].attribute), -1);
        g_string_append_c(line, ',');
        if (value >= 0)
            g_string_append_printf(line, "%.*f", figures[i].unit == AS_HOURS ? 4 : 0, value);
    }
    puts(line->str);
}

static void print_csv(const GPtrArray *rows)
{
    fputs("Name", stdout);
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        printf(",%s", figures[i].attribute);
    putchar('\n');
    for (guint i = 0; i < rows->len; i++)
        print_csv_row(rows->pdata[i]);
}

/* A job may move from the queue to the history between the two queries, and must not count twice. */
typedef struct {
    Consumption *consumption;
    GHashTable *queued; /* a set of what key_of gives */
} Reading;

static int64_t key_of(const Ad *job)
{
    JobId id = job_id_of(job);

    return (int64_t)id.cluster << 32 | id.proc;
}

static void add_queued(const Ad *job, void *data)
{
    Reading *reading = data;

    g_hash_table_add(reading->queued, g_memdup2(&(int64_t){key_of(job)}, sizeof(int64_t)));
    consumption_add_job(job, reading->consumption);
}

static void add_past(const Ad *job, void *data)
{
    Reading *reading = data;

    if (!g_hash_table_contains(reading->queued, &(int64_t){key_of(job)}))
        consumption_add_job(job, reading->consumption);
}

static bool read_jobs(Client *client, Filter *filter, int64_t since, Consumption *consumption, GError **error)
{
    g_autoptr(GArray) attributes = consumption_attributes();
    g_autoptr(GHashTable) queued = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Reading reading = {consumption, queued};
    Query query = {.table = TABLE_QUEUE, .attributes = attributes};

    /* Those of these two universes run beside the server, on none of the pool's cores. */
    filter_require(filter, "JobStartDate > 0 && JobUniverse =!= %d && JobUniverse =!= %d", JOB_UNIVERSE_SCHEDULER,
                   JOB_UNIVERSE_LOCAL);
    if (!filter_selection(filter, &query.selection, error) ||
        !client_query(client, &query, add_queued, &reading, error))
        return false;
    filter_require(filter, "EnteredCurrentStatus >= %" PRId64, since);
    query.table = TABLE_HISTORY;
    return filter_selection(filter, &query.selection, error) && client_query(client, &query, add_past, &reading, error);
}

static bool report(Filter *filter, const Options *options, GError **error)
{
    g_autoptr(Consumption) consumption =
        consumption_new(options->by_group, (double)options->since, (double)options->now);
    g_autoptr(Client) client = client_connect(error);

    if (!client ||
        !client_query(client, &(Query){.table = TABLE_SUBMITTERS}, consumption_add_submitter, consumption, error) ||
        !read_jobs(client, filter, options->since, consumption, error))
        return false;

    g_autoptr(GPtrArray) rows = consumption_rows(consumption);
    if (options->form == FLAG_JSON)
        records_print_json(rows);
    else if (options->form == FLAG_CSV)
        print_csv(rows);
    else
        print_report(consumption, rows, options);
    return true;
}

static bool take(Filter *filter, Options *options, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case FLAG_SINCE:
        return date_parse_past(arg->values[0], options->now, &options->since, error);
    case FLAG_BY:
        options->by_group = g_ascii_strcasecmp(arg->values[0], "group") == 0;
        return options->by_group || g_ascii_strcasecmp(arg->values[0], "user") == 0 ||
               fail(error, "%s takes user or group, not \"%.80s\"", arg->text, arg->values[0]);
    case FLAG_CONSTRAINT:
        return filter_add_constraint(filter, arg->values[0], error);
    case FLAG_JSON:
    case FLAG_CSV:
        if (options->form && options->form != arg->id)
            return fail(error, "give only one of --json and --csv");
        options->form = arg->id;
        return true;
    default:
        filter_add_word(filter, arg->text);
        return true;
    }
}

static int run(Args *args, GError **error)
{
    g_autoptr(Filter) filter = filter_new(TABLE_HISTORY);
    Options options = {.now = (int64_t)clock_wall()};

    for (Arg arg; args_next(args, &arg);) {
        if (!take(filter, &options, &arg, error))
            return EXIT_FAILURE;
    }
    options.is_narrowed = filter_has_words(filter) || filter->constraints->len;
    filter_allow_batches(filter, dial_user());
    return report(filter, &options, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_usage = {
    .name = "usage",
    .usage = "[--since DATE] [--by user|group] [--json | --csv] [CLUSTER | OWNER | BATCH]...",
    .summary = "Report core-hours, waits, and memory asked for against memory used",
    .examples = "kuntur usage --since 7d\n"
                "kuntur usage --since 2026-12-01 --by group --csv\n"
                "kuntur usage sweep  # size the jobs of a batch",
    .details =
        "Memory that a job asks for and does not use keeps other jobs waiting. Ask for a little more than PEAK.\n\n"
        "It counts the jobs in the queue and the history that ran in the period. A wait lasts from submission\n"
        "to the first start. The figures on CPU and memory leave out the jobs that are running.",
    .flags = {flags},
    .has_two_dashes = true,
    .run = run,
};

/* kuntur userprio: each submitter's priority and usage, and the settings that weigh them. */
#include "base/clock.h"
#include "classad/eval.h"
#include "cli/cells.h"
#include "cli/listing.h"
#include "job/attr.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum {
    FLAG_ALL_USERS = LISTING_FLAGS_END,
    FLAG_MOST,
    FLAG_PRIORITY,
    FLAG_USAGE,
    FLAG_ALL,
    FLAG_SET_FACTOR,
    FLAG_SET_FLOOR
};

static const Flag flags[] = {
    {FLAG_MOST, "mo|st", NULL, "the main columns (the default)"},
    {FLAG_PRIORITY, "prio|rity", NULL, "the columns on priority"},
    {FLAG_USAGE, "us|age", NULL, "the columns on usage"},
    {FLAG_ALL, "a|ll", NULL, "every column"},
    {FLAG_ALL_USERS, "allu|sers", NULL, "also the submitters with no job in the last day"},
    {FLAG_SET_FACTOR, "setf|actor", "SUBMITTER FACTOR", "multiply the priority by FACTOR, at least 1"},
    {FLAG_SET_FLOOR, "setfl|oor", "SUBMITTER CORES", "serve the submitter first while it has fewer cores; 0 for none"},
    {0},
};

enum {
    VIEW_MOST = 1 << 0,
    VIEW_PRIORITY = 1 << 1,
    VIEW_USAGE = 1 << 2,
    VIEW_ALL = VIEW_MOST | VIEW_PRIORITY | VIEW_USAGE
};
enum { DAY = 24 * 60 * 60 };

static void cell_decimal(GString *out, const Ad *submitter, Name attribute)
{
    double value = ad_get_real(submitter, attribute, 0);

    g_string_append_printf(out, value < 1e9 ? "%.2f" : "%.4g", value);
}

static void cell_cores(GString *out, const Ad *submitter, Name attribute)
{
    g_string_append_printf(out, "%.0f", ad_get_real(submitter, attribute, 0));
}

static void cell_hours(GString *out, const Ad *submitter, Name attribute)
{
    g_string_append_printf(out, "%.2f", ad_get_real(submitter, attribute, 0) / 3600);
}

static void cell_floor(GString *out, const Ad *submitter, Name attribute)
{
    if (ad_get_real(submitter, attribute, 0) > 0)
        cell_decimal(out, submitter, attribute);
}

static void cell_full_date(GString *out, const Ad *submitter, Name attribute)
{
    time_t when = ad_get_int(submitter, attribute, 0);
    struct tm local;

    if (when > 0 && localtime_r(&when, &local))
        g_string_append_printf(out, "%2d/%02d/%d %02d:%02d", local.tm_mon + 1, local.tm_mday, local.tm_year + 1900,
                               local.tm_hour, local.tm_min);
}

static void cell_idle_time(GString *out, const Ad *submitter, Name attribute)
{
    int64_t when = ad_get_int(submitter, attribute, 0);

    if (ad_get_real(submitter, ATTR(WeightedResourcesUsed), 0) > 0) {
        g_string_append(out, "<now>");
    } else if (when > 0) {
        cell_time_since(out, submitter, attribute);
        g_string_truncate(out, out->len - strlen(":ss"));
    }
}

typedef struct {
    const char *first_heading;
    Column column;
    unsigned views;
    bool is_summed;
} Choice;

static const Choice choices[] = {
    {"", {"User Name", -18, cell_value, &ATTR(Name)}, VIEW_ALL, false},
    {"Effective  ", {"Priority  ", 12, cell_decimal, &ATTR(Priority)}, VIEW_MOST | VIEW_PRIORITY, false},
    {"Real  ", {"Priority", 8, cell_decimal, &ATTR(RealPriority)}, VIEW_PRIORITY, false},
    {"Priority ", {"Factor  ", 9, cell_decimal, &ATTR(PriorityFactor)}, VIEW_MOST | VIEW_PRIORITY, false},
    {"Wghted", {"In Use", 6, cell_cores, &ATTR(WeightedResourcesUsed)}, VIEW_MOST | VIEW_USAGE, true},
    {"Total Usage ", {"(wghted-hrs)", 12, cell_hours, &ATTR(WeightedAccumulatedUsage)}, VIEW_MOST | VIEW_USAGE, true},
    {"Usage      ", {"Start Time   ", 16, cell_full_date, &ATTR(BeginUsageTime)}, VIEW_USAGE, false},
    {"Last      ", {"Usage Time   ", 16, cell_full_date, &ATTR(LastUsageTime)}, VIEW_USAGE, false},
    {"Time Since", {"Last Usage", 10, cell_idle_time, &ATTR(LastUsageTime)}, VIEW_MOST, false},
    {"Submitter", {"Floor  ", 9, cell_floor, &ATTR(Floor)}, VIEW_MOST, false},
};

typedef struct {
    const Choice *shown[G_N_ELEMENTS(choices)];
    Column columns[G_N_ELEMENTS(choices) + 1];
    size_t count;
    Grid *grid;
    Ad *sums;
    int64_t submitters;
} Report;

static void add_submitter(const Ad *submitter, void *data)
{
    Report *report = data;

    grid_add_ad(submitter, report->grid);
    report->submitters++;
    for (size_t i = 0; i < report->count; i++) {
        Name name = *report->columns[i].attribute;
        if (report->shown[i]->is_summed)
            ad_set_real(report->sums, name, ad_get_real(report->sums, name, 0) + ad_get_real(submitter, name, 0));
    }
}

static void add_sums(Report *report)
{
    g_auto(GStrv) cells = g_new0(char *, report->count + 1);

    cells[0] = g_strdup_printf("Number of users: %" PRId64, report->submitters);
    for (size_t i = 1; i < report->count; i++) {
        GString *cell = g_string_new(NULL);
        if (report->shown[i]->is_summed)
            report->columns[i].cell(cell, report->sums, *report->columns[i].attribute);
        cells[i] = g_string_free(cell, FALSE);
    }
    grid_add_rule(report->grid);
    grid_add(report->grid, (const char *const *)cells);
}

/* Priorities are computed when they are asked for. */
static void print_update_time(void)
{
    g_autoptr(GString) date = g_string_new(NULL);

    append_date(date, (int64_t)clock_wall());
    printf("Last Priority Update: %s\n", date->str);
}

static bool print_report(Listing *listing, unsigned views, GError **error)
{
    g_autoptr(Ad) sums = ad_new(NULL);
    Report report = {.sums = sums};
    const char *first_headings[G_N_ELEMENTS(choices)];

    for (const Choice *choice = choices; choice < choices + G_N_ELEMENTS(choices); choice++) {
        if (!(choice->views & views))
            continue;
        first_headings[report.count] = choice->first_heading;
        report.shown[report.count] = choice;
        report.columns[report.count++] = choice->column;
    }
    print_update_time();
    g_autoptr(Grid) grid = report.grid = grid_new(report.columns, " ", listing->line_width);
    grid_add(grid, first_headings);
    grid_add_headings(grid);
    grid_add_rule(grid);
    if (!listing_fetch(listing, add_submitter, &report, error))
        return false;
    add_sums(&report);
    return true;
}

static bool change_setting(const Arg *arg, GError **error)
{
    const char *submitter = arg->values[0];
    const char *at = strchr(submitter, '@');
    bool is_factor = arg->id == FLAG_SET_FACTOR;
    double value;

    if (!at || at == submitter || !at[1])
        return fail(error, "%s needs the submitter's full name, user@domain, as `kuntur userprio -allusers` shows it",
                    arg->text);
    if (!arg_real(arg, 1, is_factor ? 1 : 0, &value, error))
        return false;
    g_autoptr(Client) client = client_connect(error);
    if (!client || !(is_factor ? client_set_factor : client_set_floor)(client, submitter, value, error))
        return false;
    if (is_factor)
        printf("The priority factor of %s was set to %f\n", submitter, value);
    else
        printf("The floor of %s was set to %.15g\n", submitter, value);
    return true;
}

typedef struct {
    unsigned views;
    bool all_users;
    Arg setting; /* its id is 0 if there is none */
} Options;

static bool take(Listing *listing, Options *options, const Arg *arg, GError **error)
{
    static const unsigned views[] = {
        [FLAG_MOST] = VIEW_MOST, [FLAG_PRIORITY] = VIEW_PRIORITY, [FLAG_USAGE] = VIEW_USAGE, [FLAG_ALL] = VIEW_ALL};

    if (arg->id < LISTING_FLAGS_END)
        return listing_take(listing, arg, error);
    if (arg->id == FLAG_ALL_USERS)
        options->all_users = true;
    else if (arg->id == FLAG_SET_FACTOR || arg->id == FLAG_SET_FLOOR)
        options->setting = *arg;
    else
        options->views |= views[arg->id];
    return true;
}

static bool list_submitters(Listing *listing, const Options *options, GError **error)
{
    if (!listing_connect(listing, error))
        return false;
    if (printer_is_chosen(listing->printer))
        return listing_print(listing, error);
    if (!options->all_users && !filter_has_words(listing->filter))
        filter_require(listing->filter, "RunningJobs > 0 || IdleJobs > 0 || LastUsageTime > time() - %d", DAY);
    return print_report(listing, options->views ? options->views : VIEW_MOST, error);
}

static int run(Args *args, GError **error)
{
    g_autoptr(Listing) listing = listing_new(TABLE_SUBMITTERS);
    Options options = {0};
    int count = 0;

    for (Arg arg; args_next(args, &arg); count++) {
        if (!take(listing, &options, &arg, error))
            return EXIT_FAILURE;
    }
    if (options.setting.id && count > 1) {
        fail(error, "%s cannot be combined with other arguments", options.setting.text);
        return EXIT_FAILURE;
    }
    if (options.setting.id)
        return change_setting(&options.setting, error) ? EXIT_SUCCESS : EXIT_FAILURE;
    return list_submitters(listing, &options, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_userprio = {
    .name = "userprio",
    .usage = "[FLAGS] [SUBMITTER]...",
    .summary = "Show or change the submitters' priorities.",
    .details = "A lower priority is better: a submitter with twice the factor gets half the cores.\n\n"
               "  kuntur userprio -allusers -af Name Priority\n"
               "  kuntur userprio -setfactor ann@example.org 500\n\n" LISTING_HELP,
    .flags = {flags, listing_flags},
    .run = run,
};

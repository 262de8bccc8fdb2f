/* kuntur userprio: each submitter's priority and usage, and the settings that weigh them. */
#include "base/clock.h"
#include "cli/listing.h"
#include "cli/priorities.h"
#include "cli/priority_story.h"
#include "cli/records.h"
#include "wire/dial.h"

#include <inttypes.h>
#include <stdio.h>

/* The last three are the bases of ids, to which a flag adds its Arrangement, SubmitterChange or PrioritiesView. */
enum {
    FLAG_ALL_USERS = LISTING_FLAGS_END,
    FLAG_ACTIVE_FROM,
    FLAG_ROLL_UP,
    FLAG_EXPLAIN,
    FLAG_ARRANGE = 100,
    FLAG_CHANGE = 200,
    FLAG_VIEW = 300
};

static const Flag flags[] = {
    {FLAG_EXPLAIN, "ex|plain", NULL, "how your priority, or each SUBMITTER's, came about, and how it will recover"},
    {FLAG_VIEW + PRIORITIES_MOST, "mo|st", NULL, "the main columns (the default)"},
    {FLAG_VIEW + PRIORITIES_PRIORITY, "prio|rity", NULL, "the columns on priority"},
    {FLAG_VIEW + PRIORITIES_USAGE, "us|age", NULL, "the columns on usage"},
    {FLAG_VIEW + PRIORITIES_QUOTAS, "q|uotas", NULL, "the columns on the groups' quotas"},
    {FLAG_VIEW + PRIORITIES_SURPLUS, "sur|plus", NULL, "whether each group accepts surplus"},
    {FLAG_VIEW + PRIORITIES_SORT_KEY, "sort|key", NULL, "each group's GROUP_SORT_EXPR"},
    {FLAG_VIEW + PRIORITIES_JOBS, "jo|bs", NULL, "the columns on jobs: whose flood it is"},
    {FLAG_VIEW + PRIORITIES_ALL, "a|ll", NULL, "the columns on priority, usage, quotas and jobs"},
    {FLAG_ARRANGE + ARRANGE_UNDER_GROUPS, "hi|erarchical", NULL, "submitters under their groups (the default)"},
    {FLAG_ARRANGE + ARRANGE_FLAT, "fl|at", NULL, "submitters by priority, under their full names"},
    {FLAG_ARRANGE + ARRANGE_GROUPS_FIRST, "groupo|rder", NULL, "groups first, in the order of their turns"},
    {FLAG_ROLL_UP, "groupr|ollup", NULL, "count a group's subgroups in its sums"},
    {FLAG_ALL_USERS, "allu|sers", NULL, "also the submitters with no job in the last day"},
    {FLAG_ACTIVE_FROM, "act|ivefrom", "MONTH DAY YEAR", "the submitters with a job since that day"},
    {LISTING_LONG, "mod|ular", NULL, "the same as -long"},
    {FLAG_CHANGE + CHANGE_FACTOR, "setf|actor", "SUBMITTER FACTOR", "multiply the priority by FACTOR, at least 1"},
    {FLAG_CHANGE + CHANGE_PRIORITY, "setp|rio", "SUBMITTER PRIORITY", "set the real priority"},
    {FLAG_CHANGE + CHANGE_FLOOR, "setfl|oor", "SUBMITTER CORES",
     "serve the submitter first while it has fewer; 0 for none"},
    {FLAG_CHANGE + CHANGE_CEILING, "setc|eiling", "SUBMITTER CORES", "give the submitter no more; -1 for no limit"},
    {FLAG_CHANGE + CHANGE_RESET_USAGE, "resetu|sage", "SUBMITTER", "set the total usage to 0"},
    {FLAG_CHANGE + CHANGE_RESET_ALL, "reseta|ll", NULL, "the same for everyone"},
    {FLAG_CHANGE + CHANGE_DELETE, "del|ete", "SUBMITTER", "forget the submitter's usage and settings"},
    {0},
};

enum { DAY = 24 * 60 * 60 };

static void report_change(SubmitterChange change, const char *submitter, double value)
{
    switch (change) {
    case CHANGE_FACTOR:
    case CHANGE_PRIORITY:
        printf("The priority%s of %s was set to %f\n", change == CHANGE_FACTOR ? " factor" : "", submitter, value);
        break;
    case CHANGE_FLOOR:
    case CHANGE_CEILING:
        printf("The %s of %s was set to %.15g\n", change == CHANGE_FLOOR ? "floor" : "ceiling", submitter, value);
        break;
    case CHANGE_RESET_USAGE:
        printf("The accumulated usage of %s was reset\n", submitter);
        break;
    case CHANGE_RESET_ALL:
        puts("The accumulated usage was reset for all users");
        break;
    case CHANGE_DELETE:
        printf("The accountant record named %s was deleted\n", submitter);
        break;
    }
}

static bool change_setting(const Arg *arg, GError **error)
{
    SubmitterChange change = (SubmitterChange)(arg->id - FLAG_CHANGE);
    const char *submitter = arg->count ? arg->values[0] : "";
    const char *at = strchr(submitter, '@');
    double least = change == CHANGE_FACTOR ? 1 : change == CHANGE_CEILING ? -1 : 0;
    double value = 0;

    if (arg->count && (!at || at == submitter || !at[1]))
        return fail(error,
                    "%s needs the submitter's full name, user@domain, as `kuntur userprio -allusers -flat` shows it",
                    arg->text);
    if (arg->count > 1 && !arg_real(arg, 1, least, &value, error))
        return false;
    g_autoptr(Client) client = client_connect(error);
    if (!client || !client_change_submitter(client, submitter, change, value, error))
        return false;
    report_change(change, submitter, value);
    return true;
}

typedef struct {
    PrioritiesLayout layout;
    int64_t active_from; /* 0 for everyone, or -1 until a flag chooses */
    Arg setting;         /* its id is 0 if there is none */
    bool explains;
    const char *table_flag; /* the last that shapes the table, if any */
} Options;

static bool take_date(const Arg *arg, int64_t *when, GError **error)
{
    int64_t parts[3];

    for (int i = 0; i < 3; i++) {
        if (!arg_int(arg, i, 1, &parts[i], error))
            return false;
        parts[i] = MIN(parts[i], INT_MAX);
    }
    g_autoptr(GDateTime) date = g_date_time_new_local((int)parts[2], (int)parts[0], (int)parts[1], 0, 0, 0);
    if (!date)
        return fail(error, "%s needs a month, a day and a year, as in 12 31 2030", arg->text);
    *when = MAX(g_date_time_to_unix(date), 1);
    return true;
}

static bool take(Listing *listing, Options *options, const Arg *arg, GError **error)
{
    if (arg->id < LISTING_FLAGS_END)
        return listing_take(listing, arg, error);
    if (arg->id == FLAG_EXPLAIN) {
        options->explains = true;
        return true;
    }
    if (arg->id != FLAG_ALL_USERS)
        options->table_flag = arg->text;
    if (arg->id == FLAG_ACTIVE_FROM)
        return take_date(arg, &options->active_from, error);
    if (arg->id >= FLAG_VIEW)
        options->layout.views |= arg->id - FLAG_VIEW;
    else if (arg->id >= FLAG_CHANGE)
        options->setting = *arg;
    else if (arg->id >= FLAG_ARRANGE)
        options->layout.arrangement = (Arrangement)(arg->id - FLAG_ARRANGE);
    else if (arg->id == FLAG_ROLL_UP)
        options->layout.rolls_up = true;
    else
        options->active_from = 0;
    return true;
}

static bool list_submitters(Listing *listing, Options *options, GError **error)
{
    g_autoptr(GPtrArray) ads = records_new();
    PrioritiesLayout *layout = &options->layout;
    bool is_table = !listing_is_custom(listing);

    if (options->active_from < 0)
        options->active_from = is_table && !filter_has_words(listing->filter) ? (int64_t)clock_wall() - DAY : 0;
    if (options->active_from)
        filter_require(listing->filter,
                       "IsAccountingGroup || RunningJobs || IdleJobs || HeldJobs || LastUsageTime >= %" PRId64,
                       options->active_from);
    if (is_table && layout->views == PRIORITIES_PRIORITY)
        filter_require(listing->filter, "!IsAccountingGroup");
    if (!listing_connect(listing, error))
        return false;
    if (!is_table)
        return listing_print(listing, error);
    if (!listing_fetch(listing, row_keep, ads, error))
        return false;
    layout->views = layout->views ? layout->views : PRIORITIES_MOST;
    layout->line_width = listing->line_width;
    priorities_print(ads, layout);
    return true;
}

static bool explain_submitters(Listing *listing, const Options *options, GError **error)
{
    g_autoptr(GPtrArray) ads = records_new();
    Filter *filter = listing->filter;

    if (options->table_flag)
        return fail(error, "%s is for the table, and cannot be combined with --explain", options->table_flag);
    filter->table = TABLE_STANDINGS;
    if (options->active_from < 0 && !filter_has_words(filter) && !filter->constraints->len)
        filter_add_name(filter, dial_user());
    if (!listing_connect(listing, error))
        return false;
    if (listing_is_custom(listing))
        return listing_print(listing, error);
    if (!listing_fetch(listing, row_keep, ads, error))
        return false;
    for (guint i = 0; i < ads->len; i++) {
        fputs(i ? "\n" : "", stdout);
        priority_story_print(ads->pdata[i]);
    }
    return ads->len ||
           fail(error, "no job has been charged to %.80s; `kuntur userprio -allusers -flat` lists the submitters",
                filter->names->len == 1 ? (const char *)filter->names->pdata[0] : "such a submitter");
}

static int run(Args *args, GError **error)
{
    g_autoptr(Listing) listing = listing_new(TABLE_SUBMITTERS, args);
    Options options = {.active_from = -1};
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
    if (options.explains)
        return explain_submitters(listing, &options, error) ? EXIT_SUCCESS : EXIT_FAILURE;
    return list_submitters(listing, &options, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_userprio = {
    .name = "userprio",
    .usage = "[FLAGS] [SUBMITTER]...",
    .summary = "Show, explain or change the submitters' priorities",
    .examples = "kuntur userprio -explain  # how yours came about, and how it will recover\n"
                "kuntur userprio -jobs  # whose flood it is\n"
                "kuntur userprio -allusers -af Name Priority\n"
                "kuntur userprio -setfactor ann@example.org 500",
    .details = "A lower priority is better: a submitter with twice the factor gets half the cores.\n\n" LISTING_HELP,
    .flags = {flags, listing_flags, this_pool_flags},
    .usual_flags = "explain allusers jobs setfactor setceiling af json",
    .run = run,
};

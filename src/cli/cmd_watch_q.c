/* condor_watch_q: HTCondor's table of jobs, read from their event logs again and again. */
#include "classad/print.h"
#include "cli/exit_rule.h"
#include "cli/interrupt.h"
#include "cli/pause.h"
#include "cli/terminal.h"
#include "cli/this_pool.h"
#include "cli/watch_q_jobs.h"
#include "cli/watch_q_screen.h"
#include "wire/dial.h"

#include <unistd.h>

/* Each switch has a second flag, whose id is NO more. */
enum {
    SWITCH_KEY = 1,
    SWITCH_ENDED,
    SWITCH_DECAY_FROM_READ,
    SWITCH_TABLE,
    SWITCH_PROGRESS,
    SWITCH_ROW_PROGRESS,
    SWITCH_SUMMARY,
    SWITCH_UPDATED_AT,
    SWITCH_ABBREVIATE,
    SWITCH_COLOUR,
    SWITCH_REFRESH,
    NO,
    FLAG_USERS = 2 * NO,
    FLAG_CLUSTERS,
    FLAG_LARGER_THAN,
    FLAG_FILES,
    FLAG_BATCHES,
    FLAG_INTERVAL,
    FLAG_EXIT,
    FLAG_GROUP_BY,
    FLAG_DECAY,
    FLAG_SUMMARY_TYPE,
    FLAG_DEBUG,
};

static const Flag flags[] = {
    {FLAG_USERS, "us|ers", "USER...", "these users' jobs, not yours"},
    {FLAG_CLUSTERS, "cl|usters", "CLUSTER...", "these clusters"},
    {FLAG_LARGER_THAN, "l|arger-than", "CLUSTER", "only this cluster and later ones"},
    {FLAG_FILES, "f|iles", "LOG...", "the jobs in these event logs, which needs no server"},
    {FLAG_BATCHES, "b|atches", "NAME...", "the batches of these names"},
    {THIS_POOL_FLAG, "coll|ector", "HOST", "the pool's host, which must be this pool's"},
    {THIS_POOL_FLAG, "sc|hedd", "HOST", "the server's host, which must be this pool's"},
    {FLAG_INTERVAL, "i|nterval", "SECONDS", "between two tables; 0.5 by default"},
    {FLAG_EXIT, "exit", "RULE", "exit as soon as a rule such as all,done or any,held,1 holds"},
    {FLAG_GROUP_BY, "g|roupby", "WHAT", "give a row to each batch, log or cluster"},
    {FLAG_SUMMARY_TYPE, "summary-|type", "TYPE", "totals or percentages"},
    {FLAG_DECAY, "exite|d-row-decay", "TIME", "when -no-display-exited drops a row: 30s, 5m, 2h, 1d, 1w, 1M or 1y"},
    {FLAG_DEBUG, "deb|ug", NULL, "name the logs that are read"},
    {NO + SWITCH_ENDED, "no-di|splay-exited", NULL, "drop a row a week after its last job has left the queue"},
    {SWITCH_ENDED, "di|splay-exited", NULL, "keep it, as by default"},
    {SWITCH_DECAY_FROM_READ, "dec|ay-start-at-read", NULL, "count that time from when the job's end is read"},
    {NO + SWITCH_DECAY_FROM_READ, "no-de|cay-start-at-read", NULL, "from the date of its record, as by default"},
    {NO + SWITCH_KEY, "no-e|xit-on-key-press", NULL, "ignore keys"},
    {SWITCH_KEY, "exit-|on-key-press", NULL, "exit at any key, as by default on a terminal"},
    {NO + SWITCH_TABLE, "no-t|able", NULL, "leave out the table"},
    {SWITCH_TABLE, "t|able", NULL, "show it, as by default"},
    {NO + SWITCH_PROGRESS, "no-p|rogress", NULL, "leave out the bar of the total"},
    {SWITCH_PROGRESS, "p|rogress", NULL, "show it, as by default"},
    {NO + SWITCH_ROW_PROGRESS, "no-ro|w-progress", NULL, "leave out the rows' bars"},
    {SWITCH_ROW_PROGRESS, "ro|w-progress", NULL, "show them, as by default"},
    {NO + SWITCH_SUMMARY, "no-s|ummary", NULL, "leave out the line of totals"},
    {SWITCH_SUMMARY, "summary", NULL, "show it, as by default"},
    {NO + SWITCH_UPDATED_AT, "no-u|pdated-at", NULL, "leave out the time"},
    {SWITCH_UPDATED_AT, "up|dated-at", NULL, "show it, as by default"},
    {NO + SWITCH_ABBREVIATE, "no-a|bbreviate", NULL, "spell out the folders in the logs' paths"},
    {SWITCH_ABBREVIATE, "a|bbreviate", NULL, "cut them short, as by default"},
    {NO + SWITCH_COLOUR, "no-c|olor", NULL, "use no colour"},
    {SWITCH_COLOUR, "colo|r", NULL, "use it on a terminal, as by default"},
    {NO + SWITCH_REFRESH, "no-re|fresh", NULL, "print each table below the last"},
    {SWITCH_REFRESH, "re|fresh", NULL, "replace the last on a terminal, as by default"},
    {0},
};

enum { DAY = 24 * 60 * 60 };

typedef struct {
    bool switches[NO];
    WatchedJobs jobs;
    GString *constraint; /* each alternative begins with || */
    GArray *rules;
    double interval;
    int summary_type;
    bool has_files, has_least_cluster, debugs;
} Options;

static void options_clear(Options *options)
{
    watched_jobs_clear(&options->jobs);
    g_string_free(options->constraint, TRUE);
    g_array_unref(options->rules);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static void allow(Options *options, const char *attribute, const char *text)
{
    g_autoptr(Expr) literal = expr_new_string(text);

    g_string_append_printf(options->constraint, " || %s == ", attribute);
    expr_print(options->constraint, literal, SYNTAX_NEW);
}

static bool take_cluster(Options *options, const Arg *arg, int index, GError **error)
{
    JobId id;

    if (!job_id_parse(arg->values[index], &id) || id.proc != WHOLE_CLUSTER)
        return fail(error, "\"%s\" is not a cluster; write its number", arg->values[index]);
    g_string_append_printf(options->constraint, " || ClusterId == %d", id.cluster);
    g_hash_table_add(options->jobs.tracker.wanted, GINT_TO_POINTER(id.cluster));
    options->jobs.shows_managers = true;
    return true;
}

static void take_file(Options *options, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, NULL);

    log_tracker_add(&options->jobs.tracker, path, false);
    options->has_files = true;
}

/* Returns the value's place among the choices, or -1. */
static int choose(const Arg *arg, const char *choices, GError **error)
{
    g_auto(GStrv) words = g_strsplit(choices, ", ", -1);

    for (int i = 0; words[i]; i++) {
        if (g_ascii_strcasecmp(words[i], arg->values[0]) == 0)
            return i;
    }
    fail(error, "%s takes one of %s, not \"%s\"", arg->text, choices, arg->values[0]);
    return -1;
}

/* A bare number is of weeks. */
static bool take_decay(Options *options, const Arg *arg, GError **error)
{
    static const char units[] = "smhdwMy";
    static const double seconds[] = {1, 60, 60 * 60, DAY, 7 * DAY, 31 * DAY, 365 * DAY};
    const char *text = arg->values[0], *rest = text + strspn(text, "0123456789");
    const char *unit = strchr(units, *rest ? *rest : 'w');

    if (rest == text || !unit || strlen(rest) > 1)
        return fail(error, "%s takes a whole number and one of the units %s, not \"%s\"", arg->text, units, text);
    options->jobs.seconds_shown = (double)g_ascii_strtoll(text, NULL, 10) * seconds[unit - units];
    return true;
}

static bool take_value(Options *options, const Arg *arg, int index, GError **error)
{
    switch (arg->id) {
    case FLAG_USERS:
    case FLAG_BATCHES:
        options->jobs.only_found_clusters |= arg->id == FLAG_BATCHES;
        allow(options, arg->id == FLAG_USERS ? "Owner" : "JobBatchName", arg->values[index]);
        return true;
    case FLAG_CLUSTERS:
        return take_cluster(options, arg, index, error);
    case FLAG_LARGER_THAN:
        options->has_least_cluster = true;
        return arg_int(arg, 0, 0, &options->jobs.tracker.least_cluster, error);
    case FLAG_FILES:
        take_file(options, arg->values[index]);
        return true;
    case FLAG_INTERVAL:
        return arg_real(arg, 0, 0, &options->interval, error);
    case FLAG_EXIT:
        return exit_rules_add(options->rules, arg->values[0], error);
    case FLAG_GROUP_BY:
        options->jobs.grouping = choose(arg, "batch, log, cluster", error);
        return !*error;
    case FLAG_SUMMARY_TYPE:
        options->summary_type = choose(arg, "totals, percentages", error);
        return !*error;
    default:
        return take_decay(options, arg, error);
    }
}

static bool read_options(Options *options, Args *args, GError **error)
{
    for (int i = 0; i < NO; i++)
        options->switches[i] = i == SWITCH_KEY ? isatty(STDOUT_FILENO) : i != SWITCH_DECAY_FROM_READ;
    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == ARG_WORD)
            return fail(error, "to track %s, write -%s %s", arg.text, g_ascii_isdigit(*arg.text) ? "clusters" : "users",
                        arg.text);
        if (arg.id < 2 * NO)
            options->switches[arg.id % NO] = arg.id < NO;
        options->debugs |= arg.id == FLAG_DEBUG;
        for (int i = 0; i < arg.count; i++) {
            if (!take_value(options, &arg, i, error))
                return false;
        }
    }
    options->jobs.abbreviates = options->switches[SWITCH_ABBREVIATE];
    options->jobs.shows_ended = options->switches[SWITCH_ENDED];
    options->jobs.tracker.dates_ends_when_read = options->switches[SWITCH_DECAY_FROM_READ];
    return !options->has_least_cluster || !options->jobs.shows_managers ||
           fail(error, "give -clusters or -larger-than, not both");
}

static bool find_logs(Options *options, GError **error)
{
    if (!options->constraint->len && options->has_files)
        return true;
    if (!options->constraint->len)
        allow(options, "Owner", dial_user());

    g_autoptr(Expr) constraint = expr_parse(options->constraint->str + strlen(" || "), SYNTAX_NEW, error);
    return constraint && watched_jobs_find(&options->jobs, constraint, error);
}

static void name_log(void *path, void *reader G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    g_autofree char *escaped = g_strescape(path, NULL);

    fprintf(stderr, "Reading %s\n", escaped);
}

/* A DAG's own job counts here, though the table hides it. */
static const ExitRule *find_rule(const Options *options)
{
    int64_t counts[STANDINGS] = {0}, total = 0;

    for (GTreeNode *node = g_tree_node_first(options->jobs.tracker.clusters); node; node = g_tree_node_next(node)) {
        const LoggedCluster *cluster = g_tree_node_value(node);
        counts[STANDING_ACTIVE] += logged_count_active(cluster->counts);
        counts[STANDING_DONE] += cluster->counts[LOGGED_DONE];
        counts[STANDING_IDLE] += cluster->counts[LOGGED_IDLE];
        counts[STANDING_HELD] += cluster->counts[LOGGED_HELD];
        total += g_hash_table_size(cluster->states);
    }
    return exit_rules_find(options->rules, counts, total);
}

static void show_page(const Options *options, const WatchScreen *screen, const char *now)
{
    static const char *const headings[] = {[BY_BATCH] = "BATCH", [BY_LOG] = "LOG", [BY_CLUSTER] = "CLUSTER"};
    const bool *on = options->switches;
    const PageStyle style = {
        .heading = headings[options->jobs.grouping],
        .table = on[SWITCH_TABLE],
        .row_bars = on[SWITCH_ROW_PROGRESS],
        .total_bar = on[SWITCH_PROGRESS],
        .summary = on[SWITCH_SUMMARY],
        .in_percent = options->summary_type,
        .updated_at = on[SWITCH_UPDATED_AT],
        .coloured = on[SWITCH_COLOUR] && *terminal_ink(stdout, INK_PLAIN),
    };
    PageRow sum;
    g_autoptr(GPtrArray) rows = watched_jobs_rows(&options->jobs, &sum);
    g_autofree char *page = watch_q_page(rows, &sum, &style, now);
    const char *hint = on[SWITCH_KEY] ? "Press any key to exit\n" : "Press ^C to exit\n";
    g_autofree char *text = g_strconcat(page, screen->has_screen ? "" : "...\n", options->rules->len ? "" : hint, NULL);

    watch_screen_show(screen, text);
}

static int watch(Options *options)
{
    WatchScreen screen = {.refreshes = options->switches[SWITCH_REFRESH], .ends_on_key = options->switches[SWITCH_KEY]};
    g_autofree char *now = NULL;
    const ExitRule *rule;

    interrupt_catch();
    pause_catch();
    watch_screen_take(&screen);
    do {
        g_autoptr(GDateTime) time = g_date_time_new_now_local();
        g_free(now);
        now = g_date_time_format(time, "%F %T");
        watched_jobs_update(&options->jobs);
        show_page(options, &screen, now);
        rule = find_rule(options);
    } while (!rule && watch_screen_sleep(&screen, options->interval));
    watch_screen_give_back(&screen);
    if (ferror(stdout))
        interrupt_obey();
    if (!rule)
        return EXIT_SUCCESS;

    g_autofree char *condition = exit_rule_describe(rule);
    printf("Exiting with code %d because of condition \"%s\" at %s\n", rule->status, condition, now);
    return rule->status;
}

static int run(Args *args, GError **error)
{
    g_auto(Options) options = {.jobs = watched_jobs_new(),
                               .constraint = g_string_new(NULL),
                               .rules = g_array_new(FALSE, FALSE, sizeof(ExitRule)),
                               .interval = 0.5};

    options.jobs.seconds_shown = 7 * DAY;
    if (!read_options(&options, args, error) || !find_logs(&options, error))
        return EXIT_FAILURE;
    if (options.debugs)
        g_hash_table_foreach(options.jobs.tracker.readers, name_log, NULL);
    if (g_hash_table_size(options.jobs.tracker.readers))
        return watch(&options);
    fputs("WARNING: No jobs found, exiting...\n", stderr);
    return EXIT_SUCCESS;
}

const Command cmd_watch_q = {
    .name = "watch_q",
    .usage = "[FLAGS]",
    .summary = "Show HTCondor's live table of the jobs in event logs",
    .examples = "kuntur watch_q  # your jobs that have a log\n"
                "kuntur watch_q -clusters 12 -exit all,done -exit any,held,1\n"
                "kuntur watch_q -files old.log -groupby cluster",
    .details =
        "It keeps the flags and the output of condor_watch_q, and so runs until a key, Ctrl-C or an -exit rule ends\n"
        "it. `kuntur watch` needs no logs, and also shows failures and the time left.",
    .flags = {flags},
    .usual_flags = "users clusters files batches exit groupby",
    .run = run,
};

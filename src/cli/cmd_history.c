/* kuntur history: the jobs that have left the queue. */
#include "cli/cells.h"
#include "cli/listing.h"
#include "job/attr.h"

#include <inttypes.h>

enum { FLAG_BACKWARDS = LISTING_FLAGS_END, FLAG_FORWARDS, FLAG_COMPLETED_SINCE, FLAG_SINCE, FLAG_SCAN_LIMIT };

static const Flag flags[] = {
    {FLAG_BACKWARDS, "b|ackwards", NULL, "the newest first (the default)"},
    {FLAG_FORWARDS, "forw|ards", NULL, "the oldest first"},
    {FLAG_COMPLETED_SINCE, "com|pletedsince", "TIME", "only jobs that ended at or after TIME, in seconds since 1970"},
    {FLAG_SINCE, "si|nce", "JOB|EXPR", "stop before the newest job that has this id, or for which this is true"},
    {FLAG_SCAN_LIMIT, "sca|nlimit", "COUNT", "look at no more than this many jobs"},
    {LISTING_FILE, "fi|le", "FILE", "read one of HTCondor's history files, or what -forwards -long printed"},
    {LISTING_LIMIT, "m|atch", "COUNT", "the same as -limit"},
    {0},
};

static const Column columns[] = {
    {" ID", -12, cell_job_id, NULL},
    {"OWNER", -14, cell_value, &ATTR(Owner)},
    {"SUBMITTED", 11, cell_date, &ATTR(QDate)},
    {"RUN_TIME  ", 12, cell_job_run_time, NULL},
    {"ST", -2, cell_job_state, NULL},
    {"COMPLETED", 11, cell_date, &ATTR(CompletionDate)},
    {"CMD", -1, cell_job_command, NULL},
    {0},
};

static bool take_since(Listing *listing, const char *text, GError **error)
{
    g_autofree char *is_job = NULL;
    JobId id;

    if (job_id_parse(text, &id))
        is_job = id.proc == WHOLE_CLUSTER ? g_strdup_printf("ClusterId == %d", id.cluster)
                                          : g_strdup_printf("ClusterId == %d && ProcId == %d", id.cluster, id.proc);
    g_clear_pointer(&listing->until, expr_unref);
    listing->until = expr_parse(is_job ? is_job : text, SYNTAX_OLD, error);
    if (!listing->until)
        g_prefix_error(error, "-since needs a job or an expression, not `%.200s`: ", text);
    return listing->until;
}

static bool take(Listing *listing, const Arg *arg, GError **error)
{
    int64_t since;

    switch (arg->id) {
    case FLAG_BACKWARDS:
    case FLAG_FORWARDS:
        listing->forwards = arg->id == FLAG_FORWARDS;
        return true;
    case FLAG_COMPLETED_SINCE:
        if (!arg_int(arg, 0, 0, &since, error))
            return false;
        /* A removed job has no CompletionDate. */
        filter_require(listing->filter, "EnteredCurrentStatus >= %" PRId64, since);
        return true;
    case FLAG_SINCE:
        return take_since(listing, arg->values[0], error);
    case FLAG_SCAN_LIMIT:
        return arg_int(arg, 0, 1, &listing->scan_limit, error);
    default:
        return listing_take(listing, arg, error);
    }
}

static int run(Args *args, GError **error)
{
    g_autoptr(Listing) listing = listing_new(TABLE_HISTORY, args);

    for (Arg arg; args_next(args, &arg);) {
        if (!take(listing, &arg, error))
            return EXIT_FAILURE;
    }
    if (listing->until && listing->forwards) {
        fail(error, "-since looks back from the newest job, so it cannot be combined with -forwards");
        return EXIT_FAILURE;
    }
    if (!listing_connect(listing, error))
        return EXIT_FAILURE;
    if (listing_is_custom(listing))
        return listing_print(listing, error) ? EXIT_SUCCESS : EXIT_FAILURE;
    g_autoptr(Grid) grid = listing_grid(listing, columns);
    return listing_fetch(listing, grid_add_ad, grid, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_history = {
    .name = "history",
    .usage = "[FLAGS] [CLUSTER[.PROC] | OWNER]...",
    .summary = "List the jobs that have completed or were removed",
    .examples = "kuntur history -limit 10\n"
                "kuntur history 12 -af:j ExitCode RemoteWallClockTime\n"
                "kuntur history -constraint 'ExitCode != 0' -jsonl",
    .details = "The newest comes first. The pool remembers HISTORY_MAX_JOBS of them.\n\n" LISTING_HELP,
    .flags = {flags, listing_flags, this_pool_flags},
    .usual_flags = "constraint limit forwards completedsince af long json",
    .run = run,
};

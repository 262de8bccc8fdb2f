/* kuntur status: the pool's machines, as slots. */
#include "base/version.h"
#include "classad/eval.h"
#include "cli/containment.h"
#include "cli/listing.h"
#include "cli/status_views.h"
#include "job/attr.h"

/* A flag whose id is FLAG_LAYOUT plus a StatusLayout chooses that layout. */
enum { FLAG_AVAILABLE = LISTING_FLAGS_END, FLAG_TOTALS, FLAG_SORT, FLAG_LAYOUT };

static const Flag flags[] = {
    {FLAG_AVAILABLE, "av|ailable", NULL, "the machines that have a core and memory free"},
    {FLAG_LAYOUT + STATUS_SLOTS, "slot", NULL, "a row for each slot (the default)"},
    {FLAG_LAYOUT + STATUS_SLOTS, "star|td", NULL, NULL},
    {FLAG_LAYOUT + STATUS_CLAIMED, "cl|aimed", NULL, "the slots that run a job, and whose it is"},
    {FLAG_LAYOUT + STATUS_RUN, "r|un", NULL, "the same with the job's id"},
    {FLAG_LAYOUT + STATUS_COMPACT, "com|pact", NULL, "a row for each machine"},
    {FLAG_LAYOUT + STATUS_STATE, "stat|e", NULL, "how long each slot has been as it is"},
    {FLAG_LAYOUT + STATUS_SERVER, "se|rver", NULL, "each slot's memory and disk"},
    {FLAG_LAYOUT + STATUS_SCHEDD, "sc|hedd", NULL, "the server, with its numbers of jobs"},
    {FLAG_LAYOUT + STATUS_SUBMITTERS, "subm|itters", NULL, "the submitters that have jobs"},
    {FLAG_TOTALS, "t|otals", NULL, "only the sums"},
    {FLAG_SORT, "so|rt", "EXPR", "in the order of this value; may be repeated"},
    {LISTING_FILE, "ads", "FILE", "read the ads from FILE, as -long printed them"},
    {0},
};

static const Name *const job_counts[] = {&ATTR(RunningJobs), &ATTR(IdleJobs), &ATTR(HeldJobs)};

static Ad *new_server_ad(const Ad *parent, const char *type)
{
    Ad *ad = ad_new(parent);

    ad_set_string(ad, ATTR(MyType), type);
    ad_set_string(ad, ATTR(Machine), g_get_host_name());
    ad_set_string(ad, ATTR(CondorVersion), CONDOR_VERSION_STRING);
    return ad;
}

static void add_submitter(const Ad *submitter, void *sieve)
{
    g_autoptr(Ad) ad = new_server_ad(submitter, "Submitter");

    if (!ad_get_bool(submitter, ATTR(IsAccountingGroup), false))
        sieve_add(ad, sieve);
}

static bool fetch_submitters(const Listing *listing, Sieve *sieve, GError **error)
{
    return client_query(listing->client, &(Query){.table = TABLE_SUBMITTERS}, add_submitter, sieve, error);
}

static void count_jobs(const Ad *submitter, void *server)
{
    if (ad_get_bool(submitter, ATTR(IsAccountingGroup), false))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(job_counts); i++)
        ad_set_int(server, *job_counts[i],
                   ad_get_int(server, *job_counts[i], 0) + ad_get_int(submitter, *job_counts[i], 0));
}

/* The submitters' counts spare the server a pass over its queue. */
static bool fetch_server(const Listing *listing, Sieve *sieve, GError **error)
{
    g_autoptr(Ad) server = new_server_ad(NULL, "Scheduler");

    ad_set_string(server, ATTR(Name), g_get_host_name());
    if (!client_query(listing->client, &(Query){.table = TABLE_SUBMITTERS}, count_jobs, server, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(job_counts); i++) {
        g_autofree char *total = g_strconcat("Total", name_text(*job_counts[i]), NULL);
        ad_set_int(server, name_intern(total), ad_get_int(server, *job_counts[i], 0));
    }
    sieve_add(server, sieve);
    return true;
}

typedef struct {
    Listing *listing;
    StatusLayout layout;
    const char *layout_flag;
    bool totals_only;
    Grid *grid; /* made for the first ad: with none, HTCondor prints nothing */
    Totals *totals;
    Containments *containments; /* NULL for condor_status, whose output programs parse */
} Report;

static void add_row(const Ad *ad, void *data)
{
    Report *report = data;

    totals_add(report->totals, ad);
    if (report->containments)
        containments_add(report->containments, ad);
    if (report->totals_only)
        return;
    if (!report->grid) {
        report->grid = listing_grid(report->listing, status_view(report->layout)->columns);
        grid_add_blank(report->grid);
    }
    grid_add_ad(ad, report->grid);
}

static bool print_report(Report *report, GError **error)
{
    const StatusView *view = status_view(report->layout);
    g_autoptr(Totals) totals = report->totals = totals_new(view->sums, view->label, view->label_attribute);
    bool fetched = listing_fetch(report->listing, add_row, report, error);

    g_clear_pointer(&report->grid, grid_free);
    if (fetched)
        totals_print(totals, report->listing->line_width);
    if (fetched && report->containments)
        containments_print(report->containments);
    return fetched;
}

/* -slot beside another layout only says what that one shows anyway. */
static bool take_layout(Report *report, const Arg *arg, GError **error)
{
    StatusLayout layout = (StatusLayout)(arg->id - FLAG_LAYOUT);

    if (layout == STATUS_SLOTS)
        return true;
    if (report->layout_flag && layout != report->layout)
        return fail(error, "give only one of %s and %s", report->layout_flag, arg->text);
    report->layout = layout;
    report->layout_flag = arg->text;
    return true;
}

static bool take(Report *report, const Arg *arg, GError **error)
{
    switch (arg->id) {
    case FLAG_AVAILABLE:
        filter_require(report->listing->filter, "State == \"Unclaimed\" && Cpus > 0 && Memory > 0");
        return true;
    case FLAG_TOTALS:
        report->totals_only = true;
        return true;
    case FLAG_SORT:
        return listing_add_order(report->listing, arg->values[0], error);
    default:
        return arg->id >= FLAG_LAYOUT ? take_layout(report, arg, error) : listing_take(report->listing, arg, error);
    }
}

static void choose_ads(Listing *listing, StatusLayout layout)
{
    if (status_view(layout)->constraint)
        filter_require(listing->filter, "%s", status_view(layout)->constraint);
    if (layout == STATUS_SCHEDD)
        listing->source = fetch_server;
    if (layout == STATUS_SUBMITTERS) {
        listing->filter->table = TABLE_SUBMITTERS;
        listing->source = fetch_submitters;
        listing_add_order(listing, "Name", NULL);
    }
}

static int run(Args *args, GError **error)
{
    g_autoptr(Listing) listing = listing_new(TABLE_SLOTS, args);
    g_autoptr(Containments) containments = args_as_htcondor(args) ? NULL : containments_new();
    Report report = {.listing = listing, .containments = containments};

    for (Arg arg; args_next(args, &arg);) {
        if (!take(&report, &arg, error))
            return EXIT_FAILURE;
    }
    choose_ads(listing, report.layout);
    if (!listing_connect(listing, error))
        return EXIT_FAILURE;
    if (listing_is_custom(listing))
        return listing_print(listing, error) ? EXIT_SUCCESS : EXIT_FAILURE;
    return print_report(&report, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_status = {
    .name = "status",
    .usage = "[FLAGS] [MACHINE | SLOT]...",
    .summary = "List the pool's machines and what runs on them",
    .examples = "kuntur status -compact\n"
                "kuntur status -available -sort Memory -af Machine Cpus Memory",
    .details = "Each machine has one Unclaimed slot with what is free, and a Claimed one for each job that it runs.\n"
               "\n" LISTING_HELP,
    .flags = {flags, listing_flags, THIS_POOL_FLAG_ONLY},
    .usual_flags = "available compact run submitters constraint sort af json",
    .run = run,
};

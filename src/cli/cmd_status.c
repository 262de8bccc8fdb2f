/* kuntur status: the pool's machines, as slots. */
#include "classad/eval.h"
#include "cli/cells.h"
#include "cli/listing.h"
#include "job/attr.h"

#include <inttypes.h>
#include <stdio.h>

enum { FLAG_AVAILABLE = LISTING_FLAGS_END, FLAG_CLAIMED, FLAG_COMPACT, FLAG_TOTALS };

static const Flag flags[] = {
    {FLAG_AVAILABLE, "av|ailable", NULL, "the machines that have a core and memory free"},
    {FLAG_CLAIMED, "cl|aimed", NULL, "the slots that run a job, and whose it is"},
    {FLAG_COMPACT, "com|pact", NULL, "a row for each machine"},
    {FLAG_TOTALS, "t|otals", NULL, "only the number of slots in each state"},
    {0},
};

/* Never empty, because scripts count a row's words. */
static void cell_load(GString *out, const Ad *slot, Name attribute)
{
    double load = ad_get_real(slot, attribute, -1);

    if (load >= 0)
        g_string_append_printf(out, "%.3f", load);
    else
        g_string_append_c(out, '?');
}

static void cell_gigabytes(GString *out, const Ad *slot, Name attribute)
{
    g_string_append_printf(out, "%.2f", ad_get_real(slot, attribute, 0) / 1024);
}

static void cell_whole(GString *out, const Ad *slot, Name attribute)
{
    g_string_append_printf(out, "%" PRId64, ad_get_int(slot, attribute, 0));
}

static void cell_platform(GString *out, const Ad *slot, Name attribute G_GNUC_UNUSED)
{
    g_string_append_printf(out, "%s/%s", ad_get_string(slot, ATTR(Arch), "?"), ad_get_string(slot, ATTR(OpSys), "?"));
}

static const Column slot_columns[] = {
    {"Name", -18, cell_value, &ATTR(Name)},
    {"OpSys", -10, cell_value, &ATTR(OpSys)},
    {"Arch", -8, cell_value, &ATTR(Arch)},
    {"State", -9, cell_value, &ATTR(State)},
    {"Activity", -8, cell_value, &ATTR(Activity)},
    {"LoadAv", 6, cell_load, &ATTR(LoadAvg)},
    {"Mem   ", 6, cell_whole, &ATTR(Memory)},
    {"ActvtyTime", 11, cell_time_since, &ATTR(EnteredCurrentActivity)},
    {0},
};

static const Column claimed_columns[] = {
    {"Name", -18, cell_value, &ATTR(Name)},
    {"OpSys", -10, cell_value, &ATTR(OpSys)},
    {"Arch", -8, cell_value, &ATTR(Arch)},
    {"LoadAv", 6, cell_load, &ATTR(LoadAvg)},
    {"RemoteUser", -20, cell_value, &ATTR(RemoteUser)},
    {"JobId", -1, cell_value, &ATTR(JobId)},
    {0},
};

static const Column machine_columns[] = {
    {"Machine", -7, cell_value, &ATTR(Machine)},
    {"Platform", -12, cell_platform, NULL},
    {"Slots", 5, cell_whole, &ATTR(NumDynamicSlots)},
    {"Cpus", 4, cell_whole, &ATTR(TotalSlotCpus)},
    {"TotalGb", 8, cell_gigabytes, &ATTR(TotalSlotMemory)},
    {"FreCpu", 6, cell_whole, &ATTR(Cpus)},
    {"FreeGb", 8, cell_gigabytes, &ATTR(Memory)},
    {0},
};

/* After the first two, each heading is the State that its column counts. */
static const Column summary_columns[] = {
    {.heading = "", .width = 14},
    {.heading = "Total", .width = 5},
    {.heading = "Owner", .width = 5},
    {.heading = "Claimed", .width = 7},
    {.heading = "Unclaimed", .width = 9},
    {.heading = "Matched", .width = 7},
    {.heading = "Preempting", .width = 10},
    {.heading = "Drain", .width = 6},
    {.heading = "Backfill", .width = 8},
    {.heading = "BkIdle", .width = 6},
    {0},
};

enum { TOTAL_COLUMN = 1, CLAIMED_COLUMN = 3, SUMMARY_COLUMNS = G_N_ELEMENTS(summary_columns) - 1 };

typedef struct {
    int64_t in_column[SUMMARY_COLUMNS];
} Counts;

typedef struct {
    Listing *listing;
    const Column *columns;
    bool totals_only;
    Grid *grid;       /* made for the first slot: with none, HTCondor prints nothing */
    GTree *platforms; /* text -> Counts; owns both */
    Counts total;
} Report;

static void count_slot(Counts *counts, const Ad *slot, bool with_dynamic_slots)
{
    const char *state = ad_get_string(slot, ATTR(State), "");
    int64_t dynamic = with_dynamic_slots ? ad_get_int(slot, ATTR(NumDynamicSlots), 0) : 0;

    counts->in_column[TOTAL_COLUMN] += 1 + dynamic;
    counts->in_column[CLAIMED_COLUMN] += dynamic;
    for (int i = TOTAL_COLUMN + 1; i < SUMMARY_COLUMNS; i++)
        counts->in_column[i] += g_str_has_prefix(state, summary_columns[i].heading);
}

static Counts *platform_counts(Report *report, const Ad *slot)
{
    g_autoptr(GString) platform = g_string_new(NULL);

    cell_platform(platform, slot, (Name){0});
    Counts *counts = g_tree_lookup(report->platforms, platform->str);
    if (!counts) {
        counts = g_new0(Counts, 1);
        g_tree_insert(report->platforms, g_strdup(platform->str), counts);
    }
    return counts;
}

static void add_slot(const Ad *slot, void *data)
{
    Report *report = data;

    count_slot(platform_counts(report, slot), slot, report->columns == machine_columns);
    count_slot(&report->total, slot, report->columns == machine_columns);
    if (report->totals_only)
        return;
    if (!report->grid) {
        report->grid = listing_grid(report->listing, report->columns);
        grid_add_blank(report->grid);
    }
    grid_add_ad(slot, report->grid);
}

/* A GTraverseFunc. */
static gboolean add_summary_row(void *label, void *counts, void *grid)
{
    g_auto(GStrv) cells = g_new0(char *, SUMMARY_COLUMNS + 1);

    cells[0] = g_strdup(label);
    for (int i = TOTAL_COLUMN; i < SUMMARY_COLUMNS; i++)
        cells[i] = g_strdup_printf("%" PRId64, ((Counts *)counts)->in_column[i]);
    grid_add(grid, (const char *const *)cells);
    return FALSE;
}

static void print_summary(Report *report)
{
    g_autoptr(Grid) grid = grid_new(summary_columns, " ", report->listing->line_width);

    grid_add_blank(grid);
    grid_add_headings(grid);
    grid_add_blank(grid);
    g_tree_foreach(report->platforms, add_summary_row, grid);
    grid_add_blank(grid);
    add_summary_row((char *)"Total", &report->total, grid);
}

static int compare_text(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static bool print_report(Report *report, GError **error)
{
    report->platforms = g_tree_new_full(compare_text, NULL, g_free, g_free);
    bool fetched = listing_fetch(report->listing, add_slot, report, error);

    g_clear_pointer(&report->grid, grid_free);
    if (fetched && report->total.in_column[TOTAL_COLUMN])
        print_summary(report);
    g_clear_pointer(&report->platforms, g_tree_unref);
    return fetched;
}

static bool take(Report *report, const Arg *arg, GError **error)
{
    Filter *filter = report->listing->filter;

    switch (arg->id) {
    case FLAG_AVAILABLE:
        filter_require(filter, "State == \"Unclaimed\" && Cpus > 0 && Memory > 0");
        return true;
    case FLAG_CLAIMED:
    case FLAG_COMPACT:
        if (report->columns == (arg->id == FLAG_CLAIMED ? machine_columns : claimed_columns))
            return fail(error, "give only one of -claimed and -compact");
        filter_require(filter, arg->id == FLAG_CLAIMED ? "State == \"Claimed\"" : "DynamicSlot =!= true");
        report->columns = arg->id == FLAG_CLAIMED ? claimed_columns : machine_columns;
        return true;
    case FLAG_TOTALS:
        report->totals_only = true;
        return true;
    default:
        return listing_take(report->listing, arg, error);
    }
}

static int run(Args *args, GError **error)
{
    g_autoptr(Listing) listing = listing_new(TABLE_SLOTS);
    Report report = {.listing = listing, .columns = slot_columns};

    for (Arg arg; args_next(args, &arg);) {
        if (!take(&report, &arg, error))
            return EXIT_FAILURE;
    }
    if (!listing_connect(listing, error))
        return EXIT_FAILURE;
    if (printer_is_chosen(listing->printer))
        return listing_print(listing, error) ? EXIT_SUCCESS : EXIT_FAILURE;
    return print_report(&report, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_status = {
    .name = "status",
    .usage = "[FLAGS] [MACHINE | SLOT]...",
    .summary = "List the pool's machines and what runs on them.",
    .details = "Each machine has one Unclaimed slot with what is free, and a Claimed one for each job that it runs.\n\n"
               "  kuntur status -compact\n"
               "  kuntur status -available -af Machine Cpus Memory\n\n" LISTING_HELP,
    .flags = {flags, listing_flags},
    .run = run,
};

#include "cli/simulation_report.h"
#include "base/printable.h"
#include "cli/cells.h"

#include <math.h>
#include <stdio.h>

static const char *label_of(guint policy)
{
    return policy == 0 ? "A" : "B";
}

typedef enum { PARTY_JOBS, PARTY_SHARE, PARTY_MEDIAN, PARTY_HIGH, PARTY_LONGEST, PARTY_FIGURE_COUNT } PartyFigure;

static const char *const headings[PARTY_FIGURE_COUNT] = {"JOBS", "SHARE", "MEDIAN_WAIT", "P95_WAIT", "MAX_WAIT"};

static char *show_duration(double seconds)
{
    GString *text = g_string_new(NULL);

    append_duration(text, llround(seconds));
    return g_string_free(text, FALSE);
}

static char *show_percent(double fraction)
{
    return g_strdup_printf("%.1f%%", 100 * fraction);
}

/* The party may be NULL. */
static char *show_party(const PartyFigures *party, PartyFigure figure)
{
    if (!party || (figure >= PARTY_MEDIAN && party->jobs == 0))
        return g_strdup("-");
    if (figure == PARTY_JOBS)
        return g_strdup_printf("%u", party->jobs);
    if (figure == PARTY_SHARE)
        return show_percent(party->share);
    return show_duration(figure == PARTY_MEDIAN ? party->median_wait
                         : figure == PARTY_HIGH ? party->high_wait
                                                : party->longest_wait);
}

static void print_text(const char *before, const char *text, const char *after)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    printable_append(shown, text, SIZE_MAX);
    printf("%s%s%s", before, shown->str, after);
}

static void print_heading(const GPtrArray *all)
{
    const Schedule *first = ((const Figures *)all->pdata[0])->schedule;
    const Workload *workload = first->workload;
    guint machines = first->scenario->machines->len;

    print_text("Trace:  ", workload->name, "\n");
    printf("Jobs:   %u, of which %u skipped\n", workload->jobs->len + workload->skipped, workload->skipped);
    printf("Pool:   %u machine%s, %" G_GINT64_FORMAT " core%s\n", machines, machines == 1 ? "" : "s",
           first->scenario->cores, first->scenario->cores == 1 ? "" : "s");
    for (guint i = 0; i < all->len; i++) {
        printf("%s%s", i ? "        " : "Policy: ", all->len > 1 ? label_of(i) : "");
        print_text(all->len > 1 ? " = " : "", ((const Figures *)all->pdata[i])->schedule->scenario->name, "\n");
    }
}

/* A new list of each total's heading, then its value. */
static GStrv list_totals(const Figures *figures)
{
    char *totals[] = {
        g_strdup("Jobs run"),
        show_party(&figures->all, PARTY_JOBS),
        g_strdup("  cut short by a duration limit"),
        g_strdup_printf("%u", figures->cut_short),
        g_strdup("Too wide for any machine"),
        g_strdup_printf("%u", figures->too_wide),
        g_strdup("Refused at submission"),
        g_strdup_printf("%u", figures->refused),
        g_strdup("Never ran to an end"),
        g_strdup_printf("%u", figures->unfinished),
        g_strdup("Evictions"),
        g_strdup_printf("%u", figures->evictions),
        g_strdup("  core-hours lost"),
        g_strdup_printf("%.1f", figures->lost_core_seconds / 3600),
        g_strdup("Time span"),
        show_duration(figures->end - figures->begin),
        g_strdup("Utilisation"),
        show_percent(figures->utilisation),
        g_strdup("Median wait"),
        show_party(&figures->all, PARTY_MEDIAN),
        g_strdup("95th percentile wait"),
        show_party(&figures->all, PARTY_HIGH),
        g_strdup("Longest wait"),
        show_party(&figures->all, PARTY_LONGEST),
        NULL,
    };

    return g_memdup2(totals, sizeof totals);
}

static void print_totals(const GPtrArray *all)
{
    Column columns[] = {{.heading = "", .width = -1}, {.heading = label_of(0)}, {.heading = label_of(1)}, {0}};
    g_auto(GStrv) first = list_totals(all->pdata[0]);
    g_auto(GStrv) last = list_totals(all->pdata[all->len - 1]);

    columns[all->len + 1] = (Column){0};

    g_autoptr(Grid) grid = grid_new(columns, "  ", 0);
    grid_add_blank(grid);
    if (all->len > 1)
        grid_add_headings(grid);
    for (size_t i = 0; first[i]; i += 2)
        grid_add(grid, (const char *[]){first[i], first[i + 1], last[i + 1]});
}

static void print_casualties(const Schedule *schedule, const char *label)
{
    for (guint i = 0; i < schedule->casualties->len; i++) {
        const Casualties *casualties = &g_array_index(schedule->casualties, Casualties, i);
        g_autoptr(GString) id = g_string_new(NULL);
        workload_append_id(id, workload_job(schedule->workload, casualties->example));
        printf("%s%s%s%u not run (%s), such as job %s", i ? "" : "\n", label, *label ? ": " : "", casualties->count,
               casualties->reason, id->str);
        print_text(": ", casualties->message, "\n");
    }
}

/* Users have the same places under every policy, but groups may not. */
static const PartyFigures *counterpart(const GArray *parties, const PartyFigures *party)
{
    for (guint i = 0; i < parties->len; i++) {
        const PartyFigures *other = &g_array_index(parties, PartyFigures, (party->index + i) % parties->len);
        if (g_str_equal(other->name, party->name))
            return other;
    }
    return NULL;
}

static void add_party(Grid *grid, const GArray *const *tables, guint count, const PartyFigures *party)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(cells, g_strdup(party->name));
    for (PartyFigure figure = 0; figure < PARTY_FIGURE_COUNT; figure++) {
        for (guint i = 0; i < count; i++)
            g_ptr_array_add(cells, show_party(counterpart(tables[i], party), figure));
    }
    grid_add(grid, (const char *const *)cells->pdata);
}

/* Under each heading, the policies' figures stand next to one another. */
static void print_parties(const char *heading, const GArray *const *tables, guint count)
{
    Column columns[1 + PARTY_FIGURE_COUNT * MOST_POLICIES + 1] = {{.heading = heading, .width = -1}};
    const char *policies[G_N_ELEMENTS(columns)] = {0};

    for (guint i = 0; i < PARTY_FIGURE_COUNT * count; i++) {
        columns[i + 1].heading = i % count ? "" : headings[i / count];
        policies[i + 1] = label_of(i % count);
    }

    g_autoptr(Grid) grid = grid_new(columns, "  ", 0);
    grid_add_blank(grid);
    grid_add_headings(grid);
    if (count > 1)
        grid_add(grid, policies);
    for (guint table = 0; table < count; table++) {
        g_autoptr(GPtrArray) sorted = figures_by_share(tables[table]);
        for (guint i = 0; i < sorted->len; i++) {
            if (table == 0 || !counterpart(tables[0], sorted->pdata[i]))
                add_party(grid, tables, count, sorted->pdata[i]);
        }
    }
}

void simulation_report_print(const GPtrArray *all)
{
    const Figures *first = all->pdata[0], *last = all->pdata[all->len - 1];

    g_assert(all->len <= MOST_POLICIES);
    print_heading(all);
    print_totals(all);
    for (guint i = 0; i < all->len; i++)
        print_casualties(((const Figures *)all->pdata[i])->schedule, all->len > 1 ? label_of(i) : "");
    if (first->groups->len > 1 || last->groups->len > 1)
        print_parties("GROUP", (const GArray *[]){first->groups, last->groups}, all->len);
    print_parties("USER", (const GArray *[]){first->users, last->users}, all->len);
}

#include "cli/priorities.h"
#include "base/clock.h"
#include "classad/eval.h"
#include "cli/cells.h"
#include "job/attr.h"

#include <stdio.h>
#include <time.h>

static const char no_group[] = "<none>";

static void cell_decimal(GString *out, const Ad *ad, Name attribute)
{
    double value = ad_get_real(ad, attribute, 0);

    g_string_append_printf(out, value < 1e9 ? "%.2f" : "%.4g", value);
}

static void cell_rounded(GString *out, const Ad *ad, Name attribute)
{
    g_string_append_printf(out, "%.0f", ad_get_real(ad, attribute, 0));
}

static void cell_hours(GString *out, const Ad *ad, Name attribute)
{
    g_string_append_printf(out, "%.2f", ad_get_real(ad, attribute, 0) / 3600);
}

static void cell_floor(GString *out, const Ad *ad, Name attribute)
{
    if (ad_get_real(ad, attribute, 0) > 0)
        cell_decimal(out, ad, attribute);
}

static void cell_ceiling(GString *out, const Ad *ad, Name attribute)
{
    if (ad_get_real(ad, attribute, -1) >= 0)
        cell_decimal(out, ad, attribute);
}

static void cell_surplus(GString *out, const Ad *ad, Name attribute)
{
    const char *policy = ad_get_string(ad, attribute, "");

    g_string_append(out, g_str_equal(policy, "byquota") ? "ByQuota" : policy);
}

static void cell_full_date(GString *out, const Ad *ad, Name attribute)
{
    time_t when = ad_get_int(ad, attribute, 0);
    struct tm local;

    if (when > 0 && localtime_r(&when, &local))
        g_string_append_printf(out, "%2d/%02d/%d %02d:%02d", local.tm_mon + 1, local.tm_mday, local.tm_year + 1900,
                               local.tm_hour, local.tm_min);
}

static void cell_idle_time(GString *out, const Ad *ad, Name attribute)
{
    int64_t when = ad_get_int(ad, attribute, 0);

    if (ad_get_real(ad, ATTR(WeightedResourcesUsed), 0) > 0) {
        g_string_append(out, "<now>");
    } else if (when > 0) {
        cell_time_since(out, ad, attribute);
        g_string_truncate(out, out->len - strlen(":ss"));
    }
}

typedef enum { OF_ANY, OF_GROUPS, OF_SUBMITTERS, SUMMED } Subject;

typedef struct {
    const char *headings[2];
    int width;
    Cell *cell;
    const char *attribute;
    unsigned views;
    Subject subject;
} Measure;

enum {
    MOST = PRIORITIES_MOST,
    PRIORITY = PRIORITIES_PRIORITY,
    USAGE = PRIORITIES_USAGE,
    QUOTAS = PRIORITIES_QUOTAS,
    JOBS = PRIORITIES_JOBS
};

static const Measure measures[] = {
    {{"Group  ", "Sort Key "}, 9, cell_decimal, "GroupSortKey", PRIORITIES_SORT_KEY, OF_GROUPS},
    {{"Effective", "Quota  "}, 9, cell_decimal, "EffectiveQuota", QUOTAS, OF_GROUPS},
    {{"Config  ", "Quota  "}, 9, cell_decimal, "ConfigQuota", MOST | QUOTAS, OF_GROUPS},
    {{"  Use", "Surplus"}, -7, cell_surplus, "SurplusPolicy", MOST | QUOTAS | PRIORITIES_SURPLUS, OF_GROUPS},
    {{"Subtree ", "Quota  "}, 9, cell_decimal, "SubtreeQuota", QUOTAS, OF_GROUPS},
    {{"Effective  ", "Priority  "}, 12, cell_decimal, "Priority", MOST | PRIORITY, OF_SUBMITTERS},
    {{"Real  ", "Priority"}, 8, cell_decimal, "RealPriority", PRIORITY, OF_ANY},
    {{"Priority ", "Factor  "}, 9, cell_decimal, "PriorityFactor", MOST | PRIORITY, OF_ANY},
    {{"Wghted", "In Use"}, 6, cell_rounded, "WeightedResourcesUsed", MOST | USAGE, SUMMED},
    {{"Total Usage ", "(wghted-hrs)"}, 12, cell_hours, "WeightedAccumulatedUsage", MOST | USAGE, SUMMED},
    {{"Usage      ", "Start Time   "}, 16, cell_full_date, "BeginUsageTime", USAGE, OF_ANY},
    {{"Last      ", "Usage Time   "}, 16, cell_full_date, "LastUsageTime", USAGE, OF_ANY},
    {{"Time Since", "Last Usage"}, 10, cell_idle_time, "LastUsageTime", MOST, OF_ANY},
    {{"Weighted ", "Requested "}, 10, cell_rounded, "Requested", MOST | QUOTAS, OF_GROUPS},
    {{"Submitter", "Floor  "}, 9, cell_floor, "Floor", MOST, OF_SUBMITTERS},
    {{"Submitter", "Ceiling "}, 9, cell_ceiling, "Ceiling", MOST, OF_SUBMITTERS},
    {{"Running", "Jobs"}, 7, cell_rounded, "RunningJobs", JOBS, SUMMED},
    {{"Idle", "Jobs"}, 7, cell_rounded, "IdleJobs", JOBS, SUMMED},
    {{"Held", "Jobs"}, 7, cell_rounded, "HeldJobs", JOBS, SUMMED},
    {{"Recent", "Jobs"}, 8, cell_rounded, "RecentJobs", JOBS, SUMMED},
    {{"Starts in", "Last Hour"}, 9, cell_rounded, "RecentStarts", JOBS, SUMMED},
    {{"Mean", "Run Time"}, 11, cell_duration, "MeanRunTime", JOBS, OF_SUBMITTERS},
};

/* A group, and its submitters. */
typedef struct {
    Ad *ad; /* the server's, with the sums */
    GPtrArray *members;
    bool is_shown;
} Section;

typedef struct {
    const PrioritiesLayout *layout;
    const Measure *shown[G_N_ELEMENTS(measures) + 1];
    GPtrArray *sections;
    GHashTable *index; /* a group's name -> its Section */
    GPtrArray *submitters;
    Ad *sums;
    Grid *grid;
} Sheet;

static const char *name_of(const Ad *ad)
{
    return ad_get_string(ad, ATTR(Name), "");
}

static bool is_group(const Ad *ad)
{
    return ad_get_bool(ad, ATTR(IsAccountingGroup), false);
}

static void section_free(void *data)
{
    Section *section = data;

    ad_unref(section->ad);
    g_ptr_array_unref(section->members);
    g_free(section);
}

static Ad *new_sums(const Ad *parent)
{
    Ad *sums = ad_new(parent);

    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        if (measures[i].subject == SUMMED)
            ad_set_real(sums, name_intern(measures[i].attribute), 0);
    }
    return sums;
}

static void add_to_sums(Ad *sums, const Ad *submitter)
{
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        Name name = name_intern(measures[i].attribute);
        if (measures[i].subject == SUMMED)
            ad_set_real(sums, name, ad_get_real(sums, name, 0) + ad_get_real(submitter, name, 0));
    }
}

static Section *section_of(const Sheet *sheet, const Ad *submitter)
{
    return g_hash_table_lookup(sheet->index, ad_get_string(submitter, ATTR(GroupName), no_group));
}

/* Into each group above this one, of which the last is that of the jobs with no group. */
static void roll_up(Sheet *sheet, const char *group, const Ad *submitter)
{
    g_autofree char *above = g_strdup(group);

    for (bool at_root = g_str_equal(group, no_group); !at_root;) {
        char *dot = strrchr(above, '.');
        at_root = !dot;
        if (dot)
            *dot = '\0';
        Section *section = g_hash_table_lookup(sheet->index, at_root ? no_group : above);
        if (section)
            add_to_sums(section->ad, submitter);
    }
}

static void sort_into_sections(Sheet *sheet, const GPtrArray *ads)
{
    for (guint i = 0; i < ads->len; i++) {
        if (!is_group(ads->pdata[i])) {
            g_ptr_array_add(sheet->submitters, ads->pdata[i]);
            continue;
        }
        Section *section = g_memdup2(&(Section){new_sums(ads->pdata[i]), g_ptr_array_new(), false}, sizeof *section);
        g_ptr_array_add(sheet->sections, section);
        g_hash_table_insert(sheet->index, (char *)name_of(section->ad), section);
    }
    for (guint i = 0; i < sheet->submitters->len; i++) {
        Ad *submitter = sheet->submitters->pdata[i];
        Section *section = section_of(sheet, submitter);
        add_to_sums(sheet->sums, submitter);
        if (!section)
            continue;
        g_ptr_array_add(section->members, submitter);
        add_to_sums(section->ad, submitter);
        if (sheet->layout->rolls_up)
            roll_up(sheet, name_of(section->ad), submitter);
    }
}

/* A cell is empty where the ad has no such value. */
static void add_row(const Sheet *sheet, const char *label, const Ad *ad)
{
    g_auto(GStrv) cells = g_new0(char *, G_N_ELEMENTS(sheet->shown) + 1);

    cells[0] = g_strdup(label);
    for (size_t i = 0; sheet->shown[i]; i++) {
        const Measure *measure = sheet->shown[i];
        g_auto(Value) value = ad_eval(ad, name_intern(measure->attribute));
        GString *cell = g_string_new(NULL);
        if (value.type != VALUE_UNDEFINED && measure->subject != (is_group(ad) ? OF_SUBMITTERS : OF_GROUPS))
            measure->cell(cell, ad, name_intern(measure->attribute));
        cells[i + 1] = g_string_free(cell, FALSE);
    }
    grid_add(sheet->grid, (const char *const *)cells);
}

static void add_group(const Sheet *sheet, Section *section)
{
    if (section && !section->is_shown) {
        add_row(sheet, name_of(section->ad), section->ad);
        section->is_shown = true;
    }
}

static void add_members(const Sheet *sheet, const Section *section)
{
    const char *group = name_of(section->ad);
    size_t length = strlen(group);

    for (guint i = 0; i < section->members->len; i++) {
        const char *name = name_of(section->members->pdata[i]);
        bool has_prefix = g_ascii_strncasecmp(name, group, length) == 0 && name[length] == '.';
        g_autofree char *label = g_strconcat("  ", has_prefix ? name + length + 1 : name, NULL);
        add_row(sheet, label, section->members->pdata[i]);
    }
}

static void add_rows(const Sheet *sheet)
{
    Arrangement arrangement = sheet->layout->arrangement;
    bool shows_submitters = sheet->layout->views != QUOTAS;

    for (guint i = 0; arrangement != ARRANGE_FLAT && i < sheet->sections->len; i++) {
        add_group(sheet, sheet->sections->pdata[i]);
        if (arrangement == ARRANGE_UNDER_GROUPS && shows_submitters)
            add_members(sheet, sheet->sections->pdata[i]);
    }
    for (guint i = 0; shows_submitters && i < sheet->submitters->len; i++) {
        const Ad *submitter = sheet->submitters->pdata[i];
        Section *section = section_of(sheet, submitter);
        add_group(sheet, section);
        if (!section || arrangement != ARRANGE_UNDER_GROUPS)
            add_row(sheet, name_of(submitter), submitter);
    }
    for (guint i = 0; i < sheet->sections->len; i++)
        add_group(sheet, sheet->sections->pdata[i]);
}

static void print_sheet(Sheet *sheet)
{
    unsigned views = sheet->layout->views;
    bool is_nested = sheet->sections->len && sheet->layout->arrangement == ARRANGE_UNDER_GROUPS;
    const char *first_headings[G_N_ELEMENTS(sheet->shown)] = {is_nested || views == QUOTAS ? "Group" : ""};
    Column columns[G_N_ELEMENTS(sheet->shown) + 1] = {{.heading = views == QUOTAS ? "Name"
                                                                  : is_nested     ? "  User Name"
                                                                                  : "User Name",
                                                       .width = -18}};
    size_t count = 0;

    for (const Measure *measure = measures; measure < measures + G_N_ELEMENTS(measures); measure++) {
        if (!(measure->views & views) || (measure->subject == OF_GROUPS && !sheet->sections->len && views & MOST))
            continue;
        sheet->shown[count++] = measure;
        first_headings[count] = measure->headings[0];
        columns[count] = (Column){.heading = measure->headings[1], .width = measure->width};
    }
    g_autoptr(Grid) grid = sheet->grid = grid_new(columns, " ", sheet->layout->line_width);
    g_autofree char *last_label = g_strdup_printf("Number of users: %u", sheet->submitters->len);
    grid_add(grid, first_headings);
    grid_add_headings(grid);
    grid_add_rule(grid);
    add_rows(sheet);
    grid_add_rule(grid);
    add_row(sheet, last_label, sheet->sums);
}

void priorities_print(const GPtrArray *ads, const PrioritiesLayout *layout)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(section_free);
    g_autoptr(GHashTable) index = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) submitters = g_ptr_array_new();
    g_autoptr(Ad) sums = new_sums(NULL);
    g_autoptr(GString) date = g_string_new(NULL);
    Sheet sheet = {.layout = layout, .sections = sections, .index = index, .submitters = submitters, .sums = sums};

    /* Priorities are computed when they are asked for. */
    append_date(date, (int64_t)clock_wall());
    printf("Last Priority Update: %s\n", date->str);
    sort_into_sections(&sheet, ads);
    print_sheet(&sheet);
}

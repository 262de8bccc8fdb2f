#include "cli/priority_story.h"
#include "base/date.h"
#include "base/duration.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "cli/grid.h"
#include "cli/paragraph.h"

#include <math.h>
#include <stdio.h>

/* NAN if it is not there. */
static double number(const Ad *ad, const char *name)
{
    return ad_get_real(ad, name_intern(name), NAN);
}

static const char *word(const Ad *ad, const char *name)
{
    return ad_get_string(ad, name_intern(name), "");
}

static void print_section(const char *heading, void (*tell)(GString *text, const Ad *ad), const Ad *ad)
{
    g_autoptr(GString) text = g_string_new(NULL);

    tell(text, ad);
    if (!text->len)
        return;
    printf("\n%s\n", heading);
    paragraph_print(g_strstrip(text->str));
}

static void tell_past_usage(GString *text, const Ad *ad)
{
    g_autofree char *first = date_format((int64_t)number(ad, "BeginUsageTime"));
    g_autofree char *last = date_format((int64_t)number(ad, "LastUsageTime"));

    if (number(ad, "BeginUsageTime") > 0)
        g_string_append_printf(text, " They used %.2f core-hours between %s and %s.",
                               number(ad, "WeightedAccumulatedUsage") / 3600, first, last);
    else
        g_string_append(text, " No usage of theirs is on record.");
}

static void tell_origin(GString *text, const Ad *ad)
{
    g_autofree char *half_life = duration_format_roughly(number(ad, "HalfLife"));

    g_string_append_printf(text,
                           "It is the real priority, %.2f, times the factor, %.10g, from %s. The real priority follows "
                           "the cores in use, now %.10g: it closes half the gap every %s (PRIORITY_HALFLIFE), and is "
                           "never below 0.5.",
                           number(ad, "RealPriority"), number(ad, "PriorityFactor"), word(ad, "FactorSource"),
                           number(ad, "ResourcesInUse"), half_life);
    tell_past_usage(text, ad);
    if (number(ad, "StartCharge") > 0)
        g_string_append_printf(
            text, " Each start adds %.3g to the real priority (JOB_START_CHARGE), and they had %.0f in the last hour.",
            number(ad, "PriorityPerStart"), number(ad, "RecentStarts"));
}

static void tell_caps(GString *text, const Ad *ad)
{
    if (!isnan(number(ad, "Floor")))
        g_string_append_printf(text, " They go first while they have fewer cores than their floor, %.10g.",
                               number(ad, "Floor"));
    if (!isnan(number(ad, "Ceiling")))
        g_string_append_printf(text, " Their cores are capped at %.10g (%s).", number(ad, "Ceiling"),
                               word(ad, "CeilingSource"));
    if (!isnan(number(ad, "MaxRunning")))
        g_string_append_printf(text, " Their running jobs are capped at %.10g (SUBMITTER_MAX_RUNNING).",
                               number(ad, "MaxRunning"));
    if (!isnan(number(ad, "StartRate")))
        g_string_append_printf(text, " Their starts are capped at %.10g a second (SUBMITTER_START_RATE).",
                               number(ad, "StartRate"));
}

static void tell_effect(GString *text, const Ad *ad)
{
    if (g_str_equal(word(ad, "SharePolicy"), "job_count"))
        g_string_append(text, "Turns go by job count (SHARE_POLICY), and not by this priority.");
    else if (!g_str_equal(word(ad, "SharePolicy"), "usage"))
        g_string_append(text, "Turns go by SUBMITTER_SORT_EXPR, so this priority counts only if that reads it.");
    else if (number(ad, "RunningJobs") + number(ad, "IdleJobs") == 0)
        g_string_append(text, "They have no job running or waiting. Shares go in inverse proportion to priority.");
    else
        g_string_append_printf(text,
                               "Shares go in inverse proportion to priority, and nobody gets more than they ask for. "
                               "Theirs is %.1f of the pool's %.10g cores. Of their jobs, %.0f run and %.0f wait.",
                               number(ad, "FairShare"), number(ad, "PoolWeight"), number(ad, "RunningJobs"),
                               number(ad, "IdleJobs"));
    if (!isnan(number(ad, "GroupQuota")))
        g_string_append_printf(text, " They compete within the group %s, which uses %.10g of its quota of %.10g.",
                               word(ad, "GroupName"), number(ad, "GroupResourcesInUse"), number(ad, "GroupQuota"));
    tell_caps(text, ad);
}

static void tell_job_count(GString *text, const Ad *ad)
{
    g_autofree char *window = duration_format_roughly(number(ad, "JobCountWindow"));
    g_autofree char *wait = duration_format_roughly(number(ad, "ThrottledFor"));

    if (g_str_equal(word(ad, "SharePolicy"), "usage") && isnan(number(ad, "JobCountThrottle")))
        return;
    g_string_append_printf(text,
                           "Their next job would have a JobCountPriority of %.0f, where higher is better: 10000, less "
                           "%.10g (JOB_COUNT_STEP) for each job of the last %s (JOB_COUNT_WINDOW), of which there are "
                           "%.0f. It rises as those leave the window.",
                           number(ad, "JobCountPriority"), number(ad, "JobCountStep"), window,
                           number(ad, "RecentJobs"));
    if (!isnan(number(ad, "ThrottledFor")))
        g_string_append_printf(text, " It would be below JOB_COUNT_THROTTLE, %.10g, for another %s.",
                               number(ad, "JobCountThrottle"), wait);
}

static void tell_recovery(GString *text, const Ad *ad)
{
    g_autofree char *time = duration_format_roughly(number(ad, "RecoveryTime"));

    if (number(ad, "RecoveryTime") >= 1)
        g_string_append_printf(text, "With no job running it is back at its best, %.2f, in %s.",
                               number(ad, "BestPriority"), time);
    else
        g_string_append(text, "It is at its best now.");
}

static void print_outlook(const Ad *ad)
{
    static const Column columns[] = {{.heading = "AFTER", .width = 9},
                                     {.heading = "WITH_NO_JOBS", .width = 1},
                                     {.heading = "AT_PRESENT_USE", .width = 1},
                                     {0}};
    g_auto(Value) points = ad_eval(ad, name_intern("Outlook"));
    g_autoptr(Grid) grid = grid_new(columns, "  ", 0);

    grid_add_headings(grid);
    for (size_t i = 0; points.type == VALUE_LIST && i < value_list_size(&points); i++) {
        g_auto(Value) point = expr_eval(value_list_item(&points, i), ad, NULL, NULL);
        if (point.type != VALUE_AD)
            continue;
        g_autofree char *after = duration_format_roughly(number(point.ad, "After"));
        g_autofree char *stopped = g_strdup_printf("%.2f", number(point.ad, "IfStopped"));
        g_autofree char *steady = g_strdup_printf("%.2f", number(point.ad, "IfSteady"));
        grid_add(grid, (const char *[]){after, stopped, steady});
    }
}

void priority_story_print(const Ad *standing)
{
    g_autoptr(GString) name = g_string_new(NULL);

    printable_append(name, word(standing, "Name"), SIZE_MAX);
    printf("%s has priority %.2f. Lower is better.\n", name->str, number(standing, "Priority"));
    print_section("How it came about", tell_origin, standing);
    print_section("What it gives them", tell_effect, standing);
    print_section("Their count of jobs", tell_job_count, standing);
    print_section("How it will recover", tell_recovery, standing);
    /* The outlook begins after a quarter of a half-life. */
    if (number(standing, "RecoveryTime") > number(standing, "HalfLife") / 4 || number(standing, "ResourcesInUse") > 0)
        print_outlook(standing);
}

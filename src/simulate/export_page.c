/* The page is page.html with three things filled in: the report as JSON, the chart library, and page.js, which builds
 * all that is shown. */
#include "base/chart_library.h"
#include "base/embed.h"
#include "simulate/export.h"

#include <math.h>

EMBED(simulate_page);
extern const char simulate_script[];

enum {
    PERIODS = 300,    /* into which the time is divided */
    MOST_LINES = 500, /* users whose cores are charted one by one; the rest are summed */
};

/* The mean cores in use in each period. All policies share one axis, so that their charts can be compared. */
typedef struct {
    double begin, period;
    double (*cores)[PERIODS]; /* for each line */
} Timeline;

static void add_stint(const Timeline *timeline, guint line, const Stint *stint)
{
    double from = (stint->start - timeline->begin) / timeline->period;
    double until = (stint->end - timeline->begin) / timeline->period;

    for (int i = (int)from; i < PERIODS && i < until; i++)
        timeline->cores[line][i] += stint->cores * (fmin(until, i + 1) - fmax(from, i));
}

static json_t *json_of_line(const double cores[PERIODS])
{
    json_t *line = json_array();

    for (int i = 0; i < PERIODS; i++)
        json_array_append_new(line, cores[i] > 0 ? json_real(round(cores[i] * 1000) / 1000) : json_integer(0));
    return line;
}

/* A line for each of the report's first users, in its order, and one for the rest if there are more. */
static json_t *json_of_lines(const Figures *figures, Timeline timeline)
{
    const Schedule *schedule = figures->schedule;
    g_autoptr(GPtrArray) users = figures_by_share(figures->users);
    g_autofree guint *lines = g_new(guint, users->len);
    guint count = MIN(users->len, MOST_LINES + 1);
    json_t *list = json_array();

    timeline.cores = g_malloc0_n(count, sizeof *timeline.cores);
    for (guint i = 0; i < users->len; i++)
        lines[((const PartyFigures *)users->pdata[i])->index] = MIN(i, MOST_LINES);
    for (guint i = 0; i < schedule->stints->len; i++) {
        const Stint *stint = schedule_stint(schedule, i);
        add_stint(&timeline, lines[workload_job(schedule->workload, stint->job)->user], stint);
    }
    for (guint i = 0; i < count; i++)
        json_array_append_new(list, json_of_line(timeline.cores[i]));
    g_free(timeline.cores);
    return list;
}

static Timeline span_all(const GPtrArray *all)
{
    double begin = INFINITY, end = 0;

    for (guint i = 0; i < all->len; i++) {
        const Figures *figures = all->pdata[i];
        begin = figures->schedule->stints->len ? fmin(begin, figures->begin) : begin;
        end = fmax(end, figures->end);
    }
    begin = fmin(begin, end);
    return (Timeline){.begin = begin, .period = fmax(end - begin, 1) / PERIODS};
}

/* With no "<" in it, no user's name can end the element that holds the report. */
static void write_report(const GPtrArray *all, FILE *out)
{
    json_auto_t *report = export_json(all);
    Timeline timeline = span_all(all);

    json_object_set_new(report, "period", json_real(timeline.period));
    json_object_set_new(report, "most_lines", json_integer(MOST_LINES));
    for (guint i = 0; i < all->len; i++)
        json_object_set_new(json_array_get(json_object_get(report, "policies"), i), "lines",
                            json_of_lines(all->pdata[i], timeline));

    char *text = json_dumps(report, JSON_COMPACT | EXPORT_JSON_FLAGS);
    for (const char *next = text; *next; next++) {
        if (*next == '<')
            fputs("\\u003c", out);
        else
            putc(*next, out);
    }
    free(text);
}

void export_page(const GPtrArray *all, FILE *out)
{
    g_auto(GStrv) parts = g_strsplit(simulate_page, "/* filled in */", 4);

    fputs(parts[0], out);
    write_report(all, out);
    fputs(parts[1], out);
    fputs(chart_library, out);
    fputs(parts[2], out);
    fputs(simulate_script, out);
    fputs(parts[3], out);
}

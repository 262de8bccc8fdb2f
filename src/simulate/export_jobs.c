#include "classad/eval.h"
#include "job/attr.h"
#include "simulate/export.h"

#include <math.h>

/* A spreadsheet would run such a cell. An SWF trace's unknown user, -1, is only a number. */
static bool is_formula(const char *text)
{
    const char *start = text + strspn(text, " ");

    return *start && strchr("=+-@\t\r\n", *start) && !g_ascii_string_to_signed(text, 10, INT64_MIN, -1, NULL, NULL);
}

static void append_text(GString *row, const char *text)
{
    bool is_quoted = is_formula(text) || strpbrk(text, ",;\"\t\r\n");

    g_string_append(row, is_quoted ? ",\"" : ",");
    if (is_formula(text))
        g_string_append_c(row, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(row, '"');
        g_string_append_c(row, *text);
    }
    g_string_append(row, is_quoted ? "\"" : "");
}

/* Whole seconds have no fraction; the others are given to the millisecond. */
static void append_time(GString *row, double seconds)
{
    char text[64];
    int64_t milliseconds = llround(fmod(seconds, 1) * 1000);

    g_snprintf(text, sizeof text, milliseconds % 1000 ? ",%" G_GINT64_FORMAT ".%03d" : ",%" G_GINT64_FORMAT,
               (int64_t)seconds + milliseconds / 1000, (int)milliseconds);
    g_string_append(row, text);
}

static void write_row(const Schedule *schedule, const Stint *stint, GString *row, FILE *out)
{
    const WorkloadJob *job = workload_job(schedule->workload, stint->job);

    workload_append_id(g_string_truncate(row, 0), job);
    append_text(row, schedule->workload->users->pdata[job->user]);
    append_time(row, job->submit_time);
    append_time(row, stint->start);
    append_time(row, stint->end);
    fprintf(out, "%s,%d,%s\n", row->str, stint->cores,
            ad_get_string(schedule->scenario->machines->pdata[stint->machine], ATTR(Machine), ""));
}

void export_jobs(const Schedule *schedule, FILE *out)
{
    g_autofree const Stint **last_runs = g_new0(const Stint *, schedule->workload->jobs->len);
    g_autoptr(GString) row = g_string_new(NULL);

    for (guint i = 0; i < schedule->stints->len; i++) {
        const Stint *stint = schedule_stint(schedule, i);
        if (stint->ending != STINT_EVICTED)
            last_runs[stint->job] = stint;
    }
    fputs("id,user,submit,start,end,cores,machine\n", out);
    for (guint i = 0; i < schedule->workload->jobs->len; i++) {
        if (last_runs[i])
            write_row(schedule, last_runs[i], row, out);
    }
}

#include "base/csv.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "simulate/export.h"

#include <math.h>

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
    csv_append_text(g_string_append_c(row, ','), schedule->workload->users->pdata[job->user]);
    append_time(row, job->submit_time);
    append_time(row, stint->start);
    append_time(row, stint->end);
    g_string_append_printf(row, ",%d,", stint->cores);
    csv_append_text(row, ad_get_string(schedule->scenario->machines->pdata[stint->machine], ATTR(Machine), ""));
    fprintf(out, "%s\n", row->str);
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

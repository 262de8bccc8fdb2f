#include "glidein/report.h"
#include "base/duration.h"
#include "job/attr.h"

#include <math.h>

static const char *const STAGES[] = {"Pending", "Starting", "Running", "Ending"};

static int64_t number_in(const Ad *report, const char *name)
{
    return ad_get_int(report, name_intern(name), 0);
}

static const char *stage_of(const Allocation *allocation)
{
    if (allocation->presence == WORKER_PRESENT)
        return "Running";
    if (allocation->said_farewell || allocation->is_unwanted || allocation->phase >= SLURM_ENDING)
        return "Ending";
    return allocation->phase == SLURM_RUNNING || !isnan(allocation->joined_time) ? "Starting" : "Pending";
}

static void add_allocation(Ad *report, const Allocation *allocation, GString *ids)
{
    const char *stage = stage_of(allocation);

    ad_set_int(report, name_intern(stage), number_in(report, stage) + 1);
    if (allocation->id)
        g_string_append_printf(ids, "%s%" G_GINT64_FORMAT, ids->len ? " " : "", allocation->id);
    if (g_str_equal(stage, "Pending") && allocation->reason && !g_str_equal(allocation->reason, "None"))
        ad_set_string(report, name_intern("PendingReason"), allocation->reason);
}

Ad *report_squad(const Planner *planner, const Squad *squad, const char *problem, double now)
{
    const GPtrArray *allocations = planner_allocations(planner);
    g_autoptr(GString) ids = g_string_new(NULL);
    Ad *report = glidein_kind_write(squad->kind);

    for (size_t i = 0; i < G_N_ELEMENTS(STAGES); i++)
        ad_set_int(report, name_intern(STAGES[i]), 0);
    for (guint i = 0; i < allocations->len; i++) {
        if (((const Allocation *)allocations->pdata[i])->squad == squad)
            add_allocation(report, allocations->pdata[i], ids);
    }
    ad_set_string(report, name_intern("SlurmJobs"), ids->str);
    if (squad->fault) {
        ad_set_int(report, name_intern("Failures"), squad->failures);
        ad_set_int(report, name_intern("RetryIn"), (int64_t)ceil(fmax(squad->retry_time - now, 0)));
    }
    if (!problem)
        problem = squad->fault ? squad->fault : planner_trouble(planner);
    if (problem)
        ad_set_string(report, name_intern("Problem"), problem);
    return report;
}

char *report_in_words(const Ad *report)
{
    const char *reason = ad_get_string(report, name_intern("PendingReason"), NULL);
    const char *problem = ad_get_string(report, name_intern("Problem"), NULL);
    g_autofree char *wait = duration_format(number_in(report, "RetryIn"));
    GString *text = g_string_new(NULL);

    g_string_printf(text,
                    "Glide-in %s has %" G_GINT64_FORMAT " running, %" G_GINT64_FORMAT " starting and %" G_GINT64_FORMAT
                    " pending in Slurm, of at most %" G_GINT64_FORMAT ".",
                    ad_get_string(report, ATTR(Name), ""), number_in(report, "Running"), number_in(report, "Starting"),
                    number_in(report, "Pending"), number_in(report, "Max"));
    if (reason)
        g_string_append_printf(text, " Slurm's reason is %s.", reason);
    if (problem)
        g_string_append_printf(text, " It has a problem: %s%s", problem, g_str_has_suffix(problem, ".") ? "" : ".");
    if (number_in(report, "RetryIn") > 0)
        g_string_append_printf(text, " The server backs off, and tries again in %s.", wait);
    return g_string_free(text, FALSE);
}

#include "cli/cells.h"
#include "base/clock.h"
#include "classad/eval.h"
#include "classad/print.h"
#include "job/attr.h"
#include "job/id.h"
#include "job/status.h"

#include <inttypes.h>
#include <time.h>

void append_duration(GString *out, int64_t seconds)
{
    seconds = MAX(seconds, 0);
    g_string_append_printf(out, "%" PRId64 "+%02d:%02d:%02d", seconds / 86400, (int)(seconds / 3600 % 24),
                           (int)(seconds / 60 % 60), (int)(seconds % 60));
}

void append_date(GString *out, int64_t when)
{
    struct tm local;

    if (localtime_r(&(time_t){when}, &local))
        g_string_append_printf(out, "%2d/%-2d %02d:%02d", local.tm_mon + 1, local.tm_mday, local.tm_hour, local.tm_min);
}

void cell_value(GString *out, const Ad *ad, Name attribute)
{
    g_auto(Value) value = ad_eval(ad, attribute);

    value_print_bare(out, &value);
}

void cell_whole(GString *out, const Ad *ad, Name attribute)
{
    g_string_append_printf(out, "%" PRId64, ad_get_int(ad, attribute, 0));
}

void cell_date(GString *out, const Ad *ad, Name attribute)
{
    int64_t when = ad_get_int(ad, attribute, 0);

    if (when > 0)
        append_date(out, when);
}

void cell_time_since(GString *out, const Ad *ad, Name attribute)
{
    int64_t when = ad_get_int(ad, attribute, 0);

    if (when > 0)
        append_duration(out, (int64_t)clock_wall() - when);
}

void cell_duration(GString *out, const Ad *ad, Name attribute)
{
    append_duration(out, ad_get_int(ad, attribute, 0));
}

static void append_size(GString *out, double bytes)
{
    static const char *const units[] = {"B ", "KB", "MB", "GB", "TB"};
    size_t unit = 0;

    for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    g_string_append_printf(out, "%.1f %s", bytes, units[unit]);
}

void cell_bytes(GString *out, const Ad *ad, Name attribute)
{
    append_size(out, ad_get_real(ad, attribute, 0));
}

void cell_kilobytes(GString *out, const Ad *ad, Name attribute)
{
    append_size(out, ad_get_real(ad, attribute, 0) * 1024);
}

void cell_megabytes(GString *out, const Ad *ad, Name attribute)
{
    append_size(out, ad_get_real(ad, attribute, 0) * 1024 * 1024);
}

void cell_job_id(GString *out, const Ad *ad, Name attribute G_GNUC_UNUSED)
{
    JobId id = job_id_of(ad);

    g_string_append_printf(out, "%d.%d", id.cluster, id.proc);
}

void cell_job_state(GString *out, const Ad *ad, Name attribute G_GNUC_UNUSED)
{
    static const char letters[] = "?IRXCH>S";
    int64_t status = ad_get_int(ad, ATTR(JobStatus), 0);

    g_string_append_c(out, letters[status > 0 && status < (int64_t)strlen(letters) ? status : 0]);
}

static void append_seconds(GString *out, double seconds)
{
    append_duration(out, seconds > 0 && seconds < 1e18 ? (int64_t)seconds : 0);
}

static bool is_on_machine(const Ad *job)
{
    int64_t status = ad_get_int(job, ATTR(JobStatus), 0);

    return status == JOB_RUNNING || status == JOB_SUSPENDED;
}

static double current_run_time(const Ad *job)
{
    double now = clock_wall();

    return is_on_machine(job) ? now - ad_get_real(job, ATTR(JobCurrentStartDate), now) : 0;
}

/* RemoteWallClockTime counts only the runs that have ended. */
void cell_job_run_time(GString *out, const Ad *ad, Name attribute G_GNUC_UNUSED)
{
    append_seconds(out, ad_get_real(ad, ATTR(RemoteWallClockTime), 0) + current_run_time(ad));
}

void cell_job_current_run_time(GString *out, const Ad *ad, Name attribute G_GNUC_UNUSED)
{
    append_seconds(out, current_run_time(ad));
}

void cell_job_cpu_time(GString *out, const Ad *ad, Name attribute G_GNUC_UNUSED)
{
    append_seconds(out, ad_get_real(ad, ATTR(RemoteUserCpu), 0));
}

void cell_job_command(GString *out, const Ad *ad, Name attribute G_GNUC_UNUSED)
{
    const char *description = ad_get_string(ad, ATTR(JobDescription), NULL);
    const char *program = ad_get_string(ad, ATTR(Cmd), "");
    const char *slash = strrchr(program, '/');
    const char *arguments = ad_get_string(ad, ATTR(Arguments), "");

    if (description)
        g_string_append_printf(out, "(%s)", description);
    else
        g_string_append_printf(out, "%s %s", slash ? slash + 1 : program,
                               *arguments ? arguments : ad_get_string(ad, ATTR(Args), ""));
}

void cell_job_size(GString *out, const Ad *ad, Name attribute G_GNUC_UNUSED)
{
    g_string_append_printf(out, "%.1f", ad_get_real(ad, ATTR(MemoryUsage), ad_get_real(ad, ATTR(ImageSize), 0) / 1024));
}

void cell_universe(GString *out, const Ad *ad, Name attribute)
{
    static const char *const names[] = {[5] = "Vanilla",   [7] = "Scheduler", [9] = "Grid", [10] = "Java",
                                        [11] = "Parallel", [12] = "Local",    [13] = "VM"};
    uint64_t universe = ad_get_int(ad, attribute, 0);

    g_string_append(out, universe < G_N_ELEMENTS(names) && names[universe] ? names[universe] : "Unknown");
}

void cell_owner_or_node(GString *out, const Ad *ad, Name attribute)
{
    const char *node = ad_get_string(ad, name_intern("DAGNodeName"), NULL);
    int depth = (int)CLAMP(ad_get_int(ad, name_intern("DAGNodeDepth"), 1), 1, 100);

    if (node)
        g_string_append_printf(out, "%*s|-%s", depth, "", node);
    else
        cell_value(out, ad, attribute);
}

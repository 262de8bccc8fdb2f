#include "eventlog/details.h"
#include "classad/eval.h"
#include "job/attr.h"

#include <inttypes.h>
#include <stdio.h>

static const char provisioned[] = "Provisioned";

const char *details_slot(const Ad *job)
{
    return ad_get_string(job, ATTR(RemoteHost), ad_get_string(job, ATTR(LastRemoteHost), NULL));
}

static const char *reason_in(const Ad *job, Name attribute)
{
    const char *reason = ad_get_string(job, attribute, "");

    return *reason ? reason : "Reason unspecified";
}

const char *details_hold_reason(const Ad *job)
{
    return reason_in(job, ATTR(HoldReason));
}

const char *details_lost_reason(const Ad *job)
{
    return reason_in(job, ATTR(VacateReason));
}

static const char *format_duration(char text[static 40], int64_t seconds)
{
    seconds = MAX(seconds, 0);
    snprintf(text, 40, "%" PRId64 " %02d:%02d:%02d", seconds / 86400, (int)(seconds / 3600 % 24),
             (int)(seconds / 60 % 60), (int)(seconds % 60));
    return text;
}

Spent details_spent(const Ad *job, UsageSpan span)
{
    bool is_total = span == SPAN_TOTAL;
    Spent spent = {.title = is_total ? "Total" : "Run",
                   .sent = ad_get_real(job, ATTR(BytesSent), 0),
                   .received = ad_get_real(job, ATTR(BytesRecvd), 0)};
    int64_t user = ad_get_int(job, is_total ? ATTR(CumulativeRemoteUserCpu) : ATTR(RemoteUserCpu), 0);
    int64_t system = ad_get_int(job, is_total ? ATTR(CumulativeRemoteSysCpu) : ATTR(RemoteSysCpu), 0);

    snprintf(spent.cpu_times, sizeof spent.cpu_times, "Usr %s, Sys %s", format_duration((char[40]){0}, user),
             format_duration((char[40]){0}, system));
    if (!is_total) {
        spent.sent = ad_get_real(job, ATTR(LastRunBytesSent), spent.sent);
        spent.received = ad_get_real(job, ATTR(LastRunBytesRecvd), spent.received);
    }
    return spent;
}

static double amount(const Ad *job, Name name)
{
    return ad_get_real(job, name, -1);
}

static Name joined_name(const char *first, const char *second)
{
    g_autofree char *text = g_strconcat(first, second, NULL);

    return name_intern(text);
}

static void add_row(GArray *rows, const char *name, const char *unit, double used, double requested, double allocated)
{
    g_array_append_vals(rows, &(ResourceRow){g_strdup(name), unit, {used, requested, allocated}, NULL}, 1);
}

static bool names_custom_grant(Name name)
{
    const char *text = name_text(name);

    return strlen(text) > strlen(provisioned) && g_str_has_suffix(text, provisioned) &&
           !name_equal(name, ATTR(CpusProvisioned)) && !name_equal(name, ATTR(DiskProvisioned)) &&
           !name_equal(name, ATTR(MemoryProvisioned));
}

/* A grant is set in the job's own ad, never in its cluster's. */
static void add_custom_rows(GArray *rows, const Ad *job)
{
    for (size_t i = 0; i < ad_size(job); i++) {
        Name grant = ad_attribute(job, i)->name;
        if (!names_custom_grant(grant) || amount(job, grant) < 0)
            continue;
        char *name = g_strndup(name_text(grant), strlen(name_text(grant)) - strlen(provisioned));
        const char *assigned = ad_get_string(job, joined_name("Assigned", name), "");
        ResourceRow row = {
            name, "", {-1, amount(job, joined_name("Request", name)), amount(job, grant)}, *assigned ? assigned : NULL};
        g_array_append_val(rows, row);
    }
}

static void clear_row(void *row)
{
    g_free(((ResourceRow *)row)->name);
}

static int compare_rows(const void *a, const void *b)
{
    return g_ascii_strcasecmp(((const ResourceRow *)a)->name, ((const ResourceRow *)b)->name);
}

GArray *details_resources(const Ad *job)
{
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(ResourceRow), 8);
    double busy = amount(job, ATTR(LastRemoteWallClockTime));
    double began = amount(job, ATTR(JobCurrentStartExecutingDate));
    double setup = began - amount(job, ATTR(JobCurrentStartDate));
    double executed = began < 0 || busy < 0 ? -1 : MAX(busy - MAX(setup, 0), 0);
    double cpu = ad_get_real(job, ATTR(RemoteUserCpu), 0) + ad_get_real(job, ATTR(RemoteSysCpu), 0);

    g_array_set_clear_func(rows, clear_row);
    add_row(rows, "Cpus", "", executed >= 1 ? cpu / executed : -1, amount(job, ATTR(RequestCpus)),
            amount(job, ATTR(CpusProvisioned)));
    add_row(rows, "Disk", " (KB)", amount(job, ATTR(DiskUsage)), amount(job, ATTR(RequestDisk)),
            amount(job, ATTR(DiskProvisioned)));
    add_row(rows, "Memory", " (MB)", amount(job, ATTR(MemoryUsage)), amount(job, ATTR(RequestMemory)),
            amount(job, ATTR(MemoryProvisioned)));
    add_row(rows, "TimeExecute", " (s)", executed, -1, -1);
    add_row(rows, "TimeSlotBusy", " (s)", busy, -1, -1);
    add_custom_rows(rows, job);
    qsort(&g_array_index(rows, ResourceRow, 1), rows->len - 1, sizeof(ResourceRow), compare_rows);
    return rows;
}

bool details_all_materialized(const Ad *cluster)
{
    return ad_get_int(cluster, ATTR(JobMaterializeNextProcId), 0) >= ad_get_int(cluster, ATTR(TotalSubmitProcs), 0);
}

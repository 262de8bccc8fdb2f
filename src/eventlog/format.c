#include "eventlog/format.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "job/id.h"

#include <inttypes.h>
#include <stdio.h>

/* HTCondor cuts a note at this length too. */
enum { TEXT_LIMIT = 8191 };

/* Every prefix starts with a blank or follows the record's header, so no text can pass for a header or for the
 * line that ends a record. */
static void append_line(GString *out, const char *prefix, const char *text)
{
    if (!text || !*text)
        return;
    g_string_append(out, prefix);
    printable_append(out, text, TEXT_LIMIT);
    g_string_append_c(out, '\n');
}

static void append_header(GString *out, EventlogStyle style, JobEvent event, JobId id, double when)
{
    char header[64];

    snprintf(header, sizeof header, "%03d (%03d.%03d.000) ", (int)event, id.cluster, id.proc);
    g_string_append(out, header);
    eventlog_style_stamp(out, style, when);
    g_string_append_c(out, ' ');
}

static void append_host(GString *out, const char *title, const char *host)
{
    g_string_append(out, title);
    g_string_append(out, " host: <");
    printable_append(out, host, TEXT_LIMIT);
    g_string_append(out, ">\n");
}

static void append_duration(GString *out, const char *label, int64_t seconds)
{
    g_string_append_printf(out, "%s %" PRId64 " %02d:%02d:%02d", label, seconds / 86400, (int)(seconds / 3600 % 24),
                           (int)(seconds / 60 % 60), (int)(seconds % 60));
}

/* Local usage is that of HTCondor's shadow process, which Kuntur does not have. */
static void append_cpu_times(GString *out, const char *span, const Ad *job, Name user, Name system)
{
    append_duration(out, "\t\tUsr", MAX(ad_get_int(job, user, 0), 0));
    append_duration(out, ", Sys", MAX(ad_get_int(job, system, 0), 0));
    g_string_append_printf(out, "  -  %s Remote Usage\n\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  %s Local Usage\n", span,
                           span);
}

static void append_bytes_moved(GString *out, const char *span)
{
    g_string_append_printf(out, "\t0  -  %s Bytes Sent By Job\n\t0  -  %s Bytes Received By Job\n", span, span);
}

enum { USAGE, REQUEST, ALLOCATED, COLUMNS };

typedef struct {
    const char *name;
    double amount[COLUMNS]; /* negative for a blank */
} ResourceRow;

typedef char Cell[32];

/* Readers find a cell by its place under the heading, so a long number widens its whole column. Only the first
 * row's usage, of cores, has a fraction; the whole numbers below it line up with its units. */
static void append_resource_table(GString *out, const ResourceRow *rows, size_t count)
{
    g_autofree Cell(*cells)[COLUMNS] = g_malloc0_n(count, sizeof *cells);
    int width[COLUMNS] = {8, 8, 9};
    bool has_fraction = rows[0].amount[USAGE] >= 0.005;

    for (size_t row = 0; row < count; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            const char *format = !has_fraction || column != USAGE ? "%.0f" : row ? "%.0f   " : "%.2f";
            if (rows[row].amount[column] >= 0)
                snprintf(cells[row][column], sizeof(Cell), format, rows[row].amount[column]);
            width[column] = MAX(width[column], (int)strlen(cells[row][column]));
        }
    }
    g_string_append_printf(out, "\tPartitionable Resources : %*s %*s %*s \n", width[USAGE], "Usage", width[REQUEST],
                           "Request", width[ALLOCATED], "Allocated");
    for (size_t row = 0; row < count; row++)
        g_string_append_printf(out, "\t   %-20s : %*s %*s %*s \n", rows[row].name, width[USAGE], cells[row][USAGE],
                               width[REQUEST], cells[row][REQUEST], width[ALLOCATED], cells[row][ALLOCATED]);
}

static double amount(const Ad *job, Name name)
{
    return ad_get_real(job, name, -1);
}

static void append_resources(GString *out, const Ad *job)
{
    double busy = amount(job, ATTR(LastRemoteWallClockTime));
    double began = amount(job, ATTR(JobCurrentStartExecutingDate));
    double setup = began - amount(job, ATTR(JobCurrentStartDate));
    double executed = began < 0 || busy < 0 ? -1 : MAX(busy - MAX(setup, 0), 0);
    double cpu = ad_get_real(job, ATTR(RemoteUserCpu), 0) + ad_get_real(job, ATTR(RemoteSysCpu), 0);
    const ResourceRow rows[] = {
        {"Cpus",
         {executed >= 1 ? cpu / executed : -1, amount(job, ATTR(RequestCpus)), amount(job, ATTR(CpusProvisioned))}},
        {"Disk (KB)",
         {amount(job, ATTR(DiskUsage)), amount(job, ATTR(RequestDisk)), amount(job, ATTR(DiskProvisioned))}},
        {"Memory (MB)",
         {amount(job, ATTR(MemoryUsage)), amount(job, ATTR(RequestMemory)), amount(job, ATTR(MemoryProvisioned))}},
        {"TimeExecute (s)", {executed, -1, -1}},
        {"TimeSlotBusy (s)", {busy, -1, -1}},
    };

    append_resource_table(out, rows, G_N_ELEMENTS(rows));
}

static void append_submit(GString *out, const Ad *job, const char *host)
{
    append_host(out, "Job submitted from", host);
    append_line(out, "    ", ad_get_string(job, ATTR(SubmitEventNotes), NULL));
}

static void append_provision(GString *out, const char *resource, int64_t provided)
{
    if (provided >= 0)
        g_string_append_printf(out, "\t%s = %" PRId64 "\n", resource, provided);
}

static void append_execute(GString *out, const Ad *job, const char *host)
{
    append_host(out, "Job executing on", host);
    append_line(out,
                "\tSlotName: ", ad_get_string(job, ATTR(RemoteHost), ad_get_string(job, ATTR(LastRemoteHost), NULL)));
    append_provision(out, "Cpus", ad_get_int(job, ATTR(CpusProvisioned), -1));
    append_provision(out, "Disk", ad_get_int(job, ATTR(DiskProvisioned), -1));
    append_provision(out, "Memory", ad_get_int(job, ATTR(MemoryProvisioned), -1));
}

static void append_codes(GString *out, const char *prefix, const Ad *job, Name code, Name subcode)
{
    g_string_append_printf(out, "%sCode %" PRId64 " Subcode %" PRId64, prefix, ad_get_int(job, code, 0),
                           ad_get_int(job, subcode, 0));
}

static void append_evicted(GString *out, const Ad *job)
{
    g_string_append(out, "Job was evicted.");
    if (ad_get_int(job, ATTR(VacateReasonCode), 0))
        append_codes(out, " ", job, ATTR(VacateReasonCode), ATTR(VacateReasonSubCode));
    g_string_append(out, "\n\t(0) CPU times\n");
    append_cpu_times(out, "Run", job, ATTR(RemoteUserCpu), ATTR(RemoteSysCpu));
    append_bytes_moved(out, "Run");
    append_line(out, "\tReason: ", ad_get_string(job, ATTR(VacateReason), NULL));
    append_resources(out, job);
}

static void append_exit(GString *out, const Ad *job)
{
    if (!ad_get_bool(job, ATTR(ExitBySignal), false)) {
        g_string_append_printf(out, "\t(1) Normal termination (return value %" PRId64 ")\n",
                               ad_get_int(job, ATTR(ExitCode), 0));
        return;
    }
    g_string_append_printf(out, "\t(0) Abnormal termination (signal %" PRId64 ")\n",
                           ad_get_int(job, ATTR(ExitSignal), 0));
    if (ad_get_bool(job, ATTR(JobCoreDumped), false))
        append_line(out, "\t(1) Corefile in: ", ad_get_string(job, ATTR(Iwd), "."));
    else
        g_string_append(out, "\t(0) No core file\n");
}

static void append_terminated(GString *out, const Ad *job)
{
    g_string_append(out, "Job terminated.\n");
    append_exit(out, job);
    append_cpu_times(out, "Run", job, ATTR(RemoteUserCpu), ATTR(RemoteSysCpu));
    append_cpu_times(out, "Total", job, ATTR(CumulativeRemoteUserCpu), ATTR(CumulativeRemoteSysCpu));
    append_bytes_moved(out, "Run");
    append_bytes_moved(out, "Total");
    append_resources(out, job);
}

/* Readers take the line after the title for the reason, so there must be one. */
static void append_held(GString *out, const Ad *job)
{
    const char *reason = ad_get_string(job, ATTR(HoldReason), "");

    g_string_append(out, "Job was held.\n");
    append_line(out, "\t", *reason ? reason : "Reason unspecified");
    append_codes(out, "\t", job, ATTR(HoldReasonCode), ATTR(HoldReasonSubCode));
    g_string_append_c(out, '\n');
}

static void append_reason(GString *out, const char *title, const Ad *job, Name reason)
{
    g_string_append(out, title);
    append_line(out, "\t", ad_get_string(job, reason, NULL));
}

void eventlog_format(GString *out, JobEvent event, const Ad *job, const char *host, time_t when)
{
    eventlog_record(out, (EventlogStyle){0}, event, job, host, (double)when);
}

void eventlog_record(GString *out, EventlogStyle style, JobEvent event, const Ad *job, const char *host, double when)
{
    append_header(out, style, event, job_id_of(job), when);
    switch (event) {
    case EVENT_IMAGE_SIZE:
        g_string_append_printf(out, "Image size of job updated: %" PRId64 "\n", ad_get_int(job, ATTR(ImageSize), 0));
        break;
    case EVENT_SUSPENDED:
        g_string_append_printf(out, "Job was suspended.\n\tNumber of processes actually suspended: %" PRId64 "\n",
                               ad_get_int(job, ATTR(NumPids), 0));
        break;
    case EVENT_UNSUSPENDED:
        g_string_append(out, "Job was unsuspended.\n");
        break;
    case EVENT_DISCONNECTED:
        g_string_append(out, "Job disconnected, attempting to reconnect\n");
        break;
    case EVENT_RECONNECTED:
        append_line(out, "Job reconnected to ", host);
        break;
    case EVENT_RECONNECT_FAILED:
        append_reason(out, "Job reconnection failed\n", job, ATTR(VacateReason));
        break;
    case EVENT_SUBMIT:
        append_submit(out, job, host);
        break;
    case EVENT_EXECUTE:
        append_execute(out, job, host);
        break;
    case EVENT_EVICTED:
        append_evicted(out, job);
        break;
    case EVENT_TERMINATED:
        append_terminated(out, job);
        break;
    case EVENT_ABORTED:
        append_reason(out, "Job was aborted.\n", job, ATTR(RemoveReason));
        break;
    case EVENT_HELD:
        append_held(out, job);
        break;
    case EVENT_RELEASED:
        append_reason(out, "Job was released.\n", job, ATTR(ReleaseReason));
        break;
    }
    g_string_append(out, EVENTLOG_RECORD_END);
}

#include "eventlog/prose.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "job/attr.h"

#include <inttypes.h>
#include <stdio.h>

static const char note_indent[] = "    ";

/* Every `before` starts with a blank or follows the record's header, so no text can pass for a header or for the line
 * that ends a record. */
static void append_between(GString *out, const char *before, const char *text, const char *after)
{
    g_string_append(out, before);
    printable_append(out, text ? text : "", EVENT_TEXT_LIMIT);
    g_string_append(out, after);
}

static void append_line(GString *out, const char *prefix, const char *text)
{
    if (text && *text)
        append_between(out, prefix, text, "\n");
}

static void append_cpu_times(GString *out, const Spent *spent)
{
    g_string_append_printf(out, "\t\t%s  -  %s Remote Usage\n\t\t" DETAILS_LOCAL_CPU_TIMES "  -  %s Local Usage\n",
                           spent->cpu_times, spent->title, spent->title);
}

static void append_bytes_moved(GString *out, const Spent *spent)
{
    g_string_append_printf(out, "\t%.0f  -  %s Bytes Sent By Job\n\t%.0f  -  %s Bytes Received By Job\n", spent->sent,
                           spent->title, spent->received, spent->title);
}

enum { NAME_WIDTH = 20 };

typedef char AmountText[32];

static void append_resource_row(GString *out, const ResourceRow *row, AmountText *cells, const int *width)
{
    g_string_append(out, "\t   ");
    int length = (int)(printable_append(out, row->name, EVENT_TEXT_LIMIT) + strlen(row->unit));

    g_string_append_printf(out, "%s%*s : %*s %*s %*s ", row->unit, MAX(NAME_WIDTH - length, 0), "", width[AMOUNT_USED],
                           cells[AMOUNT_USED], width[AMOUNT_REQUESTED], cells[AMOUNT_REQUESTED],
                           width[AMOUNT_ALLOCATED], cells[AMOUNT_ALLOCATED]);
    if (row->assigned)
        append_between(out, "\"", row->assigned, "\"");
    g_string_append_c(out, '\n');
}

/* Readers find a cell by its place under the heading, so a long number widens its whole column. The whole numbers
 * below the usage of cores line up with its units. */
static void append_resources(GString *out, const Ad *job)
{
    g_autoptr(GArray) array = details_resources(job);
    const ResourceRow *rows = &g_array_index(array, ResourceRow, 0);
    g_autofree AmountText(*cells)[AMOUNT_KINDS] = g_malloc0_n(array->len, sizeof *cells);
    int width[AMOUNT_KINDS] = {8, 8, 9};
    bool has_fraction = rows[0].amount[AMOUNT_USED] >= 0.005;
    bool has_assigned = false;

    for (guint row = 0; row < array->len; row++) {
        for (int kind = 0; kind < AMOUNT_KINDS; kind++) {
            const char *format = !has_fraction || kind != AMOUNT_USED ? "%.0f" : row ? "%.0f   " : "%.2f";
            if (rows[row].amount[kind] >= 0)
                snprintf(cells[row][kind], sizeof(AmountText), format, rows[row].amount[kind]);
            width[kind] = MAX(width[kind], (int)strlen(cells[row][kind]));
        }
        has_assigned |= rows[row].assigned != NULL;
    }
    g_string_append_printf(out, "\tPartitionable Resources : %*s %*s %*s %s\n", width[AMOUNT_USED], "Usage",
                           width[AMOUNT_REQUESTED], "Request", width[AMOUNT_ALLOCATED], "Allocated",
                           has_assigned ? "Assigned" : "");
    for (guint row = 0; row < array->len; row++)
        append_resource_row(out, &rows[row], cells[row], width);
}

static void append_submit(GString *out, const Occasion *occasion)
{
    append_between(out, "Job submitted from host: <", occasion->host, ">\n");
    append_line(out, note_indent, ad_get_string(occasion->job, ATTR(SubmitEventNotes), NULL));
    append_line(out, note_indent, ad_get_string(occasion->job, name_intern("SubmitEventUserNotes"), NULL));
}

static void append_execute(GString *out, const Occasion *occasion)
{
    g_autoptr(GArray) rows = details_resources(occasion->job);

    append_between(out, "Job executing on host: <", occasion->host, ">\n");
    append_line(out, "\tSlotName: ", details_slot(occasion->job));
    for (guint i = 0; i < rows->len; i++) {
        const ResourceRow *row = &g_array_index(rows, ResourceRow, i);
        if (row->amount[AMOUNT_ALLOCATED] < 0)
            continue;
        append_between(out, "\t", row->name, " = ");
        g_string_append_printf(out, "%.0f\n", row->amount[AMOUNT_ALLOCATED]);
    }
}

static void append_codes(GString *out, const char *prefix, const Ad *job, Name code, Name subcode)
{
    g_string_append_printf(out, "%sCode %" PRId64 " Subcode %" PRId64, prefix, ad_get_int(job, code, 0),
                           ad_get_int(job, subcode, 0));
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
        append_between(out, "\t(1) Corefile in: ", ad_get_string(job, ATTR(Iwd), "."), "\n");
    else
        g_string_append(out, "\t(0) No core file\n");
}

static void append_evicted(GString *out, const Ad *job)
{
    bool was_requeued = ad_get_bool(job, ATTR(TerminatedAndRequeued), false);
    Spent run = details_spent(job, SPAN_RUN);

    g_string_append(out, "Job was evicted.");
    if (!was_requeued && ad_get_int(job, ATTR(VacateReasonCode), 0))
        append_codes(out, " ", job, ATTR(VacateReasonCode), ATTR(VacateReasonSubCode));
    g_string_append(out, was_requeued ? "\n\t(0) Job terminated and was requeued\n" : "\n\t(0) CPU times\n");
    append_cpu_times(out, &run);
    append_bytes_moved(out, &run);
    if (was_requeued)
        append_exit(out, job);
    append_line(out, was_requeued ? "\t" : "\tReason: ", ad_get_string(job, ATTR(VacateReason), NULL));
    if (!was_requeued)
        append_resources(out, job);
}

static void append_terminated(GString *out, const Ad *job)
{
    Spent run = details_spent(job, SPAN_RUN);
    Spent total = details_spent(job, SPAN_TOTAL);

    g_string_append(out, "Job terminated.\n");
    append_exit(out, job);
    append_cpu_times(out, &run);
    append_cpu_times(out, &total);
    append_bytes_moved(out, &run);
    append_bytes_moved(out, &total);
    append_resources(out, job);
}

static void append_size(GString *out, const Ad *job, Name attribute, const char *unit)
{
    int64_t size = ad_get_int(job, attribute, -1);

    if (size >= 0)
        g_string_append_printf(out, "\t%" PRId64 "  -  %s of job (%s)\n", size, name_text(attribute), unit);
}

static void append_image_size(GString *out, const Ad *job)
{
    g_string_append_printf(out, "Image size of job updated: %" PRId64 "\n", ad_get_int(job, ATTR(ImageSize), 0));
    append_size(out, job, ATTR(MemoryUsage), "MB");
    append_size(out, job, ATTR(ResidentSetSize), "KB");
}

static void append_held(GString *out, const Ad *job)
{
    append_between(out, "Job was held.\n\t", details_hold_reason(job), "\n");
    append_codes(out, "\t", job, ATTR(HoldReasonCode), ATTR(HoldReasonSubCode));
    g_string_append_c(out, '\n');
}

static void append_reason(GString *out, const char *title, const Ad *job, Name reason)
{
    g_string_append(out, title);
    append_line(out, "\t", ad_get_string(job, reason, NULL));
}

static void append_remote_error(GString *out, const Ad *job)
{
    append_between(out, "Error from starter on ", details_slot(job), ":\n");
    append_line(out, "\t", details_lost_reason(job));
    append_codes(out, "\t", job, ATTR(VacateReasonCode), ATTR(VacateReasonSubCode));
    g_string_append_c(out, '\n');
}

static void append_disconnected(GString *out, const Occasion *occasion)
{
    g_string_append(out, "Job disconnected, attempting to reconnect\n    " DETAILS_DISCONNECT_REASON "\n");
    append_between(out, "    Trying to reconnect to ", details_slot(occasion->job), " ");
    append_between(out, "<", occasion->host, ">\n");
}

static void append_reconnected(GString *out, const Occasion *occasion)
{
    append_between(out, "Job reconnected to ", details_slot(occasion->job), "\n");
    append_between(out, "    startd address: <", occasion->host, ">\n");
    append_between(out, "    starter address: <", occasion->host, ">\n");
}

static void append_reconnect_failed(GString *out, const Ad *job)
{
    append_between(out, "Job reconnection failed\n    ", details_lost_reason(job), "\n");
    append_between(out, "    Can not reconnect to ", details_slot(job), ", rescheduling job\n");
}

void prose_append(GString *out, const Occasion *occasion)
{
    const Ad *job = occasion->job;

    switch (occasion->event) {
    case EVENT_SUBMIT:
        append_submit(out, occasion);
        break;
    case EVENT_EXECUTE:
        append_execute(out, occasion);
        break;
    case EVENT_EVICTED:
        append_evicted(out, job);
        break;
    case EVENT_TERMINATED:
        append_terminated(out, job);
        break;
    case EVENT_IMAGE_SIZE:
        append_image_size(out, job);
        break;
    case EVENT_EDITED:
        g_string_append(out, "Job was edited.\n");
        break;
    case EVENT_ABORTED:
        append_reason(out, "Job was aborted.\n", job, ATTR(RemoveReason));
        break;
    case EVENT_SUSPENDED:
        g_string_append_printf(out, "Job was suspended.\n\tNumber of processes actually suspended: %" PRId64 "\n",
                               ad_get_int(job, ATTR(NumPids), 0));
        break;
    case EVENT_UNSUSPENDED:
        g_string_append(out, "Job was unsuspended.\n");
        break;
    case EVENT_HELD:
        append_held(out, job);
        break;
    case EVENT_RELEASED:
        append_reason(out, "Job was released.\n", job, ATTR(ReleaseReason));
        break;
    case EVENT_REMOTE_ERROR:
        append_remote_error(out, job);
        break;
    case EVENT_CLUSTER_SUBMIT:
        append_between(out, "Cluster submitted from host: <", occasion->host, ">\n");
        break;
    case EVENT_CLUSTER_REMOVE:
        g_string_append_printf(out, "Cluster removed\n\tMaterialized %" PRId64 " jobs from 0 items.\t%s\n",
                               ad_get_int(job, ATTR(JobMaterializeNextProcId), 0),
                               details_all_materialized(job) ? "Complete" : "Incomplete");
        break;
    case EVENT_DISCONNECTED:
        append_disconnected(out, occasion);
        break;
    case EVENT_RECONNECTED:
        append_reconnected(out, occasion);
        break;
    case EVENT_RECONNECT_FAILED:
        append_reconnect_failed(out, job);
        break;
    }
}

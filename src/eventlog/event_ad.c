#include "eventlog/event_ad.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "job/id.h"

#include <math.h>

enum { INCOMPLETE = 0, COMPLETE = 2 };

static void put_int(Ad *ad, const char *name, int64_t value)
{
    ad_set_int(ad, name_intern(name), value);
}

static void put_bool(Ad *ad, const char *name, bool value)
{
    ad_set_bool(ad, name_intern(name), value);
}

/* Leaves out an empty text. The rest is cleaned as in the text form, so that the forms say the same. */
static void put_text(Ad *ad, const char *name, const char *text)
{
    g_autoptr(GString) clean = g_string_new(NULL);

    if (text && printable_append(clean, text, EVENT_TEXT_LIMIT))
        ad_set_string(ad, name_intern(name), clean->str);
}

static void put_host(Ad *ad, const char *name, const char *host)
{
    g_autofree char *address = g_strconcat("<", host, ">", NULL);

    put_text(ad, name, address);
}

/* Under a name made of the two parts. Leaves out an unknown amount. */
static void put_amount(Ad *ad, const char *first, const char *second, double amount)
{
    g_autofree char *name = g_strconcat(first, second, NULL);

    if (amount >= 0 && amount < 1e18 && amount == floor(amount))
        put_int(ad, name, (int64_t)amount);
    else if (amount >= 0)
        ad_set_real(ad, name_intern(name), amount);
}

static void put_spent(Ad *ad, const Ad *job, UsageSpan span)
{
    Spent spent = details_spent(job, span);
    bool is_total = span == SPAN_TOTAL;

    put_text(ad, is_total ? "TotalRemoteUsage" : "RunRemoteUsage", spent.cpu_times);
    put_text(ad, is_total ? "TotalLocalUsage" : "RunLocalUsage", DETAILS_LOCAL_CPU_TIMES);
    ad_set_real(ad, name_intern(is_total ? "TotalSentBytes" : "SentBytes"), spent.sent);
    ad_set_real(ad, name_intern(is_total ? "TotalReceivedBytes" : "ReceivedBytes"), spent.received);
}

static void put_exit(Ad *ad, const Ad *job)
{
    bool by_signal = ad_get_bool(job, ATTR(ExitBySignal), false);

    put_bool(ad, "TerminatedNormally", !by_signal);
    if (by_signal)
        put_int(ad, "TerminatedBySignal", ad_get_int(job, ATTR(ExitSignal), 0));
    else
        put_int(ad, "ReturnValue", ad_get_int(job, ATTR(ExitCode), 0));
    if (by_signal && ad_get_bool(job, ATTR(JobCoreDumped), false))
        put_text(ad, "CoreFile", ad_get_string(job, ATTR(Iwd), "."));
}

static void put_resources(Ad *ad, const Ad *job)
{
    g_autoptr(GArray) rows = details_resources(job);

    for (guint i = 0; i < rows->len; i++) {
        const ResourceRow *row = &g_array_index(rows, ResourceRow, i);
        g_autofree char *assigned = g_strconcat("Assigned", row->name, NULL);
        put_amount(ad, row->name, "Usage", row->amount[AMOUNT_USED]);
        put_amount(ad, "Request", row->name, row->amount[AMOUNT_REQUESTED]);
        put_amount(ad, row->name, "", row->amount[AMOUNT_ALLOCATED]);
        put_text(ad, assigned, row->assigned);
    }
}

static void put_execute(Ad *ad, const Occasion *occasion)
{
    g_autoptr(GArray) rows = details_resources(occasion->job);
    g_autoptr(Ad) slot = ad_new(NULL);

    put_host(ad, "ExecuteHost", occasion->host);
    put_text(ad, "SlotName", details_slot(occasion->job));
    for (guint i = 0; i < rows->len; i++) {
        const ResourceRow *row = &g_array_index(rows, ResourceRow, i);
        put_amount(slot, row->name, "", row->amount[AMOUNT_ALLOCATED]);
    }
    ad_set(ad, name_intern("ExecuteProps"), expr_new_value(&(Value){.type = VALUE_AD, .ad = slot}));
}

static void put_evicted(Ad *ad, const Ad *job)
{
    bool was_requeued = ad_get_bool(job, ATTR(TerminatedAndRequeued), false);
    int64_t code = was_requeued ? 0 : ad_get_int(job, ATTR(VacateReasonCode), 0);
    int64_t subcode = ad_get_int(job, ATTR(VacateReasonSubCode), 0);

    put_bool(ad, "Checkpointed", false);
    put_bool(ad, "TerminatedAndRequeued", was_requeued);
    put_text(ad, "Reason", ad_get_string(job, ATTR(VacateReason), NULL));
    put_spent(ad, job, SPAN_RUN);
    if (was_requeued)
        put_exit(ad, job);
    else
        put_bool(ad, "TerminatedNormally", false);
    if (code)
        put_int(ad, "ReasonCode", code);
    if (code && subcode)
        put_int(ad, "ReasonSubCode", subcode);
}

static void put_contact(Ad *ad, const Occasion *occasion, const char *description)
{
    put_text(ad, "EventDescription", description);
    put_text(ad, "StartdName", details_slot(occasion->job));
    if (occasion->event != EVENT_RECONNECT_FAILED)
        put_host(ad, "StartdAddr", occasion->host);
}

/* Returns the event's MyType. */
static const char *put_details(Ad *ad, const Occasion *occasion)
{
    const Ad *job = occasion->job;

    switch (occasion->event) {
    case EVENT_SUBMIT:
        put_host(ad, "SubmitHost", occasion->host);
        put_text(ad, "LogNotes", ad_get_string(job, ATTR(SubmitEventNotes), NULL));
        put_text(ad, "UserNotes", ad_get_string(job, name_intern("SubmitEventUserNotes"), NULL));
        return "SubmitEvent";
    case EVENT_EXECUTE:
        put_execute(ad, occasion);
        return "ExecuteEvent";
    case EVENT_EVICTED:
        put_evicted(ad, job);
        return "JobEvictedEvent";
    case EVENT_TERMINATED:
        put_resources(ad, job);
        put_exit(ad, job);
        put_spent(ad, job, SPAN_RUN);
        put_spent(ad, job, SPAN_TOTAL);
        return "JobTerminatedEvent";
    case EVENT_IMAGE_SIZE:
        put_int(ad, "Size", ad_get_int(job, ATTR(ImageSize), 0));
        put_amount(ad, "MemoryUsage", "", ad_get_real(job, ATTR(MemoryUsage), -1));
        put_amount(ad, "ResidentSetSize", "", ad_get_real(job, ATTR(ResidentSetSize), -1));
        return "JobImageSizeEvent";
    case EVENT_EDITED:
        return "GenericEvent";
    case EVENT_ABORTED:
        put_text(ad, "Reason", ad_get_string(job, ATTR(RemoveReason), NULL));
        return "JobAbortedEvent";
    case EVENT_SUSPENDED:
        put_int(ad, "NumberOfPIDs", ad_get_int(job, ATTR(NumPids), 0));
        return "JobSuspendedEvent";
    case EVENT_UNSUSPENDED:
        return "JobUnsuspendedEvent";
    case EVENT_HELD:
        put_text(ad, "HoldReason", details_hold_reason(job));
        put_int(ad, "HoldReasonCode", ad_get_int(job, ATTR(HoldReasonCode), 0));
        put_int(ad, "HoldReasonSubCode", ad_get_int(job, ATTR(HoldReasonSubCode), 0));
        return "JobHeldEvent";
    case EVENT_RELEASED:
        put_text(ad, "Reason", ad_get_string(job, ATTR(ReleaseReason), NULL));
        return "JobReleaseEvent";
    case EVENT_REMOTE_ERROR:
        put_text(ad, "Daemon", "starter");
        put_text(ad, "ExecuteHost", details_slot(job));
        put_text(ad, "ErrorMsg", details_lost_reason(job));
        put_int(ad, "HoldReasonCode", ad_get_int(job, ATTR(VacateReasonCode), 0));
        put_int(ad, "HoldReasonSubCode", ad_get_int(job, ATTR(VacateReasonSubCode), 0));
        return "RemoteErrorEvent";
    case EVENT_CLUSTER_SUBMIT:
        put_host(ad, "SubmitHost", occasion->host);
        return "ClusterSubmitEvent";
    case EVENT_CLUSTER_REMOVE:
        put_int(ad, "NextProcId", ad_get_int(job, ATTR(JobMaterializeNextProcId), 0));
        put_int(ad, "NextRow", 0);
        put_int(ad, "Completion", details_all_materialized(job) ? COMPLETE : INCOMPLETE);
        return "ClusterRemoveEvent";
    case EVENT_DISCONNECTED:
        put_contact(ad, occasion, "Job disconnected, attempting to reconnect");
        put_text(ad, "DisconnectReason", DETAILS_DISCONNECT_REASON);
        return "JobDisconnectedEvent";
    case EVENT_RECONNECTED:
        put_contact(ad, occasion, "Job reconnected");
        put_host(ad, "StarterAddr", occasion->host);
        return "JobReconnectedEvent";
    case EVENT_RECONNECT_FAILED:
        put_contact(ad, occasion, "Job reconnect impossible: rescheduling job");
        put_text(ad, "Reason", details_lost_reason(job));
        return "JobReconnectFailedEvent";
    }
    g_assert_not_reached();
}

Ad *event_ad_new(const Occasion *occasion, const char *time_stamp)
{
    Ad *ad = ad_new(NULL);
    JobId id = job_id_of(occasion->job);

    put_text(ad, "MyType", put_details(ad, occasion));
    put_int(ad, "EventTypeNumber", occasion->event);
    put_text(ad, "EventTime", time_stamp);
    put_int(ad, "Cluster", id.cluster);
    if (id.proc != WHOLE_CLUSTER)
        put_int(ad, "Proc", id.proc);
    put_int(ad, "Subproc", 0);
    return ad;
}

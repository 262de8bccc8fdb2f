#include "server/slot.h"
#include "job/attr.h"
#include "job/state.h"

static const char PREFIX[] = "slot1_";

char *slot_name(const Ad *machine, guint number)
{
    return g_strdup_printf("%s%u@%s", PREFIX, number, ad_get_string(machine, ATTR(Machine), ""));
}

bool slot_name_parse(const char *name, const char **machine, guint *number)
{
    char *rest;

    if (!g_str_has_prefix(name, PREFIX))
        return false;
    *number = (guint)g_ascii_strtoull(name + strlen(PREFIX), &rest, 10);
    *machine = rest + 1;
    return *number > 0 && *rest == '@';
}

static void set_state(Ad *slot, const char *state, const char *activity)
{
    ad_set_string(slot, ATTR(State), state);
    ad_set_string(slot, ATTR(Activity), activity);
}

Ad *slot_partitionable(const Ad *machine, guint runs, const SchedMachine *scheduled, const GPtrArray *dynamic_slots)
{
    Ad *slot = ad_new(machine);

    ad_set_int(slot, ATTR(NumDynamicSlots), runs);
    if (scheduled) {
        sched_describe_machine(scheduled, slot);
        return slot;
    }
    sched_describe_closed_machine(dynamic_slots, slot);
    ad_set_bool(slot, ATTR(Draining), true);
    set_state(slot, "Drained", runs ? "Retiring" : "Idle");
    return slot;
}

Ad *slot_dynamic(const Ad *machine, guint number, const Job *job)
{
    Ad *slot = ad_new(machine);
    g_autofree char *id = g_strdup_printf("%d.%d", job->id.cluster, job->id.proc);
    int64_t since = ad_get_int(job->ad, ATTR(JobCurrentStartDate), 0);

    ad_set_string(slot, ATTR(Name), ad_get_string(job->ad, ATTR(RemoteHost), ""));
    ad_set_string(slot, ATTR(SlotType), "Dynamic");
    ad_set_bool(slot, ATTR(PartitionableSlot), false);
    ad_set_bool(slot, ATTR(DynamicSlot), true);
    ad_set_int(slot, ATTR(DSlotId), number);
    ad_set_real(slot, ATTR(LoadAvg), ad_get_real(job->ad, ATTR(CpusUsage), 0));
    if (job->scheduled) {
        sched_describe_grant(job->scheduled, slot);
        ad_set_string(slot, ATTR(AccountingGroup), sched_job_submitter(job->scheduled));
    }

    if (job_is_stopping(job->ad))
        set_state(slot, "Preempting", "Vacating");
    else
        set_state(slot, "Claimed", job_status(job->ad) == JOB_SUSPENDED ? "Suspended" : "Busy");
    ad_set_int(slot, ATTR(EnteredCurrentState), since);
    ad_set_int(slot, ATTR(EnteredCurrentActivity), since);
    ad_set_string(slot, ATTR(JobId), id);
    ad_set_string(slot, ATTR(RemoteOwner), ad_get_string(job->ad, ATTR(User), ""));
    ad_set_string(slot, ATTR(RemoteUser), ad_get_string(job->ad, ATTR(User), ""));
    return slot;
}

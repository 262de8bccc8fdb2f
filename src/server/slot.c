#include "server/slot.h"
#include "job/attr.h"

static const char PREFIX[] = "slot1_";

char *slot_name(const char *machine, guint number)
{
    return g_strdup_printf("%s%u@%s", PREFIX, number, machine);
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

Ad *slot_partitionable(const Ad *machine, const Resources *free, guint dynamic_slots)
{
    Ad *slot = ad_new(machine);

    resources_publish(free, slot);
    ad_set_int(slot, ATTR(NumDynamicSlots), dynamic_slots);
    return slot;
}

Ad *slot_dynamic(const Ad *machine, guint number, const Job *job)
{
    Ad *slot = ad_new(machine);
    Resources grant = resources_provisioned(job->ad);
    g_autofree char *id = g_strdup_printf("%d.%d", job->id.cluster, job->id.proc);
    int64_t since = ad_get_int(job->ad, ATTR(JobCurrentStartDate), 0);

    ad_set_string(slot, ATTR(Name), ad_get_string(job->ad, ATTR(RemoteHost), ""));
    ad_set_string(slot, ATTR(SlotType), "Dynamic");
    ad_set_bool(slot, ATTR(PartitionableSlot), false);
    ad_set_bool(slot, ATTR(DynamicSlot), true);
    ad_set_int(slot, ATTR(DSlotId), number);
    resources_publish(&grant, slot);
    ad_set_int(slot, ATTR(TotalSlotCpus), grant.amount[RESOURCE_CPUS]);
    ad_set_int(slot, ATTR(TotalSlotMemory), grant.amount[RESOURCE_MEMORY]);
    ad_set_int(slot, ATTR(TotalSlotDisk), grant.amount[RESOURCE_DISK]);

    bool running = job_status(job->ad) == JOB_RUNNING;
    ad_set_string(slot, ATTR(State), running ? "Claimed" : "Preempting");
    ad_set_string(slot, ATTR(Activity), running ? "Busy" : "Vacating");
    ad_set_int(slot, ATTR(EnteredCurrentState), since);
    ad_set_int(slot, ATTR(EnteredCurrentActivity), since);
    ad_set_string(slot, ATTR(JobId), id);
    ad_set_string(slot, ATTR(RemoteOwner), ad_get_string(job->ad, ATTR(User), ""));
    ad_set_string(slot, ATTR(RemoteUser), ad_get_string(job->ad, ATTR(User), ""));
    ad_set_string(slot, ATTR(AccountingGroup), sched_job_submitter(job->scheduled));
    return slot;
}

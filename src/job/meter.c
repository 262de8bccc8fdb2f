#include "job/meter.h"
#include "job/amend.h"
#include "job/attr.h"

#include <math.h>

void meter_begin_run(Ad *job, int64_t now)
{
    if (!ad_lookup(job, ATTR(JobStartDate))) {
        ad_set_int(job, ATTR(JobStartDate), now);
        ad_set_int(job, ATTR(FirstJobMatchDate), now);
    }
    ad_set_int(job, ATTR(JobCurrentStartDate), now);
    ad_set_real(job, ATTR(RemoteUserCpu), 0);
    ad_set_real(job, ATTR(RemoteSysCpu), 0);
    amend_unset(job, ATTR(JobCurrentStartExecutingDate));
}

void meter_step_time(Ad *job, int64_t seconds)
{
    const Name dates[] = {ATTR(JobCurrentStartDate),   ATTR(JobCurrentStartExecutingDate), ATTR(EnteredCurrentStatus),
                          ATTR(JobLastCheckpointTime), ATTR(LastSuspensionTime),           ATTR(JobStartDate)};

    for (size_t i = 0; i < G_N_ELEMENTS(dates); i++) {
        if (ad_get_int(job, dates[i], 0) > 0)
            amend_add_int(job, dates[i], seconds);
    }
}

static void raise_to(Ad *job, Name name, double amount)
{
    ad_set_real(job, name, fmax(amount, ad_get_real(job, name, 0)));
}

static bool read_memory(Ad *job, int64_t kib)
{
    static Expr *in_mib;
    int64_t before = ad_get_int(job, ATTR(ResidentSetSize), 0);

    if (kib <= before)
        return false;
    if (!in_mib)
        in_mib = expr_parse("((ResidentSetSize + 1023) / 1024)", SYNTAX_OLD, NULL);
    ad_set_int(job, ATTR(ResidentSetSize), kib);
    ad_set_int(job, ATTR(ImageSize), MAX(kib, ad_get_int(job, ATTR(ImageSize), 0)));
    ad_set(job, ATTR(MemoryUsage), expr_ref(in_mib));
    return kib - before > before / 10;
}

bool meter_read(Ad *job, const RunEnd *so_far)
{
    double seconds = so_far->time - ad_get_real(job, ATTR(JobCurrentStartExecutingDate), INFINITY);

    raise_to(job, ATTR(RemoteUserCpu), so_far->user_cpu);
    raise_to(job, ATTR(RemoteSysCpu), so_far->system_cpu);
    if (seconds >= 1 && so_far->user_cpu + so_far->system_cpu > 0)
        ad_set_real(job, ATTR(CpusUsage), (so_far->user_cpu + so_far->system_cpu) / seconds);
    if (so_far->resumed >= ad_get_real(job, ATTR(JobCurrentStartDate), 1)) /* else it was dated before a step */
        ad_set_int(job, ATTR(JobLastCheckpointTime), (int64_t)so_far->resumed);
    if (so_far->disk > ad_get_int(job, ATTR(DiskUsage), 0))
        ad_set_int(job, ATTR(DiskUsage), so_far->disk);
    return read_memory(job, so_far->peak_memory);
}

bool meter_suspend(Ad *job, int64_t now)
{
    if (ad_get_int(job, ATTR(LastSuspensionTime), 0) > 0)
        return false;
    ad_set_int(job, ATTR(LastSuspensionTime), now);
    amend_add_int(job, ATTR(TotalSuspensions), 1);
    return true;
}

bool meter_resume(Ad *job, int64_t now)
{
    int64_t since = ad_get_int(job, ATTR(LastSuspensionTime), 0);

    if (since <= 0)
        return false;
    amend_add_int(job, ATTR(CumulativeSuspensionTime), MAX(now - since, 0));
    ad_set_int(job, ATTR(LastSuspensionTime), 0);
    return true;
}

/* Returns the run's length. */
static double add_run_to_totals(Ad *job, int64_t now)
{
    double seconds = fmax(0, (double)now - ad_get_real(job, ATTR(JobCurrentStartDate), 0));

    meter_resume(job, now);
    amend_add_real(job, ATTR(RemoteWallClockTime), seconds);
    amend_add_real(job, ATTR(CumulativeSlotTime), seconds * ad_get_real(job, ATTR(CpusProvisioned), 1));
    amend_add_real(job, ATTR(CumulativeRemoteUserCpu), ad_get_real(job, ATTR(RemoteUserCpu), 0));
    amend_add_real(job, ATTR(CumulativeRemoteSysCpu), ad_get_real(job, ATTR(RemoteSysCpu), 0));
    return seconds;
}

void meter_end_run(Ad *job, const RunEnd *end, int64_t now)
{
    meter_read(job, end);
    ad_set_real(job, ATTR(LastRemoteWallClockTime), add_run_to_totals(job, now));
    if (end->bytes_in || end->bytes_out || ad_lookup(job, ATTR(LastRunBytesSent))) {
        ad_set_real(job, ATTR(LastRunBytesSent), (double)end->bytes_out);
        ad_set_real(job, ATTR(LastRunBytesRecvd), (double)end->bytes_in);
        amend_add_real(job, ATTR(BytesSent), (double)end->bytes_out);
        amend_add_real(job, ATTR(BytesRecvd), (double)end->bytes_in);
    }
}

Ad *meter_as_of(const Ad *job, int64_t now)
{
    if (!ad_get_int(job, ATTR(KunturRunId), 0))
        return ad_ref(job);

    Ad *current = ad_new(job);
    add_run_to_totals(current, now);
    ad_remove(current, ATTR(LastSuspensionTime));
    return current;
}

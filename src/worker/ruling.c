#include "worker/ruling.h"
#include "job/attr.h"
#include "job/secrets.h"
#include "job/state.h"
#include "worker/program.h"

#include <math.h>

static Ad *with_figures(const Ad *parent, const Conduct *conduct)
{
    const RunEnd *use = &conduct->use;
    Ad *ad = ad_new(parent);

    ad_set_int(ad, ATTR(MemoryUsage), (use->peak_memory + 1023) / 1024);
    ad_set_int(ad, ATTR(ResidentSetSize), use->peak_memory);
    ad_set_int(ad, ATTR(ImageSize), use->peak_memory);
    ad_set_real(ad, ATTR(RemoteUserCpu), use->user_cpu);
    ad_set_real(ad, ATTR(RemoteSysCpu), use->system_cpu);
    ad_set_real(ad, ATTR(CpusUsage), (use->user_cpu + use->system_cpu) / fmax(conduct->run_time, 1));
    if (use->disk > 0)
        ad_set_int(ad, ATTR(DiskUsage), use->disk);
    ad_set_string(ad, name_intern("JobState"), conduct->frozen ? "Suspended" : "Running");
    return ad;
}

static void hold(Ruling *ruling, const Terms *terms, const Ad *job, const Ad *slot)
{
    g_autoptr(Ad) masked = secrets_mask(job);
    g_auto(Value) reason = terms->hold_reason ? expr_eval(terms->hold_reason, slot, masked, NULL) : UNDEFINED_VALUE;
    g_auto(Value) subcode = terms->hold_subcode ? expr_eval(terms->hold_subcode, slot, job, NULL) : UNDEFINED_VALUE;
    bool has_reason = reason.type == VALUE_STRING && *reason.string;
    int64_t number;

    ruling->outcome = RUN_FAILED;
    ruling->subcode = value_to_int(&subcode, &number) ? (int)CLAMP(number, INT_MIN, INT_MAX) : 0;
    ruling->message = g_strdup(has_reason ? reason.string : "The machine's WANT_HOLD expression became true");
}

/* As in HTCondor, WANT_HOLD says what becomes of a job that PREEMPT stops. Only without PREEMPT does it act alone. */
static void decide(Ruling *ruling, const Terms *terms, const Ad *job, const Ad *slot, double run_time)
{
    if (terms->preempt) {
        ruling->retiring = ruling->retiring || expr_holds(terms->preempt, slot, job, NULL);
        if (!ruling->retiring || run_time < program_retirement_time(job, slot))
            return;
    }
    if (terms->want_hold && expr_holds(terms->want_hold, slot, job, NULL)) {
        hold(ruling, terms, job, slot);
    } else if (terms->preempt) {
        ruling->outcome = RUN_EVICTED;
        ruling->message = g_strdup("The machine's PREEMPT expression became true");
    }
}

void ruling_review(Ruling *ruling, const Terms *terms, const Ad *job, const Ad *slot, const Conduct *conduct)
{
    if ((!terms->preempt && !terms->want_hold) || job_is_local(job))
        return;
    g_autoptr(Ad) job_now = with_figures(job, conduct);
    g_autoptr(Ad) slot_now = with_figures(slot, conduct);
    ad_set_int(slot_now, name_intern("JobStart"), (int64_t)conduct->started);
    ad_set_int(slot_now, name_intern("TotalJobRunTime"), (int64_t)conduct->run_time);
    ad_set_string(slot_now, ATTR(Activity), conduct->frozen ? "Suspended" : "Busy");
    decide(ruling, terms, job_now, slot_now, conduct->run_time);
}

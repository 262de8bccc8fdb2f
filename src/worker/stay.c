#include "worker/stay.h"
#include "base/clock.h"
#include "job/attr.h"
#include "job/checkpoint.h"
#include "worker/inventory.h"

#include <math.h>

Stay *stay_new(int64_t run, const Ad *job, const Ad *share, const Ad *machine, const char *scratch_root)
{
    Stay *stay = g_new(Stay, 1);

    *stay = (Stay){
        .job = ad_ref(job),
        .slot = inventory_slot(machine, share),
        .scratch = g_strdup_printf("%s/dir_%" G_GINT64_FORMAT, scratch_root, run),
        .files_by = INFINITY,
    };
    if (sandbox_is_wanted(job, stay->slot))
        stay->sandbox = sandbox_new(job, stay->slot, run, stay->scratch);
    stay->shares_scratch = stay->sandbox || job_checkpoints_itself(job);
    return stay;
}

bool stay_give_to_owner(Stay *stay, GError **error)
{
    stay->login = login_find(ad_get_string(stay->job, ATTR(Owner), ""), error);
    if (stay->sandbox)
        sandbox_act_as(stay->sandbox, stay->login);
    return stay->login != NULL;
}

void stay_free(Stay *stay)
{
    login_unref(stay->login);
    ad_unref(stay->job);
    ad_unref(stay->slot);
    g_free(stay->scratch);
    g_free(stay->ruling.message);
    g_free(stay);
}

const SandboxPlan *stay_plan(const Stay *stay)
{
    return stay->sandbox ? sandbox_plan(stay->sandbox) : NULL;
}

Program *stay_program(const Stay *stay, const Terms *terms, GError **error)
{
    Venue venue = {stay->scratch, stay_plan(stay), terms->environment, stay->resumes, stay->login};
    Program *program = program_for_job(stay->job, stay->slot, &venue, error);

    if (program)
        program->options.shares_scratch = stay->shares_scratch;
    return program;
}

void stay_begin(Stay *stay)
{
    stay->started = clock_wall();
    stay->running_since = clock_boot();
    if (stay->frozen_since)
        stay->frozen_since = stay->running_since;
}

void stay_step_time(Stay *stay, double seconds)
{
    double *dates[] = {&stay->started, &stay->total.time, &stay->total.resumed, &stay->reported.resumed};

    for (size_t i = 0; i < G_N_ELEMENTS(dates); i++)
        *dates[i] += *dates[i] > 0 ? seconds : 0;
}

void stay_freeze(Stay *stay, bool frozen)
{
    double now = clock_boot();

    if (stay->frozen_since)
        stay->running_since += now - stay->frozen_since;
    stay->frozen_since = frozen ? now : 0;
}

StopPlan stay_stop(Stay *stay, JobAction action, double grace)
{
    StopPlan plan = program_stop_plan(stay->job, stay->slot, action);

    plan.grace = fmin(plan.grace, grace);
    stay->stopped = true;
    stay->files_by = fmin(stay->files_by, clock_boot() + (action == ACTION_REMOVE ? 0 : plan.grace));
    return plan;
}

RunEnd stay_sum(const Stay *stay, const RunEnd *latest)
{
    const RunEnd *total = &stay->total;
    const RunEnd *reported = &stay->reported;
    RunEnd sum = *latest;

    sum.user_cpu = fmax(total->user_cpu + latest->user_cpu, reported->user_cpu);
    sum.system_cpu = fmax(total->system_cpu + latest->system_cpu, reported->system_cpu);
    sum.peak_memory = MAX(MAX(total->peak_memory, latest->peak_memory), reported->peak_memory);
    sum.disk = MAX(latest->disk, reported->disk);
    sum.bytes_in = total->bytes_in;
    sum.bytes_out = total->bytes_out;
    sum.resumed = total->resumed;
    if (!latest->program_outcome) {
        sum.program_outcome = total->program_outcome;
        sum.program_code = total->program_code;
    }
    return sum;
}

bool stay_measure(Stay *stay, const RunEnd *sample)
{
    RunEnd before = stay->reported;
    RunEnd now = stay_sum(stay, sample);
    bool was_behind = stay->server_is_behind;

    stay->reported = now;
    stay->server_is_behind = false;
    return was_behind || now.user_cpu > before.user_cpu || now.system_cpu > before.system_cpu ||
           now.peak_memory > before.peak_memory || now.disk > before.disk || now.bytes_out > before.bytes_out;
}

bool stay_review(Stay *stay, const Terms *terms)
{
    double run_time = (stay->frozen_since ? stay->frozen_since : clock_boot()) - stay->running_since;

    if (stay->stopped)
        return false;
    ad_set_parent(stay->slot, terms->machine); /* a reconfig may have changed the retirement time */
    ruling_review(&stay->ruling, terms, stay->job, stay->slot,
                  &(Conduct){stay->reported, stay->started, run_time, .frozen = stay->frozen_since > 0});
    return stay->ruling.outcome;
}

RunEnd stay_eviction(const Stay *stay, const char *cause)
{
    const Ruling *ruling = &stay->ruling;
    RunEnd end = {RUN_EVICTED, .message = ruling->outcome ? ruling->message : cause, .time = clock_wall()};

    if (ruling->outcome == RUN_FAILED) {
        end.outcome = RUN_FAILED;
        end.reason = REASON_MACHINE_POLICY;
        end.code = ruling->subcode;
    } else if (ruling->outcome) {
        end.reason = REASON_MACHINE_PREEMPT;
    }
    return stay_sum(stay, &end);
}

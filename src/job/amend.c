#include "job/amend.h"
#include "classad/eval.h"

void amend_add_int(Ad *job, Name name, int64_t amount)
{
    int64_t sum;

    if (!__builtin_add_overflow(ad_get_int(job, name, 0), amount, &sum))
        ad_set_int(job, name, sum);
}

void amend_add_real(Ad *job, Name name, double amount)
{
    ad_set_real(job, name, ad_get_real(job, name, 0) + amount);
}

static const char *reason_name(ReasonCode reason)
{
    static const struct {
        ReasonCode reason;
        const char *name;
    } names[] = {
        {REASON_USER_REQUEST, "UserRequest"},
        {REASON_JOB_POLICY, "JobPolicy"},
        {REASON_POLICY_UNDEFINED, "JobPolicyUndefined"},
        {REASON_CANNOT_EXECUTE, "FailedToCreateProcess"},
        {REASON_CANNOT_OPEN_OUTPUT, "UnableToOpenOutput"},
        {REASON_CANNOT_OPEN_INPUT, "UnableToOpenInput"},
        {REASON_OUTPUT_TRANSFER, "TransferOutputError"},
        {REASON_INPUT_TRANSFER, "TransferInputError"},
        {REASON_BAD_IWD, "IwdError"},
        {REASON_SUBMITTED_ON_HOLD, "SubmittedOnHold"},
        {REASON_MISSED_DEFERRAL, "MissedDeferredExecutionTime"},
        {REASON_MACHINE_POLICY, "StartdHeldJob"},
        {REASON_SYSTEM_POLICY, "SystemPolicy"},
        {REASON_INPUT_TOO_LARGE, "MaxTransferInputSizeExceeded"},
        {REASON_OUTPUT_TOO_LARGE, "MaxTransferOutputSizeExceeded"},
        {REASON_OUT_OF_RESOURCES, "JobOutOfResources"},
        {REASON_CONTAINER_FAILED, "InvalidDockerImage"},
        {REASON_CANNOT_CHECKPOINT, "FailedToCheckpoint"},
        {REASON_JOB_DURATION, "JobDurationExceeded"},
        {REASON_EXECUTE_DURATION, "JobExecuteExceeded"},
        {REASON_POLICY_VACATE, "VacateBase"},
        {REASON_MACHINE_PREEMPT, "ClaimDeactivated"},
        {REASON_USER_VACATE, "ScheddVacate"},
        {REASON_JOB_REMOVED, "JobRemoved"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (names[i].reason == reason)
            return names[i].name;
    }
    return "Unspecified";
}

void amend_count(Ad *job, Name total, Name by_reason, ReasonCode reason)
{
    g_auto(Value) before = ad_eval(job, by_reason);
    g_autoptr(Ad) counts = before.type == VALUE_AD ? ad_flatten(before.ad) : ad_new(NULL);

    amend_add_int(counts, name_intern(reason_name(reason)), 1);
    ad_set(job, by_reason, expr_new_value(&(Value){.type = VALUE_AD, .ad = counts}));
    amend_add_int(job, total, 1);
}

void amend_unset(Ad *job, Name name)
{
    ad_remove(job, name);
    if (ad_lookup(job, name))
        ad_set(job, name, expr_new_value(&UNDEFINED_VALUE));
}

void amend_move(Ad *job, Name from, Name to)
{
    const Expr *expr = ad_lookup(job, from);

    if (expr)
        ad_set(job, to, expr_ref(expr));
    amend_unset(job, from);
}

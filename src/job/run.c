#include "job/run.h"

void run_end_write(const RunEnd *end, Ad *ad)
{
    ad_set_int(ad, name_intern("Outcome"), end->outcome);
    ad_set_int(ad, name_intern("Code"), end->code);
    ad_set_bool(ad, name_intern("CoreDumped"), end->core_dumped);
    ad_set_int(ad, name_intern("Reason"), end->reason);
    if (end->message)
        ad_set_string(ad, name_intern("Message"), end->message);
    ad_set_real(ad, name_intern("Time"), end->time);
    ad_set_real(ad, name_intern("UserCpu"), end->user_cpu);
    ad_set_real(ad, name_intern("SystemCpu"), end->system_cpu);
    ad_set_int(ad, name_intern("PeakMemory"), end->peak_memory);
    ad_set_int(ad, name_intern("Disk"), end->disk);
    ad_set_int(ad, name_intern("BytesIn"), end->bytes_in);
    ad_set_int(ad, name_intern("BytesOut"), end->bytes_out);
    ad_set_real(ad, name_intern("Resumed"), end->resumed);
    ad_set_int(ad, name_intern("ProgramOutcome"), end->program_outcome);
    ad_set_int(ad, name_intern("ProgramCode"), end->program_code);
}

RunEnd run_end_read(const Ad *ad)
{
    int64_t outcome = ad_get_int(ad, name_intern("Outcome"), 0);

    return (RunEnd){
        .outcome = outcome >= RUN_EXITED && outcome <= RUN_EVICTED ? outcome : RUN_EVICTED,
        .code = (int)ad_get_int(ad, name_intern("Code"), 0),
        .core_dumped = ad_get_bool(ad, name_intern("CoreDumped"), false),
        .reason = ad_get_int(ad, name_intern("Reason"), REASON_UNSPECIFIED),
        .message = ad_get_string(ad, name_intern("Message"), NULL),
        .time = ad_get_real(ad, name_intern("Time"), 0),
        .user_cpu = ad_get_real(ad, name_intern("UserCpu"), 0),
        .system_cpu = ad_get_real(ad, name_intern("SystemCpu"), 0),
        .peak_memory = ad_get_int(ad, name_intern("PeakMemory"), 0),
        .disk = ad_get_int(ad, name_intern("Disk"), 0),
        .bytes_in = ad_get_int(ad, name_intern("BytesIn"), 0),
        .bytes_out = ad_get_int(ad, name_intern("BytesOut"), 0),
        .resumed = ad_get_real(ad, name_intern("Resumed"), 0),
        .program_outcome = ad_get_int(ad, name_intern("ProgramOutcome"), 0),
        .program_code = (int)ad_get_int(ad, name_intern("ProgramCode"), 0),
    };
}

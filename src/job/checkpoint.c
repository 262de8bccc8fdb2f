#include "job/checkpoint.h"
#include "classad/eval.h"
#include "job/attr.h"

bool job_checkpoints_itself(const Ad *job)
{
    return ad_lookup(job, ATTR(SuccessCheckpointExitCode)) ||
           ad_get_bool(job, name_intern("SuccessCheckpointExitBySignal"), false);
}

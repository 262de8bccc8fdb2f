/* kuntur hold: keeps jobs from running. */
#include "cli/action.h"

static const Flag flags[] = {
    ACTION_REASON_FLAG,
    {ACTION_FLAG_SUBCODE, "s|ubcode", "NUMBER", "the job's HoldReasonSubCode"},
    {0},
};

static int run(Args *args, GError **error)
{
    static const Action hold = {
        .action = ACTION_HOLD,
        .verb = "hold",
        .done = "held",
        .refused = "already held",
    };

    return action_run(&hold, args, error);
}

const Command cmd_hold = {
    .name = "hold",
    .usage = ACTION_USAGE,
    .summary = "Put jobs on hold until they are released",
    .examples = "kuntur hold -reason 'waiting for data' 12",
    .details =
        "A running job is stopped, and starts over when it is released. The exit status is 1 if no job was held.",
    .flags = {action_flags, flags, this_pool_flags},
    .run = run,
};

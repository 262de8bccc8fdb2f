/* kuntur release: lets held jobs run again. */
#include "cli/action.h"

static const Flag flags[] = {
    ACTION_REASON_FLAG,
    {0},
};

static int run(Args *args, GError **error)
{
    static const Action release = {
        .action = ACTION_RELEASE,
        .verb = "release",
        .done = "released",
        .refused = "not held to be released",
    };

    return action_run(&release, args, error);
}

const Command cmd_release = {
    .name = "release",
    .usage = ACTION_USAGE,
    .summary = "Let jobs that are on hold run again",
    .examples = "kuntur release 12\n"
                "kuntur release -constraint 'HoldReasonCode == 7'",
    .details = "`kuntur q -hold` says why each is held. The exit status is 1 if no job was released.",
    .flags = {action_flags, flags, this_pool_flags},
    .run = run,
};

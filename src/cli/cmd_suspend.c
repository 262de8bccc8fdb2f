/* kuntur suspend: freezes running jobs. */
#include "cli/action.h"

static int run(Args *args, GError **error)
{
    static const Action suspension = {
        .action = ACTION_SUSPEND,
        .verb = "suspend",
        .done = "suspended",
        .refused = "not running to be suspended",
    };

    return action_run(&suspension, args, error);
}

const Command cmd_suspend = {
    .name = "suspend",
    .usage = ACTION_USAGE,
    .summary = "Freeze running jobs until they are continued",
    .examples = "kuntur suspend 12.0",
    .details =
        "A suspended job keeps its cores and memory, and is charged for them. The exit status is 1 if no job was\n"
        "suspended.",
    .flags = {action_flags, this_pool_flags},
    .run = run,
};

/* kuntur continue: lets suspended jobs go on. */
#include "cli/action.h"

static int run(Args *args, GError **error)
{
    static const Action continuation = {
        .action = ACTION_CONTINUE,
        .verb = "continue",
        .done = "continued",
        .refused = "not running to be continued",
    };

    return action_run(&continuation, args, error);
}

const Command cmd_continue = {
    .name = "continue",
    .usage = ACTION_USAGE,
    .summary = "Let suspended jobs go on from where they were",
    .examples = "kuntur continue 12.0",
    .details = "The exit status is 1 if no job was continued.",
    .flags = {action_flags, this_pool_flags},
    .run = run,
};

/* kuntur rm: takes jobs out of the queue. */
#include "cli/action.h"

static const Flag flags[] = {
    ACTION_REASON_FLAG,
    {ACTION_FLAG_HELD, "held", NULL, "only jobs that are on hold"},
    {ACTION_FLAG_FORCE, "f|orcex", NULL, "take jobs that are already removed out of the queue, whatever keeps them"},
    {0},
};

static int run(Args *args, GError **error)
{
    static const Action forced = {
        .action = ACTION_FORCE_REMOVE,
        .verb = "remove",
        .done = "removed locally (remote state unknown)",
        .refused = "not in `X' state to be forcibly removed",
    };
    static const Action removal = {
        .action = ACTION_REMOVE,
        .verb = "remove",
        .done = "marked for removal",
        .refused = "already marked for removal",
        .forced = &forced,
    };

    return action_run(&removal, args, error);
}

const Command cmd_rm = {
    .name = "rm",
    .usage = ACTION_USAGE,
    .summary = "Remove jobs from the queue",
    .examples = "kuntur rm 12 13.4  # a cluster, and one job\n"
                "kuntur rm -all\n"
                "kuntur rm -constraint 'NumJobStarts > 5'",
    .details = "A running job is stopped first. The exit status is 1 if no job was removed.",
    .flags = {action_flags, flags, this_pool_flags},
    .run = run,
};

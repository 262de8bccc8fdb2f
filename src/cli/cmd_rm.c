/* kuntur rm: takes jobs out of the queue. */
#include "cli/action.h"

static const Flag flags[] = {
    {ACTION_FLAG_HELD, "held", NULL, "only jobs that are on hold"},
    {0},
};

static int run(Args *args, GError **error)
{
    static const Action removal = {
        .action = ACTION_REMOVE,
        .verb = "remove",
        .done = "marked for removal",
        .refused = "already marked for removal",
    };

    return action_run(&removal, args, error);
}

const Command cmd_rm = {
    .name = "rm",
    .usage = ACTION_USAGE,
    .summary = "Remove jobs from the queue.",
    .details = "A running job is stopped first. The exit status is 1 if no job was removed.\n\n"
               "  kuntur rm 12 13.4\n"
               "  kuntur rm -constraint 'NumJobStarts > 5'",
    .flags = {action_flags, flags},
    .run = run,
};

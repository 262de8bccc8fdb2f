/* kuntur vacate_job: takes jobs off their machines. */
#include "cli/action.h"

static const Flag flags[] = {
    {ACTION_FLAG_FORCE, "f|ast", NULL, "kill them, with no time to exit"},
    {0},
};

static int run(Args *args, GError **error)
{
    static const Action fast = {
        .action = ACTION_VACATE_FAST,
        .verb = "fast-vacate",
        .done = "fast-vacated",
        .refused = "not running to be fast-vacated",
    };
    static const Action eviction = {
        .action = ACTION_VACATE,
        .verb = "vacate",
        .done = "vacated",
        .refused = "not running to be vacated",
        .forced = &fast,
    };

    return action_run(&eviction, args, error);
}

const Command cmd_vacate_job = {
    .name = "vacate_job",
    .usage = ACTION_USAGE,
    .summary = "Stop running jobs, which then wait to start again",
    .examples = "kuntur vacate_job 12.0\n"
                "kuntur vacate_job -fast 12  # with no time to exit",
    .details = "A job gets its kill signal and its vacate time to exit. The exit status is 1 if no job was vacated.",
    .flags = {action_flags, flags, this_pool_flags},
    .run = run,
};

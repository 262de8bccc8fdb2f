/* kuntur why: what keeps jobs from running. */
#include "cli/args.h"
#include "cli/batches.h"
#include "cli/explain.h"
#include "wire/dial.h"

enum { FLAG_JSON = 1, FLAG_ALL_USERS, FLAG_CONSTRAINT };

static const Flag flags[] = {
    {FLAG_JSON, "j|son", NULL, "a list with the JobId, Reason, Message, EstimatedStart and EstimateBasis of each job"},
    {FLAG_ALL_USERS, "a|llusers", NULL, "everyone's waiting jobs"},
    {FLAG_CONSTRAINT, "c|onstraint", "EXPR", "only jobs for which the expression is true; may be repeated"},
    {0},
};

static int run(Args *args, GError **error)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);
    bool as_json = false;
    bool all_users = false;
    bool unknown = false;

    for (Arg arg; args_next(args, &arg);) {
        as_json |= arg.id == FLAG_JSON;
        all_users |= arg.id == FLAG_ALL_USERS;
        if (arg.id == ARG_WORD)
            filter_add_word(filter, arg.text);
        if (arg.id == FLAG_CONSTRAINT && !filter_add_constraint(filter, arg.values[0], error))
            return EXIT_FAILURE;
    }
    if (filter_has_words(filter))
        filter_allow_batches(filter, all_users ? NULL : dial_user());
    else if (!all_users)
        filter_add_name(filter, dial_user());
    g_autoptr(Client) client = client_connect(error);
    if (!client || !batches_include_nodes(client, filter->ids, error))
        return EXIT_FAILURE;

    ExplainForm form = as_json ? EXPLAIN_AS_JSON : EXPLAIN_WITH_ESTIMATES;
    return explain_jobs(client, filter, form, &unknown, error) && !unknown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command cmd_why = {
    .name = "why",
    .usage = "[FLAGS] [CLUSTER[.PROC] | OWNER | BATCH]...",
    .summary = "Say why jobs are not running, and when they should start",
    .examples = "kuntur why  # your waiting jobs, summed up by reason\n"
                "kuntur why 12.0\n"
                "kuntur why -constraint 'AcctGroupUser == \"ann\"'",
    .details =
        "The reason is the scheduler's own check, made now. The start is an estimate, and says what it rests on.\n\n"
        "The exit status is 1 if an id is neither in the queue nor in the history.",
    .flags = {flags},
    .run = run,
};

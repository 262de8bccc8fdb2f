/* kuntur watch: live progress bars for batches and DAGs. */
#include "classad/print.h"
#include "cli/args.h"
#include "cli/exit_rule.h"
#include "cli/filter.h"
#include "cli/progress_loop.h"
#include "wire/dial.h"

#include <math.h>

enum { FLAG_ALL = 1, FLAG_BATCHES, FLAG_USERS, FLAG_CLUSTERS, FLAG_ONCE, FLAG_FOLLOW, FLAG_EXIT, FLAG_JSON };

static const Flag flags[] = {
    {FLAG_ALL, "a|llusers", NULL, "everybody's jobs, not only yours"},
    {FLAG_BATCHES, "b|atches", "NAME...", "only the batches of these names"},
    {FLAG_USERS, "u|sers", "USER...", "these users' jobs"},
    {FLAG_CLUSTERS, "c|lusters", "CLUSTER...", "these clusters"},
    {FLAG_ONCE, "o|nce", NULL, "show the present state and exit"},
    {FLAG_FOLLOW, "f|ollow", NULL, "stay for new jobs when all have ended"},
    {FLAG_EXIT, "e|xit", "RULE", "exit as soon as a rule such as any,held,1 holds"},
    {FLAG_JSON, "j|son", NULL, "print a line of JSON whenever a batch changes"},
    {0},
};

typedef struct {
    Filter *filter;
    GString *batches; /* quoted, with commas between */
    GArray *rules;
    bool of_all_users, once, follows, json;
    bool found_none;
} Options;

static bool take_value(Options *options, int flag, const char *value, GError **error)
{
    g_autoptr(Expr) name = expr_new_string(value);

    if (flag == FLAG_USERS) {
        filter_add_name(options->filter, value);
    } else if (flag == FLAG_BATCHES) {
        g_string_append(options->batches, options->batches->len ? "," : "");
        expr_print(options->batches, name, SYNTAX_NEW);
    } else if (flag == FLAG_EXIT) {
        return exit_rules_add(options->rules, value, error);
    } else if (job_id_parse(value, &(JobId){0})) {
        filter_add_word(options->filter, value);
    } else {
        return fail(error, "\"%s\" is not a cluster; write its number", value);
    }
    return true;
}

static bool read_options(Options *options, Args *args, GError **error)
{
    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == ARG_WORD)
            filter_add_word(options->filter, arg.text);
        options->of_all_users |= arg.id == FLAG_ALL;
        options->once |= arg.id == FLAG_ONCE;
        options->follows |= arg.id == FLAG_FOLLOW;
        options->json |= arg.id == FLAG_JSON;
        for (int i = 0; i < arg.count; i++) {
            if (!take_value(options, arg.id, arg.values[i], error))
                return false;
        }
    }
    if (options->once && options->follows)
        return fail(error, "give -once or -follow, not both");
    if (options->batches->len && options->filter->ids->len)
        return fail(error, "give jobs or -batches, not both");
    if (options->batches->len)
        filter_require(options->filter, "member(JobBatchName, {%s})", options->batches->str);
    if (filter_has_words(options->filter))
        filter_allow_batches(options->filter, options->of_all_users ? NULL : dial_user());
    else if (!options->of_all_users)
        filter_add_name(options->filter, dial_user());
    return true;
}

static const ExitRule *find_rule(const GArray *rules, Board *board)
{
    JobBar total = board_total(board_rows(board));
    const int64_t counts[STANDINGS] = {
        [STANDING_ACTIVE] = count_under_way(total.counts),
        [STANDING_DONE] = total.counts[PHASE_SUCCEEDED] + total.counts[PHASE_FAILED],
        [STANDING_IDLE] = total.counts[PHASE_WAITING],
        [STANDING_HELD] = total.counts[PHASE_HELD],
    };

    return count_all(total.counts) ? exit_rules_find(rules, counts, count_all(total.counts)) : NULL;
}

static int judge(Board *board, void *data)
{
    Options *options = data;
    const int64_t *counts = feed_roster(board_feed(board))->counts;
    const ExitRule *rule = options->rules->len ? find_rule(options->rules, board) : NULL;

    if (rule)
        return rule->status;
    if (!options->once && (options->follows || count_under_way(counts)))
        return PROGRESS_GOES_ON;
    options->found_none = !count_all(counts);
    return EXIT_SUCCESS;
}

static int run(Args *args, GError **error)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);
    g_autoptr(GString) batches = g_string_new(NULL);
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(ExitRule));
    Options options = {.filter = filter, .batches = batches, .rules = rules};
    ProgressLoop loop = {.timeout = INFINITY, .judge = judge, .data = &options};

    if (!read_options(&options, args, error) || !filter_selection(filter, &loop.selection, error))
        return EXIT_FAILURE;
    loop.form = options.json ? VIEW_JSON : VIEW_BARS;
    loop.tells_trouble = !options.json;

    int status = progress_loop_run(&loop, error);
    if (options.found_none && !options.json)
        puts("No such jobs are in the queue; -follow waits for some.");
    return status;
}

const Command cmd_watch = {
    .name = "watch",
    .usage = "[FLAGS] [CLUSTER[.PROC] | OWNER | BATCH]...",
    .summary = "Show live progress bars for batches and DAGs",
    .examples = "kuntur watch  # your jobs, until all have ended\n"
                "kuntur watch 12 15  # two clusters or DAGs\n"
                "kuntur watch sweep  # a batch of yours\n"
                "kuntur watch -allusers -follow\n"
                "kuntur watch -once -json",
    .details = "Each batch or DAG has a bar of the jobs that are done (#), failed or removed (X), running (=),\n"
               "waiting (.) and held (!). Through a pipe, it prints a line for each change.\n\n"
               "The exit status is 0 however the jobs end, unless an -exit rule gives another; `kuntur wait` is\n"
               "the one to use in scripts. Ctrl-C leaves the jobs alone.",
    .flags = {flags},
    .run = run,
};

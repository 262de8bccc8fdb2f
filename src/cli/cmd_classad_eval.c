/* classad_eval: tries out expressions. Its arguments take effect from left to right. */
#include "classad/eval.h"
#include "classad/parse.h"
#include "classad/print.h"
#include "cli/args.h"
#include "config/text.h"

#include <stdio.h>

enum { FLAG_MY_FILE = 1, FLAG_TARGET_FILE, FLAG_QUIET };

static const Flag flags[] = {
    {FLAG_MY_FILE, "my-file", "FILE", "start from the first ad in this file"},
    {FLAG_MY_FILE, "file", "FILE", NULL},
    {FLAG_TARGET_FILE, "target-file", "FILE", "use the first ad in this file as TARGET"},
    {FLAG_QUIET, "quiet", NULL, "from here on, print values without the ads"},
    {0},
};

typedef struct {
    Ad *my;
    Ad *target;
    bool quiet;
} Workbench;

static void workbench_clear(Workbench *bench)
{
    ad_unref(bench->my);
    ad_unref(bench->target);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Workbench, workbench_clear)

static bool load(Ad **ad, const char *path, GError **error)
{
    g_autofree char *text = text_from_file(path, error);

    if (!text)
        return false;
    ad_unref(*ad);
    *ad = ad_parse_first(text, path, error);
    return *ad != NULL;
}

static void print_line(const char *label, const Value *value)
{
    g_autoptr(GString) line = g_string_new(label);

    value_print(line, value, SYNTAX_NEW);
    puts(line->str);
}

/* Reads `[ a = 1; b = 2 ]`, with or without the brackets. */
static Ad *parse_assignments(const char *word)
{
    g_autofree char *bracketed = g_strconcat("[", word, "\n]", NULL);
    Ad *ad = ad_parse(word, NULL);

    return ad ? ad : ad_parse(bracketed, NULL);
}

static bool take_word(Workbench *bench, const char *word, GError **error)
{
    g_autoptr(Ad) assignments = parse_assignments(word);

    if (assignments) {
        ad_update(bench->my, assignments);
        return true;
    }
    g_autoptr(Expr) expr = expr_parse(word, SYNTAX_NEW, error);
    if (!expr) {
        g_prefix_error(error, "'%.60s' is neither an expression nor an assignment: ", word);
        return false;
    }
    Cost cost;
    g_auto(Value) value = expr_eval_costed(expr, bench->my, bench->target, &cost);
    if (cost.limit)
        fprintf(stderr, "classad_eval: the expression %s\n", cost.limit);
    if (!bench->quiet)
        print_line("", &(Value){.type = VALUE_AD, .ad = bench->my});
    print_line("", &value);
    return true;
}

static bool take_argument(Workbench *bench, const Arg *arg, GError **error)
{
    if (arg->id == ARG_WORD)
        return take_word(bench, arg->text, error);
    if (arg->id != FLAG_QUIET)
        return load(arg->id == FLAG_MY_FILE ? &bench->my : &bench->target, arg->values[0], error);
    bench->quiet = true;
    return true;
}

static int run(Args *args, GError **error)
{
    g_auto(Workbench) bench = {.my = ad_new(NULL)};

    for (Arg arg; args_next(args, &arg);) {
        if (!take_argument(&bench, &arg, error))
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

const Command cmd_classad_eval = {
    .name = "classad_eval",
    .usage = "[FLAGS] EXPRESSION|ASSIGNMENT|AD...",
    .summary = "Evaluate ClassAd expressions",
    .examples = "kuntur classad_eval 'Memory = 4096' 'Memory / 2 > 1024'\n"
                "kuntur classad_eval -quiet -my-file job.ad -target-file slot.ad MY.Requirements",
    .details = "Arguments take effect from left to right. An assignment or an [ ad ] adds to MY; an expression is\n"
               "evaluated and printed. A file holds [ ads ] or the Name = value lines that -long prints.",
    .flags = {flags},
    .takes_dashed_words = true,
    .run = run,
};

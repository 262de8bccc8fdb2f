/* condor_dag_checker: lists the mistakes in DAG files, or their sizes, and submits nothing. */
#include "cli/args.h"
#include "dag/manager.h"
#include "dag/survey.h"

#include <jansson.h>
#include <stdio.h>

enum { EXIT_CANNOT_CHECK = 2 };

enum {
    FLAG_ANY_NAME = 1,
    FLAG_ALL_FILES,
    FLAG_DESCRIPTIONS,
    FLAG_SCRIPTS,
    FLAG_SUBDAGS,
    FLAG_STRICT,
    FLAG_JSON,
    FLAG_STATISTICS,
    FLAG_JOINS,
    FLAG_NO_JOINS,
    FLAG_USE_DAG_DIR,
    FLAG_COUNT,
};

static const Flag flags[] = {
    {FLAG_ALL_FILES, "checke|xternalfiles", NULL, "make the next three checks"},
    {FLAG_DESCRIPTIONS, "checkj|dl", NULL, "read each node's submit description, as condor_submit -dry-run would"},
    {FLAG_SCRIPTS, "checksc|ripts", NULL, "see that each script can be run"},
    {FLAG_SUBDAGS, "checksu|bdags", NULL, "check each SUBDAG"},
    {FLAG_STRICT, "str|ict", NULL, "in those checks, count a missing submit file or SUBDAG as a mistake"},
    {FLAG_STATISTICS, "sta|tistics", NULL, "print each DAG's size and shape instead"},
    {FLAG_JSON, "js|on", NULL, "print both, as JSON"},
    {FLAG_JOINS, "jo|innodes", NULL, "count m parents of n children as a node and m + n arcs; this is the default"},
    {FLAG_NO_JOINS, "noj|oinnodes", NULL, "count them as m times n arcs"},
    {FLAG_ANY_NAME, "a|llowillegalchars", NULL, "let a node's name hold a +"},
    {FLAG_USE_DAG_DIR, "u|sedagdir", NULL, "read each DAG file in its own folder"},
    {0},
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static void put_text(json_t *object, const char *key, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    if (valid)
        json_object_set_new(object, key, json_string(valid));
}

/* As in HTCondor, a count of nothing is left out. */
static void put_count(json_t *object, const char *key, uint64_t count)
{
    if (count)
        json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *describe_shape(const Dag *dag, bool joins)
{
    DagShape shape = dag_shape(dag, joins);
    g_autoptr(GArray) widths = shape.widths;
    json_t *facts = json_object(), *list = json_array();
    unsigned widest = 0;

    for (guint depth = 0; depth < widths->len; depth++) {
        widest = MAX(widest, g_array_index(widths, unsigned, depth));
        json_array_append_new(list, json_integer(g_array_index(widths, unsigned, depth)));
    }
    put_text(facts, "FinalNode", dag->final ? dag->final->name : NULL);
    put_count(facts, "GraphHeight", widths->len);
    put_count(facts, "GraphWidth", widest);
    put_count(facts, "NumArcs", shape.arcs);
    put_count(facts, "NumJoinNodes", shape.joins);
    put_count(facts, "NumNodes", shape.kinds[DAG_NODE_JOB]);
    put_count(facts, "NumServiceNodes", shape.kinds[DAG_NODE_SERVICE]);
    put_count(facts, "NumSplices", dag->splice_count);
    put_count(facts, "NumSubDAGs", shape.kinds[DAG_NODE_SUBDAG]);
    put_text(facts, "ProvisionerNode", dag->provisioner ? dag->provisioner->name : NULL);
    put_count(facts, "TotalNodes", dag->nodes->len + shape.joins);
    json_object_set_new(facts, "WidthByDepth", list);
    return facts;
}

static void put_mistakes(json_t *facts, const Dag *dag, const char *file)
{
    g_autoptr(json_t) list = json_array();

    for (guint index = 0; index < dag->mistakes->len; index++) {
        const DagMistake *mistake = dag->mistakes->pdata[index];
        json_t *entry = json_object();
        put_text(entry, "Reason", mistake->reason);
        put_text(entry, "DagCommand", mistake->keyword);
        put_text(entry, "SourceFile", mistake->origin.file ? mistake->origin.file : file);
        json_object_set_new(entry, "SourceLine", json_integer(mistake->origin.line));
        json_array_append_new(list, entry);
    }
    put_text(facts, "DagFile", file);
    put_count(facts, "NumErrors", dag->mistakes->len);
    if (dag->mistakes->len)
        json_object_set(facts, "Errors", list);
}

static void print_statistics(json_t *facts, const char *file)
{
    const char *key;
    json_t *value;

    printf("=== %s statistics ===\n", file);
    json_object_foreach(facts, key, value)
    {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        if (json_is_array(value))
            printf("%s = { %.*s }\n", key, (int)strlen(text) - 2, text + 1);
        else
            printf("%s = %s\n", key, text);
    }
    putchar('\n');
}

static void print_mistakes(const Dag *dag, const char *file)
{
    guint count = dag->mistakes->len;

    printf("Detected %u issue%s in %s:\n", count, count == 1 ? "" : "s", file);
    for (guint index = 0; index < count; index++) {
        g_autofree char *text = dag_mistake_text(dag->mistakes->pdata[index]);
        printf("\t* %s\n", text);
    }
    printf(dag_gave_up(dag) ? "The rest is not checked.\n\n" : "\n");
}

/* Returns the exit status. */
static int check(const char *file, const bool given[], json_t *reports, GError **error)
{
    g_autoptr(DagOptions) options = dag_options_new();
    g_auto(DagPlan) plan = {0};
    bool all = given[FLAG_ALL_FILES];
    DagChecks checks = {all || given[FLAG_SCRIPTS], all || given[FLAG_DESCRIPTIONS], all || given[FLAG_SUBDAGS],
                        given[FLAG_STRICT]};

    g_ptr_array_add(options->dag_files, (char *)file);
    options->use_dag_dir = given[FLAG_USE_DAG_DIR];
    options->allow_any_name = given[FLAG_ANY_NAME];
    if (!dag_plan_read(&plan, options, error))
        return EXIT_CANNOT_CHECK;
    dag_check_files(plan.dag, options, plan.config, checks);
    for (guint index = 0; index < plan.dag->warnings->len; index++)
        fprintf(stderr, "warning: %s\n", (char *)plan.dag->warnings->pdata[index]);

    g_autoptr(json_t) facts = describe_shape(plan.dag, !given[FLAG_NO_JOINS]);
    if (given[FLAG_JSON]) {
        put_mistakes(facts, plan.dag, file);
        json_array_append(reports, facts);
    } else if (given[FLAG_STATISTICS]) {
        print_statistics(facts, file);
    } else if (plan.dag->mistakes->len) {
        print_mistakes(plan.dag, file);
    }
    return plan.dag->mistakes->len ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(Args *args, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(json_t) reports = json_array();
    bool given[FLAG_COUNT] = {0};
    int status = EXIT_SUCCESS;

    for (Arg arg; args_next(args, &arg);) {
        given[arg.id] = true;
        if (arg.id == ARG_WORD)
            g_ptr_array_add(files, (char *)arg.text);
    }
    if (!files->len || (given[FLAG_JSON] && given[FLAG_STATISTICS])) {
        fail(error, files->len ? "-json holds the statistics too; give one of the two" : "name a DAG file to check");
        return EXIT_CANNOT_CHECK;
    }
    for (guint index = 0; index < files->len && status != EXIT_CANNOT_CHECK; index++) {
        int verdict = check(files->pdata[index], given, reports, error);
        status = MAX(status, verdict);
    }
    if (given[FLAG_JSON]) {
        json_dumpf(reports, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    return status;
}

const Command cmd_dag_checker = {
    .name = "dag_checker",
    .usage = "[FLAGS] DAG_FILE...",
    .summary = "List the mistakes in DAG files, and submit nothing",
    .examples = "kuntur dag_checker analysis.dag\n"
                "kuntur dag_checker -checkexternalfiles analysis.dag  # its submit files and scripts too",
    .details = "Each file is a DAG of its own. The exit status is 1 if one has a mistake.",
    .flags = {flags},
    .usual_flags = "checkexternalfiles statistics json",
    .run = run,
};

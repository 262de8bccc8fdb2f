/* condor_submit_dag: checks a DAG, writes the submit file of the job that will run it, and submits that. */
#include "cli/dag_flags.h"
#include "dag/manager.h"

#include <stdio.h>
#include <unistd.h>

#define RULE "-----------------------------------------------------------------------\n"

static bool check_readable(const GPtrArray *files, GError **error)
{
    for (guint index = 0; index < files->len; index++) {
        const char *file = files->pdata[index];
        if (access(file, R_OK) != 0)
            return fail_errno(error, "cannot read %s", file);
        if (!g_file_test(file, G_FILE_TEST_IS_REGULAR) || strchr(file, '\n'))
            return fail(error, "%s is not a plain file, which the DAG's job could read again", file);
    }
    return true;
}

/* Scripts that call condor_submit_dag expect a job whatever the DAG says, and learn of a mistake from its exit code. */
static bool report_mistakes(const Dag *dag, const char *program, GError **error)
{
    for (guint index = 0; index < dag->warnings->len; index++)
        fprintf(stderr, "%s: warning: %s\n", program, (char *)dag->warnings->pdata[index]);
    for (guint index = 0; index < dag->mistakes->len; index++) {
        g_autofree char *text = dag_mistake_text(dag->mistakes->pdata[index]);
        fprintf(stderr, "%s: %s\n", program, text);
    }
    if (!dag->mistakes->len)
        return true;
    if (g_str_has_prefix(program, "kuntur"))
        return fail(error, "nothing is submitted");
    fprintf(stderr, "%s: until that is mended, the DAG's job will exit with 1 before any node starts\n", program);
    return true;
}

static void report_plan(const DagPlan *plan, const DagOptions *options)
{
    const char *number = plan->rescue && !options->save_file ? g_strrstr(plan->rescue, ".rescue") : NULL;

    if (options->verbose)
        printf("The DAG has %u node(s); its own configuration file is %s\n", plan->dag->nodes->len,
               plan->config_file ? plan->config_file : "(none)");
    if (number && !options->rescue_file)
        printf("Running rescue DAG %d\n", (int)g_ascii_strtoll(number + strlen(".rescue"), NULL, 10));
    else if (plan->rescue)
        printf("Running from %s\n", plan->rescue);
}

static void report_files(const DagOptions *options, const char *submit_file)
{
    const char *dag = options->dag_files->pdata[0];
    g_autofree char *debug_log = dag_debug_log_name(options);

    printf(RULE "File for submitting this DAG to HTCondor           : %s\n"
                "Log of DAGMan debugging messages                   : %s\n"
                "Log of HTCondor library output                     : %s.lib.out\n"
                "Log of HTCondor library error messages             : %s.lib.err\n"
                "Log of the life of condor_dagman itself            : %s.dagman.log\n\n",
           submit_file, debug_log, dag, dag, dag);
    if (options->no_submit)
        printf("-no_submit given, not submitting DAG to HTCondor. You can do this with:\n\"condor_submit %s\"\n",
               submit_file);
    printf(RULE);
}

static bool submit(const char *program, const char *file, bool terse, GError **error)
{
    const char *words[] = {"-file", file, terse ? "-terse" : NULL, NULL};
    g_autoptr(Args) args = args_parse(&cmd_submit, program, (char **)words, error);

    if (args && cmd_submit.run(args, error) == EXIT_SUCCESS)
        return true;
    /* Left behind, it would make the next attempt look like a second run. */
    unlink(file);
    return false;
}

static int run(Args *args, GError **error)
{
    g_autoptr(DagOptions) options = dag_flags_read(args, error);
    g_auto(DagPlan) plan = {0};

    if (!options || !check_readable(options->dag_files, error) || !dag_plan_read(&plan, options, error) ||
        !report_mistakes(plan.dag, args_program(args), error) || !dag_plan_carry_out(&plan, options, error))
        return EXIT_FAILURE;

    g_autofree char *submit_file = dag_file_name(options, ".condor.sub");
    if (!options->terse)
        report_plan(&plan, options);
    if (!options->no_submit && !submit(args_program(args), submit_file, options->terse, error))
        return EXIT_FAILURE;
    if (!options->terse)
        report_files(options, submit_file);
    return EXIT_SUCCESS;
}

const Command cmd_submit_dag = {
    .name = "submit_dag",
    .usage = "[FLAGS] DAG_FILE...",
    .summary = "Queue a workflow of jobs that depend on each other",
    .examples = "kuntur submit_dag analysis.dag\n"
                "kuntur submit_dag -force -maxjobs 50 analysis.dag",
    .details = "Several DAG files run as one DAG. After a failure, the same command runs only what is left.\n"
               "`kuntur submit_dag` refuses a DAG that has a mistake; condor_submit_dag reports it and still queues\n"
               "the DAG's job, which then exits with 1.",
    .flags = {submit_dag_flags, dag_flags},
    .usual_flags = "force maxjobs maxidle priority batch-name import_env no_submit",
    .run = run,
};

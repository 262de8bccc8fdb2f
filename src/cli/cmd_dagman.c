/* condor_dagman: the program of a DAG's own job. */
#include "cli/dag_flags.h"
#include "dag/dagman.h"

static int run(Args *args, GError **error)
{
    g_autoptr(DagOptions) options = dag_flags_read(args, error);

    return options ? dagman_run(options, error) : EXIT_FAILURE;
}

const Command cmd_dagman = {
    .name = "dagman",
    .usage = "[FLAGS] -dag FILE...",
    .summary = "Run a DAG; `kuntur submit_dag` queues this as a job",
    .examples = "kuntur dagman -dag analysis.dag -dot  # only write the graph that its DOT line names",
    .details = "It submits each node as soon as its parents are done, and writes what it does to FILE.dagman.out.\n"
               "Stopped or killed, it carries on from FILE.lock when it is started again.\n"
               "The exit code is 0 if the DAG succeeded, 1 if it failed, 2 if it was removed and 3 if it was stopped.",
    .flags = {dagman_flags, dag_flags},
    .usual_flags = "dag dot dryrun",
    .run = run,
};

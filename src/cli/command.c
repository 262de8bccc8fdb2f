#include "cli/command.h"
#include "cli/args.h"
#include "cli/help.h"
#include "config/nearest.h"
#include "proc/attendant.h"
#include "wire/dial.h"

const CommandRow command_rows[] = {
    {"Submit jobs", &cmd_run, NULL},
    {"Submit jobs", &cmd_submit, "condor_submit"},
    {"Submit jobs", &cmd_submit_dag, "condor_submit_dag"},
    {"Submit jobs", &cmd_dag_checker, "condor_dag_checker"},
    {"Submit jobs", &cmd_dagman, "condor_dagman"},
    {"Submit jobs", &cmd_transfer_data, "condor_transfer_data"},
    {"Follow jobs", &cmd_q, "condor_q"},
    {"Follow jobs", &cmd_why, NULL},
    {"Follow jobs", &cmd_watch, NULL},
    {"Follow jobs", &cmd_wait, "condor_wait"},
    {"Follow jobs", &cmd_tail, "condor_tail"},
    {"Follow jobs", &cmd_web, NULL},
    {"Follow jobs", &cmd_history, "condor_history"},
    {"Follow jobs", &cmd_watch_q, "condor_watch_q"},
    {"Change jobs", &cmd_rm, "condor_rm"},
    {"Change jobs", &cmd_hold, "condor_hold"},
    {"Change jobs", &cmd_release, "condor_release"},
    {"Change jobs", &cmd_qedit, "condor_qedit"},
    {"Change jobs", &cmd_prio, "condor_prio"},
    {"Change jobs", &cmd_suspend, "condor_suspend"},
    {"Change jobs", &cmd_continue, "condor_continue"},
    {"Change jobs", &cmd_vacate_job, "condor_vacate_job"},
    {"Share a pool", &cmd_status, "condor_status"},
    {"Share a pool", &cmd_userprio, "condor_userprio"},
    {"Share a pool", &cmd_usage, NULL},
    {"Share a pool", &cmd_simulate, NULL},
    {"Run a pool", &cmd_start, NULL},
    {"Run a pool", &cmd_stop, NULL},
    {"Run a pool", &cmd_server, NULL},
    {"Run a pool", &cmd_worker, NULL},
    {"Run a pool", &cmd_token, NULL},
    {"Run a pool", &cmd_glidein, NULL},
    {"Run a pool", &cmd_drain, "condor_drain"},
    {"Run a pool", &cmd_off, "condor_off"},
    {"Run a pool", &cmd_on, "condor_on"},
    {"Run a pool", &cmd_backup, NULL},
    {"Configure", &cmd_check, NULL},
    {"Configure", &cmd_reconfig, "condor_reconfig"},
    {"Configure", &cmd_config_val, "condor_config_val"},
    {"Configure", &cmd_transform_ads, "condor_transform_ads"},
    {"Configure", &cmd_classad_eval, "classad_eval"},
    {"Configure", &cmd_env, NULL},
    {"Configure", &cmd_version, "condor_version"},
    {0},
};

/* What the fingers of Slurm's and the shell's users type. */
static const struct {
    const char *typed, *meant;
} habits[] = {
    {"sbatch", "submit"}, {"qsub", "submit"},   {"srun", "run"},
    {"squeue", "q"},      {"qstat", "q"},       {"queue", "q"},
    {"jobs", "q"},        {"ls", "q"},          {"list", "q"},
    {"ps", "q"},          {"scancel", "rm"},    {"qdel", "rm"},
    {"cancel", "rm"},     {"kill", "rm"},       {"remove", "rm"},
    {"sinfo", "status"},  {"sacct", "history"}, {"sshare", "userprio"},
    {"sreport", "usage"}, {"logs", "tail"},
};

/* By either of its names. */
static const Command *find_command(const char *name)
{
    for (const CommandRow *row = command_rows; row->command; row++) {
        if (g_str_equal(row->command->name, name) || g_strcmp0(row->link, name) == 0)
            return row->command;
    }
    return NULL;
}

static int refuse_command(const char *name)
{
    g_auto(Nearest) nearest = {.written = name};

    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++) {
        if (g_str_equal(habits[i].typed, name))
            nearest.written = habits[i].meant;
    }
    for (const CommandRow *row = command_rows; row->command; row++)
        nearest_offer(&nearest, row->command->name, strlen(name) > 4 ? 2 : 1);

    g_autofree char *hint = nearest_hint(&nearest);
    fprintf(stderr, "kuntur: there is no command \"%s\"%s\n", name, *hint ? hint : "; see `kuntur --help`");
    return EXIT_FAILURE;
}

static int run_command(const Command *command, const char *program, char **words)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Args) args = args_parse(command, program, words, &error);
    int status = args ? EXIT_SUCCESS : EXIT_FAILURE;

    if (args && args_want_help(args))
        help_command(command, program);
    else if (args && command->needs_home && !dial_require_home(&error))
        status = EXIT_FAILURE;
    else if (args)
        status = command->run(args, &error);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !error) {
        fail_errno(&error, "cannot write the output");
        status = EXIT_FAILURE;
    }
    if (error)
        fprintf(stderr, "%s: %s\n", program, error->message);
    return status;
}

static int run_subcommand(const char *name, char **words)
{
    const Command *command = find_command(g_str_equal(name, "--version") ? "version" : name);

    if (!command)
        return refuse_command(name);

    g_autofree char *program = g_strconcat("kuntur ", command->name, NULL);
    return run_command(command, program, words);
}

static int run_help(const char *name, bool brief)
{
    const Command *command = name ? find_command(name) : NULL;

    if (name && !command)
        return refuse_command(name);
    if (command)
        help_command_briefly(command);
    else
        help_overview(stdout, brief);
    return EXIT_SUCCESS;
}

static bool asks_for_help(const char *word)
{
    return g_strv_contains((const char *[]){"help", "--help", "-help", "-h", NULL}, word);
}

int command_main(int argc, char **argv)
{
    g_autofree char *program = g_path_get_basename(argc ? argv[0] : "kuntur");
    const Command *linked = find_command(program);

    if (argc > 1 && g_str_equal(program, "exe") && g_str_equal(argv[1], ATTENDANT_FLAG)) /* run as /proc/self/exe */
        attendant_main(argv + 2);
    if (linked)
        return run_command(linked, program, argv + 1);
    if (argc < 2) {
        help_overview(stderr, true);
        return EXIT_FAILURE;
    }
    if (g_str_equal(argv[1], "help"))
        return run_help(argc > 2 && !asks_for_help(argv[2]) ? argv[2] : NULL, true);
    if (!asks_for_help(argv[1]))
        return run_subcommand(argv[1], argv + 2);
    return argc > 2 ? run_subcommand(argv[2], (char *[]){argv[1], NULL}) : run_help(NULL, false);
}

#include "cli/command.h"
#include "cli/args.h"
#include "cli/help.h"
#include "proc/attendant.h"
#include "wire/dial.h"

static const Command *const commands[] = {
    /* clang-format off */
    &cmd_start, &cmd_stop, &cmd_env, &cmd_server, &cmd_worker, &cmd_token, &cmd_glidein,
    &cmd_submit, &cmd_transfer_data,
    &cmd_submit_dag, &cmd_dag_checker, &cmd_dagman,
    &cmd_q, &cmd_why, &cmd_history, &cmd_wait, &cmd_tail,
    &cmd_rm, &cmd_hold, &cmd_release, &cmd_qedit, &cmd_prio, &cmd_suspend, &cmd_continue, &cmd_vacate_job,
    &cmd_status, &cmd_userprio, &cmd_drain, &cmd_off, &cmd_on, &cmd_backup,
    &cmd_check, &cmd_simulate, &cmd_reconfig, &cmd_config_val,
    &cmd_classad_eval, &cmd_transform_ads, &cmd_version,
    NULL,
    /* clang-format on */
};

static const Command *find_command(const char *name)
{
    for (const Command *const *command = commands; *command; command++) {
        if (g_str_equal((*command)->name, name))
            return *command;
    }
    return NULL;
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
    g_autofree char *program = g_strconcat("kuntur ", name, NULL);

    if (command)
        return run_command(command, program, words);
    fprintf(stderr, "kuntur: there is no command \"%s\"; see `kuntur --help`\n", name);
    return EXIT_FAILURE;
}

int command_main(int argc, char **argv)
{
    g_autofree char *program = g_path_get_basename(argc ? argv[0] : "kuntur");
    const Command *linked = find_command(program + (g_str_has_prefix(program, "condor_") ? strlen("condor_") : 0));

    if (argc > 1 && g_str_equal(program, "exe") && g_str_equal(argv[1], ATTENDANT_FLAG)) /* run as /proc/self/exe */
        attendant_main(argv + 2);
    if (linked)
        return run_command(linked, program, argv + 1);
    if (argc < 2) {
        help_overview(stderr, commands);
        return EXIT_FAILURE;
    }
    if (!g_strv_contains((const char *[]){"help", "--help", "-help", "-h", NULL}, argv[1]))
        return run_subcommand(argv[1], argv + 2);
    if (argc > 2)
        return run_subcommand(argv[2], (char *[]){(char *)"--help", NULL});
    help_overview(stdout, commands);
    return EXIT_SUCCESS;
}

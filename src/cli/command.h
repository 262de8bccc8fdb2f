/* A command of `kuntur`, which may also be `condor_<name>`. Each is defined in its own file, cmd_<name>.c. */
#pragma once
#include "base/error.h"

/* A flag takes one dash or two, in any case, and can be cut short. Its first value may follow an equals sign. */
typedef struct {
    int id;           /* above 0; what args_next returns */
    const char *name; /* "con|straint": the shortest abbreviation ends at the bar; with no bar there is none */
    /* The words that follow, for --help and for counting: "EXPR", "FORMAT ATTR", or "ATTR..." for all up to the next
     * flag. "[:OPTIONS]" may come first, to allow a suffix such as -af:jh. NULL for none. */
    const char *values;
    const char *help; /* NULL for another spelling of the flag before it */
} Flag;

typedef struct Args Args;

typedef struct {
    const char *name;
    const char *usage;    /* what follows the name: "[FLAGS] [JOB...]" */
    const char *summary;  /* one line, with a capital and no full stop */
    const char *examples; /* command lines, one to a line, each with an optional "  # remark" */
    const char *details;  /* paragraphs, the first of which `kuntur help` shows too; may be NULL */
    const char *verbs;    /* "create list revoke", if the first word is one of a few; for completion */
    /* Up to three tables, so that commands can share one; each ends with a zeroed flag. */
    const Flag *flags[3];
    const char *usual_flags; /* "hold json": those that `kuntur help` shows; NULL for all */
    bool has_two_dashes;     /* in its examples, and so in its help */
    bool flags_come_first;   /* the first plain word ends the flags, as -- does */
    bool takes_dashed_words; /* a word such as -Rank that is none of the flags is an argument, not a mistake */
    bool needs_home;         /* it works on the files of the pool's home, so not with KUNTUR_TOKEN_FILE */
    /* Returns the exit status. An error that it sets is printed after the program's name. */
    int (*run)(Args *args, GError **error);
} Command;

extern const Command cmd_backup, cmd_check, cmd_classad_eval, cmd_config_val, cmd_continue, cmd_dag_checker, cmd_dagman,
    cmd_drain, cmd_env, cmd_glidein, cmd_history, cmd_hold, cmd_off, cmd_on, cmd_prio, cmd_q, cmd_qedit, cmd_reconfig,
    cmd_release, cmd_rm, cmd_run, cmd_server, cmd_simulate, cmd_start, cmd_status, cmd_stop, cmd_submit, cmd_submit_dag,
    cmd_suspend, cmd_tail, cmd_token, cmd_transfer_data, cmd_transform_ads, cmd_usage, cmd_userprio, cmd_vacate_job,
    cmd_version, cmd_wait, cmd_watch, cmd_watch_q, cmd_web, cmd_why, cmd_worker;

typedef struct {
    const char *group; /* its heading in lists of commands */
    const Command *command;
    const char *link; /* HTCondor's name for it, under which the program is linked; NULL for none */
} CommandRow;

/* Every command, in the order of the manual. It ends with a zeroed row. */
extern const CommandRow command_rows[];

/* Runs the command that the program's name or its first argument names. */
int command_main(int argc, char **argv);

/* What condor_submit_dag is told and hands on to condor_dagman, which hands a part of it on to each SUBDAG.
 * cli/dag_flags.h reads them from a command line. */
#pragma once
#include "config/config.h"

enum { DAG_UNSET = -1 }; /* a number or a yes-or-no that no flag gave, so that the configuration decides */

/* Strings are borrowed, and NULL where no flag gave them. The lists hold borrowed strings. */
typedef struct {
    GPtrArray *dag_files;                                    /* the first one names the DAG's other files */
    int max_idle, max_jobs, max_pre, max_post, max_hold;     /* or DAG_UNSET; 0 is no limit */
    int debug_level, submit_method;                          /* or DAG_UNSET */
    int always_run_post, suppress_notification, auto_rescue; /* 0, 1 or DAG_UNSET */
    int priority;                                            /* 0 if not given */
    int rescue_from;                                         /* 0 if not given */
    const char *rescue_file, *save_file, *config_file, *lock_file, *outfile_dir;
    const char *batch_name, *batch_id, *notification, *dagman_path;
    bool use_dag_dir, recovery, force, verbose, update_submit, import_env, recurse, allow_version_mismatch;
    GPtrArray *included_env, *inserted_env; /* the values of -include_env and -insert_env */

    /* condor_submit_dag's alone */
    GPtrArray *appended; /* lines for the DAG's own submit description */
    const char *inserted_file;
    bool no_submit, terse;

    /* condor_dag_checker's alone */
    bool allow_any_name;

    /* condor_dagman's alone */
    bool dry_run;  /* run the DAG as if every node were NOOP */
    bool dot_only; /* write the DOT file and exit */
} DagOptions;

DagOptions *dag_options_new(void);
void dag_options_free(DagOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DagOptions, dag_options_free)

/* The first DAG file's name and a suffix such as ".nodes.log". The caller frees it, as it does the next two. */
char *dag_file_name(const DagOptions *options, const char *suffix);
char *dag_debug_log_name(const DagOptions *options); /* DAG.dagman.out, in -outfile_dir if that is given */
char *dag_lock_name(const DagOptions *options);

/* The NAME=VALUE pairs of -insert_env or ENV SET. Semicolons part them, or the mark with which the text begins. NULL on
 * error. */
GStrv dag_split_environment(const char *text, GError **error);

/* The configuration for READER_SUBMIT, and over it the DAG's own: the file of -config, else of DAGMAN_CONFIG_FILE,
 * which is how a CONFIG line reaches condor_dagman. NULL on error. */
Config *dag_config_load(const DagOptions *options, GError **error);

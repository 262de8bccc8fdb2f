/* The setters that the table of commands names, by the file that holds them. */
#pragma once
#include "submit/commands.h"

/* set_general.c: a command's value goes into its attribute as the named kind. set_nothing only reads it. */
Setter set_bool, set_int, set_expr, set_string, set_unquoted, set_list, set_path, set_nothing;
/* What every job starts from, SUBMIT_ATTRS included. */
Setter set_defaults;
/* For a macro such as MY.Project, named in the command. */
Setter set_custom_attribute;
bool names_custom_attribute(Name macro);

/* set_program.c */
Setter set_universe, set_initial_folder, set_executable, set_arguments, set_environment, set_stream, set_log;

/* set_container.c */
Setter set_container;
bool universe_is(Draft *draft, const char *name);
bool has_image(Draft *draft);
/* The container image, if it is a file that has to travel with the job. */
const Given *read_travelling_image(Draft *draft);
/* What Requirements must ask of a machine for the job's container; NULL if it has none. */
const char *container_needs(Draft *draft);

/* set_transfer.c */
Setter set_transfer_mode, set_input_files, set_output_files, set_plugins, set_sizes;
/* Whether the job runs in a sandbox even on a machine that shares its files. */
bool always_transfers(Draft *draft);

/* set_resources.c */
Setter set_cpus, set_memory, set_disk, set_gpus, set_cuda_version;
/* For a macro such as request_licences, named in the command. */
Setter set_custom_resource;
bool names_custom_resource(Name macro);

/* set_matching.c */
Setter set_rank, set_machine_history, set_requirements;

/* set_policy.c */
Setter set_hold, set_accounting, set_concurrency_limits, set_per_machine, set_lease, set_signal, set_exit_policy,
    set_checkpoint, set_deferral, set_notification;

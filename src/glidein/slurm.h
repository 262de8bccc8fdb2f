/* Slurm's commands as words, and what they print. Nothing here runs one. */
#pragma once
#include "glidein/kind.h"

/* Slurm's job states, by what they mean for an allocation. */
typedef enum {
    SLURM_UNKNOWN, /* sbatch may or may not have taken it */
    SLURM_PENDING,
    SLURM_RUNNING,
    SLURM_ENDING,  /* its processes are being killed */
    SLURM_OVER,    /* from here on, it holds nothing */
    SLURM_FAILED,  /* its script did */
    SLURM_CUT_OFF, /* its node stopped answering, and may still run it */
} SlurmPhase;

typedef struct {
    int64_t id;
    SlurmPhase phase;
    char *name, *reason;
} SlurmJob;

/* Fails for an argument with which sbatch would not queue one job and return. Adds a sentence to `warnings` for each
 * that will be overridden. */
bool slurm_check_arguments(const GlideinKind *kind, GStrvBuilder *warnings, GError **error);

bool slurm_names_output(const GlideinKind *kind);

/* How many GPUs the kind's arguments ask for. */
int64_t slurm_gpus_asked(const GlideinKind *kind);

/* Each returns a new command. sbatch reads the script on standard input, and the job runs in `folder`. */
GStrv slurm_submit_command(const GlideinKind *kind, const char *name, const char *folder);
GStrv slurm_list_command(void);
GStrv slurm_cancel_command(const GArray *ids, bool only_if_pending);

/* This process's, without the variables that would narrow what squeue and scancel see, or that tell of an allocation in
 * which the server itself runs. */
GStrv slurm_environment(void);

/* The id that sbatch has printed; 0 if there is none. */
int64_t slurm_read_id(const char *output);

/* Whether sbatch, having said this, may have queued the job all the same. */
bool slurm_is_unsure(const char *complaint);

/* A new array of SlurmJob from what squeue has printed. NULL if it printed something, but no job. */
GArray *slurm_read_jobs(const char *output);

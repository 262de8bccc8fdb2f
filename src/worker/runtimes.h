/* The container runtimes that work on this machine. Each is tried once, for a bounded time; one that is not installed
 * costs a search of PATH. */
#pragma once
#include "classad/ad.h"
#include "config/config.h"
#include "proc/attendant.h"
#include "worker/folder.h"

typedef struct {
    RuntimeKind kind; /* RUNTIME_NONE if the machine has none that works */
    char *path;
    char *version;
    bool runs_files;    /* Apptainer can run a SIF, which it also makes of every image that it downloads */
    bool unpacks_files; /* but only by unpacking it, since it cannot mount one */
    bool limits_memory; /* an engine accepts these options */
    bool weighs_cores;
} Runtime;

typedef struct {
    Runtime apptainer;
    Runtime engine;    /* Docker, or else Podman */
    GStrv environment; /* the worker's variables that concern a runtime */
    char *label;       /* the engine's containers of this worker have it, and their names begin with it */
} Runtimes;

/* Works among the folder's scratch. Logs why an installed runtime is of no use. */
Runtimes *runtimes_probe(const Config *config, const WorkerFolder *folder);

/* Those that the configuration does not switch off, untried. They can only be published. */
Runtimes *runtimes_imagine(const Config *config);

void runtimes_free(Runtimes *runtimes);

/* Sets HasContainer and its family. */
void runtimes_publish(const Runtimes *runtimes, Ad *machine);

/* Kills and deletes the containers that the engine has of this worker's. */
bool runtimes_sweep(const Runtimes *runtimes, GError **error);

/* What a trace is replayed under: a configuration, as the server and `submit` read it, and a pool of machines. */
#pragma once
#include "sched/name_set.h"
#include "submit/admission.h"

typedef struct {
    char *name;
    Config *server, *worker, *submit;
    Admission *admission;
    bool has_transforms;
    const char *uid_domain;
    Ad *plain_job;       /* what `submit` makes of a description that asks for nothing */
    GPtrArray *machines; /* their ads */
    int64_t cores, widest;
    GPtrArray *warnings; /* sentences: what has no effect, here or in a pool, and what went wrong in a replay */
} Scenario;

/* Reads `path` as the main file of a configuration, or with NULL the one that a pool would find. NULL on error, which
 * a misspelt setting is. */
Scenario *scenario_load(const char *path, GError **error);
void scenario_free(Scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, scenario_free)

/* Adds each attribute of a job that the configuration might read. */
void scenario_list_attributes(const Scenario *scenario, NameSet *names);

typedef struct {
    int64_t count, cores;
    int64_t memory; /* MiB; 0 for the configuration's MEMORY, or if that is not set for more than any job asks */
} MachineOrder;

enum { SCENARIO_MOST_MACHINES = 1000000 };

/* What a machine has of a resource that nobody has stated. */
#define SCENARIO_PLENTY INT64_C(1000000000000000)

/* Reads COUNTxCORES or COUNTxCORESxMEMORY. */
bool machine_order_parse(const char *text, MachineOrder *order, GError **error);

/* Adds machines node1, node2 and so on. `model` is the ad that a worker makes from the configuration. */
bool scenario_add_machines(Scenario *scenario, const MachineOrder *order, const Ad *model, GError **error);

/* Takes over the sentence, and keeps it unless it is there already, or a great many others are. */
void scenario_warn(Scenario *scenario, char *sentence);
